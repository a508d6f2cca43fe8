"""The Milvus scene."""

from __future__ import annotations

from tests.demo.stage import Stage
from tests.lab import kubelet
from tests.lab.milvus_dependencies import Dependencies

SAMPLE, NAMESPACE, NAME = "milvus_v1beta1_milvus.yaml", "demo", "catalogue"


def play(stage: Stage) -> None:
    stage.heading(
        "Milvus: the real Helm installs etcd and MinIO, from small charts that stand in for the pinned ones.\n"
        "    The health checks go to a real etcd and MinIO on loopback. The demo marks the pod as ready; no Milvus runs"
    )
    with Dependencies() as lab:
        stage.endpoints.update(lab.options["endpoints"])
        stage.variables.update(STEWARD_MILVUS_CHART_DIR=str(lab.charts), STEWARD_HELM=str(lab.helm))
        with kubelet.running(stage.api, NAMESPACE, interval=0.5):
            stage.reconcile(SAMPLE)
        stage.kubectl("get", "milvus", "-n", NAMESPACE)
        stage.reconcile_again(SAMPLE)
    stage.heading("The releases, and the settings that Milvus is given. The storage keys are not among them")
    stage.kubectl("get", "secrets", "-n", NAMESPACE, "-l", "owner=helm")
    stage.kubectl("get", "configmap", NAME, "-n", NAMESPACE, "-o", r"jsonpath={.data.user\.yaml}")
