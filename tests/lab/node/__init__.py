"""The node tier: a cluster that runs real pods, inside namespaces of its own. It needs root."""

from __future__ import annotations

from tests.lab.node.cluster import NodeCluster
from tests.lab.node.requirements import unavailable_reason

__all__ = ["NodeCluster", "unavailable_reason"]
