"""A step repeated in a thread, for the parts of a cluster that the lab plays itself."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from tests.lab.api import UnreachableError


@contextmanager
def repeating(step: Callable[[], object], interval: float) -> Iterator[None]:
    """Call `step` every `interval` seconds while the block runs. Its failure is raised when the block ends."""
    finished = threading.Event()

    def loop() -> None:
        while not finished.wait(interval):
            # A test may be restarting the API server.
            with suppress(UnreachableError):
                step()

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(loop)
        try:
            yield
        finally:
            finished.set()
            future.result()
