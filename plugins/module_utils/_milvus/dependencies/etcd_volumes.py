"""Grows etcd's volumes before an upgrade, which could not change the StatefulSet's claim template."""

from __future__ import annotations

from ..._core import claims, pods, recreation
from ..._core.context import Pass
from ..._core.stops import Refused
from ..._kube import kinds, objects, quantities
from ..._kube.objects import Json
from .spec import Release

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
    if wanted <= claims.size(template):
        recreation.cancel(run, live)
        if wanted == claims.size(template):
            return
        raise Refused(
            "ShrinkRefused",
            f"{release.path}.values.persistence.size is {size}, and volumes cannot shrink. "
            f"Set it back to {objects.dig(template, *claims.REQUEST)}.",
        )
    found = run.find(kinds.CLAIM, live["spec"]["selector"].get("matchLabels") or {})
    own = [claim for claim in found if pods.is_member(claim, f"{_TEMPLATE}-{release.name}")]
    claims.grow(run, own, str(size), f"{release.path}.values.persistence.size")
    grown = objects.merged(template, objects.nest(claims.REQUEST, str(size)))
    successor = [grown if item is template else item for item in templates]
    recreation.begin(run, live, {"spec": {"volumeClaimTemplates": successor}})
