"""The operator in a cluster that is not complete, or not the only one."""

from __future__ import annotations

import json

import pytest
import yaml

from tests.cluster.operator import probes
from tests.cluster.operator.watching import FAILED_RUNS, condition, until
from tests.lab import tools
from tests.lab.control_plane import ControlPlane
from tests.lab.operator import ENTRYPOINT, Operator
from tests.lab.ports import LOOPBACK, free_port
from tests.support import crds, rabbitmq

RABBITMQ_CRD = tools.REPO / "config" / "crd" / "bases" / "rabbitmq.improvado.io_rabbitmqs.yaml"
API_SERVICE_THAT_IS_DOWN = {
    "apiVersion": "apiregistration.k8s.io/v1",
    "kind": "APIService",
    "metadata": {"name": "v1.down.steward.test"},
    "spec": {
        "group": "down.steward.test",
        "version": "v1",
        "service": {"namespace": "default", "name": "absent"},
        "insecureSkipTLSVerify": True,
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
    },
}


@pytest.fixture
def bare_cluster(cluster):
    """It asks for `cluster` to be skipped for the same reasons."""
    with ControlPlane() as control_plane:
        yield control_plane


def test_it_works_with_whatever_is_served_as_crds_come_and_go(bare_cluster, tmp_path):
    def reconciles(kinds):
        def is_so():
            said = [line for line in operator.output().splitlines() if "Reconciling: " in line]
            return said and f"Reconciling: {kinds}." in said[-1] and operator.probe("/readyz")[0] == 200

        until(operator, f"it to reconcile {kinds}", is_so)

    def holder():
        return (api.get("Lease", "steward-operators", ns) or {}).get("spec", {}).get("holderIdentity")

    api = bare_cluster.api
    ns = api.namespace("crds")
    api.create(API_SERVICE_THAT_IS_DOWN)
    watches = tmp_path / "watches.yaml"
    watches.write_text(json.dumps([*yaml.safe_load((tools.REPO / "watches.yaml").read_text()), probes.entry(tmp_path)]))
    # With so long a Lease, work goes on after a restart of the runtime only if the Lease was handed over.
    election = ["--leader-elect", f"--leader-election-namespace={ns}", "--leader-elect-lease-duration=1h"]
    arguments = [f"--watches-file={watches}", *election]
    bare_cluster.stop_apiserver()

    with Operator(bare_cluster.kubeconfig, command=ENTRYPOINT, args=arguments, awaited="/healthz") as operator:
        until(operator, "its complaint", lambda: "Will keep trying" in operator.output())
        assert (operator.probe()[0], operator.probe("/readyz")[0]) == (200, 500)
        bare_cluster.restart_apiserver()
        reconciles("nothing")

        api.install_crd(crds.without_schema(yaml.safe_load(RABBITMQ_CRD.read_text())))
        # As a variable, either of the two would fail the run.
        api.create(rabbitmq.resource(ns, ansible_connection="none_such", ansible_facts="{{ 1/0 }}"))
        until(operator, "the first pass", lambda: condition(api, "mq", ns, "Ready"))
        assert api.get("StatefulSet", "mq", ns)
        assert operator.total(FAILED_RUNS) == 0

        api.install_crd(probes.CRD)
        api.create(probes.resource(ns, "second"))
        until(operator, "the second kind's run", lambda: probes.seen(tmp_path, "second"))

        api.delete("CustomResourceDefinition", probes.CRD["metadata"]["name"])
        reconciles("rabbitmq")
        api.delete("Service", "mq-api", ns)
        until(operator, "the repair", lambda: api.get("Service", "mq-api", ns))
        assert operator.probe()[0] == 200
        assert holder()
    assert not holder()
    assert api.require("APIService", "v1.down.steward.test")["status"]["conditions"][0]["status"] == "False"


def test_a_kind_that_may_not_be_listed_is_named_and_taken_up_once_it_may(cluster, api, ns):
    account = f"{ns}/operator"
    with Operator(
        cluster.kubeconfig_for(account), command=ENTRYPOINT, env={"WATCH_NAMESPACE": ns}, awaited="/healthz"
    ) as operator:
        until(operator, "its complaint", lambda: 'cannot list resource "rabbitmqs"' in operator.probe("/readyz")[1])
        assert operator.probe()[0] == 200
        binding = ["create", "rolebinding", "all", "--clusterrole=cluster-admin", f"--serviceaccount={ns}:operator"]
        cluster.kubectl("--namespace", ns, *binding)
        api.create(rabbitmq.resource(ns))
        until(operator, "the first pass", lambda: api.get("StatefulSet", "mq", ns))


@pytest.mark.full
def test_runs_stay_with_the_cluster_that_the_operator_started_on(cluster, api, ns, tmp_path):
    config = yaml.safe_load(cluster.kubeconfig.read_text())
    config["clusters"].append({"name": "other", "cluster": {"server": f"https://{LOOPBACK}:{free_port()}"}})
    config["contexts"].append({"name": "other", "context": {**config["contexts"][0]["context"], "cluster": "other"}})
    path = tmp_path / "kubeconfig"
    path.write_text(json.dumps(config))
    env = {"WATCH_NAMESPACE": ns, "K8S_AUTH_CONTEXT": "other", "ANSIBLE_RUN_TAGS": "none"}
    with Operator(path, command=ENTRYPOINT, env=env) as operator:
        path.write_text(json.dumps({**config, "current-context": "other"}))
        api.create(rabbitmq.resource(ns))
        until(operator, "the first pass", lambda: api.get("StatefulSet", "mq", ns))
