"""Replaces a workload while its pods run on, which is the only way to change an immutable field.

Its successor is first saved in a ConfigMap, so that a pass that finds the workload gone can finish the job.
"""

from __future__ import annotations

import json

from .._kube import fieldsets, kinds, objects
from .._kube.kinds import Kind
from .._kube.objects import Json
from . import names, ownership
from .context import Pass
from .stops import AT_ONCE, Waiting

# Not our usual manager, which would then own what others had added to the workload.
_MANAGER = "steward-recreation"


def begin(run: Pass, live: Json, patch: Json) -> None:
    """The successor is `live` with a merge patch applied. Always ends in a wait: another pass must take it up."""
    kind, name = Kind.of(live), objects.name(live)
    # Marked first, so that `cancel` knows of a copy without reading for one.
    if not _is_leaving(live):
        live = run.patch(live, {"metadata": {"annotations": {names.RECREATED: live["metadata"]["uid"]}}})
    managers = [entry for entry in fieldsets.entries(live) if not entry.get("subresource")]
    successor = objects.merged(objects.without_server_fields(live), patch)
    data = {"object": json.dumps(successor), "managers": json.dumps(managers)}
    saved = kinds.CONFIG_MAP.manifest(run.namespace, _saved_name(kind, name), data=data)
    run.apply(saved, run.child(kinds.CONFIG_MAP, objects.name(saved), lambda obj: False))
    run.delete(live, propagation="Orphan")
    resume(run, kind, name, run.get(kind, name))
    raise Waiting("Recreating", f"{objects.describe(live)} is being replaced while its pods run on.", AT_ONCE)


def resume(run: Pass, kind: Kind, name: str, live: Json | None) -> Json | None:
    """To be called on every workload that `begin` may have touched. It reads nothing more when all is settled."""
    ownership.wait_if_deleting(live)
    if live and (names.RECREATED not in objects.annotations_of(live) or _is_leaving(live)):
        return live
    return _finish(run, kind, name, live)


def cancel(run: Pass, live: Json) -> None:
    """To be called where `begin` is not, lest the copy of an attempt that went no further come back one day."""
    if _is_leaving(live):
        _finish(run, Kind.of(live), objects.name(live), live)


def abandon(run: Pass, kind: Kind, name: str) -> None:
    """For a resource that is deleted in mid-way, when its pods have no owner to take them along."""
    saved = run.get(kinds.CONFIG_MAP, _saved_name(kind, name))
    if not saved or not ownership.is_owned(saved, run.resource):
        return
    if live := run.get(kind, name):
        ownership.wait_if_deleting(live)
        return
    for pod in run.find(kinds.POD, json.loads(saved["data"]["object"])["spec"]["template"]["metadata"]["labels"]):
        if not ownership.owners(pod):
            run.delete(pod)


def _is_leaving(live: Json) -> bool:
    return bool(objects.annotations_of(live).get(names.RECREATED) == live["metadata"]["uid"])


def _finish(run: Pass, kind: Kind, name: str, live: Json | None) -> Json | None:
    saved = run.get(kinds.CONFIG_MAP, _saved_name(kind, name))
    if saved and ownership.is_owned(saved, run.resource):
        live = live or run.create(json.loads(saved["data"]["object"]), manager=_MANAGER)
        if _MANAGER in fieldsets.managers_of(live, ("spec",)):
            # A creation gives every field to the creator, and an apply could then remove none of them.
            live = run.patch(live, {"metadata": {"managedFields": json.loads(saved["data"]["managers"])}})
        run.delete(saved)
    return live and run.patch(live, {"metadata": {"annotations": {names.RECREATED: None}}})


def _saved_name(kind: Kind, name: str) -> str:
    return f"{name}-saved-{kind.name.lower()}"
