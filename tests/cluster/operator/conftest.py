from __future__ import annotations

import pytest

from tests.lab import replica


@pytest.fixture(scope="module")
def broker(shared_broker):
    broker = shared_broker("4.2")
    broker.reset()
    return broker


@pytest.fixture(scope="session")
def namespaces():
    if reason := replica.unavailable_reason():
        pytest.skip(f"operators in namespaces: {reason}")
