"""The companion's log, in which a lasting problem is said once."""

from __future__ import annotations

import logging
import traceback
from pathlib import Path

from steward_wrapper.steward import errors

log = logging.getLogger("steward.companion")


def to_stderr() -> None:
    """Only ours: the libraries' loggers may quote what they send and receive."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s companion: %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False


def explain(error: Exception) -> str:
    """The text of an error that is not ours may quote an object, so only its place is told."""
    if isinstance(error, errors.StewardError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}."


class Trouble:
    """The state of one job that is retried: each sort of failure is said once, and so is the recovery."""

    def __init__(self, job: str) -> None:
        self._job = job
        self._said: set[type[Exception]] = set()

    def report(self, error: Exception, explanation: str = "") -> None:
        if type(error) not in self._said:
            self._said.add(type(error))
            log.warning("Cannot %s, and will keep trying. %s", self._job, explanation or explain(error))

    def clear(self) -> None:
        if self._said:
            self._said.clear()
            log.info("Can %s now.", self._job)
