"""What a pass over a Milvus does about its dependencies."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._core.context import Pass
from . import deletion, health, masking, pinning, releases, settings

if TYPE_CHECKING:
    from ..spec import Spec

SETTINGS = (settings.CHART_DIR, settings.CHART_URL, settings.HELM, settings.DEPENDENCY_CHECK, settings.PROBE_TIMEOUT)


def prepare(run: Pass, spec: Spec) -> None:
    """Comes after the other defaults are stored, and before the first status, by which a resource counts as new."""
    pinning.pin(run, spec.dependencies)
    masking.hide_in_resource(run.redactor, run.resource)


def reconcile(run: Pass, spec: Spec) -> bool:
    """Notes its stops. Returns whether etcd, the storage and the queue are all ready."""
    if idle := spec.dependencies.idle:
        run.warn("UnusedField", f"These have no effect: {', '.join(idle)}.")
    new = releases.converge(run, spec.dependencies)
    if spec.is_stopping:
        health.forget(run)
        return False
    with run.step():
        return health.check(run, spec.dependencies, new)
    return False


def finalize(run: Pass, spec: Spec) -> None:
    deletion.remove(run, spec.dependencies)
