"""A claim follows its app."""

from __future__ import annotations

import re

from tests.lab.waiting import wait_for
from tests.support.siddhi import CLAIM, OWN_NATS, app, scripts

PVC = "PersistentVolumeClaim"
RETAIN = "siddhi.io/retain-state"


def stateful(names):
    return scripts(*(app(name, stateful=True) for name in names))


def test_the_survivor_of_two_stays_on_its_own_volume(sp):
    sp.create(apps=stateful("AB"), persistentVolumeClaim=CLAIM).settle()
    claims = sp.uids(PVC)
    sp.edit(apps=stateful("B"))
    sp.settle()
    assert (sp.running(), sp.uids(PVC), set(sp.uids("Deployment"))) == ([("B", "sp-1-pvc")], claims, {"sp-0"})
    assert sp.events()["ClaimKept", "Claim sp-0-pvc keeps the state of A, and no part mounts it."] == 1

    sp.edit(apps=stateful("BCA"))
    sp.once()
    found = dict(sp.running())
    assert (found["A"], found["B"]) == ("sp-0-pvc", "sp-1-pvc")
    assert re.fullmatch("sp-1-[0-9a-f]{6}-pvc", found["C"])

    sp.edit(apps=stateful("B"))
    sp.settle()
    assert sp.uids(PVC) == claims, "only the claim that was made for a dropped index, and serves no part, goes"


def test_a_claim_outlasts_the_end_of_splitting_and_a_lost_status(sp, api, ns):
    sp.create(apps=stateful("A"), persistentVolumeClaim=CLAIM, messagingSystem=OWN_NATS).once()
    claims = sp.uids(PVC)
    sp.edit(messagingSystem=None, apps=stateful("AB"))
    sp.settle()
    assert sp.running()[0] == ("A", "sp-1-pvc")
    assert "name" in sp.warnings()
    claims = {**sp.uids(PVC), **claims}
    api.patch("SiddhiProcess", "sp", ns, {"status": None}, subresource="status")
    sp.edit(apps=stateful("A"))
    sp.settle()
    assert (sp.running(), sp.uids(PVC), sp.status["currentVersion"]) == ([("A", "sp-1-pvc")], claims, 2)


def test_a_claim_that_moves_on_is_let_go_even_if_the_part_in_its_place_never_starts(sp):
    sp.create(apps=stateful("A"), persistentVolumeClaim=CLAIM).settle()
    (writer,) = sp.uids("Pod")
    sp.edit(messagingSystem=OWN_NATS)

    def has_stopped():
        sp.once()
        return writer not in sp.uids("Pod")

    wait_for(has_stopped, 60, "the pod that held the claim to be stopped")
    sp.settle()
    assert [claim for name, claim in sp.running()] == [None, "sp-0-pvc"]
    assert sp.get("Deployment", "-0")["spec"]["strategy"]["rollingUpdate"] == {"maxUnavailable": 0, "maxSurge": 2}


def test_retained_claims_outlive_their_app_and_the_resource(sp):
    sp.create(apps=stateful("AB"), persistentVolumeClaim=CLAIM).once()
    claims = sp.uids(PVC)
    sp.annotate(RETAIN, "true")
    sp.edit(apps=stateful("A"))
    sp.once()
    sp.annotate(RETAIN, None)
    sp.once()
    assert ["ownerReferences" in sp.get(PVC, suffix)["metadata"] for suffix in ("-0-pvc", "-1-pvc")] == [True, False]
    sp.annotate(RETAIN, "true")
    sp.delete()
    wait_for(lambda: not any(map(sp.uids, ("Deployment", "Service", "ConfigMap"))), 60, "the children to go")
    assert sp.uids(PVC) == claims
    sp.create(apps=stateful("BA"), persistentVolumeClaim=CLAIM).once()
    assert (sp.running(), sp.uids(PVC)) == ([("B", "sp-1-pvc"), ("A", "sp-0-pvc")], claims)


def test_a_claim_grows_and_is_otherwise_left_as_it_is(sp):
    sp.create(apps=stateful("A"), persistentVolumeClaim=CLAIM).settle()
    claims = sp.uids(PVC)
    sp.edit(persistentVolumeClaim={"resources": {"requests": {"storage": "2Gi"}}})
    sp.settle()
    sp.edit(persistentVolumeClaim={**CLAIM, "storageClassName": "fast"})
    sp.settle()
    spec = sp.get(PVC, "-0-pvc")["spec"]
    assert (spec["resources"]["requests"], spec["storageClassName"], sp.uids(PVC)) == (
        {"storage": "2Gi"},
        "lab",
        claims,
    )
    assert "spec.persistentVolumeClaim.storageClassName" in sp.warnings()
    assert "cannot shrink" in sp.warnings()
