"""/healthz and /readyz. The runtime's own are bare pings, which stay green with every worker hung."""

from __future__ import annotations

import logging
import re
import time

from . import network
from .children import Child, Life
from .discovery import Discovery
from .options import Options

_PROBE_SECONDS = 5
_START_SECONDS = 60
_SUPERVISOR_SECONDS = 60
_MOST_SECONDS_PAST_DEADLINE = 30
_BUSY_FOR = re.compile(r'^workqueue_longest_running_processor_seconds\{.*\bname="([^"]*)".*\} (\S+)$', re.MULTILINE)

_log = logging.getLogger("steward")


class Health:
    """One thread calls `probe`, so that an answer to the kubelet waits for nothing."""

    def __init__(self, options: Options, runtime: Child, companion: Child, discovery: Discovery) -> None:
        self._settings = options.settings
        # A run is ended at its deadline, so a worker that is busy for much longer will never come back.
        self._hung_after = options.run_seconds + min(options.run_seconds, _MOST_SECONDS_PAST_DEADLINE)
        self._runtime = runtime
        self._companion = companion
        self._discovery = discovery
        self._beat = time.monotonic()

    def beat(self) -> None:
        self._beat = time.monotonic()

    def ailments(self) -> list[str]:
        """What a restart of the container might cure."""
        found = [_ailment(self._companion)]
        # The runtime exits when it cannot renew its Lease, and is not started while the API server is away.
        if self._runtime.life or self._discovery.reachable:
            found.append(_ailment(self._runtime))
        if time.monotonic() - self._beat > _SUPERVISOR_SECONDS:
            found.append("The entrypoint hangs.")
        return [text for text in found if text]

    def hindrances(self) -> list[str]:
        """Why the operator is not ready."""
        return self.ailments() or [*self._unstarted(), *self._discovery.refusals]

    def is_starting(self) -> bool:
        return bool(self.ailments() or self._unstarted())

    def _unstarted(self) -> list[str]:
        lives = {child.name: child.life for child in (self._runtime, self._companion)}
        return [f"The {name} has yet to start." for name, life in lives.items() if not (life and life.has_answered)]

    def probe(self) -> None:
        for child, examine in ((self._runtime, self._examine_runtime), (self._companion, self._examine_companion)):
            if not (life := child.life):
                continue
            complaint = examine(life)
            if complaint is not None:
                life.has_answered = True
            elif life.has_answered or time.monotonic() - life.started_at > _START_SECONDS:
                complaint = f"The {child.name} does not answer."
            if complaint and not life.complaint and not life.told_to_stop and life is child.life:
                _log.error("%s", complaint)
            life.complaint = complaint or ""

    def _examine_runtime(self, life: Life) -> str | None:
        asked_at = time.time()
        answer = network.get(self._settings.runtime_metrics, "/metrics", _PROBE_SECONDS)
        if not answer or answer[0] != 200:
            return None
        life.has_led |= network.says_it_leads(answer[1])
        if not life.has_led and not life.told_to_stop:
            life.standing_by_at = asked_at
        hung = [name for name, seconds in _BUSY_FOR.findall(answer[1]) if float(seconds) > self._hung_after]
        return f"A worker of {', '.join(hung)} hangs: it is busy for over {self._hung_after} s." if hung else ""

    def _examine_companion(self, life: Life) -> str | None:
        answer = network.get(self._settings.gauges, "/healthz", _PROBE_SECONDS)
        if not answer:
            return None
        return "" if answer[0] == 200 else f"The companion is unwell: {answer[1].strip()[:200]}"


def _ailment(child: Child) -> str:
    life = child.life
    if life and life.told_to_stop:
        return ""
    return life.complaint if life and (life.has_answered or life.complaint) else child.failure
