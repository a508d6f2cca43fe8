"""Rabbitmq resources for tests."""

from __future__ import annotations


def resource(ns, name="mq", *, annotations=None, **spec):
    defaults = {"replicas": 1, "image": {"name": "rabbitmq", "tag": "4.2.5"}, "volume_size": "1Gi"}
    return {
        "apiVersion": "rabbitmq.improvado.io/v1",
        "kind": "Rabbitmq",
        "metadata": {"name": name, "namespace": ns, **({"annotations": annotations} if annotations else {})},
        "spec": {**defaults, "pod_limits": {"memory": "1Gi"}, **spec},
    }


def login_secret(ns, broker, name="mq"):
    """The service account Secret with which a resource logs in to a lab broker."""
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": f"{name}-service-account", "namespace": ns},
        "stringData": {"username": broker.user, "password": broker.password, "cookie": "CookieOfTheTests0123456789"},
    }


def endpoints(broker):
    """Sends the Service's address and every pod's to one broker."""
    return {"*:15672": broker.address}
