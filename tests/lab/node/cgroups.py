"""A control group for the whole node, so that its containers can be found and removed as one tree."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tests.lab.process import Guard
from tests.lab.waiting import wait_for

_ROOT = Path("/sys/fs/cgroup")
_LEAF = "system"


@dataclass(frozen=True)
class Hierarchy:
    """The node's `group` in the hierarchy at `mount`. Version 2 has one hierarchy, with no `controllers`."""

    mount: Path
    controllers: str
    group: Path


@contextmanager
def created(name: str) -> Iterator[list[Hierarchy]]:
    """Make a group called `name` in each hierarchy, and remove it with all its children afterwards."""
    hierarchies = _hierarchies(name)
    groups = [hierarchy.group for hierarchy in hierarchies]
    with ExitStack() as stack:
        stack.callback(Guard('sleep 3; find "$@" -depth -type d -delete', *groups).dismiss)
        for group in groups:
            group.mkdir()
            stack.callback(_remove, group)
            # In version 1, a new cpuset starts with no CPU and refuses every process.
            if group.with_name("tasks").exists() and (group / "cpuset.cpus").exists():
                for setting in ("cpuset.cpus", "cpuset.mems"):
                    (group / setting).write_text(group.with_name(setting).read_text())
        yield hierarchies


def join_script(hierarchies: list[Hierarchy]) -> str:
    """Return shell lines that move the shell into the node's group."""
    leaves = (each.group / _LEAF if (each.group / _LEAF).is_dir() else each.group for each in hierarchies)
    return "\n".join(f"echo $$ > {shlex.quote(str(leaf / 'cgroup.procs'))}" for leaf in leaves)


def mount_script(hierarchies: list[Hierarchy]) -> str:
    """Return shell lines that, in a new cgroup namespace, mount the node's group as the root of each hierarchy."""
    lines = [f"umount --lazy {_ROOT}"]
    if not hierarchies[0].controllers:
        return "\n".join([*lines, f"mount -t cgroup2 cgroup2 {_ROOT}"])
    lines.append(f"mount -t tmpfs tmpfs {_ROOT}")
    for each in hierarchies:
        lines += [f"mkdir {each.mount}", f"mount -t cgroup -o {each.controllers} cgroup {each.mount}"]
    return "\n".join(lines)


def delegate(hierarchies: list[Hierarchy]) -> None:
    """In version 2, move our processes to a leaf: a group that holds any cannot give controllers to children."""
    for group in (each.group for each in hierarchies if not each.controllers):
        (group / _LEAF).mkdir()
        for pid in (group / "cgroup.procs").read_text().split():
            (group / _LEAF / "cgroup.procs").write_text(pid)
        controllers = (group / "cgroup.controllers").read_text().split()
        (group / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in controllers))


def _hierarchies(name: str) -> list[Hierarchy]:
    if (_ROOT / "cgroup.controllers").exists():
        return [Hierarchy(_ROOT, "", _ROOT / name)]
    # Nested in our own groups, so that the limits on the test run also hold for its pods.
    own = [line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines()]
    found = []
    for line in Path("/proc/self/mountinfo").read_text().splitlines():
        mount, filesystem = (part.split() for part in line.split(" - "))
        for controllers, path in own:
            if filesystem[0] == "cgroup" and set(controllers.split(",")) <= set(filesystem[2].split(",")):
                group = Path(mount[4]) / Path(path).relative_to(mount[3]) / name
                found.append(Hierarchy(Path(mount[4]), controllers, group))
    return found


def _remove(group: Path) -> None:
    def removed() -> bool:
        for child in [*sorted(group.glob("**/"), reverse=True), group]:
            # Busy until its last process has ended.
            with suppress(OSError):
                child.rmdir()
        return not group.exists()

    wait_for(removed, 60, f"the processes in {group} to end")
