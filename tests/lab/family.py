"""Reads a process and its descendants from /proc."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Member:
    pid: int
    #: In clock ticks. It tells the process from a later one with the same id.
    started: int
    parent: int = field(compare=False)
    is_zombie: bool = field(compare=False)
    command: str = field(compare=False)

    @property
    def is_running(self) -> bool:
        now = read(self.pid)
        return now == self and now is not None and not now.is_zombie

    def signal(self, number: int) -> None:
        if self.is_running:
            os.kill(self.pid, number)

    def megabytes(self) -> float:
        """The proportional set size, which counts a shared page once across all processes."""
        with suppress(OSError, IndexError):
            return int(Path(f"/proc/{self.pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0]) / 1024
        return 0.0


def read(pid: int) -> Member | None:
    try:
        stat = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()
        command = Path(f"/proc/{pid}/cmdline").read_text(errors="replace").replace("\0", " ")
    except OSError:
        return None
    return Member(pid, int(stat[19]), int(stat[1]), stat[0] == "Z", command)


def of(pid: int) -> list[Member]:
    """Return the process and all its descendants, parents first."""
    everyone = [member for name in os.listdir("/proc") if name.isdecimal() and (member := read(int(name)))]
    found = [member for member in everyone if member.pid == pid]
    place = 0
    while place < len(found):
        found += [member for member in everyone if member.parent == found[place].pid]
        place += 1
    return found
