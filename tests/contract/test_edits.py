"""Each edit has its effect, whatever came before, or is refused whole."""

from __future__ import annotations

import copy
import itertools
import json
import re

import pytest

from tests.contract import snapshots
from tests.contract.contract import Later
from tests.lab import tools
from tests.support import crds
from tests.support.steward import conditions


@pytest.mark.full
def test_a_then_b_equals_b_alone(new_site, contract, edit):
    site = new_site()
    site.settle()
    before = site.snapshot()
    site.edit(contract.edits[edit])
    site.settle()
    edited = site.snapshot()
    assert any(path[0] != "resource" for path in snapshots.differences(before, edited)), "the edit does nothing"
    site = new_site(edit=contract.edits[edit])
    site.settle()
    found = snapshots.differences(edited, site.snapshot())
    one_way = contract.one_way.get(edit, ())
    assert {path: found[path] for path in found if not any(path[: len(each)] == each for each in one_way)} == {}


def test_good_bad_good_ends_as_it_began(site, contract):
    before, pods = site.snapshot(), set(site.pod_uids)
    site.edit(contract.bad_edit)
    count = len(site.wiretap.writes)
    result = site.once()
    assert (result["state"], result["changed"]) == ("stalled", False)
    message = conditions(site.resource())["Stalled"]["message"]
    assert [path for path in contract.bad_paths if f"spec.{path}" not in message] == [], message
    assert [write for write in site.wiretap.writes[count:] if not write.path.endswith(("/status", "/events"))] == []
    assert any(event["type"] == "Warning" and event["reason"] == result["reason"] for event in site.events())
    with site.writing_nothing():
        site.once()
    site.edit({})
    site.settle()
    assert snapshots.differences(before, site.snapshot()) == {}
    assert site.pod_uids == pods


def test_each_field_of_the_crd_has_a_value_to_try(contract):
    assert sorted(contract.fields) == sorted(crds.spec_fields(contract.crd))
    for label, value in contract.fields.items():
        if isinstance(value, Later):
            assert label.rpartition(".")[2] in (tools.REPO / value.tested_in).read_text(encoding="utf-8"), label


def _variant_of(contract, label):
    return next((name for name, variant in contract.variants.items() if re.match(variant.pattern, label)), None)


def test_each_field_changes_a_child_or_is_reported(new_site, contract, variant):
    """By plans, which leave the site settled for the next field."""
    site = new_site(edit=contract.variants[variant].edit if variant else None)
    site.settle()
    if variant:
        # With the defaults that are written only once, such as a chart's values.
        site.spec = site.resource()["spec"]
    settled = json.dumps(site.resource()["status"])
    silent = {}
    for label, keys in crds.spec_fields(contract.crd).items():
        if isinstance(contract.fields[label], Later) or _variant_of(contract, label) != variant:
            continue
        site.set_spec(_with_value(site.spec, keys, contract.fields[label]))
        result = site.once(check=True)
        path = "spec." + label.replace("[]", "[0]")
        is_reported = path in json.dumps(result["status"]) and path not in settled
        has_effect = any(change["kind"] != contract.kind for change in result["changes"])
        if result["reason"] == "InvalidSpec" or not (has_effect or is_reported):
            silent[label] = result["message"]
    assert silent == {}
    site.edit({})
    # The resource itself may get its defaults again.
    idle = [change for change in site.once(check=True)["changes"] if change["kind"] != contract.kind]
    assert idle == [], "a plan that always has changes proves nothing"


def _with_value(spec, keys, value):
    holder = result = copy.deepcopy(spec)
    for key, following in itertools.pairwise(keys):
        holder = holder[0] if key == 0 else holder.setdefault(key, [{}] if following == 0 else {})
    holder[keys[-1]] = value
    return result
