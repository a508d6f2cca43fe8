"""The real ansible-operator, as a process."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

import urllib3

from tests.lab import tools
from tests.lab.lifetime import Managed
from tests.lab.locks import file_lock
from tests.lab.ports import LOOPBACK, free_port, is_free
from tests.lab.process import Command, Process, scratch
from tests.lab.waiting import wait_for

T = TypeVar("T")

# Its proxy and its metrics API. Neither can be moved, so operators take turns.
_FIXED_PORTS = (8888, 5050)
# Not under TMPDIR, which may differ between two runs on one machine.
_LOCK = Path("/tmp/steward-operator.lock")


class Operator(Managed):
    """Runs `command` in the checkout against `kubeconfig`, and is entered once the operator is healthy.

    `args` and the lab's own flags are appended to the command; make gets them as ARGS. Pass `log` to keep the
    output after the block.
    """

    def __init__(
        self,
        kubeconfig: Path,
        *,
        command: Command = ("make", "run"),
        args: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        log: Path | None = None,
        timeout: float = 120,
    ) -> None:
        self.health_address = f"{LOOPBACK}:{free_port()}"
        self.metrics_address = f"{LOOPBACK}:{free_port()}"
        self.gauges_address = f"{LOOPBACK}:{free_port()}"
        flags = [
            f"--health-probe-bind-address={self.health_address}",
            f"--metrics-bind-address={self.metrics_address}",
            f"--gauges-bind-address={self.gauges_address}",
            *args,
        ]
        self._command = [*command, *([f"ARGS={shlex.join(flags)}"] if Path(command[0]).name == "make" else flags)]
        # Under `make test` these would pass that make's variables and job server on to ours.
        inherited = {key: value for key, value in os.environ.items() if key not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}
        self._env = {**inherited, **(env or {}), "KUBECONFIG": str(kubeconfig)}
        self._log = log
        self._timeout = timeout

    def output(self) -> str:
        """Return all that the operator has printed."""
        return self.log.read_text(errors="replace")

    def metrics(self) -> str:
        """Return the operator's metrics in the Prometheus text format."""
        return urllib3.request("GET", f"http://{self.metrics_address}/metrics", timeout=10).data.decode()

    def wait_for(self, predicate: Callable[[], T | None], timeout: float, what: str) -> T:
        """Wait for something that the operator should bring about; a failure shows the end of its log."""
        return self.process.wait_for(predicate, timeout, what)

    def stop(self) -> None:
        self.process.stop()

    def _open(self, stack: ExitStack) -> None:
        # Built here, so that a first build counts against neither the lock nor the time-out.
        tools.require(tools.OPERATOR)
        self.log = self._log or stack.enter_context(scratch("operator")) / "operator.log"
        stack.enter_context(file_lock(_LOCK, "another test's operator to finish"))
        wait_for(lambda: all(map(is_free, _FIXED_PORTS)), 60, f"another program to release the ports {_FIXED_PORTS}")
        self.process = Process(self._command, self.log, env=self._env, cwd=tools.REPO)
        stack.callback(self.stop)
        self.wait_for(self._is_healthy, self._timeout, "the operator to be healthy")

    def _is_healthy(self) -> bool:
        try:
            response = urllib3.request("GET", f"http://{self.health_address}/readyz", retries=False, timeout=5)
        except urllib3.exceptions.HTTPError:
            return False
        return response.status == 200
