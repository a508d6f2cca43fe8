"""Kubeconfigs, client certificates and credential plugins for tests."""

from __future__ import annotations

import functools
import json
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

EXEC_VERSION = "client.authentication.k8s.io/v1"


def token_in(kubeconfig):
    return json.loads(kubeconfig.read_text(encoding="utf-8"))["users"][0]["user"]["token"]


def kubeconfig(cluster, user):
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "c", "cluster": cluster}],
        "users": [{"name": "u", "user": user}],
        "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
        "current-context": "x",
    }


@functools.cache
def certificate(user):
    """A certificate that is its own authority, and its key."""
    key, now, pem = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC), serialization.Encoding.PEM
    name, day = x509.Name.from_rfc4514_string(f"CN={user}"), timedelta(days=1)
    signed = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).sign(key, hashes.SHA256())
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return signed.public_bytes(pem).decode(), private.decode()


class Plugin:
    """A real program, which prints what it was last told to and keeps a record of each run."""

    def __init__(self, folder, **status):
        folder.mkdir(parents=True, exist_ok=True)
        self.path, self._answer, self._log = folder / "log in", folder / "answer", folder / "runs"
        line = """'{"argument": "%s", "variable": "%s", "info": %s}' "$1" "$REALM" "$KUBERNETES_EXEC_INFO\""""
        self.path.write_text(f"#!/bin/sh\nprintf {line} >> '{self._log}'\ncat '{self._answer}'\n")
        self.path.chmod(0o755)
        self.config = {"apiVersion": EXEC_VERSION, "command": str(self.path), "interactiveMode": "Never"}
        self.give(**status)

    def give(self, **status):
        self._answer.write_text(json.dumps({"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": status}))

    def runs(self):
        text = self._log.read_text().replace('}{"argument"', '}, {"argument"') if self._log.exists() else ""
        return json.loads(f"[{text}]")
