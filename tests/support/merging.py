"""A JSON merge patch that shares no code with the product."""

from __future__ import annotations

import copy


def merged(target, patch):
    if not isinstance(patch, dict):
        return copy.deepcopy(patch)
    old = target if isinstance(target, dict) else {}
    new = {key: merged(old.get(key), value) for key, value in patch.items() if value is not None}
    return {**{key: copy.deepcopy(value) for key, value in old.items() if key not in patch}, **new}
