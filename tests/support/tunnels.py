"""A forward proxy on loopback that speaks HTTP's CONNECT and SOCKS5. Whatever is asked for, it leads to one port."""

from __future__ import annotations

import base64
import contextlib
import http.client
import select
import socket
import socketserver
import threading


class _Tunnel(socketserver.StreamRequestHandler):
    rbufsize = 0

    def setup(self):
        if self.server.tls:
            self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        super().setup()

    def handle(self):
        with contextlib.suppress(OSError), self.request:
            greet = self._socks if self.rfile.read(1) == b"\x05" else self._connect
            with socket.create_connection(("127.0.0.1", self.server.target)) as remote:
                greet()
                other = {self.request: remote, remote: self.request}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[source].sendall(data)

    def _connect(self):
        address = self.rfile.readline().split()[1].decode()
        login = http.client.parse_headers(self.rfile).get("Proxy-Authorization", "").removeprefix("Basic ")
        self.server.asked.append((address, base64.b64decode(login).decode()))
        self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")

    def _socks(self):
        def counted():
            return self.rfile.read(self.rfile.read(1)[0])

        login = b""
        if 2 in counted():
            self.request.sendall(b"\x05\x02")
            self.rfile.read(1)
            login = counted() + b":" + counted()
        self.request.sendall(b"\x01\x00" if login else b"\x05\x00")
        host = counted().decode() if self.rfile.read(4)[3] == 3 else socket.inet_ntoa(self.rfile.read(4))
        self.server.asked.append((f"{host}:{int.from_bytes(self.rfile.read(2))}", login.decode()))
        self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))


@contextlib.contextmanager
def forward_proxy(target, tls=None):
    """Yields the server. It has an `address`, and in `asked` the address and login of each tunnel."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Tunnel) as server:
        server.daemon_threads, server.target, server.tls, server.asked = True, target, tls, []
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
