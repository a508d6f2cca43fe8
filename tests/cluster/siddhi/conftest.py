from __future__ import annotations

import pytest

from tests.support.siddhi import Process


@pytest.fixture
def sp(cluster, ns):
    return Process(cluster, ns)
