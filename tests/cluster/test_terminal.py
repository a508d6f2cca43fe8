"""What a person sees of `status`, of a plan and of a time-out, in a real terminal."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path

import pexpect
import yaml

from tests.lab import kubelet, tools
from tests.support import rabbitmq
from tests.support.steward import Steward

NO_BROKER = {"*": "127.0.0.1:1"}


def in_terminal(cluster, columns, playbook, *arguments):
    """Returns the exit code and the lines of the screen."""
    env = {**os.environ, "KUBECONFIG": str(cluster.kubeconfig), "ANSIBLE_COLLECTIONS_PATH": str(tools.COLLECTIONS)}
    child = pexpect.spawn(
        str(Path(sys.executable).with_name("ansible-playbook")),
        ["-i", "localhost,", f"steward.operators.{playbook}", *arguments],
        env={**env, "STEWARD_ENDPOINTS": "*=127.0.0.1:1"},
        dimensions=(50, columns),
        encoding="utf-8",
        timeout=300,
    )
    screen = child.read()
    child.close()
    return child.exitstatus, re.sub(r"\x1b\[[0-9;]*m", "", screen).splitlines()


def test_status_is_one_aligned_table_across_kinds_that_fits_the_terminal(cluster, api, ns, steward):
    api.create(rabbitmq.resource(ns, "stopped", replicas=0))
    steward.at_rest("rabbitmq", ns, "stopped")
    api.create(rabbitmq.resource(ns, "wrong", volume_size="lots"))
    gateway = {
        "apiVersion": "apps.3scale.net/v1alpha1",
        "kind": "APIcast",
        "metadata": {"name": "edge", "namespace": ns},
    }
    api.create({**gateway, "spec": {"adminPortalCredentialsRef": {"name": "portal"}}})
    mark = cluster.audit.mark()

    code, screen = in_terminal(cluster, 130, "status", "-e", f"ns={ns}")

    assert code == 0, screen
    (heading,) = (line for line in screen if line.startswith("KIND"))
    starts = [heading.index(word) for word in ("KIND", "NAME", "READY", "REASON", "MESSAGE")]
    rows = [[line[start:].split()[0] for start in starts[:3]] for line in screen if f" {ns}/" in line[: starts[2]]]
    assert rows == [
        ["Rabbitmq", f"{ns}/stopped", "False"],
        ["Rabbitmq", f"{ns}/wrong", "False"],
        ["APIcast", f"{ns}/edge", "False"],
    ]
    assert max(map(len, screen)) <= 130
    assert "spec.volume_size" in " ".join(screen)
    assert "portal" in " ".join(screen)
    assert cluster.audit.writes_since(mark) == []

    piped = steward.playbook("steward.operators.status", "-e", f"ns={ns} resource=rabbitmq/wrong").stdout
    assert re.findall(rf"{ns}/(\w+) .*spec.volume_size", piped) == re.findall(rf"{ns}/(\w+)", piped) == ["wrong"]


def test_one_who_may_not_read_secrets_sees_the_stored_status(cluster, api, ns, steward):
    api.create(rabbitmq.resource(ns, replicas=0))
    steward.at_rest("rabbitmq", ns, "mq")
    cluster.kubectl("create", "role", "viewer", "-n", ns, "--verb=get,list", "--resource=rabbitmqs")
    cluster.kubectl("create", "rolebinding", "viewer", "-n", ns, "--role=viewer", f"--serviceaccount={ns}:viewer")
    (found,) = Steward(cluster.kubeconfig_for(f"{ns}/viewer")).call("resource_info", namespace=ns)["resources"]
    assert (found["state"], found["stored"]) == ("stopped", True)


def test_a_plan_names_the_pods_that_would_restart_and_the_guard_that_would_hold(cluster, api, ns, steward, tmp_path):
    def save(**spec):
        (tmp_path / "mq.yaml").write_text(yaml.safe_dump(rabbitmq.resource(ns, **spec)))

    def plan():
        return in_terminal(cluster, 200, "reconcile", "--check", "--diff", "-e", f"file={tmp_path}")

    save()
    steward.call("reconcile", src=str(tmp_path), wait=0, endpoints=NO_BROKER)
    kubelet.settle(api, ns)
    mark = cluster.audit.mark()
    save(env=[{"name": "NEW", "value": "1"}])
    code, screen = plan()
    assert code == 0, screen
    assert f"Rabbitmq {ns}/mq: the pod mq-0 of StatefulSet mq would restart, for: env" in screen
    assert "Plan: 0 to create, 2 to change, 0 to delete. Pods of 1 object would restart or stop." in screen

    save(image={"name": "rabbitmq", "tag": "3.13.7"})
    code, screen = plan()
    assert code != 0
    assert any(line.startswith(f"Rabbitmq {ns}/mq would be held (") for line in screen), screen
    assert cluster.audit.writes_since(mark) == []


def test_a_time_out_names_the_pod_and_the_cause(cluster, api, ns, steward):
    api.create(rabbitmq.resource(ns))
    steward.call("reconcile", namespace=ns, wait=0, endpoints=NO_BROKER)
    kubelet.settle(api, ns)
    kubelet.mark_unready(api, "mq-0", ns)
    pod = {"kind": "Pod", "name": "mq-0", "namespace": ns, "uid": api.require("Pod", "mq-0", ns)["metadata"]["uid"]}
    event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": "probe", "namespace": ns}, "involvedObject": pod}
    api.create({**event, "type": "Warning", "reason": "Unhealthy", "message": "Readiness probe failed: disk is full"})

    code, screen = in_terminal(cluster, 200, "reconcile", "-e", f"ns={ns} wait=1")

    assert code != 0
    assert any(line.startswith(f"Rabbitmq {ns}/mq is waiting: ") for line in screen)
    assert re.search("not ready after 1 seconds.*Pod mq-0 runs.*disk is full", " ".join(screen))
