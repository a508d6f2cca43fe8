"""What the node tier needs from the machine."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from tests.lab import tools
from tests.lab.errors import LabError
from tests.lab.process import SYSTEM_PATH, run

CNI_PLUGINS = Path("/usr/lib/cni")
# The namespace covers these with empty folders, since the kubelet and containerd have fixed paths in them.
COVERED = ("/run", "/var/lib", "/var/log")

_PACKAGES = {
    "containerd": "containerd",
    "runc": "runc",
    "containernetworking-plugins": str(CNI_PLUGINS / "bridge"),
    "iptables": "iptables",
    "conntrack": "conntrack",
    "iproute2": "ip",
    "util-linux": "nsenter",
    "busybox-static": "busybox",
}


def unavailable_reason() -> str | None:
    """Say why this machine cannot run the node tier, or return None if it can."""
    if sys.platform != "linux" or os.geteuid() != 0:
        return "needs root on Linux"
    missing = [package for package, program in _PACKAGES.items() if not shutil.which(program, path=SYSTEM_PATH)]
    if missing:
        return f"needs the Debian packages {' '.join(missing)}"
    if any(tools.TOOLS.is_relative_to(folder) for folder in COVERED):
        return f"needs the tools folder to be outside {', '.join(COVERED)}; set STEWARD_TOOLS"
    try:
        probe = ["unshare", "--net", "--mount", "--pid", "--cgroup", "--fork", "--mount-proc"]
        run([*probe, "ip", "link", "add", "probe", "type", "bridge"], env={"PATH": SYSTEM_PATH})
    except LabError as error:
        return f"needs the right to create namespaces and a bridge ({str(error).splitlines()[-1]})"
    if not any(os.access(f"/sys/fs/cgroup/{file}", os.W_OK) for file in ("cgroup.procs", "memory/cgroup.procs")):
        return "needs a writable /sys/fs/cgroup"
    return None
