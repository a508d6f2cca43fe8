"""An ansible-runner plugin that posts a run's events to ansible-operator.

The operator's image has such a plugin, but no package does; without one, every run counts as failed. Where both are
installed only one may send: ours if our ansible-runner has moved the address to a setting of our own, else theirs.
"""

from __future__ import annotations

import http.client
import json
import socket
import sys
from typing import Any

from .runner import EVENTS_SETTING, STOCK_EVENTS_SETTING

_SECONDS = 30


def status_handler(runner_config: Any, data: dict[str, Any]) -> None:
    """The operator ignores these, and the first holds the whole environment."""


def event_handler(runner_config: Any, data: dict[str, Any]) -> None:
    address = runner_config.settings.get(EVENTS_SETTING)
    if not address and "ansible_runner_http" not in sys.modules:
        address = runner_config.settings.get(STOCK_EVENTS_SETTING)
    if not address or "uuid" not in data:
        return
    if data.get("event") == "runner_on_unreachable":
        # The operator would count the run as a success, and release a finalizer.
        data = {**data, "event": "runner_on_failed"}
    connection = http.client.HTTPConnection("localhost", timeout=_SECONDS)
    connection.sock = socket.socket(socket.AF_UNIX)
    try:
        connection.sock.settimeout(_SECONDS)
        connection.sock.connect(address)
        path = runner_config.settings.get("runner_http_path", "/events/")
        connection.request("POST", path, json.dumps(data), {"Content-Type": "application/json"})
        # A post that is still being handled when the run ends would crash the operator.
        connection.getresponse().read()
    except (ConnectionError, FileNotFoundError):
        pass  # It stops listening once it has seen requeue_after.
    finally:
        connection.close()
