"""What a lab broker holds, as a person would see it or make it by hand."""

from __future__ import annotations

import contextlib
from urllib.parse import quote

import pika

from tests.lab.ports import LOOPBACK
from tests.support.steward import call

EVERYTHING = {"configure": ".*", "write": ".*", "read": ".*"}


def path(*parts):
    return "/".join(quote(part, safe="") for part in parts)


def policy(name, definition=None, **fields):
    return {"name": name, "pattern": "^q", "definition": definition or {"max-length": 10}, **fields}


def policies_of(broker):
    return {(item["vhost"], item["name"]): item for item in broker.api("GET", "policies")}


def users_of(broker):
    """All but the administrator."""
    return {item["name"]: item for item in broker.api("GET", "users") if item["name"] != broker.user}


def add_policy(broker, vhost, name, definition=None):
    broker.api("PUT", path("policies", vhost, name), policy(name, definition))


def add_user(broker, name, password="made-by-hand", tags="management"):
    broker.api("PUT", path("users", name), {"password": password, "tags": tags})


def sync(broker, module, **arguments):
    return call(module, **{**login_of(broker), **arguments})


def login_of(broker):
    return {"url": broker.url, "login_user": broker.user, "login_password": broker.password}


@contextlib.contextmanager
def only_reads(broker):
    mark = broker.mark()
    yield
    assert {request.method for request in broker.requests_since(mark)} == {"GET"}


def round_trip(broker, user, password, vhost):
    """Publishes a message over AMQP and returns whether the same one is consumed."""
    parameters = pika.ConnectionParameters(
        LOOPBACK, broker.amqp_port, vhost, pika.PlainCredentials(user, password), socket_timeout=60, stack_timeout=60
    )
    with pika.BlockingConnection(parameters) as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        queue = channel.queue_declare("", exclusive=True).method.queue
        channel.basic_publish("", queue, b"hello")
        return next(channel.consume(queue, auto_ack=True, inactivity_timeout=60))[2] == b"hello"
