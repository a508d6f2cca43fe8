"""The operators that are compared. Each gets a namespace of its own in the same cluster."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import sys

from tests.bench.meter import Meter
from tests.lab import tools
from tests.lab.operator import ENTRYPOINT, RUNTIME_FILES, Operator
from tests.lab.process import Process, scratch
from tests.support import rabbitmq
from tests.support.steward import Steward

_CHILDREN = ("ServiceAccount", "Role", "RoleBinding", "Secret", "ConfigMap", "Service", "StatefulSet")
_NAME, _VALUE = "template", "value-to-be-edited"


def resource(ns, name, value="0"):
    """Stopped, so that every contender does the same work: the baseline role has no broker to sync."""
    return rabbitmq.resource(ns, name, replicas=0, env=[{"name": "EDIT", "value": value}])


@contextlib.contextmanager
def ours(cluster, ns, runner, **settings):
    with scratch("bench") as folder:
        env = {"STEWARD_RUNNER": runner, "TMPDIR": str(folder), "WATCH_NAMESPACE": ns, **settings}
        with Operator(cluster.kubeconfig, command=ENTRYPOINT, env=env) as operator:
            yield operator, Meter(operator.process.pid, folder)


@contextlib.contextmanager
def baseline(cluster, ns):
    """The unwrapped runtime with a role written the usual way: one kubernetes.core.k8s task for each child."""
    with scratch("bench") as folder:
        tasks = [{"name": obj["kind"], "kubernetes.core.k8s": {"definition": obj}} for obj in _templates(cluster)]
        (folder / "baseline" / "tasks").mkdir(parents=True)
        (folder / "baseline" / "tasks" / "main.yml").write_text(json.dumps(tasks))
        entry = {"group": "rabbitmq.improvado.io", "version": "v1", "kind": "Rabbitmq"}
        (folder / "watches.yaml").write_text(json.dumps([{**entry, "role": str(folder / "baseline")}]))
        command = [tools.program(tools.OPERATOR, tools.OPERATOR), "run", f"--watches-file={folder}/watches.yaml"]
        env = {"WATCH_NAMESPACE": ns, "ANSIBLE_GATHERING": "explicit", "VIRTUAL_ENV": sys.prefix, "TMPDIR": str(folder)}
        with Operator(cluster.kubeconfig, command=command, env=env) as operator:
            yield operator, Meter(operator.process.pid, folder)
        # The runtime never removes them, and they would count as the next contender's.
        for left in RUNTIME_FILES.glob(f"runner/*/*/*/{ns}"):
            shutil.rmtree(left)


@contextlib.contextmanager
def peer(cluster, ns, binary):
    """Any operator for Rabbitmq that heeds KUBECONFIG and WATCH_NAMESPACE."""
    with scratch("bench") as folder:
        env = {"KUBECONFIG": str(cluster.kubeconfig), "WATCH_NAMESPACE": ns, "OPERATOR_NAME": "peer"}
        process = Process([binary], folder / "peer.log", env={**os.environ, **env}, cwd=folder)
        try:
            yield process, Meter(process.pid, folder)
        finally:
            process.stop()


def _templates(cluster):
    """The very objects that we make, with Jinja for the name, the namespace and the edited value."""
    api, ns = cluster.api, cluster.api.namespace("model")
    api.create(resource(ns, _NAME + "x", _VALUE))
    Steward(cluster.kubeconfig).at_rest("rabbitmq", ns, _NAME + "x")
    found = [obj for kind in _CHILDREN for obj in api.list(kind, ns) if _NAME + "x" in obj["metadata"]["name"]]
    api.remove_custom_resources(ns)
    text = json.dumps([_as_written(obj) for obj in found])
    for value, variable in ((_NAME + "x", "ansible_operator_meta.name"), (ns, "ansible_operator_meta.namespace")):
        text = text.replace(value, "{{ " + variable + " }}")
    return json.loads(text.replace(_VALUE, "{{ env[0].value }}"))


def _as_written(obj):
    metadata = {key: value for key, value in obj["metadata"].items() if key in ("name", "namespace", "labels")}
    written = {**{key: value for key, value in obj.items() if key != "status"}, "metadata": metadata}
    if obj["kind"] == "Service" and obj["spec"].pop("clusterIPs") != ["None"]:
        del obj["spec"]["clusterIP"]
    return written
