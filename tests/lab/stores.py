"""A real etcd and a real MinIO on loopback."""

from __future__ import annotations

import json
import shutil
from contextlib import ExitStack
from typing import Any

import urllib3

from tests.lab import pki, tools
from tests.lab.lifetime import Managed
from tests.lab.ports import LOOPBACK, free_port
from tests.lab.process import Process, scratch

ACCESS_KEY = SECRET_KEY = "minioadmin"
_START_TIMEOUT = 180


def _is_up(url: str, authority: str | None = None) -> bool:
    try:
        with urllib3.PoolManager(ca_certs=authority) as pool:
            return pool.request("GET", url, retries=False, timeout=5).status == 200
    except urllib3.exceptions.HTTPError:
        return False


class Etcd(Managed):
    def __init__(self, *flags: str) -> None:
        self._flags = flags
        self.address = f"{LOOPBACK}:{free_port()}"

    def post(self, path: str, token: str = "", **body: Any) -> Any:
        """Call the JSON gateway, as in `post("auth/enable")`."""
        headers = {"Authorization": token} if token else {}
        response = urllib3.request("POST", f"http://{self.address}/v3/{path}", body=json.dumps(body), headers=headers)
        return response.json()

    def _open(self, stack: ExitStack) -> None:
        folder = stack.enter_context(scratch("etcd", in_memory=True))
        client, peer = f"http://{self.address}", f"http://{LOOPBACK}:{free_port()}"
        command = [str(tools.program("kubernetes", "etcd")), f"--data-dir={folder / 'data'}", "--logger=zap"]
        command += [f"--listen-client-urls={client}", f"--advertise-client-urls={client}"]
        command += [f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"]
        process = Process([*command, f"--initial-cluster=default={peer}", *self._flags], folder / "etcd.log", env={})
        stack.callback(process.kill)
        process.wait_for(lambda: _is_up(f"{client}/health"), _START_TIMEOUT, "etcd")


class Minio(Managed):
    """With `tls`, `ca` is the PEM text of the authority that signed its certificate for 127.0.0.1 and localhost."""

    def __init__(self, *, tls: bool = False) -> None:
        self._tls = tls
        self.address = f"{LOOPBACK}:{free_port()}"
        self.ca = ""

    def _open(self, stack: ExitStack) -> None:
        folder = stack.enter_context(scratch("minio"))
        certificates, authority = folder / "certs", None
        certificates.mkdir()
        if self._tls:
            pki.write(folder, [LOOPBACK])
            shutil.copy(folder / "server.crt", certificates / "public.crt")
            shutil.copy(folder / "server.key", certificates / "private.key")
            self.ca, authority = (folder / "ca.crt").read_text(), str(folder / "ca.crt")
        env = {"MINIO_ROOT_USER": ACCESS_KEY, "MINIO_ROOT_PASSWORD": SECRET_KEY, "HOME": str(folder)}
        # Left on, it would ask its makers for a newer release.
        env |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CI_CD": "on"}
        command = [tools.program("minio", "minio"), "server", f"--address={self.address}", "--quiet"]
        process = Process([*map(str, command), f"--certs-dir={certificates}", "data"], folder / "minio.log", env=env)
        stack.callback(process.kill)
        url = f"{'https' if self._tls else 'http'}://{self.address}/minio/health/cluster"
        process.wait_for(lambda: _is_up(url, authority), _START_TIMEOUT, "MinIO")
