"""Quantities by value, and workloads by meaning."""

from __future__ import annotations

from fractions import Fraction

import pytest
from ansible_collections.steward.operators.plugins.module_utils._kube import comparison, quantities

from tests.support import fuzz


def pod(rng, *, as_stored):
    """The same generator state gives the same pod, as written or as the server would store it."""
    cpu, names = rng.randint(1, 4000), rng.sample("ABCD", rng.randint(1, 4))
    container = {
        "name": "main",
        "image": "main:1",
        "env": [{"name": name, "value": "1"} for name in names],
        "resources": {"limits": {"cpu": f"{cpu}m" if as_stored else cpu / 1000}},
    }
    if as_stored:
        container.update(imagePullPolicy="IfNotPresent", terminationMessagePolicy="File")
    return {"containers": [container], **({"dnsPolicy": "ClusterFirst"} if as_stored else {"volumes": []})}


def pod_pairs():
    generators = zip(fuzz.generators(), fuzz.generators(), strict=True)
    return ((pod(one, as_stored=True), pod(other, as_stored=False)) for one, other in generators)


def test_each_spelling_of_a_quantity_has_its_value():
    for rng in fuzz.generators():
        number = rng.randrange(10**9)
        for spelling in (f"{number}k", f"{number}e3", f"{number}000000m", f"+{number}000.", number * 1000):
            assert quantities.parse(spelling) == number * 1000
        assert quantities.parse(f"{number}.5Gi") == (number + Fraction(1, 2)) * 2**30


@pytest.mark.parametrize(
    "text", ["", ".", "Gi", "1 Gi", "1gi", "1K", "1GB", "1e", "1\n", "\u0661", "1e9999", True, None, []]
)
def test_what_is_no_quantity(text):
    assert quantities.parse(text) is None


def test_any_text_is_a_quantity_or_none():
    found = {type(quantities.parse("".join(rng.choices("019.+-eEimG", k=3)))) for rng in fuzz.generators(3000)}
    assert found == {Fraction, type(None)}


def test_defaults_and_spellings_are_no_difference():
    for live, wanted in pod_pairs():
        assert comparison.differences(live, wanted) == []
        assert comparison.contains(live, wanted)
        assert comparison.normal(comparison.normal(live)) == comparison.normal(wanted)


def test_a_changed_value_is_the_one_difference():
    for live, wanted in pod_pairs():
        entry = wanted["containers"][0]["env"][-1]
        entry["value"] = "2"
        path = f"containers[main].env[{entry['name']}].value"
        assert comparison.differences(live, wanted) == [comparison.Difference(path, "1", "2")]
        assert not comparison.contains(live, wanted)


def test_anything_can_be_compared():
    for rng in fuzz.generators(2000):
        live = pod(rng, as_stored=True)
        wanted = fuzz.spoilt(rng, live)
        assert comparison.differences(wanted, wanted) == []
        assert bool(comparison.differences(live, wanted)) == bool(comparison.differences(wanted, live))
