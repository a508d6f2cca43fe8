from __future__ import annotations

from .._core.operators import Operator
from .._kube.kinds import Kind

OPERATOR = Operator(Kind("sonataflow.org/v1alpha08", "SonataFlowClusterPlatform", namespaced=False), "sonataflow_cluster_platform", lambda run: None, "sonataflow_cluster_platform")
