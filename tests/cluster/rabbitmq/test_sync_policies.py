"""Policies converge on real brokers."""

from __future__ import annotations

import pytest

from tests.lab.broker import Broker
from tests.support.broker_state import add_policy, only_reads, policies_of, policy, sync

MIRRORED = {"ha-mode": "exactly", "ha-params": 2, "ha-sync-mode": "automatic"}


@pytest.fixture(params=[pytest.param("3.8", marks=pytest.mark.full), "3.13", "4.2"])
def broker(request, shared_broker):
    found = shared_broker(request.param)
    found.reset()
    return found


def converge(broker, policies, **options):
    """Also checks that a second run only reads."""
    result = sync(broker, "rabbitmq_policies", policies=policies, **options)
    assert not result.get("failed"), result["msg"]
    with only_reads(broker):
        assert not sync(broker, "rabbitmq_policies", policies=policies, **options)["changed"]
    return result


def definitions(broker):
    return {name: item["definition"] for (_vhost, name), item in policies_of(broker).items()}


def test_every_field_arrives_and_drift_is_undone(broker):
    definition = {"message-ttl": 0, "max-length-bytes": 2**62, "dead-letter-exchange": "", "overflow": "drop-head"}
    full = policy("full", definition, vhost="/", pattern="^caf\u00e9\\.", priority=-3, **{"apply-to": "queues"})
    bare = {"name": "bare", "definition": {"expires": 5}, "apply-to": "", "vhost": None}
    wanted = {
        ("/", "full"): full,
        ("/", "bare"): {**bare, "vhost": "/", "pattern": "", "priority": 0, "apply-to": "all"},
    }
    converge(broker, [full, bare])
    assert policies_of(broker) == wanted

    add_policy(broker, "/", "full", {**definition, "max-length": 1})
    assert converge(broker, [full, bare])["changes"] == [{"kind": "Policy", "name": "//full", "outcome": "configured"}]
    assert policies_of(broker) == wanted


def test_odd_names_are_written_to_vhosts_that_are_created_and_then_pruned(broker):
    names = [" a b ", "a/b#?+%@&", "a%2Fb", "\u5bc6\u00e9"]
    converge(broker, [policy(name, vhost=name) for name in names] + [policy("root", vhost="%2f")])
    assert set(policies_of(broker)) == {("/", "root"), *((name, name) for name in names)}
    converge(broker, [], prune=True)
    assert policies_of(broker) == {}
    assert {vhost["name"] for vhost in broker.api("GET", "vhosts")} == {"/", *names}


def test_a_moved_policy_leaves_nothing_behind_unless_the_move_is_rejected(broker):
    add_policy(broker, "/", "cap")
    assert sync(broker, "rabbitmq_policies", policies=[policy("cap", vhost="shop", pattern="(")], prune=True)["failed"]
    assert list(policies_of(broker)) == [("/", "cap")]

    mark = broker.mark()
    converge(broker, [policy("cap", vhost="shop")], prune=True)
    assert list(policies_of(broker)) == [("shop", "cap")]
    assert [request.method for request in broker.requests_since(mark) if request.method != "GET"] == ["PUT", "DELETE"]


def test_rejected_policies_are_all_named_and_stop_no_other(broker):
    add_policy(broker, "/", "stale")
    bad = [
        policy("regex", pattern="("),
        policy("regex", pattern="(", vhost="shop"),
        policy("unknown", {"max-lenght": 1}),
        policy("quoted", {"max-length": "1"}),
        # From 3.13 the broker answers this one with 500.
        policy("unitless", {"max-age": 5}),
        policy(".."),
        {"name": "empty"},
    ]
    result = sync(broker, "rabbitmq_policies", policies=[*bad, policy("good")], prune=True)
    assert result["failed"]
    assert list(policies_of(broker)) == [("/", "good")]
    for item in bad:
        assert f"Policy {item.get('vhost', '/')}/{item['name']} is rejected" in result["msg"]
    assert '<<"max-lenght">>' in result["msg"]


def test_operator_policies_are_untouched(broker):
    broker.api("PUT", "operator-policies/%2F/cap", policy("cap", **{"apply-to": "queues"}))
    before = broker.api("GET", "operator-policies")
    converge(broker, [policy("cap", {"max-length": 99})], prune=True)
    converge(broker, [], prune=True)
    assert broker.api("GET", "operator-policies") == before != []


def test_mirroring_is_written_before_4_and_left_out_with_a_warning_after(broker):
    nodes = {"ha-mode": "nodes", "ha-params": ["rabbit@a", "rabbit@b"]}
    result = converge(broker, [policy("mixed", {**MIRRORED, "max-length": 5}), policy("only", nodes)])
    if broker.version.startswith("3."):
        assert definitions(broker) == {"mixed": {**MIRRORED, "max-length": 5}, "only": nodes}
        assert result["warnings"] == []
    else:
        assert definitions(broker) == {"mixed": {"max-length": 5}}
        assert "not replicated: //mixed, //only" in result["warnings"][0]


@pytest.mark.full
def test_mirroring_policies_that_3_13_stored_converge_on_4_2(tmp_path):
    declared = [policy("mixed", {**MIRRORED, "max-length": 5}), policy("only", MIRRORED)]
    with Broker("3.13", data_dir=tmp_path) as old:
        converge(old, declared)
    with Broker("4.2", data_dir=tmp_path) as new:
        assert definitions(new)["only"] == MIRRORED
        assert not converge(new, declared, prune=True)["changed"]
        converge(new, [policy("mixed", {**MIRRORED, "max-length": 6})], prune=True)
        assert definitions(new) == {"mixed": {"max-length": 6}}
