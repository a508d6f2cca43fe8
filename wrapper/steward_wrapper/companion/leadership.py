"""Follows the runtime's leader election by way of its metrics."""

from __future__ import annotations

import http.client
import re
import threading
import time
from contextlib import closing

from steward_wrapper.settings import Address

from .board import Board
from .log import Trouble, log

_POLL_SECONDS = 1.0
_TIMEOUT_SECONDS = 5.0
# The runtime takes a moment to start, and starts again when a CRD arrives.
_SILENT_POLLS = 30
_LEADING = re.compile(rb"^leader_election_master_status(?:\{.*\})? 1$", re.MULTILINE)
_LOOPBACK_FOR = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


class Leadership:
    def __init__(self, runtime_metrics: Address, board: Board, leading: threading.Event) -> None:
        host, self._port = runtime_metrics
        self._host = _LOOPBACK_FOR.get(host, host)
        self._board = board
        self._leading = leading
        self._trouble = Trouble(f"ask the runtime at {self._host}:{self._port} whether it leads")
        self._failures = 0

    def run(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            self._poll()
            stopping.wait(_POLL_SECONDS)

    def _poll(self) -> None:
        asked = time.monotonic()
        try:
            leads = self._ask()
        except (OSError, http.client.HTTPException) as error:
            leads = False
            self._failures += 1
            if self._failures >= _SILENT_POLLS:
                self._trouble.report(error, f"No resource is woken meanwhile: {error}")
        else:
            self._failures = 0
            self._trouble.clear()
            if not leads:
                # A new leader starts with a pass over every resource, which covers all up to here and nothing later.
                self._board.drop_wake_ups_before(asked)
        if leads != self._leading.is_set():
            log.info("This replica leads." if leads else "This replica no longer leads.")
            (self._leading.set if leads else self._leading.clear)()

    def _ask(self) -> bool:
        with closing(http.client.HTTPConnection(self._host, self._port, timeout=_TIMEOUT_SECONDS)) as connection:
            connection.request("GET", "/metrics")
            response = connection.getresponse()
            if response.status != 200:
                raise http.client.HTTPException(f"HTTP {response.status}")
            return _LEADING.search(response.read()) is not None
