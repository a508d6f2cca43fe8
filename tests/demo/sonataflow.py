"""The SonataFlow scene."""

from __future__ import annotations

from tests.demo.stage import DemoError, Stage
from tests.lab import kubelet

PLATFORM, CLUSTER_PLATFORM = (f"sonataflow_v1alpha08_sonataflow{kind}.yaml" for kind in ("platform", "clusterplatform"))


def play(stage: Stage) -> None:
    stage.heading("SonataFlow: a platform with Data Index and Job Service. The demo marks their pods as ready")
    with kubelet.running(stage.api, "workflows"):
        stage.reconcile(PLATFORM)
    stage.heading("A cluster platform offers them to a platform in another namespace, and the same run tells both")
    stage.reconcile(CLUSTER_PLATFORM)
    stage.kubectl("get", "sonataflowclusterplatforms,sonataflowplatforms", "--all-namespaces")
    status = stage.api.require("SonataFlowPlatform", "consumer", "billing")["status"]
    if not (services := status.get("clusterPlatformRef", {}).get("services")):
        raise DemoError("the platform in billing was offered no service")
    for name, service in services.items():
        print(f"Workflows in billing get {name} {service['url']}")
    stage.reconcile_again(CLUSTER_PLATFORM)
