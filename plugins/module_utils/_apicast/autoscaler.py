"""The HorizontalPodAutoscaler, which is the user's to tune once it exists."""

from __future__ import annotations

from .._core import ownership
from .._core.context import Pass
from .._kube import kinds, objects
from .._kube.objects import Json
from . import names
from .spec import Spec


def is_ours(run: Pass, live: Json | None) -> bool:
    """Upstream gave it no owner and no labels, and the resource's bare name."""
    if live is None or ownership.owners(live):
        return live is not None and ownership.is_owned(live, run.resource)
    return _scales(live, run.name)


def keep(run: Pass, spec: Spec, live: Json | None) -> None:
    if spec.autoscaled:
        if live:
            ownership.require_ours(live, run.resource, lambda obj: _scales(obj, spec.name))
        run.apply(kinds.AUTOSCALER.manifest(spec.namespace, spec.name, spec=_initial(spec)), live, as_found=[("spec",)])
    elif live and is_ours(run, live):
        run.delete(live)


def _scales(live: Json, name: str) -> bool:
    return objects.has_labels(live["spec"]["scaleTargetRef"], {"kind": "Deployment", "name": names.workload(name)})


def _initial(spec: Spec) -> Json:
    target = {"type": "Utilization", "averageUtilization": 85}
    return {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": names.workload(spec.name)},
        "minReplicas": 1,
        "maxReplicas": 5,
        "metrics": [{"type": "Resource", "resource": {"name": name, "target": target}} for name in ("memory", "cpu")],
    }
