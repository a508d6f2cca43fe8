"""The namespaces that keep the node apart from the machine.

Nothing is undone piece by piece. When the first process of the PID namespace dies, the kernel kills all others,
and the mounts, the bridge and the firewall rules go with their namespaces.
"""

from __future__ import annotations

import ctypes
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.lab.lifetime import Managed
from tests.lab.node import cgroups
from tests.lab.node.requirements import COVERED
from tests.lab.process import SYSTEM_PATH, Process, scratch

NODE_NAME = "lab-node"
NODE_ADDRESS = "10.244.0.1"
POD_RANGE = "10.244.0.0/24"
BRIDGE = "lab0"

_NAMESPACES = ("--net", "--mount", "--uts", "--ipc", "--cgroup")
_CLONE_NEWNET = 0x40000000
# The kubelet writes these machine-wide settings unless it reads these values, so it is shown copies.
_KUBELET_SYSCTLS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}

_INIT = f"""\
echo {NODE_NAME} > /proc/sys/kernel/hostname
for folder in {" ".join(COVERED)}; do mount --no-mtab -t tmpfs -o mode=755 tmpfs $folder; done
. ./cgroups.sh
for setting in {" ".join(_KUBELET_SYSCTLS)}; do mount --bind "${{setting##*/}}" /proc/sys/$setting; done

# The file may be a link into /run, which is now empty.
resolver=$(readlink -m /etc/resolv.conf)
case $resolver in /run/*) mkdir -p "${{resolver%/*}}"; touch "$resolver" ;; esac
mount --bind resolv.conf "$resolver"

ip link set lo up
# Without an address of its own, a bridge changes it as pods come and go.
ip link add {BRIDGE} address 02:00:00:00:00:01 type bridge
ip address add {NODE_ADDRESS}/24 dev {BRIDGE}
ip link set {BRIDGE} up
# Service addresses need a route before kube-proxy's rules see them. This one leads nowhere.
ip route add default dev {BRIDGE}
echo 1 > /proc/sys/net/ipv4/ip_forward

# Shared among the containers only: unshare has already cut the ties to the machine's mounts.
mount --make-rshared /
touch ready
# As the first process, it inherits orphans; ignoring SIGCHLD reaps them.
exec env --ignore-signal=CHLD sleep infinity
"""


class Sandbox(Managed):
    """Network, mount, PID and cgroup namespaces with no route out. `command_prefix` runs a command in them."""

    def new_socket(self) -> socket.socket:
        """Return an unconnected TCP socket of the sandbox's network."""
        # A socket keeps the namespace in which it was made, so a thread enters it just for that.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(self._socket_inside).result()

    def kill(self) -> None:
        """End every process inside."""
        self._holder.kill()

    def _open(self, stack: ExitStack) -> None:
        folder = stack.enter_context(scratch("sandbox"))
        hierarchies = stack.enter_context(cgroups.created(folder.name))
        for setting, value in _KUBELET_SYSCTLS.items():
            (folder / Path(setting).name).write_text(f"{value}\n")
        (folder / "resolv.conf").write_text(
            f"nameserver {NODE_ADDRESS}\nsearch svc.cluster.local cluster.local\noptions ndots:5\n"
        )
        (folder / "cgroups.sh").write_text(cgroups.mount_script(hierarchies))
        (folder / "init.sh").write_text(_INIT)
        unshare = f"unshare {' '.join(_NAMESPACES)} --pid --fork --kill-child --mount-proc --propagation private"
        script = f"{cgroups.join_script(hierarchies)}\nexec {unshare} sh -eu init.sh"
        self._holder = Process(["sh", "-ec", script], folder / "sandbox.log", env={"PATH": SYSTEM_PATH})
        stack.callback(self.kill)
        self._holder.wait_for((folder / "ready").exists, 30, "the node's namespaces")
        cgroups.delegate(hierarchies)

        self._network = os.open(f"/proc/{self._holder.pid}/ns/net", os.O_RDONLY)
        stack.callback(os.close, self._network)
        pid_namespace = f"--pid=/proc/{self._holder.pid}/ns/pid_for_children"
        nsenter = f"nsenter --target {self._holder.pid} {' '.join(_NAMESPACES)} {pid_namespace}"
        # Entering a mount namespace resets the working directory.
        enter = f'{cgroups.join_script(hierarchies)}\nexec {nsenter} env --chdir="$PWD" "$@"\n'
        (folder / "enter.sh").write_text(enter)
        self.command_prefix = ["sh", "-e", str(folder / "enter.sh")]

    def _socket_inside(self) -> socket.socket:
        # os.setns needs Python 3.12.
        if ctypes.CDLL(None, use_errno=True).setns(self._network, _CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return socket.socket()
