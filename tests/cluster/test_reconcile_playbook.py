"""`ansible-playbook steward.operators.reconcile`, as a user types it."""

from __future__ import annotations

import json

import pytest
import yaml

from tests.lab import kubelet, tools
from tests.lab.control_plane import ControlPlane
from tests.lab.ports import free_port
from tests.support import rabbitmq
from tests.support.steward import Steward

PLAYBOOK = "steward.operators.reconcile"
CRD = "rabbitmqs.rabbitmq.improvado.io"


def saved(path, *documents):
    path.parent.mkdir(exist_ok=True)
    path.write_text(yaml.safe_dump_all(documents))
    return path


def failure(process):
    """The one message of a run that failed cleanly."""
    assert process.returncode == 2, process.stdout
    assert "Traceback" not in process.stdout
    [line] = [line for line in process.stdout.splitlines() if line.startswith("fatal:")]
    return json.loads(line.partition("=> ")[2])["msg"]


@pytest.fixture
def bare_cluster():
    with ControlPlane() as cluster:
        yield cluster


def test_on_a_cluster_with_nothing_it_plans_then_makes_everything_and_then_nothing(bare_cluster, shared):
    steward, api, audit = Steward(bare_cluster.kubeconfig), bare_cluster.api, bare_cluster.audit
    samples = shared / "samples" / "rabbitmq"
    assert f"Install the CRD {CRD}" in failure(steward.playbook(PLAYBOOK, "-e", "resource=rabbitmq/orders"))

    plan = steward.playbook(PLAYBOOK, "--check", "--diff", "-e", f"file={samples}")
    assert plan.returncode == 0, plan.stdout
    assert audit.writes_since(0) == []
    assert "checkout: '********'" in plan.stdout
    assert "sample-checkout-pw" not in plan.stdout

    real = steward.playbook(PLAYBOOK, "-e", f"file={samples}", "-e", "wait=0")
    assert real.returncode == 0, real.stdout
    created = [[line for line in run.stdout.splitlines() if line.endswith(" created")] for run in (plan, real)]
    assert sorted(line.replace(" would be ", " ") for line in created[0]) == sorted(created[1])
    assert api.get("CustomResourceDefinition", CRD)
    names = {item["metadata"]["name"] for item in api.list("StatefulSet")}
    assert names == {"orders", "telemetry", "jobs", "scratch", "events"}

    mark = audit.mark()
    for selection in (["-e", f"file={samples}"], ["-e", "resource=rabbitmq/orders"], []):
        again = steward.playbook(PLAYBOOK, *selection, "-e", "wait=0")
        assert again.returncode == 0, again.stdout
        assert "changed=0" in again.stdout
        assert "Rabbitmq shop/orders is waiting" in again.stdout
    assert audit.writes_since(mark) == []


def test_it_waits_until_ready_and_finds_a_file_from_where_it_is_typed(steward, api, ns, shared_broker, tmp_path):
    broker = shared_broker("4.2")
    broker.reset()
    policy = {"name": "literal", "pattern": "{{ 7*7 }}", "definition": {"max-length": 1}}
    resource = rabbitmq.resource(ns, policies=[policy])
    del resource["metadata"]["namespace"]
    saved(tmp_path / "my dir" / "a.yaml", resource, rabbitmq.login_secret(ns, broker))
    variables = json.dumps({"file": "my dir/a.yaml", "ns": ns, "endpoints": rabbitmq.endpoints(broker)})
    with kubelet.running(api, ns):
        run = steward.playbook(PLAYBOOK, "-vvv", "-e", variables, cwd=tmp_path)
    assert run.returncode == 0, run.stdout
    assert f"Rabbitmq {ns}/mq is waiting: 0 of 1 pods are ready." in run.stdout
    assert f"Rabbitmq {ns}/mq is ready." in run.stdout
    assert [found["pattern"] for found in broker.api("GET", "policies")] == ["{{ 7*7 }}"]
    assert broker.password not in run.stdout


def test_an_unreachable_api_server_is_one_message(steward):
    host = f"https://127.0.0.1:{free_port()}"
    message = failure(steward.playbook(PLAYBOOK, env={"K8S_AUTH_HOST": host}))
    assert f"The API server at {host} cannot be reached: Connection refused" in message


def test_a_missing_right_is_one_message(cluster, api, ns):
    api.create(rabbitmq.resource(ns))
    powerless = Steward(cluster.kubeconfig_for(f"{ns}/nobody"))
    message = failure(powerless.playbook(PLAYBOOK, "-e", "resource=rabbitmq/mq", "-e", f"ns={ns}"))
    assert "(403)" in message
    assert 'cannot get resource "rabbitmqs"' in message


def test_a_missing_library_is_one_message(steward, tmp_path):
    (tmp_path / "kubernetes.py").write_text("raise ModuleNotFoundError(\"No module named 'kubernetes'\")")
    assert "-m pip install kubernetes" in failure(steward.playbook(PLAYBOOK, env={"PYTHONPATH": str(tmp_path)}))


def test_a_path_cut_at_a_space_shows_the_quoting(steward):
    assert "-e \"file='my dir/a.yaml'\"" in failure(steward.playbook(PLAYBOOK, "-e", "file=my dir/a.yaml"))


def test_our_own_samples_are_all_in_their_kustomization():
    folder = tools.REPO / "config" / "samples"
    listed = yaml.safe_load((folder / "kustomization.yaml").read_text())["resources"]
    assert sorted(listed) == sorted(file.name for file in folder.glob("*_*.yaml"))
