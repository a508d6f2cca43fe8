"""A cluster platform concerns every namespace, so these tests have a cluster to themselves."""

from __future__ import annotations

import pytest

from tests.lab import tools
from tests.lab.api import losing_races
from tests.lab.control_plane import ControlPlane
from tests.support import sonataflow
from tests.support.skipping import skipping
from tests.support.sonataflow_site import Site

_SETTINGS = ("NAMESPACE", "POD_NAMESPACE", "WATCH_NAMESPACE", "OPERATOR_ID", "KAMEL_OPERATOR_ID")


@pytest.fixture(scope="package")
def cluster():
    """It polices owner references, as OpenShift does."""
    with skipping("api tier"):
        tools.require("kubernetes")
    flags = ["--enable-admission-plugins=OwnerReferencesPermissionEnforcement"]
    with ControlPlane([*sonataflow.OUR_CRDS, *sonataflow.KNATIVE_CRDS], apiserver_flags=flags) as control_plane:
        yield control_plane


@pytest.fixture
def new_site(cluster, monkeypatch):
    """Each site has a namespace of its own."""
    for name in _SETTINGS:
        monkeypatch.delenv(name, raising=False)
    api = cluster.api
    yield lambda prefix="flows": Site(cluster, api.namespace(prefix))
    for kind in (sonataflow.CLUSTER_PLATFORM, sonataflow.PLATFORM):
        for each in api.list(kind):
            identity = (kind, each["metadata"]["name"], each["metadata"].get("namespace"))
            api.delete(*identity)
            with losing_races():
                api.patch(*identity, {"metadata": {"finalizers": None}})


@pytest.fixture
def site(new_site):
    return new_site()
