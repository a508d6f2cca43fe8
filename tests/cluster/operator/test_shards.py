"""Two operators, set up as the install role sets up shards."""

from __future__ import annotations

import re
from contextlib import ExitStack

import pytest

from tests.cluster.operator.watching import until
from tests.lab.replica import Replica
from tests.support import rabbitmq
from tests.support.install import managers, planned

SHARDS = {"gold": {"selector": "tier=gold"}, "rest": {"selector": "tier!=gold"}}
LABELS = [{"tier": "gold"}, {"tier": "silver"}, {}, {"other": "gold"}]


def administrator(cluster, ns, name):
    subject = {"kind": "ServiceAccount", "name": name, "namespace": ns}
    binding = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "subjects": [subject]}
    role = {"kind": "ClusterRole", "name": "cluster-admin"}
    cluster.api.create({**binding, "metadata": {"name": name, "namespace": ns}, "roleRef": role})
    return cluster.kubeconfig_for(f"{ns}/{name}")


@pytest.mark.usefixtures("namespaces")
def test_two_shards_split_a_fleet(cluster, api, ns):
    fleet = {f"mq{number}": LABELS[number % len(LABELS)] for number in range(12)}
    for name, labels in fleet.items():
        resource = rabbitmq.resource(ns, name, replicas=0)
        api.create({**resource, "metadata": {**resource["metadata"], "labels": labels}})
    mark = cluster.audit.mark()
    with ExitStack() as stack:
        for name, manager in zip(SHARDS, managers(planned(shards=SHARDS, kinds="rabbitmq")), strict=True):
            env = {entry["name"]: entry["value"] for entry in manager["env"]} | {"WATCH_NAMESPACE": ns}
            args = [*manager["args"], f"--leader-election-namespace={ns}"]
            shard = stack.enter_context(Replica(administrator(cluster, ns, name), [cluster.port], args=args, env=env))
        until(shard, "a status for each", lambda: all(obj.get("status") for obj in api.list("Rabbitmq", ns)))

    def handled_by(name):
        writes = cluster.audit.writes_since(mark, cluster.username(f"{ns}/{name}"))
        return {re.split("[-.]", write.name)[0] for write in writes if write.name.startswith("mq")}

    gold = {name for name, labels in fleet.items() if labels.get("tier") == "gold"}
    assert (handled_by("gold"), handled_by("rest")) == (gold, fleet.keys() - gold)
    assert len(api.list("Lease", ns)) == len(SHARDS)
