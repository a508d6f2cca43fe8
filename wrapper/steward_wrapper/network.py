"""Listens on, and asks, the operator's own addresses."""

from __future__ import annotations

import contextlib
import http.client
import re
import socket

from . import flags
from .problems import StartError
from .settings import Address

_LEADS = re.compile(r"^leader_election_master_status\S* 1$", re.MULTILINE)
_LOOPBACK_FOR = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


def listen(address: Address, setting: str) -> socket.socket:
    """With no host, on IPv4 and IPv6 alike."""
    host = address[0]
    both = host in ("", "::") and socket.has_dualstack_ipv6()
    try:
        family = socket.AF_INET6 if both or ":" in host else socket.AF_INET
        return socket.create_server(address, family=family, dualstack_ipv6=both)
    except OSError as error:
        reason = str(error.strerror or error).partition(" (while")[0]
        raise StartError(f"{setting}: cannot listen on {flags.spelled(address)}: {reason}.") from error


def get(address: Address, path: str, seconds: float) -> tuple[int, str] | None:
    """The status and body, or None if there is no answer."""
    connection = http.client.HTTPConnection(_LOOPBACK_FOR.get(address[0], address[0]), address[1], timeout=seconds)
    with contextlib.suppress(OSError, http.client.HTTPException), contextlib.closing(connection):
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode(errors="replace")
    return None


def says_it_leads(runtime_metrics: str) -> bool:
    return _LEADS.search(runtime_metrics) is not None
