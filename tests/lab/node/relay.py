"""Carries TCP connections from the machine's loopback into the node's network."""

from __future__ import annotations

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tests.lab.ports import LOOPBACK


@contextmanager
def relay(port: int, connect: Callable[[], socket.socket]) -> Iterator[None]:
    """Join each connection to `port` with a socket from `connect`, until either side closes."""
    with socket.create_server((LOOPBACK, port)) as listener:
        acceptor = threading.Thread(target=_accept, args=(listener, connect), daemon=True)
        acceptor.start()
        try:
            yield
        finally:
            # Closing alone would not wake the thread in accept.
            listener.shutdown(socket.SHUT_RDWR)
            acceptor.join()


def _accept(listener: socket.socket, connect: Callable[[], socket.socket]) -> None:
    with suppress(OSError):
        while True:
            threading.Thread(target=_serve, args=(listener.accept()[0], connect), daemon=True).start()


def _serve(outside: socket.socket, connect: Callable[[], socket.socket]) -> None:
    with suppress(OSError), outside, connect() as inside:
        inside.settimeout(None)
        answers = threading.Thread(target=_copy, args=(inside, outside), daemon=True)
        answers.start()
        _copy(outside, inside)
        answers.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
