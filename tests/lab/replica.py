"""An operator in namespaces of its own, as in a pod, so that several can run at once."""

from __future__ import annotations

import ctypes
import os
import socket
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from tests.lab.errors import LabError
from tests.lab.node.relay import relay
from tests.lab.operator import ENTRYPOINT, RUNTIME_FILES, Operator
from tests.lab.ports import LOOPBACK
from tests.lab.process import SYSTEM_PATH, Process, run, scratch

_CLONE_NEWNET = 0x40000000
_UNSHARE = ("unshare", "--net", "--mount", "--propagation=private")


def unavailable_reason() -> str | None:
    """Say why this machine cannot run a `Replica` or a PID namespace, or return None if it can."""
    try:
        run([*_UNSHARE, "--pid", "--fork", "--mount-proc", "ip", "link", "set", "lo", "up"], env={"PATH": SYSTEM_PATH})
    except (LabError, OSError) as error:
        return f"needs unshare, ip and the right to create namespaces ({str(error).splitlines()[-1]})"
    return None


class Replica(Operator):
    """It reaches only the `ports` of the machine's loopback, which must include the API server's."""

    def __init__(
        self, kubeconfig: Path, ports: Sequence[int], *, args: Sequence[str] = (), env: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(kubeconfig, command=ENTRYPOINT, args=args, env=env)
        self._ports = ports

    def _make_room(self, stack: ExitStack) -> None:
        folder = stack.enter_context(scratch("replica"))
        RUNTIME_FILES.mkdir(exist_ok=True)
        script = f"ip link set lo up; mount --no-mtab -t tmpfs tmpfs {RUNTIME_FILES}; touch ready; exec sleep infinity"
        holder = Process([*_UNSHARE, "sh", "-ec", script], folder / "namespaces.log", env={"PATH": SYSTEM_PATH})
        stack.callback(holder.kill)
        holder.wait_for((folder / "ready").exists, 30, "the replica's namespaces")
        inside, outside = (os.open(f"/proc/{pid}/ns/net", os.O_RDONLY) for pid in (holder.pid, "self"))
        stack.callback(os.close, inside)
        stack.callback(os.close, outside)
        for port in self._ports:
            _in_network(inside, partial(stack.enter_context, relay(port, partial(_connect, outside, port))))
        for address in (self.health_address, self.metrics_address, self.gauges_address):
            port = int(address.rpartition(":")[2])
            stack.enter_context(relay(port, partial(_connect, inside, port)))
        self._command = ["nsenter", f"--target={holder.pid}", "--net", "--mount", "--wd=.", *self._command]


def _in_network(network: int, work: Callable[[], object]) -> None:
    """A socket keeps the namespace in which it was made, so a thread enters it just for that."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(_enter, network).result()
        thread.submit(work).result()


def _connect(network: int, port: int) -> socket.socket:
    """The relay calls this in a thread that serves only the one connection."""
    _enter(network)
    return socket.create_connection((LOOPBACK, port))


def _enter(network: int) -> None:
    # os.setns needs Python 3.12.
    if ctypes.CDLL(None, use_errno=True).setns(network, _CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
