"""Says why a test cannot run on this machine."""

from __future__ import annotations

import os
from contextlib import contextmanager

import pytest

from tests.lab.errors import UnavailableError


@contextmanager
def skipping(what):
    """Skip when `what` is unavailable. CI fails instead, lest it pass with nothing tested."""
    try:
        yield
    except UnavailableError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"{what}: {error}")
