"""A real Milvus in a real pod, with etcd and MinIO beside it, from nothing but what a pass wrote."""

from __future__ import annotations

import json
import random
import urllib.request

import pytest

from tests.lab.node import milvus_images
from tests.lab.waiting import wait_for
from tests.support.skipping import skipping
from tests.support.steward import Steward

pytestmark = pytest.mark.timeout(900)

PATIENCE = 400
KEYS = {"accesskey": "lab-access", "secretkey": "a Key with $(marks)"}
ROOT_PASSWORD = "Milvus"
# The built-in ones would add half a minute of waiting.
PROBES = {
    "startupProbe": {"tcpSocket": {"port": 9091}, "periodSeconds": 1, "failureThreshold": PATIENCE},
    "readinessProbe": {"httpGet": {"path": "/healthz", "port": 9091}, "periodSeconds": 1, "timeoutSeconds": 5},
}


@pytest.fixture
def site(node_cluster, node_ns):
    with skipping("Milvus"):
        archives = milvus_images.archives()
    for archive in archives:
        node_cluster.load_image(archive)
    start_stores(node_cluster, node_ns)
    yield node_cluster, node_ns
    # Milvus would take up to its 30 days of grace.
    node_cluster.api.remove_custom_resources(node_ns)
    node_cluster.kubectl("-n", node_ns, "delete", "deployments,replicasets,pods", "--all", "--now", "--wait=false")


def start_stores(cluster, ns):
    """A Service named minio gives every later pod a MINIO_PORT that Milvus cannot read."""
    login = {"MINIO_ROOT_USER": "accesskey", "MINIO_ROOT_PASSWORD": "secretkey"}
    env = [{"name": name, "valueFrom": {"secretKeyRef": {"name": "keys", "key": key}}} for name, key in login.items()]
    etcd = ["etcd", "--listen-client-urls=http://0.0.0.0:2379", f"--advertise-client-urls=http://etcd.{ns}:2379"]
    servers = {"etcd": (2379, etcd), "minio": (9000, ["minio", "server", "/tmp/data"])}
    cluster.api.create(
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "keys", "namespace": ns}, "stringData": KEYS}
    )
    for name, (port, command) in servers.items():
        metadata = {"name": name, "namespace": ns, "labels": {"app": name}}
        probe = {"tcpSocket": {"port": port}, "periodSeconds": 1}
        container = {"name": name, "image": milvus_images.STORES, "command": command, "readinessProbe": probe}
        container["env"] = [*env, {"name": "MINIO_UPDATE", "value": "off"}]
        pod = {"containers": [container], "enableServiceLinks": False}
        cluster.api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod})
        service = {"selector": {"app": name}, "ports": [{"port": port}]}
        cluster.api.create({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": service})
    for name in servers:
        cluster.wait_for_pod(name, ns, PATIENCE)


def create(cluster, ns, name, components, **spec):
    dependencies = {
        "etcd": {"external": True, "endpoints": [f"etcd.{ns}:2379"]},
        "storage": {"external": True, "endpoint": f"minio.{ns}:9000", "secretRef": "keys"},
        "rocksmq": {"persistence": {"enabled": True}},
    }
    spec = {"components": {"image": milvus_images.MILVUS, **components}, "dependencies": dependencies, **spec}
    metadata = {"name": name, "namespace": ns}
    cluster.api.create({"apiVersion": "milvus.io/v1beta1", "kind": "Milvus", "metadata": metadata, "spec": spec})


def settle(cluster, ns, name):
    try:
        Steward(cluster.kubeconfig).until("milvus", ns, name, lambda it: it["ready"], timeout=PATIENCE, pause=1)
    except AssertionError as error:
        raise AssertionError(f"{error}\n{cluster.describe(ns)}") from error


def ask(port, path, password=ROOT_PASSWORD, **body):
    headers = {"Authorization": f"Bearer root:{password}", "Content-Type": "application/json"}
    request = urllib.request.Request(f"http://127.0.0.1:{port}/v1/vector/{path}", json.dumps(body).encode(), headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=PATIENCE) as answer:
        found = json.load(answer)
    assert found["code"] == 200, found
    return found["data"]


def inside(cluster, ns, target, script):
    return cluster.kubectl("-n", ns, "exec", target, "--", "sh", "-c", script)


def test_it_stores_vectors_and_returns_the_nearest_and_a_later_milvus_would_find_its_files(site):
    cluster, ns = site
    # That a login is then asked for shows that the setting has arrived.
    create(cluster, ns, "vectors", {"probes": PROBES}, config={"common": {"security": {"authorizationEnabled": True}}})
    locked_down = {
        "version": "2.5.0",
        "commands": ["sleep", "3600"],
        "probes": {name: {"exec": {"command": ["true"]}, "periodSeconds": 1} for name in (*PROBES, "livenessProbe")},
        "securityContext": {"runAsUser": 4321, "readOnlyRootFilesystem": True},
    }
    create(cluster, ns, "later", locked_down, config={"log": {"level": "warn"}}, hookConfig={"limit": 7})
    Steward(cluster.kubeconfig).once("milvus", ns, "later")
    settle(cluster, ns, "vectors")
    settle(cluster, ns, "later")

    rng = random.Random(1)
    rows = [{"vector": [rng.random() for dummy in range(8)], "number": number} for number in range(200)]
    with cluster.forward(cluster.api.require("Service", "vectors-milvus", ns)["spec"]["clusterIP"], 19530) as port:
        with pytest.raises(urllib.request.HTTPError, match=r"40[17]"):
            ask(port, "collections/create", "wrong", collectionName="things", dimension=8)
        ask(port, "collections/create", collectionName="things", dimension=8)
        assert ask(port, "insert", collectionName="things", data=rows)["insertCount"] == len(rows)
        near = [value + 0.001 for value in rows[137]["vector"]]
        query = {"collectionName": "things", "vector": near, "limit": 1, "outputFields": ["number"]}
        hits = wait_for(lambda: ask(port, "search", **query), PATIENCE, "the rows to be searchable")
    assert [hit["number"] for hit in hits] == [137]
    assert inside(cluster, ns, "minio", "ls /tmp/data").split() == ["vectors"]
    assert "rdb_data" in inside(cluster, ns, "deployment/vectors-milvus-standalone", "ls /var/lib/milvus")

    def read(name):
        return inside(cluster, ns, "deployment/later-milvus-standalone", f'cat "$MILVUSCONF/{name}"')

    assert "rootPath: by-dev" in read("milvus.yaml")
    assert (read("hook.yaml"), "level: warn" in read("user.yaml")) == ("limit: 7\n", True)
    (pod,) = cluster.api.list("Pod", ns, selector="app.kubernetes.io/instance=later")
    cluster.api.patch("Milvus", "later", ns, {"spec": {"config": {"log": {"level": "error"}}}})
    settle(cluster, ns, "later")

    def has_arrived():
        # Any change of the pod makes the kubelet look at its volumes, which it would otherwise do once a minute.
        cluster.api.patch("Pod", pod["metadata"]["name"], ns, {"metadata": {"annotations": {"at": str(rng.random())}}})
        return "level: error" in read("user.yaml")

    wait_for(has_arrived, PATIENCE, "the edit to reach the running pod")
