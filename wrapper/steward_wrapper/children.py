"""A program that the entrypoint keeps running."""

from __future__ import annotations

import logging
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from . import processes

_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 30.0
_STABLE_SECONDS = 60

_log = logging.getLogger("steward")


@dataclass
class Life:
    """One process of a child. Other threads note here what they find, so that it cannot be taken for the next's."""

    process: subprocess.Popen[bytes]
    started_at: float = field(default_factory=time.monotonic)
    told_to_stop: bool = False
    has_answered: bool = False
    #: What the last probe found wrong.
    complaint: str = ""
    has_led: bool = False
    #: The last time of day at which it is known not to have led yet.
    standing_by_at: float = field(default_factory=time.time)


class Child:
    def __init__(self, name: str, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self.name = name
        self.life: Life | None = None
        #: How it ended unasked. That stands until a successor answers.
        self.failure = ""
        self._command = command
        self._environment = environment
        self._pause = _FIRST_PAUSE_SECONDS
        self._not_before = 0.0

    @property
    def is_due(self) -> bool:
        return self.life is None and time.monotonic() >= self._not_before

    def start(self) -> None:
        # In a session of its own, so that Ctrl-C reaches only us and the stop has an order.
        process = subprocess.Popen(
            self._command,
            stdin=subprocess.DEVNULL,
            env=self._environment,
            start_new_session=True,
            preexec_fn=processes.dying_with_us(),  # pylint: disable=subprocess-popen-preexec-fn
        )
        self.life = Life(process)

    def terminate(self) -> None:
        if self.life and not self.life.told_to_stop:
            self.life.told_to_stop = True
            # Not by Popen, which might reap it.
            os.kill(self.life.process.pid, signal.SIGTERM)

    def note_end(self, code: int) -> None:
        life = self.life
        if life is None:
            return
        life.process.returncode = code
        if not life.told_to_stop:
            if time.monotonic() - life.started_at > _STABLE_SECONDS:
                self._pause = _FIRST_PAUSE_SECONDS
            self.failure = f"The {self.name} " + (
                f"was killed by signal {-code}." if code < 0 else f"exited with {code}."
            )
            _log.error("%s", self.failure)
            self._not_before = time.monotonic() + self._pause
            self._pause = min(self._pause * 2, _LONGEST_PAUSE_SECONDS)
        self.life = None
