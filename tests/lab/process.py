"""Child processes and scratch folders that do not outlive the test run, even one that is killed."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from tests.lab.errors import LabError
from tests.lab.waiting import tail, wait_for

T = TypeVar("T")
Command = Sequence[str | Path]

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


class Guard:
    """Runs a shell script if this process dies before calling `dismiss`.

    The shell waits on a pipe that only we hold. PR_SET_PDEATHSIG would reach no grandchild, and would
    fire as soon as the thread that started the child ended.
    """

    def __init__(self, script: str, *args: str | Path) -> None:
        self._shell = subprocess.Popen(
            ["sh", "-c", f"read -r line || {{ {script}; }}", "lab-guard", *args],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def dismiss(self) -> None:
        self._shell.communicate(b"\n")


class Process:
    """A program in a session of its own, with its output appended to `log`."""

    def __init__(
        self, command: Command, log: Path, *, env: Mapping[str, str] | None = None, cwd: Path | None = None
    ) -> None:
        self.name = log.stem
        self.log = log
        with log.open("ab") as output:
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=env,
                cwd=cwd or log.parent,
                start_new_session=True,
            )
        self.pid = self._child.pid
        self._guard: Guard | None = Guard('kill -s KILL -- "-$1"', str(self.pid))

    @property
    def running(self) -> bool:
        # WNOWAIT leaves a dead child unreaped, so its id cannot pass to a stranger before `stop` signals it.
        return self._guard is not None and not os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)

    def wait_for(self, predicate: Callable[[], T | None], timeout: float, what: str) -> T:
        """Like `waiting.wait_for`, but gives up at once if the process ends."""

        def check() -> T | None:
            if not self.running:
                raise LabError(f"{self.name} exited while the lab waited for {what}{tail(self.log)}")
            return predicate()

        return wait_for(check, timeout, what, log=self.log)

    def stop(self, grace: float = 10) -> None:
        """Send SIGTERM to the process group, and SIGKILL once its leader has ended or `grace` has passed."""
        if self._guard is None:
            return
        if grace:
            self._signal(signal.SIGTERM)
            deadline = time.monotonic() + grace
            while self.running and time.monotonic() < deadline:
                time.sleep(0.02)
        self._signal(signal.SIGKILL)
        self._guard.dismiss()
        self._guard = None
        self._child.wait()

    def kill(self) -> None:
        self.stop(grace=0)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)


def run(
    command: Command,
    *,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    timeout: float = 120,
    cwd: Path | None = None,
) -> str:
    """Run a command to its end and return its standard output; a failure shows all that it printed."""
    result = subprocess.run(
        command, input=stdin, env=env, cwd=cwd, timeout=timeout, capture_output=True, text=True, check=False
    )
    if result.returncode:
        shown = " ".join(map(str, command))
        raise LabError(f"{shown} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout


@contextmanager
def scratch(name: str, *, in_memory: bool = False) -> Iterator[Path]:
    """A private folder, removed afterwards. `in_memory` puts it on tmpfs if there is one with room."""
    memory = "/dev/shm"
    # A container's default of 64 MiB would not hold etcd's write-ahead log.
    usable = in_memory and os.access(memory, os.W_OK) and shutil.disk_usage(memory).free > 1 << 30
    folder = Path(tempfile.mkdtemp(prefix=f"steward-{name}-", dir=memory if usable else None))
    # The pause lets the other guards kill whatever still writes there.
    guard = Guard('sleep 2; rm -rf -- "$1"', folder)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        guard.dismiss()
