from __future__ import annotations

import pytest

from tests.lab.control_plane import ControlPlane
from tests.support.steward import Steward


@pytest.fixture
def bare(cluster):
    """A cluster with no CRD. It asks for `cluster` so that it is skipped wherever that is."""
    with ControlPlane() as control_plane:
        yield control_plane


@pytest.fixture
def installer(bare):
    return Steward(bare.kubeconfig)
