"""What a running operator costs: CPU, memory, disk, descriptors and processes, over all its processes."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from pathlib import Path

from tests.lab import family
from tests.lab.operator import RUNTIME_FILES
from tests.lab.waiting import wait_for


class Meter:
    def __init__(self, pid, folder):
        self._pid, self._folders = pid, (folder, RUNTIME_FILES)

    def cpu_seconds(self):
        """A child that has ended is counted with the parent that reaped it."""
        ticks = 0
        for member in family.of(self._pid):
            with contextlib.suppress(OSError):
                ticks += sum(map(int, Path(f"/proc/{member.pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def megabytes(self):
        return sum(member.megabytes() for member in family.of(self._pid))

    def disk_kilobytes(self):
        total = 0
        for path in (
            Path(top, name) for folder in self._folders for top, *more in os.walk(folder) for name in ["", *more[1]]
        ):
            with contextlib.suppress(OSError):
                total += path.lstat().st_blocks // 2
        return total

    def descriptors(self):
        total = 0
        for member in family.of(self._pid):
            with contextlib.suppress(OSError):
                total += len(os.listdir(f"/proc/{member.pid}/fd"))
        return total

    def processes(self):
        return len(family.of(self._pid))

    def await_rest(self, seconds=0.5):
        """Until it has all but stopped using the CPU. That suits any operator, whatever its metrics."""

        def is_at_rest():
            before = self.cpu_seconds()
            time.sleep(seconds)
            return self.cpu_seconds() - before < 0.015 + 0.03 * seconds

        wait_for(is_at_rest, 1800, "the operator to come to rest")

    @contextlib.contextmanager
    def peaks(self):
        """Gives a dict that holds the highest memory and disk use so far."""
        peak, done = {"megabytes": 0.0, "disk_kilobytes": 0}, threading.Event()

        def sample():
            while not done.wait(0.5):
                for name in peak:
                    peak[name] = max(peak[name], getattr(self, name)())

        thread = threading.Thread(target=sample)
        thread.start()
        try:
            yield peak
        finally:
            done.set()
            thread.join()
