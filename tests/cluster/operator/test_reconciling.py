"""The role under the whole operator, as `make run` starts it."""

from __future__ import annotations

import base64
import re
import time

import pytest

from tests.cluster.operator.watching import (
    FAILED_RUNS,
    RUNS,
    await_rest,
    condition,
    is_ready,
    runtime_files,
    until,
)
from tests.lab import kubelet
from tests.lab.operator import Operator
from tests.support import rabbitmq

VERBOSE = {"ansible.sdk.operatorframework.io/verbosity": "7"}
LONGEST_TIMER_SECONDS = 12


@pytest.fixture(scope="module")
def home(api, runner):
    name = api.namespace("operator")
    yield name
    api.remove_custom_resources(name)


@pytest.fixture(scope="module")
def temporary(tmp_path_factory, runner):
    return tmp_path_factory.mktemp("tmp")


@pytest.fixture(scope="module")
def operator(cluster, home, broker, temporary):
    env = {"WATCH_NAMESPACE": home, "STEWARD_ENDPOINTS": f"*.{home}:15672={broker.address}", "TMPDIR": str(temporary)}
    with Operator(cluster.kubeconfig, env=env) as running, kubelet.running(cluster.api, home):
        yield running


def remove(api, ns, operator, *names):
    for name in names:
        api.delete("Rabbitmq", name, ns)
        api.delete("Secret", f"{name}-service-account", ns)
    operator.wait_for(lambda: not api.list("Rabbitmq", ns), 120 + 20 * len(names), "the resources to go")


def test_a_resource_is_created_edited_repaired_and_deleted(api, home, broker, operator):
    policy = {"name": "cap", "pattern": "{{ 7*7 }}", "definition": {"max-length": 5}}
    spec = {"purgePVC": True, "policies": [policy], "env": [{"name": "T", "value": "{{ 7*7 }}"}]}
    api.create(rabbitmq.login_secret(home, broker))
    api.create(rabbitmq.resource(home, annotations=VERBOSE, **spec))
    until(operator, "Ready", lambda: is_ready(api, "mq", home))
    assert [(found["name"], found["pattern"]) for found in broker.api("GET", "policies")] == [("cap", "{{ 7*7 }}")]
    statefulset = api.require("StatefulSet", "mq", home)
    assert {"name": "T", "value": "{{ 7*7 }}"} in statefulset["spec"]["template"]["spec"]["containers"][0]["env"]
    assert [owner["controller"] for owner in statefulset["metadata"]["ownerReferences"]] == [True]

    api.patch("Rabbitmq", "mq", home, {"spec": {"replicas": 2, "policies": None}})
    until(operator, "Ready after the edit", lambda: is_ready(api, "mq", home))
    assert api.require("StatefulSet", "mq", home)["status"]["readyReplicas"] == 2
    assert broker.api("GET", "policies") == []

    # Ready, the resource has no timer but the period of minutes, so only a watch can bring these back.
    for kind, name in (("Service", "mq-api"), ("ConfigMap", "mq"), ("PodDisruptionBudget", "mq")):
        api.delete(kind, name, home)
        until(operator, f"{kind} {name} to come back", lambda kind=kind, name=name: api.get(kind, name, home))

    api.delete("Rabbitmq", "mq", home)
    for kind in ("Rabbitmq", "StatefulSet", "Service", "PersistentVolumeClaim"):
        until(operator, f"every {kind} to go", lambda kind=kind: not api.list(kind, home))
    assert [secret["metadata"]["name"] for secret in api.list("Secret", home)] == ["mq-service-account"]
    remove(api, home, operator, "mq")

    # The annotation makes the runtime print the output of every task.
    assert "changed: [localhost]" in operator.output()
    for secret in (broker.password, base64.b64encode(broker.password.encode()).decode(), "CookieOfTheTests"):
        assert secret not in operator.output()


def test_an_invalid_resource_stalls_without_failing_the_run(api, home, operator):
    before = operator.total(FAILED_RUNS)
    api.create(rabbitmq.resource(home, "bad", volume_size="lots"))
    stalled = until(operator, "Stalled", lambda: condition(api, "bad", home, "Stalled"))
    assert "spec.volume_size" in stalled["message"]
    remove(api, home, operator, "bad")
    assert operator.total(FAILED_RUNS) == before


@pytest.mark.parametrize("seconds", [20, pytest.param(120, marks=pytest.mark.full)])
def test_a_settled_operator_neither_runs_nor_writes(cluster, api, home, broker, operator, seconds):
    name = f"idle-{seconds}"
    api.create(rabbitmq.login_secret(home, broker, name))
    api.create(rabbitmq.resource(home, name))
    until(operator, "Ready", lambda: is_ready(api, name, home))
    await_rest(operator, LONGEST_TIMER_SECONDS)
    runs, mark, broker_mark = operator.total(RUNS), cluster.audit.mark(), broker.mark()

    time.sleep(seconds)

    assert operator.total(RUNS) == runs > 0
    assert cluster.audit.writes_since(mark) == []
    assert broker.requests_since(broker_mark) == []
    assert operator.probe() == (200, "ok\n")
    remove(api, home, operator, name)


@pytest.mark.timeout(2400)
@pytest.mark.parametrize("count", [4, pytest.param(50, marks=pytest.mark.full)])
def test_resources_that_came_and_went_leave_nothing(api, home, broker, operator, temporary, count):
    def series():
        return set(re.findall(r'name="(churn-\d+)"', operator.gauges() + operator.metrics()))

    def files():
        (work,) = temporary.iterdir()
        runs = [*(work / "runs").iterdir(), *work.glob("kubeconfig*")]
        return runs + runtime_files(home)

    def lasting_files():
        return {path for path in temporary.rglob("*") if path.is_file() and path.parent.name != "watched"}

    def all_are_ready():
        return all(is_ready(api, name, home) for name in names)

    names = [f"churn-{number}" for number in range(count)]
    await_rest(operator, 1)
    residents, before = operator.processes(), lasting_files()
    for name in names:
        api.create(rabbitmq.login_secret(home, broker, name))
        api.create(rabbitmq.resource(home, name, purgePVC=True))
    until(operator, "the files of a run", files)
    operator.wait_for(all_are_ready, 120 + 30 * count, "all to be Ready")
    until(operator, "a series for each", lambda: series() == set(names))

    remove(api, home, operator, *names)

    until(operator, "the series to go", lambda: not series())
    until(operator, "the files to go", lambda: not files())
    # Zombies count as processes.
    assert operator.processes() == residents
    assert lasting_files() <= before
