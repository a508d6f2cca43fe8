"""Polling with a deadline, so that no test sleeps for a guessed time."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from tests.lab.errors import LabError

T = TypeVar("T")


def wait_for(predicate: Callable[[], T | None], timeout: float, what: str, *, log: Path | None = None) -> T:
    """Return the first true value of `predicate`, or fail naming `what` and showing the end of `log`."""
    deadline = time.monotonic() + timeout
    pause = 0.01
    while True:
        value = predicate()
        if value:
            return value
        if time.monotonic() > deadline:
            raise LabError(f"timed out after {timeout:g} s waiting for {what}{tail(log) if log else ''}")
        time.sleep(pause)
        pause = min(pause * 1.3, 0.2)


def tail(log: Path, lines: int = 40) -> str:
    """Return the end of a log, ready to append to a message."""
    text = log.read_text(errors="replace") if log.exists() else ""
    return "\n".join(["", f"--- end of {log.name} ---", *(line[:600] for line in text.splitlines()[-lines:])])
