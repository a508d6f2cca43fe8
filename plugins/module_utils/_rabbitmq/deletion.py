"""What must happen before a Rabbitmq goes. It needs neither a valid spec nor a broker."""

from __future__ import annotations

import contextlib

from .._core import finalizers, ownership, pods, recreation
from .._core.context import Pass
from .._core.reader import Reader
from .._kube import errors, kinds, objects
from . import login, names, spec


def finalize(run: Pass) -> None:
    purge = objects.dig(run.resource, "spec", "purgePVC") is True and not _pods_outlive(run)
    for name in spec.secret_names(run.name, Reader(run.resource.get("spec"), "spec")):
        # purgePVC may have changed since the last pass.
        with contextlib.suppress(errors.Forbidden):
            if secret := run.get(kinds.SECRET, name):
                login.tie_to_volumes(run, secret, purge_claims=purge)
    if "orphan" not in finalizers.of(run.resource):
        recreation.abandon(run, kinds.STATEFUL_SET, run.name)
    if purge:
        _purge_claims(run)


def _pods_outlive(run: Pass) -> bool:
    """After an orphaning delete, or if the StatefulSet is another's, the volumes are still in use."""
    live = run.get(kinds.STATEFUL_SET, run.name)
    return "orphan" in finalizers.of(run.resource) or bool(live and not ownership.is_owned(live, run.resource))


def _purge_claims(run: Pass) -> None:
    """Does not wait for them: they go after the pods, which go after the resource."""
    found = [claim for label in names.INSTANCE_LABELS for claim in run.find(kinds.CLAIM, {label: run.name})]
    claims = {objects.name(claim): claim for claim in found if pods.is_member(claim, names.claim_prefix(run.name))}
    for claim in claims.values():
        if patch := finalizers.removing(claim, names.FINALIZERS):
            run.confirm_resource()
            run.patch(claim, patch)
        run.delete(claim)
