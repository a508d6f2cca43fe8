"""The warm parent: what passes from run to run, and what happens without it."""

from __future__ import annotations

import json
import signal

import pytest

from tests.cluster.operator import probes
from tests.cluster.operator.watching import FAILED_RUNS, RUNS, until, wake
from tests.lab.operator import ENTRYPOINT, Operator
from tests.support import rabbitmq

pytestmark = pytest.mark.runners("warm")
PARENT = "-m steward_wrapper.warm"


def parent_of(operator):
    return next((member for member in operator.processes(PARENT) if member.parent == operator.process.pid), None)


def run_of(api, ns, folder, operator, name):
    api.create(probes.resource(ns, name))
    return until(operator, f"the run of {name}", lambda: probes.seen(folder, name))


def test_nothing_passes_from_one_run_to_the_next(cluster, api, ns, tmp_path):
    with probes.operator(cluster, ns, tmp_path) as operator:
        first, second = (run_of(api, ns, tmp_path, operator, name) for name in ("littering", "later"))
    assert "litter" in first["variables"]
    assert "litter" not in second["variables"]
    assert (first["runner"], second["runner"]) == ("warm", "warm")
    for private in ("kubeconfig", "temporary"):
        assert first[private] != second[private]


def test_a_killed_parent_gives_way_and_comes_back(cluster, api, ns, tmp_path):
    with probes.operator(cluster, ns, tmp_path) as operator:
        api.create(probes.resource(ns, "hanging"))
        sleeper = until(operator, "the run to hang", lambda: operator.processes(probes.HANG))[-1]
        killed = parent_of(operator)
        killed.signal(signal.SIGKILL)

        until(operator, "the run's processes to end", lambda: not sleeper.is_running)
        until(operator, "another try", lambda: operator.processes(probes.HANG))
        assert "the warm runner's parent is gone" in operator.output()
        assert "status" not in api.require("Probe", "hanging", ns)
        assert operator.probe()[0] == 200

        names = (f"later-{number}" for number in range(100))
        until(operator, "a warm run", lambda: run_of(api, ns, tmp_path, operator, next(names))["runner"] == "warm")
        assert parent_of(operator) != killed


def test_with_a_frozen_parent_runs_go_to_the_stock_runner(cluster, api, ns, tmp_path, pytestconfig):
    with probes.operator(cluster, ns, tmp_path) as operator:
        frozen = parent_of(operator)
        frozen.signal(signal.SIGSTOP)
        assert run_of(api, ns, tmp_path, operator, "plain")["runner"] == "stock"
        if pytestconfig.getoption("--full"):
            until(operator, "another parent", lambda: parent_of(operator) not in (None, frozen))
        frozen.signal(signal.SIGKILL)


@pytest.mark.runners("warm", "stock")
def test_no_more_runs_go_on_than_are_allowed(cluster, api, ns, tmp_path):
    with probes.operator(cluster, ns, tmp_path, STEWARD_MAX_RUNS="1") as operator:
        api.create(probes.resource(ns, "hanging"))
        sleeper = until(operator, "the run to hang", lambda: operator.processes(probes.HANG))[-1]
        api.delete("Probe", "hanging", ns)
        api.create(probes.resource(ns, "waiting"))
        until(operator, "both workers to be busy", lambda: operator.total("controller_runtime_active_workers") == 2)
        with pytest.raises(Exception, match="a second run"):
            operator.wait_for(lambda: probes.seen(tmp_path, "waiting"), 3, "a second run")
        sleeper.signal(signal.SIGKILL)
        until(operator, "its turn", lambda: probes.seen(tmp_path, "waiting"))


def test_a_role_of_the_users_own_is_played_too(cluster, api, ns, tmp_path):
    # By its name, it could be taken for ours.
    tasks = tmp_path / "rabbitmq" / "tasks" / "main.yml"
    tasks.parent.mkdir(parents=True)
    tasks.write_text(json.dumps([{"fail": {"msg": "their role for {{ ansible_operator_meta.name }}"}}]))
    entry = {"group": "rabbitmq.improvado.io", "version": "v1", "kind": "Rabbitmq", "manageStatus": False}
    (tmp_path / "watches.yaml").write_text(json.dumps([{**entry, "role": str(tmp_path / "rabbitmq")}]))
    args = [f"--watches-file={tmp_path}/watches.yaml"]
    with Operator(cluster.kubeconfig, command=ENTRYPOINT, args=args, env={"WATCH_NAMESPACE": ns}) as operator:
        api.create(rabbitmq.resource(ns))
        until(operator, "its failure", lambda: operator.total(FAILED_RUNS))
        until(operator, "its message", lambda: "their role for mq" in operator.output())
    assert api.list("StatefulSet", ns) == []


def test_a_failed_pass_fails_the_run_and_the_proxy_is_asked_only_until_it_watches(cluster, api, ns):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "none", "namespace": ns}}
    api.create({**quota, "spec": {"hard": {"services": "0"}}})
    env = {"WATCH_NAMESPACE": ns, "STEWARD_KINDS": "rabbitmq"}
    with Operator(cluster.kubeconfig, command=ENTRYPOINT, env=env) as operator:
        api.create(rabbitmq.resource(ns, replicas=0))
        until(operator, "a failed run", lambda: operator.total(FAILED_RUNS))
        until(operator, "its message", lambda: "quota" in operator.output())
        api.delete("ResourceQuota", "none", ns)
        wake(api, "Rabbitmq", "mq", ns)
        until(operator, "the Service", lambda: api.get("Service", "mq-api", ns))

        # A new runtime knows of no child, whatever the old one was told.
        (runtime,) = operator.processes("ansible-operator run")
        runtime.signal(signal.SIGKILL)
        until(operator, "a failed probe", lambda: operator.probe()[0] == 500)
        until(operator, "a new runtime's run", lambda: operator.probe("/readyz")[0] == 200 and operator.total(RUNS))
        api.delete("Service", "mq-api", ns)
        until(operator, "the Service to come back", lambda: api.get("Service", "mq-api", ns))
