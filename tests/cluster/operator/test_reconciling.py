"""The role under the real ansible-operator and the stock ansible-runner, started by `make run`."""

from __future__ import annotations

import base64
import re

import pytest

from tests.lab import kubelet
from tests.lab.operator import Operator
from tests.support import rabbitmq
from tests.support.steward import conditions

SECONDS = 90


@pytest.fixture(scope="module")
def home(api):
    name = api.namespace("operator")
    yield name
    api.remove_custom_resources(name)


@pytest.fixture(scope="module")
def broker(shared_broker):
    broker = shared_broker("4.2")
    broker.reset()
    return broker


@pytest.fixture(scope="module")
def operator(cluster, home, broker):
    env = {"WATCH_NAMESPACE": home, "STEWARD_ENDPOINTS": f"*.{home}:15672={broker.address}"}
    with Operator(cluster.kubeconfig, env=env) as running, kubelet.running(cluster.api, home):
        yield running


def condition(api, name, ns, which):
    resource = api.require("Rabbitmq", name, ns)
    is_current = resource.get("status", {}).get("observedGeneration") == resource["metadata"]["generation"]
    return conditions(resource).get(which, {}) if is_current else {}


def test_a_resource_is_created_edited_repaired_and_deleted(api, home, broker, operator):
    def until(what, predicate):
        return operator.wait_for(predicate, SECONDS, what)

    def is_ready():
        return condition(api, "mq", home, "Ready").get("status") == "True"

    policy = {"name": "cap", "pattern": "{{ 7*7 }}", "definition": {"max-length": 5}}
    api.create(rabbitmq.login_secret(home, broker))
    api.create(rabbitmq.resource(home, purgePVC=True, policies=[policy], env=[{"name": "T", "value": "{{ 7*7 }}"}]))
    until("Ready", is_ready)
    assert [(found["name"], found["pattern"]) for found in broker.api("GET", "policies")] == [("cap", "{{ 7*7 }}")]
    statefulset = api.require("StatefulSet", "mq", home)
    assert {"name": "T", "value": "{{ 7*7 }}"} in statefulset["spec"]["template"]["spec"]["containers"][0]["env"]
    assert [owner["controller"] for owner in statefulset["metadata"]["ownerReferences"]] == [True]

    api.patch("Rabbitmq", "mq", home, {"spec": {"replicas": 2, "policies": None}})
    until("Ready after the edit", is_ready)
    assert api.require("StatefulSet", "mq", home)["status"]["readyReplicas"] == 2
    assert broker.api("GET", "policies") == []

    # Ready, the resource has no timer but the period of minutes, so only a watch can bring these back.
    for kind, name in (("Service", "mq-api"), ("ConfigMap", "mq"), ("PodDisruptionBudget", "mq")):
        api.delete(kind, name, home)
        until(f"{kind} {name} to come back", lambda kind=kind, name=name: api.get(kind, name, home))

    for secret in (broker.password, base64.b64encode(broker.password.encode()).decode(), "CookieOfTheTests"):
        assert secret not in operator.output()

    api.delete("Rabbitmq", "mq", home)
    for kind in ("Rabbitmq", "StatefulSet", "Service", "PersistentVolumeClaim"):
        until(f"every {kind} to go", lambda kind=kind: not api.list(kind, home))
    assert [secret["metadata"]["name"] for secret in api.list("Secret", home)] == ["mq-service-account"]


def test_an_invalid_resource_stalls_without_failing_the_run(api, home, operator):
    def failed_runs():
        return re.search(r"controller_runtime_reconcile_errors_total\S* (\d+)", operator.metrics())[1]

    before = failed_runs()
    api.create(rabbitmq.resource(home, "bad", volume_size="lots"))
    stalled = operator.wait_for(lambda: condition(api, "bad", home, "Stalled"), SECONDS, "Stalled")
    assert "spec.volume_size" in stalled["message"]

    api.delete("Rabbitmq", "bad", home)
    operator.wait_for(lambda: not api.get("Rabbitmq", "bad", home), SECONDS, "the resource to go")
    assert failed_runs() == before
