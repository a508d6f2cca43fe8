"""Users converge on real brokers."""

from __future__ import annotations

import pika
import pytest

from tests.support.broker_state import EVERYTHING, add_user, only_reads, round_trip, sync, users_of


@pytest.fixture(params=[pytest.param("3.8", marks=pytest.mark.full), "3.13", "4.2"])
def broker(request, shared_broker):
    found = shared_broker(request.param)
    found.reset()
    return found


def converge(broker, users, **options):
    """Also checks that a second run only reads, and leaves every hash."""
    result = sync(broker, "rabbitmq_users", users=users, **options)
    assert not result.get("failed"), result["msg"]
    before = broker.api("GET", "users")
    with only_reads(broker):
        assert not sync(broker, "rabbitmq_users", users=users, **options)["changed"]
    assert broker.api("GET", "users") == before
    return result


def tags_of(broker):
    found = {name: user["tags"] for name, user in users_of(broker).items()}
    return {name: set(tags.split(",") if isinstance(tags, str) else tags) - {""} for name, tags in found.items()}


def test_a_user_publishes_and_consumes_in_a_vhost_that_is_created_and_follows_a_new_password(broker):
    converge(broker, {"app": "first", "other": "same"}, default_vhost="shop")
    assert round_trip(broker, "app", "first", "shop")
    other = users_of(broker)["other"]

    converge(broker, {"app": "second", "other": "same"}, default_vhost="shop")
    assert round_trip(broker, "app", "second", "shop")
    assert users_of(broker)["other"] == other


def test_passwords_are_exact_bytes(broker):
    passwords = {"newline": b"pw\n", "marks": b' +&<#:"\\ ', "utf8": "\u5bc6\u00e9".encode(), "binary": b"\xff\xfe1"}
    converge(broker, {name: value.decode(errors="surrogateescape") for name, value in passwords.items()})
    for name, value in passwords.items():
        assert round_trip(broker, name, value, "/")
    with pytest.raises(pika.exceptions.ProbableAuthenticationError):
        round_trip(broker, "newline", b"pw", "/")


def test_tags_are_per_user_and_changing_them_keeps_the_password(broker):
    users = dict.fromkeys(("plain", "app", "oncall"), "password")
    converge(broker, users, user_tags={"app": [], "oncall": ["monitoring", "management", "monitoring"]})
    assert tags_of(broker) == {"plain": {"administrator"}, "app": set(), "oncall": {"monitoring", "management"}}

    converge(broker, users, user_tags={"plain": ["policymaker"], "oncall": []})
    assert tags_of(broker) == {"plain": {"policymaker"}, "app": {"administrator"}, "oncall": set()}
    assert round_trip(broker, "oncall", "password", "/")


def test_odd_names_are_written_and_pruned(broker):
    names = {" a b ", "a/b#?+%@&", "a%2Fb", "\u5bc6\u00e9"}
    converge(broker, dict.fromkeys(names, "password"), default_vhost="%2F")
    assert set(users_of(broker)) == names
    assert round_trip(broker, "a/b#?+%@&", "password", "/")
    converge(broker, {}, prune=True)
    assert users_of(broker) == {}


def test_existing_permissions_are_untouched(broker):
    broker.api("PUT", "vhosts/elsewhere", {})
    narrow = {"configure": "", "write": "", "read": "^reports"}
    for name, vhost in (("here", "%2F"), ("there", "elsewhere")):
        add_user(broker, name)
        broker.api("PUT", f"permissions/{vhost}/{name}", narrow)
    add_user(broker, "nowhere")
    before = broker.api("GET", "permissions")
    converge(broker, dict.fromkeys(("here", "there", "nowhere"), "password"))
    after = broker.api("GET", "permissions")
    assert [item for item in before if item not in after] == []
    assert [item for item in after if item not in before] == [{"user": "nowhere", "vhost": "/", **EVERYTHING}]


def test_the_login_and_an_empty_password_are_skipped_and_not_pruned(broker):
    add_user(broker, "slip")
    before = broker.api("GET", "users")
    result = converge(broker, {broker.user: "another", "slip": ""}, prune=True)
    assert broker.api("GET", "users") == before
    assert len(result["warnings"]) == 2


def test_users_that_cannot_be_written_are_named_once_and_stop_no_other(broker):
    users = dict.fromkeys(("bulk-delete", "..", "long-tag", "good"), "password")
    result = sync(broker, "rabbitmq_users", users=users, user_tags={"long-tag": ["x" * 300]})
    assert result["failed"]
    assert [result["msg"].count(name) for name in ("'bulk-delete'", "'..'", "long-tag")] == [1, 1, 1]
    assert list(users_of(broker)) == ["good"]
    assert round_trip(broker, "good", "password", "/")
