"""Divides the tests among the processes of `make test`.

The lanes are fixed, so a test meets the same neighbours on its cluster in every run.
"""

from __future__ import annotations

import pytest

from tests.lab.operator import Operator


def lane_of(item: pytest.Item) -> str:
    parts = item.path.parts
    # Operators take turns on their fixed ports, and one node is enough.
    if (
        "operator" in parts[-2:]
        or getattr(item.module, "Operator", None) is Operator
        or item.get_closest_marker("node")
    ):
        return "operator"
    return "contract" if parts[-2] == "contract" else "others"
