"""A proxy on loopback in front of a lab broker's management API, to spoil chosen answers or to add TLS."""

from __future__ import annotations

import contextlib
import datetime
import http.client
import ipaddress
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.lab.ports import LOOPBACK

HANG = object()


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        fault = self.server.faults.get(f"{self.command} {self.path.partition('?')[0]}")
        if fault is HANG:
            self.server.ending.wait()
            return
        status, content = fault or self.ask_the_broker(body)
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_DELETE = relay

    def ask_the_broker(self, body):
        with contextlib.closing(http.client.HTTPConnection(self.server.broker.address, timeout=60)) as connection:
            connection.request(self.command, self.path, body or None, dict(self.headers))
            response = connection.getresponse()
            return response.status, response.read()

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def proxy(broker, faults=None, *, certificate=None):
    """Yields its address. `faults` maps a request such as "GET /api/users" to a status and body, or to HANG."""
    with ThreadingHTTPServer((LOOPBACK, 0), _Handler) as server:
        server.broker, server.faults, server.ending = broker, faults or {}, threading.Event()
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"{LOOPBACK}:{server.server_port}"
        finally:
            server.ending.set()
            server.shutdown()


def self_signed(path):
    """Writes a certificate for loopback, with its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=broker")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(LOOPBACK))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    return path
