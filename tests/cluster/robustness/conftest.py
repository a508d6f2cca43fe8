from __future__ import annotations

import pytest

from tests.lab import tools
from tests.lab.control_plane import ControlPlane
from tests.support import logins
from tests.support.skipping import skipping


@pytest.fixture(scope="package")
def lab(tmp_path_factory):
    """A cluster that starts with no CRD, and knows the users ada and bob by their certificates."""
    with skipping("api tier"):
        tools.require("kubernetes")
    trusted = tmp_path_factory.mktemp("authority") / "clients.crt"
    trusted.write_text(logins.certificate("ada")[0] + logins.certificate("bob")[0])
    with ControlPlane(apiserver_flags=[f"--client-ca-file={trusted}"]) as cluster:
        cluster.entry = {"server": cluster.server, "certificate-authority": str(cluster.ca_file)}
        cluster.token = logins.token_in(cluster.kubeconfig)
        yield cluster
