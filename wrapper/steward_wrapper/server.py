"""The HTTP server of both the entrypoint and the companion: health checks, and pages such as /metrics."""

from __future__ import annotations

import socket
import socketserver
from collections.abc import Callable, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any

#: Returns what is wrong, if anything is.
Check = Callable[[], list[str]]
#: Takes the Accept header, and returns the body and its content type.
Page = Callable[[str], tuple[bytes, str]]


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, listener: socket.socket, checks: Mapping[str, Check], pages: Mapping[str, Page] | None = None):
        super().__init__(("", 0), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.checks, self.pages = checks, pages or {}


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 10

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if page := self.server.pages.get(path):
            self._answer(200, *page(self.headers.get("Accept", "")))
        elif check := self.server.checks.get(path):
            problems = check()
            self._answer(500 if problems else 200, "\n".join([*(problems or ["ok"]), ""]).encode())
        else:
            self._answer(404, f"There is only {', '.join([*self.server.checks, *self.server.pages])}.\n".encode())

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def log_message(self, *args: Any, **kwargs: Any) -> None:
        """Probes and scrapes would fill the log."""

    def _answer(self, status: int, body: bytes, content_type: str = "text/plain; charset=utf-8") -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
