"""Turns a pod's rabbitmq.conf into one that is safe on a shared machine, changing as little as it can."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from tests.lab.ports import LOOPBACK, free_port

DEFAULT_CONF = "default_user = sa\ndefault_pass = lab-password\n"
DEFAULT_PLUGINS = "[rabbitmq_management].\n"

_BACKEND = "cluster_formation.peer_discovery_backend"
_LISTENER = re.compile(r"(\w+\.)?listeners?\.|\w+\.(tcp|ssl)\.(port|ip)$|management\.http_log_dir$")
# Plugins that listen, by the prefix of their settings.
_TCP_PLUGINS = ("stream", "mqtt", "stomp")
_HTTP_PLUGINS = ("prometheus", "web_mqtt", "web_stomp")


def settings(conf: str) -> dict[str, str]:
    """Return the keys and values of a rabbitmq.conf."""
    pairs = (line.split("=", 1) for line in conf.splitlines() if "=" in line and not line.lstrip().startswith("#"))
    return {key.strip(): value.strip().strip("'") for key, value in pairs}


def plugin_ports(home: Path) -> dict[str, int]:
    """Pick a port for each listening plugin of the release in `home`, since one plugin may enable another."""
    return {
        name: free_port() for name in (*_TCP_PLUGINS, *_HTTP_PLUGINS) if any(home.glob(f"plugins/rabbitmq_{name}-*"))
    }


def listeners(ports: Mapping[str, int]) -> dict[str, str]:
    """Return the settings that put "amqp", "management" and the plugins in `ports` on loopback."""
    result = {}
    for name, port in ports.items():
        if name == "amqp":
            result["listeners.tcp.default"] = f"{LOOPBACK}:{port}"
        elif name in _TCP_PLUGINS:
            result[f"{name}.listeners.tcp.default"] = f"{LOOPBACK}:{port}"
        else:
            result |= {f"{name}.tcp.ip": LOOPBACK, f"{name}.tcp.port": str(port)}
    return result


def discovery(conf: str, version: str, node_name: str, peers: Sequence[str]) -> dict[str, str]:
    """Return the settings that keep peer discovery from looking for a Kubernetes API."""
    given = settings(conf)
    # From 4.1 on that backend calls no API, and a lone ordinal 0 is its own seed.
    is_seed = node_name.partition("@")[2].partition(".")[0].endswith("-0")
    if not peers and version.startswith("4.") and is_seed and given.get(_BACKEND, "").endswith("k8s"):
        return {}
    result = {_BACKEND: "rabbit_peer_discovery_classic_config"}
    result |= {f"cluster_formation.classic_config.nodes.{number}": peer for number, peer in enumerate(peers, 1)}
    if "cluster_formation.k8s.host" in given:
        # The plugin posts an event whenever a peer comes or goes, whichever backend is in use.
        result |= {"cluster_formation.k8s.host": LOOPBACK, "cluster_formation.k8s.port": str(free_port())}
    return result


def override(conf: str, overrides: Mapping[str, str]) -> str:
    """Return `conf` without its listeners and with `overrides`. All other lines stay as they are."""

    def is_kept(line: str) -> bool:
        key = line.partition("=")[0].strip()
        return key not in overrides and not _LISTENER.match(key)

    lines = [*filter(is_kept, conf.splitlines()), *(f"{key} = {value}" for key, value in overrides.items())]
    return "\n".join(lines) + "\n"
