"""What a pass read may be out of date, and a name may since mean something else."""

from __future__ import annotations

import pytest

from tests.contract import snapshots
from tests.contract.installation import merged


def _data_uids(site):
    found = [obj["metadata"] for kind in site.contract.data_kinds for obj in site.api.list(kind, site.ns)]
    return {metadata["uid"] for metadata in found if not metadata.get("deletionTimestamp")}


def test_an_edit_that_is_undone_during_the_pass_deletes_nothing(site, contract):
    if not contract.destructive_edit:
        pytest.skip(f"no edit of a {contract.kind} deletes anything")
    before = site.snapshot()
    site.edit(contract.edits[contract.destructive_edit])
    site.wiretap.after_first_read = lambda: site.edit({})
    site.settle()
    assert site.wiretap.deletions == []
    assert snapshots.differences(before, site.snapshot()) == {}
    site.edit(contract.edits[contract.destructive_edit])
    site.settle()
    assert site.wiretap.deletions, "the edit is not destructive"


def test_finalizing_a_resource_that_has_a_successor_deletes_nothing(site, contract):
    data = _data_uids(site)
    assert data or not contract.data_kinds

    def replace():
        site.vanish()
        site.create()

    if not site.resource()["metadata"].get("finalizers"):
        # A kind that has none is seen in deletion only while somebody else's holds it.
        site.patch({"metadata": {"finalizers": ["example.com/held"]}})
    site.delete()
    site.wiretap.after_first_read = replace
    site.once()
    assert site.wiretap.deletions == []
    assert _data_uids(site) == data
    assert not site.resource()["metadata"].get("deletionTimestamp")


def test_objects_that_belong_to_another_are_left_alone(site, contract):
    metadata = {"name": "landlord", "namespace": site.ns}
    landlord = site.api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})
    owner = {"apiVersion": "v1", "kind": "ServiceAccount", "name": "landlord", "uid": landlord["metadata"]["uid"]}
    theirs = [(obj["kind"], obj["metadata"]["name"]) for obj in site.owned()]
    if not theirs:
        pytest.skip(f"a {contract.kind} owns nothing")
    for kind, name in theirs:
        site.api.patch(kind, name, site.ns, {"metadata": {"ownerReferences": [{**owner, "controller": True}]}})
    before, data = site.snapshot(), _data_uids(site)
    site.set_spec(merged(site.spec, contract.edits[contract.destructive_edit or next(iter(contract.edits))]))
    result = site.once()
    assert result["state"] == "stalled"
    assert "landlord" in result["message"]
    site.delete()
    site.settle("absent")
    assert [path for path in snapshots.differences(before, site.snapshot()) if path[0] != "resource"] == []
    assert _data_uids(site) == data
