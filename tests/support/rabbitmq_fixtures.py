"""Fixtures for the tests of a Rabbitmq's Kubernetes side."""

from __future__ import annotations

import pytest

from tests.support import rabbitmq
from tests.support.rabbitmq_site import SimulatedSite

_MONITOR_CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "servicemonitors.monitoring.coreos.com"},
    "spec": {
        "group": "monitoring.coreos.com",
        "scope": "Namespaced",
        "names": {"kind": "ServiceMonitor", "plural": "servicemonitors"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
            }
        ],
    },
}


@pytest.fixture
def site(cluster, ns):
    """No broker answers here."""
    return SimulatedSite(cluster, ns)


@pytest.fixture
def served(site, shared_broker):
    """A site whose pods are all answered for by the shared 4.2 broker."""
    broker = shared_broker("4.2")
    broker.reset()
    site.api.create(rabbitmq.login_secret(site.ns, broker))
    site.lend(broker)
    return site


@pytest.fixture
def monitors(cluster):
    if not cluster.api.get("CustomResourceDefinition", _MONITOR_CRD["metadata"]["name"]):
        cluster.api.install_crd(_MONITOR_CRD)
