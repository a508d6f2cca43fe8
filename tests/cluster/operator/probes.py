"""A kind of the tests' own, with no schema, whose playbook does what the name of a resource says."""

from __future__ import annotations

import json

from tests.lab.operator import ENTRYPOINT, Operator
from tests.support import crds

GROUP = "operator.steward.test"
CRD = crds.minimal(GROUP, "Probe")
HANG = "sleep 100000"


def resource(ns, name, *, annotations=None, **spec):
    metadata = {"name": name, "namespace": ns, "annotations": annotations or {}}
    return {"apiVersion": f"{GROUP}/v1", "kind": "Probe", "metadata": metadata, "spec": spec}


def entry(folder):
    """Each run leaves what it saw in `folder`, as JSON under the name of the resource."""
    name = "ansible_operator_meta.name"
    facts = {
        "variables": "query('varnames', '.')",
        "verbosity": "ansible_verbosity",
        "own": "own",
        "kubeconfig": "lookup('env', 'K8S_AUTH_KUBECONFIG')",
        "temporary": "lookup('env', 'TMPDIR')",
        # The stock ansible-runner sets it.
        "runner": "'stock' if lookup('env', 'AWX_ISOLATED_DATA_DIR') else 'warm'",
    }
    seen = "{" + ", ".join(f"'{name}': {expression}" for name, expression in facts.items()) + "}"
    journal = f"{folder}/journal"
    tasks = [
        {"name": "Hang", "command": HANG, "when": f"{name} == 'hanging'"},
        {"name": "Begin", "shell": f"echo begin >> {journal}", "when": f"{name} == 'lingering'"},
        {"name": "Requeue", "requeue_after": {"seconds": 1}, "when": f"{name} == 'lingering'"},
        {"name": "Linger", "shell": f"sleep 5; echo end >> {journal}", "when": f"{name} == 'lingering'"},
        {"name": "Litter", "set_fact": {"litter": 1, "cacheable": True}, "when": f"{name} == 'littering'"},
        {"name": "Tell", "copy": {"content": "{{ " + seen + " | to_json }}", "dest": f"{folder}/{{{{ {name} }}}}"}},
    ]
    playbook = folder / "playbook.yml"
    play = {"hosts": "localhost", "collections": ["steward.operators"], "tasks": tasks}
    playbook.write_text(json.dumps([play]))
    return {
        "group": GROUP,
        "version": "v1",
        "kind": "Probe",
        "playbook": str(playbook),
        "manageStatus": False,
        "snakeCaseParameters": False,
        "watchAnnotationsChanges": True,
        "vars": {"own": "${KUBECONFIG}"},
    }


def seen(folder, name):
    return json.loads((folder / name).read_text()) if (folder / name).exists() else None


def operator(cluster, ns, folder, *, prefix=(), args=(), awaited="/readyz", **env):
    """Its temporary files go to `folder`/tmp."""
    cluster.api.install_crd(CRD)
    (folder / "tmp").mkdir(exist_ok=True)
    (folder / "watches.yaml").write_text(json.dumps([entry(folder)]))
    return Operator(
        cluster.kubeconfig,
        command=[*prefix, *ENTRYPOINT],
        args=[f"--watches-file={folder}/watches.yaml", *args],
        env={"WATCH_NAMESPACE": ns, "TMPDIR": str(folder / "tmp"), **env},
        awaited=awaited,
    )
