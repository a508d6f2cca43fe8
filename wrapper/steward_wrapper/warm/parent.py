"""Forks a child for each client, and ends it at its deadline or with its client.

The parent has one thread, and never reads a request: nothing of a run can reach the next.
"""

from __future__ import annotations

import contextlib
import os
import select
import shutil
import signal
import socket
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from .. import processes
from ..runner import EVENTS_SOCKET
from ..runner.limits import past_deadline
from ..runner.plan import Plan

_GONE = select.POLLHUP | select.POLLERR
_CLIENT_IS_GONE = "its client is gone"


@dataclass
class _Client:
    connection: socket.socket
    deadline: float
    has_asked: bool = False
    pid: int = 0
    #: Why we killed its child.
    cause: str = ""


class Parent:
    def __init__(self, plan: Plan, run: Callable[[socket.socket], None]) -> None:
        self._plan = plan
        self._run = run
        #: By descriptor, in order of arrival.
        self._clients: dict[int, _Client] = {}
        self._poll = select.poll()
        self._listener = socket.socket(socket.AF_UNIX)
        self._signals = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)

    def serve(self, path: str) -> None:
        stop = processes.StopSignal()
        processes.adopt_orphans()
        processes.on_parent_death(signal.SIGTERM)
        signal.set_wakeup_fd(self._signals[1], warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda number, frame: None)
        self._poll.register(self._signals[0], select.POLLIN)
        self._listen(path)
        try:
            while not stop.received:
                self._await_news()
                self._reap()
                self._end_overdue()
                self._start_waiting()
        finally:
            processes.kill_descendants()

    def _listen(self, path: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)
        # A socket's own path may have only 107 bytes.
        with contextlib.chdir(os.path.dirname(path)):
            self._listener.bind(os.path.basename(path))
        self._listener.listen(socket.SOMAXCONN)
        self._poll.register(self._listener, select.POLLIN)

    def _await_news(self) -> None:
        deadlines = [client.deadline for client in self._clients.values() if not client.cause]
        timeout = max(min(deadlines) - time.monotonic(), 0) * 1000 if deadlines else None
        news = dict(self._poll.poll(timeout))
        for descriptor in news.keys() & self._clients.keys():
            client = self._clients[descriptor]
            if news[descriptor] & _GONE:
                self._end(client, _CLIENT_IS_GONE)
            else:
                client.has_asked = True
                self._poll.modify(descriptor, _GONE)
        if self._signals[0] in news:
            os.read(self._signals[0], 1024)
        if self._listener.fileno() in news:
            self._greet(self._listener.accept()[0])

    def _greet(self, connection: socket.socket) -> None:
        self._clients[connection.fileno()] = _Client(connection, time.monotonic() + self._plan["seconds"])
        self._poll.register(connection, select.POLLIN)
        with contextlib.suppress(OSError):
            connection.send(b"?")

    def _reap(self) -> None:
        ended = processes.reap()
        finished = [client for client in self._clients.values() if client.pid in ended]
        if not finished:
            return
        # A run adopts its own orphans while it lives, so any other child of ours is what an ended one left.
        processes.kill_descendants(spare={client.pid for client in self._clients.values()} - ended.keys())
        for client in finished:
            self._remove_files(client)
            code = ended[client.pid]
            fault = f"signal {-code} killed it" if code < 0 else "it crashed" if code else ""
            self._answer(client, client.cause or fault)

    def _remove_files(self, client: _Client) -> None:
        for name in os.listdir(self._plan["runs"]):
            ident, pid = name.partition(".")[::2]
            if pid != str(client.pid):
                continue
            # It goes with the runtime, which then cannot remove this.
            if client.cause == _CLIENT_IS_GONE:
                with contextlib.suppress(OSError):
                    os.unlink(EVENTS_SOCKET.format(ident))
            shutil.rmtree(os.path.join(self._plan["runs"], name), ignore_errors=True)

    def _end_overdue(self) -> None:
        for client in list(self._clients.values()):
            if client.deadline <= time.monotonic() and not client.cause:
                self._end(client, past_deadline(self._plan["seconds"]))

    def _end(self, client: _Client, cause: str) -> None:
        if not client.pid:
            self._answer(client, cause)
            return
        client.cause = cause
        self._poll.unregister(client.connection)
        os.kill(client.pid, signal.SIGKILL)

    def _answer(self, client: _Client, cause: str) -> None:
        del self._clients[client.connection.fileno()]
        if not client.cause:
            self._poll.unregister(client.connection)
        with client.connection, contextlib.suppress(OSError):
            client.connection.send(f"{cause}\n".encode())

    def _start_waiting(self) -> None:
        running = sum(1 for client in self._clients.values() if client.pid)
        waiting = [client for client in self._clients.values() if client.has_asked and not client.pid]
        for client in waiting[: self._plan["max_runs"] - running]:
            arrange = processes.dying_with_us()
            try:
                client.pid = os.fork()
            except OSError as error:
                self._answer(client, f"it could not start: {error}")
                continue
            if not client.pid:
                self._be_child(client, arrange)

    def _be_child(self, own: _Client, arrange: Callable[[], None]) -> NoReturn:
        code = 1
        try:
            arrange()
            processes.adopt_orphans()
            signal.set_wakeup_fd(-1)
            for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)
            for descriptor in self._signals:
                os.close(descriptor)
            for other in (self._listener, *(client.connection for client in self._clients.values() if client != own)):
                other.close()
            self._run(own.connection)
            code = 0
        except BaseException:
            os.write(2, traceback.format_exc().encode(errors="replace"))
        finally:
            os._exit(code)
