"""Gives up the Lease of a runtime that has ended.

The runtime never does, and takes a new identity at each start, so even its own successor would wait out the Lease.
"""

from __future__ import annotations

import contextlib
import socket

from .steward import client, errors, kinds

_LEASE = kinds.Kind("coordination.k8s.io/v1", "Lease")


class Lease:
    """Failures are ignored, since a Lease that is not given up expires."""

    def __init__(self, api: client.Client, namespace: str, name: str) -> None:
        self._client = api
        self._namespace = namespace
        self._name = name

    def holder(self) -> str | None:
        """The identity that holds it, if that is of this host."""
        with contextlib.suppress(errors.StewardError):
            lease = self._client.get(_LEASE, self._namespace, self._name) or {}
            identity = str(lease.get("spec", {}).get("holderIdentity"))
            if identity.startswith(f"{socket.gethostname()}_"):
                return identity
        return None

    def release(self, identity: str) -> None:
        with contextlib.suppress(errors.StewardError):
            lease = self._client.get(_LEASE, self._namespace, self._name)
            if lease and lease["spec"].get("holderIdentity") == identity:
                lease["spec"]["holderIdentity"] = ""
                # An update needs no right that the runtime lacks, and fails if another has taken over meanwhile.
                self._client.transport.request("PUT", _LEASE.path(self._namespace, self._name), body=lease)
