"""The APIcast scene."""

from __future__ import annotations

from tests.demo.stage import DemoError, Stage
from tests.lab import kubelet

SAMPLE, NAMESPACE, SECRET, DEPLOYMENT = "apps_v1alpha1_apicast.yaml", "demo", "echo-configuration", "apicast-echo"


def play(stage: Stage) -> None:
    stage.heading("APIcast: a gateway with its Service and Ingress. The demo marks its pod as ready; no container runs")
    with kubelet.running(stage.api, NAMESPACE):
        stage.reconcile(SAMPLE)
        stage.kubectl("get", "apicast", "-n", NAMESPACE)
        stage.heading("An edit to the metadata of its Secret restarts nothing")
        stage.kubectl("annotate", "secret", SECRET, "-n", NAMESPACE, "reviewed=today")
        stage.reconcile_again(SAMPLE)
        stage.heading("A change of its data restarts the pods")
        before = _template(stage)
        stage.kubectl("patch", "secret", SECRET, "-n", NAMESPACE, "-p", '{"stringData": {"note": "new"}}')
        stage.reconcile(SAMPLE)
        if _template(stage) == before:
            raise DemoError("the gateway did not take up its Secret's new data")
        kubelet.settle(stage.api, NAMESPACE)
        stage.kubectl("get", "replicasets", "-n", NAMESPACE, "-l", f"deployment={DEPLOYMENT}")


def _template(stage: Stage) -> dict:
    return stage.api.require("Deployment", DEPLOYMENT, NAMESPACE)["spec"]["template"]
