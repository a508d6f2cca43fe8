"""Several operators in one cluster: by namespace, by selector, and by leader election."""

from __future__ import annotations

import signal

import pytest

from tests.cluster.operator.watching import RUNS, await_a_whole_run, await_rest, is_ready, until, wake
from tests.lab import kubelet
from tests.lab.operator import ENTRYPOINT, Operator
from tests.lab.replica import Replica
from tests.support import loopback, rabbitmq


def labelled(ns, name, shard, **spec):
    resource = rabbitmq.resource(ns, name, **spec)
    resource["metadata"]["labels"] = {"shard": shard}
    return resource


def test_it_keeps_to_its_namespaces_and_its_selector(cluster, api, ns):
    elsewhere = api.namespace("elsewhere")
    others = [api.create(labelled(elsewhere, "mq", "a")), api.create(labelled(ns, "theirs", "b"))]
    api.create(labelled(ns, "mq", "a", purgePVC=True))
    env = {"WATCH_NAMESPACE": f"{ns}, {api.namespace('empty')}", "STEWARD_SELECTOR": "shard in (a, c),!retired"}
    start = cluster.audit.mark()
    with Operator(cluster.kubeconfig, command=ENTRYPOINT, env=env) as operator:
        until(operator, "a claim", lambda: api.list("PersistentVolumeClaim", ns))
        await_a_whole_run(operator)

        # No pod becomes ready, so a timer is set. It brings the runtime back, whatever the labels are by then.
        api.patch("Rabbitmq", "mq", ns, {"metadata": {"labels": {"shard": "b"}}})
        api.delete("Service", "mq-discovery", ns)
        await_a_whole_run(operator)
        await_rest(operator, 1)
        mark = cluster.audit.mark()
        api.delete("Rabbitmq", "mq", ns)
        runs = operator.total(RUNS)
        api.delete("Service", "mq-api", ns)
        until(operator, "a run for the child", lambda: operator.total(RUNS) > runs)
        await_rest(operator, 1)
        assert cluster.audit.writes_since(mark) == []
        assert api.require("Rabbitmq", "mq", ns)["metadata"]["finalizers"]

        api.patch("Rabbitmq", "mq", ns, {"metadata": {"labels": {"shard": "c"}}})
        wake(api, "Rabbitmq", "mq", ns)
        until(operator, "the resource to go", lambda: not api.get("Rabbitmq", "mq", ns))
        until(operator, "the claims to go", lambda: not api.list("PersistentVolumeClaim", ns))

    assert [api.require("Rabbitmq", it["metadata"]["name"], it["metadata"]["namespace"]) for it in others] == others
    assert [record for record in cluster.audit.since(start) if record.resource and not record.namespace] == []
    api.remove_custom_resources(elsewhere)


@pytest.mark.usefixtures("namespaces")
@pytest.mark.full
def test_a_second_replica_finishes_the_pass_in_which_the_leader_was_killed(cluster, api, ns, broker):
    def replica(broker_address):
        env = {"WATCH_NAMESPACE": ns, "STEWARD_ENDPOINTS": f"*:15672={broker_address}"}
        timing = ["--leader-elect-lease-duration=8s", "--leader-elect-renew-deadline=6s"]
        ports = [cluster.port, int(broker_address.rpartition(":")[2])]
        args = ["--leader-elect", f"--leader-election-namespace={ns}", *timing]
        return Replica(cluster.kubeconfig, ports, args=args, env=env)

    # The leader's broker never answers, which holds its pass between the children and the policies.
    with loopback.serving(lambda exchange: exchange.hang()) as mute, replica(mute.address) as leader:
        until(leader, "it to lead", lambda: leader.total("leader_election_master_status"))
        with replica(broker.address) as second, kubelet.running(api, ns):
            api.create(rabbitmq.login_secret(ns, broker))
            api.create(rabbitmq.resource(ns, policies=[{"name": "cap", "pattern": "^q", "definition": {"expires": 9}}]))
            until(leader, "the middle of the pass", lambda: mute.requests)
            statefulset = api.require("StatefulSet", "mq", ns)["metadata"]
            assert (second.probe()[0], second.probe("/readyz")[0], second.total(RUNS)) == (200, 200, 0)
            assert not is_ready(api, "mq", ns)

            leader.processes()[0].signal(signal.SIGKILL)

            until(second, "Ready", lambda: is_ready(api, "mq", ns))
    assert [policy["name"] for policy in broker.api("GET", "policies")] == ["cap"]
    after = api.require("StatefulSet", "mq", ns)["metadata"]
    assert (after["uid"], after["generation"]) == (statefulset["uid"], statefulset["generation"])
