"""The RabbitMQ scene."""

from __future__ import annotations

import base64

from tests.demo.stage import DemoError, Stage
from tests.lab import kubelet
from tests.lab.broker import Broker

SAMPLE, NAMESPACE, NAME = "rabbitmq_v1_rabbitmq.yaml", "demo", "library"


def play(stage: Stage) -> None:
    stage.heading("RabbitMQ: one command makes the CRD, the namespace and every object")
    stage.reconcile(SAMPLE, "wait=0")
    stage.heading(
        "This cluster has no node, so the demo plays the kubelet: it starts a real RabbitMQ 4.2 as a local process,\n"
        "    from the files that were just rendered, and marks the pod as ready. No container runs"
    )
    with _broker(stage) as broker:
        kubelet.settle(stage.api, NAMESPACE)
        stage.endpoints[f"{NAME}-api.{NAMESPACE}:15672"] = broker.address
        stage.reconcile(SAMPLE)
        stage.kubectl("get", "rabbitmq", "-n", NAMESPACE)
        mark = broker.mark()
        stage.reconcile_again(SAMPLE)
        methods = [request.method for request in broker.requests_since(mark)]
        others = len(methods) - methods.count("GET")
        print(f"The broker's access log for that run: {methods.count('GET')} GETs, {others} other requests.")
        if others:
            raise DemoError("the second run wrote to the broker")
        _show(stage, broker)


def _broker(stage: Stage) -> Broker:
    files = stage.api.require("ConfigMap", NAME, NAMESPACE)["data"]
    login = base64.b64decode(stage.api.require("Secret", f"{NAME}-boot", NAMESPACE)["data"]["login.conf"]).decode()
    return Broker("4.2", conf=files["rabbitmq.conf"] + login, enabled_plugins=files["enabled_plugins"])


def _show(stage: Stage, broker: Broker) -> None:
    stage.heading("What the broker itself now says")
    for policy in broker.api("GET", "policies"):
        print(f"policy {policy['vhost']}/{policy['name']}: {policy['pattern']} {policy['definition']}")
    vhosts = {(item["user"], item["vhost"]) for item in broker.api("GET", "permissions")}
    for user in broker.api("GET", "users"):
        allowed = sorted(vhost for name, vhost in vhosts if name == user["name"])
        print(f"user {user['name']}: tags {user['tags']}, rights in {allowed}")
