"""The rules by which kubectl wait, Flux and Argo CD read a status."""

from __future__ import annotations

import re

from tests.support.steward import conditions


def check(resource, result):
    """`resource` is as stored after the pass that returned `result`, and so less what its CRD prunes."""
    found = conditions(resource)
    assert len(found) == len(resource["status"]["conditions"]), "a condition appears twice"
    assert resource["status"]["observedGeneration"] == resource["metadata"]["generation"]
    holding = {name for name in ("Ready", "Reconciling", "Stalled") if found.get(name, {}).get("status") == "True"}
    expected = {
        "ready": [{"Ready"}],
        "waiting": [{"Reconciling"}],
        "stalled": [{"Stalled"}],
        "failed": [{"Reconciling"}, {"Stalled"}],
        "stopped": [set()],
    }
    assert holding in expected[result["state"]], found
    assert result["ready"] == ("Ready" in holding)
    assert result["state"] != "waiting" or result["requeue_after"], "it waits, and nothing would bring it back"
    for condition in (found[name] for name in {"Ready", *holding}):
        assert re.fullmatch(r"[A-Z][A-Za-z0-9]*", condition["reason"]), condition
        assert condition["message"], condition
        sent = conditions(result)[condition["type"]]
        assert {**sent, **condition}["lastTransitionTime"], condition
        assert {**sent, **condition}["observedGeneration"] == resource["metadata"]["generation"], condition
