from __future__ import annotations

import pytest

from tests.lab import replica
from tests.lab.operator import Operator


def pytest_generate_tests(metafunc):
    """A test runs under the warm runner, and with --full under the stock one too, unless it names its runners."""
    named = metafunc.definition.get_closest_marker("runners")
    runners = named.args if named else ["warm", pytest.param("stock", marks=pytest.mark.full)]
    metafunc.parametrize("runner", runners, indirect=True, scope="module")


@pytest.fixture(scope="module", autouse=True)
def runner(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Operator, "runner", "" if request.param == "warm" else request.param)
        yield request.param


@pytest.fixture(scope="module")
def broker(shared_broker):
    broker = shared_broker("4.2")
    broker.reset()
    return broker


@pytest.fixture(scope="session")
def namespaces():
    if reason := replica.unavailable_reason():
        pytest.skip(f"operators in namespaces: {reason}")
