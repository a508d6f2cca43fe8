"""Grows etcd's volumes before an upgrade, which could not change the StatefulSet's claim template."""

from __future__ import annotations

from fractions import Fraction

from ..._core import pods, recreation
from ..._core.context import Pass
from ..._core.stops import Refused, Waiting
from ..._kube import errors, kinds, objects, quantities
from ..._kube.objects import Json
from .spec import Release

_REQUEST = ("spec", "resources", "requests", "storage")
_TEMPLATE = "data"


def _resumed(run: Pass, release: Release) -> Json | None:
    """The StatefulSet, which is brought back if a pass was cut short while replacing it."""
    return recreation.resume(run, kinds.STATEFUL_SET, release.name, run.get(kinds.STATEFUL_SET, release.name))


def abandon(run: Pass, release: Release) -> None:
    """For a size that was set back in mid-way."""
    if live := _resumed(run, release):
        recreation.cancel(run, live)


def grow(run: Pass, release: Release) -> None:
    live = _resumed(run, release)
    size = objects.dig(release.values, "persistence", "size")
    wanted = quantities.parse(size)
    templates = objects.dig(live, "spec", "volumeClaimTemplates") or []
    template = next((item for item in templates if objects.name(item) == _TEMPLATE), None)
    if not live or not template or not wanted:
        return
    if wanted <= _size(template):
        recreation.cancel(run, live)
        if wanted == _size(template):
            return
        raise Refused(
            "ShrinkRefused",
            f"{release.path}.values.persistence.size is {size}, and volumes cannot shrink. "
            f"Set it back to {objects.dig(template, *_REQUEST)}.",
        )
    for claim in run.find(kinds.CLAIM, live["spec"]["selector"].get("matchLabels") or {}):
        if pods.is_member(claim, f"{_TEMPLATE}-{release.name}") and _size(claim) < wanted:
            _grow_claim(run, release, claim, str(size))
    grown = objects.merged(template, objects.nest(_REQUEST, str(size)))
    successor = [grown if item is template else item for item in templates]
    recreation.begin(run, live, {"spec": {"volumeClaimTemplates": successor}})


def _size(claim: Json) -> Fraction:
    return quantities.amount(objects.dig(claim, *_REQUEST))


def _grow_claim(run: Pass, release: Release, claim: Json, size: str) -> None:
    if objects.dig(claim, "status", "phase") != "Bound":
        raise Waiting("WaitingForVolumes", f"Claim {objects.name(claim)} can grow only once it is bound.", 30)
    try:
        run.patch(claim, objects.nest(_REQUEST, size))
    except errors.Forbidden as error:
        if "resize" not in str(error):
            raise
        raise Refused(
            "ExpansionRefused",
            f"Claim {objects.name(claim)} cannot grow to {size}. Set allowVolumeExpansion on its storage class, "
            f"or set {release.path}.values.persistence.size back.",
            300,
        ) from error
