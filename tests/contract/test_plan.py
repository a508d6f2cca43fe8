"""Check mode writes nothing, and lists what real passes then do."""

from __future__ import annotations

from tests.lab.waiting import wait_for


def _outcomes(results):
    found = {(item["kind"], item["name"], item["outcome"]) for result in results for item in result["changes"]}
    return found - {(kind, name, "configured") for kind, name, outcome in found if outcome == "created"}


def _restarts(results):
    return {
        (item["name"], cause) for result in results for item in result["changes"] for cause in item.get("restarts", ())
    }


def _plan_and_carry_out(site):
    with site.writing_nothing():
        plan = site.once(check=True, diff=True)
    first = len(site.results)
    # A plan does not wait for Kubernetes's controllers, so it covers the passes that follow at once.
    wait_for(lambda: site.once()["requeue_after"] != 1, 60, "the passes to come to rest")
    assert _outcomes([plan]) == _outcomes(site.results[first:])
    assert _restarts([plan]) == _restarts(site.results[first:])
    assert len(plan["diff"]) == len(plan["changes"])
    return plan


def test_the_plans_of_creation_and_deletion(new_site, sample):
    site = new_site(sample)
    assert _plan_and_carry_out(site)["changed"]
    site.play_cluster()
    _plan_and_carry_out(site)
    site.settle()
    assert not _plan_and_carry_out(site)["changed"]
    site.delete()
    _plan_and_carry_out(site)
    assert site.resource() is None


def test_the_plan_of_an_edit(site, contract, edit):
    site.edit(contract.edits[edit])
    plan = _plan_and_carry_out(site)
    assert plan["changed"]
    assert any(diff["before"] != diff["after"] for diff in plan["diff"])
    assert _restarts([plan]) or edit != contract.restarting_edit
