"""Moves fields to our manager before an apply.

An apply removes a field only if we alone own it. So what we drop must first be taken from those who wrote it before
us (upstream's operator, a restore tool), and what upstream left where we are now in charge must become ours.
"""

from __future__ import annotations

from collections.abc import Collection

from . import fieldsets
from .objects import Json, Path

#: Stands for whoever made a workload that we took over, where that was not upstream's operator.
CREATOR = "steward-predecessor"


def with_creator_marked(live: Json, predecessors: Collection[str]) -> list[Json] | None:
    """After a restore, the tool owns upstream's template. Returns `managedFields` that say so, if they need to."""

    def is_unknown_creator(entry: Json) -> bool:
        # A workload's selector cannot change, so no later update can have come to own it.
        has_selector = fieldsets.below(entry.get("fieldsV1") or {}, ("spec", "selector")) is not None
        return has_selector and entry.get("operation") == "Update" and entry.get("manager") not in predecessors

    if live["kind"] not in ("Deployment", "StatefulSet"):
        return None
    found = fieldsets.entries(live)
    marked = [{**entry, "manager": CREATOR} if is_unknown_creator(entry) else entry for entry in found]
    return marked if marked != found else None


def reassigned(
    live: Json, wanted: Json, manager: str, predecessors: Collection[str], whole: Collection[Path]
) -> list[Json] | None:
    """The `managedFields` that `live` needs before `wanted` is applied, or None if it has them."""
    ours = fieldsets.applied_by(live, manager)
    dropped = fieldsets.surplus(ours, wanted)
    others, gained = [], []
    changed = False
    for entry in fieldsets.entries(live):
        if fieldsets.is_applied_by(entry, manager):
            continue
        fields = rest = entry.get("fieldsV1") or {}
        if not entry.get("subresource"):
            taken = [fieldsets.rivals(fields, wanted)]
            if entry.get("manager") in predecessors:
                taken.append(fieldsets.within(fieldsets.surplus(fields, wanted), whole))
            gained += taken
            # One who applies a field means to keep it; one who updated it only happened to write it first.
            lost = fieldsets.union([*taken, dropped] if entry.get("operation") == "Update" else taken)
            rest = fieldsets.subtract(fields, lost)
        changed = changed or rest != fields
        if rest:
            others.append({**entry, "fieldsV1": rest})
    if not changed:
        return None
    identity = {"manager": manager, "operation": "Apply", "apiVersion": live["apiVersion"], "fieldsType": "FieldsV1"}
    return [{**identity, "fieldsV1": fieldsets.union([ours, *gained])}, *others]
