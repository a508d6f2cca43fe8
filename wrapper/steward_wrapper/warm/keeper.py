"""The entrypoint's side of the warm parent. While there is none, each run goes to the stock runner."""

from __future__ import annotations

import logging
import os
import signal
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from ..children import Child
from . import SOCKET, UNSUPPORTED, client

_ANSWER_SECONDS = 15
_START_SECONDS = 120

_log = logging.getLogger("steward")


class Keeper(Child):
    def __init__(self, plan_file: Path, environment: Mapping[str, str], *, wanted: bool) -> None:
        super().__init__("warm runner", [sys.executable, "-m", "steward_wrapper.warm", str(plan_file)], environment)
        self._socket = str(plan_file.with_name(SOCKET))
        self._is_wanted = wanted

    @property
    def is_due(self) -> bool:
        return self._is_wanted and super().is_due

    @property
    def is_starting(self) -> bool:
        """Only its first start is worth waiting for."""
        return self._is_wanted and not self.failure and not (self.life and self.life.has_answered)

    def probe(self) -> None:
        """May block, so it has a thread of its own."""
        if not (life := self.life):
            return
        if connection := client.greeted(self._socket, _ANSWER_SECONDS):
            connection.close()
            life.has_answered = True
        elif life.has_answered or time.monotonic() - life.started_at > _START_SECONDS:
            life.complaint = "The warm runner does not answer."

    def kill_if_frozen(self) -> None:
        if self.life and self.life.complaint:
            _log.error("%s", self.life.complaint)
            self.life.complaint = ""
            os.kill(self.life.process.pid, signal.SIGKILL)

    def note_end(self, code: int) -> None:
        is_unasked = bool(self.life and not self.life.told_to_stop)
        super().note_end(code)
        self._is_wanted = code != UNSUPPORTED
        if is_unasked:
            _log.info("Runs go to the stock runner%s.", " until it is back" if self._is_wanted else "")
