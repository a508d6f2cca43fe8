"""What must happen before a Rabbitmq goes. It needs neither a valid spec nor a broker."""

from __future__ import annotations

from .._core import finalizers, ownership, pods, recreation
from .._core import names as core_names
from .._core.context import Pass
from .._core.reader import Reader
from .._kube import errors, kinds, objects
from .._kube.objects import Json
from . import login, names, spec


def finalize(run: Pass) -> None:
    statefulset = run.get(kinds.STATEFUL_SET, run.name)
    is_orphaning = "orphan" in finalizers.of(run.resource)
    # After an orphaning delete, or if the StatefulSet is another's, the volumes are still in use.
    pods_outlive = is_orphaning or bool(statefulset and not ownership.is_owned(statefulset, run.resource))
    purge = objects.dig(run.resource, "spec", "purgePVC") is True and not pods_outlive
    for name in spec.secret_names(run.name, Reader(run.resource.get("spec"), "spec")):
        # purgePVC may have changed since the last pass.
        if secret := _readable_secret(run, name):
            login.tie_to_volumes(run, secret, purge_claims=purge)
    if not is_orphaning:
        recreation.abandon(run, kinds.STATEFUL_SET, run.name)
    if purge:
        _purge_claims(run)
    elif not pods_outlive:
        _leave_record(run, statefulset)


def _readable_secret(run: Pass, name: str) -> Json | None:
    try:
        return run.get(kinds.SECRET, name)
    except errors.Forbidden:
        return None


def _leave_record(run: Pass, statefulset: Json | None) -> None:
    """So that the guards also hold for a later resource that takes up these volumes."""
    record = objects.annotations_of(statefulset).get(core_names.INSTALL)
    claim = run.get(kinds.CLAIM, f"{names.claim_prefix(run.name)}-0") if record else None
    if claim and objects.annotations_of(claim).get(core_names.INSTALL) != record:
        run.patch(claim, {"metadata": {"annotations": {core_names.INSTALL: record}}})


def _purge_claims(run: Pass) -> None:
    """Does not wait for them: they go after the pods, which go after the resource."""
    found = [claim for label in names.INSTANCE_LABELS for claim in run.find(kinds.CLAIM, {label: run.name})]
    claims = {objects.name(claim): claim for claim in found if pods.is_member(claim, names.claim_prefix(run.name))}
    for claim in claims.values():
        if patch := finalizers.removing(claim, names.FINALIZERS):
            run.confirm_resource()
            run.patch(claim, patch)
        run.delete(claim)
