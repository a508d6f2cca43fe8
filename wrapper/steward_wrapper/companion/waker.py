"""Sends the wake-ups that are due."""

from __future__ import annotations

import threading
from datetime import UTC, datetime

from steward_wrapper.steward import client, errors, names

from .board import Board
from .log import Trouble, log
from .records import Key, Resource

MANAGER = "steward-companion"
_IDLE_SECONDS = 0.1
_RETRY_SECONDS = 2.0


class Waker:
    def __init__(self, api: client.Client, board: Board, leading: threading.Event) -> None:
        self._api = api
        self._board = board
        self._leading = leading
        self._troubles: dict[str, Trouble] = {}

    def run(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            if self._leading.is_set() and (due := self._board.take_due()):
                self._wake(*due)
            else:
                stopping.wait(_IDLE_SECONDS)

    def _wake(self, resource: Resource, cause: Key) -> None:
        target = resource.kind.manifest(resource.key.namespace, resource.key.name, {"uid": resource.uid})
        stamp = datetime.now(UTC).isoformat(timespec="milliseconds")
        try:
            self._api.annotate(resource.kind, target, {names.WOKEN: stamp}, manager=MANAGER)
        except errors.NotFound:
            return
        except Exception as error:
            # If a namesake has taken its place, the watch brings that news and ends the retries.
            delay = error.retry_after if isinstance(error, errors.Throttled) else _RETRY_SECONDS
            self._board.retry(resource.uid, cause, delay)
            self._troubles = {uid: trouble for uid, trouble in self._troubles.items() if self._board.may_wake(uid)}
            self._troubles.setdefault(resource.uid, Trouble(f"wake {resource.key}")).report(error)
        else:
            self._troubles.pop(resource.uid, None)
            log.info("Woke %s for %s.", resource.key, cause)
