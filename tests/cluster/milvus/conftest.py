from __future__ import annotations

import pytest

from tests.lab import milvus_dependencies as lab
from tests.support.milvus import Site
from tests.support.skipping import skipping


@pytest.fixture(scope="session")
def milvus_dependencies():
    with skipping("Milvus's dependencies"):
        return lab.shared()


@pytest.fixture
def site(cluster, ns, milvus_dependencies):
    """A Milvus that is yet to be created."""
    return Site(cluster, ns, milvus_dependencies)
