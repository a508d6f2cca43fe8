"""Fixtures for the tests of a Rabbitmq's Kubernetes side."""

from __future__ import annotations

import pytest

from tests.support import crds, rabbitmq
from tests.support.rabbitmq_site import SimulatedSite

_MONITOR_CRD = crds.minimal("monitoring.coreos.com", "ServiceMonitor")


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
