"""The images that the node can load, made from the machine's packages and cached in the tools folder."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tests.lab import tools
from tests.lab.errors import LabError, UnavailableError
from tests.lab.node import archive
from tests.lab.process import SYSTEM_PATH, run

SANDBOX = "lab.steward.test/sandbox:1"
BUSYBOX = "busybox:stable"

_RABBITMQ_USER = 999
# As in the official image, root hands the data folder to the broker's user and then becomes that user.
_RABBITMQ_ENTRYPOINT = """\
#!/bin/sh
set -eu
case "$(id -u):$1" in
0:rabbitmq*)
    [ "$1" != rabbitmq-server ] || chown -R rabbitmq /var/lib/rabbitmq
    exec /usr/local/bin/setpriv --reuid rabbitmq --regid rabbitmq --clear-groups "$@"
    ;;
esac
exec "$@"
"""


def build(name: str) -> Path:
    """Return the archive of the image `name`, building it unless it is cached."""
    recipes = _recipes()
    if name not in recipes:
        raise LabError(f"the lab has no image {name}; choose from {', '.join(recipes)}")
    target = tools.TOOLS / "images" / f"{re.sub('[/:]', '_', name)}.tar"
    code = Path(__file__).read_bytes() + Path(archive.__file__).read_bytes()
    tools.build_once(target, f"recipe {hashlib.sha256(code).hexdigest()[:12]}", partial(recipes[name], name))
    return target


def add_busybox(rootfs: archive.Rootfs, users: str = "") -> None:
    """Add a shell, the usual commands and the few files that every image is expected to have."""
    busybox = _system("busybox")
    if archive.libraries(busybox):
        raise UnavailableError("needs the Debian package busybox-static in place of busybox")
    rootfs.copy(busybox, "/bin/busybox")
    for applet in sorted(set(run([busybox, "--list"]).split()) - {"busybox"}):
        rootfs.link(f"/bin/{applet}", "busybox")
    rootfs.link("/usr/bin/env", "/bin/busybox")
    rootfs.folder("/tmp", 0o1777)
    rootfs.folder("/root", 0o700)
    passwd = f"root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n{users}"
    accounts = [line.split(":") for line in passwd.splitlines()]
    rootfs.write("/etc/passwd", passwd)
    rootfs.write("/etc/group", "".join(f"{account[0]}:x:{account[3]}:\n" for account in accounts))
    rootfs.write("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n")


def add_libraries(rootfs: archive.Rootfs, binary: Path, prefix: Path, place: str) -> None:
    """Add what a binary of `prefix` loads, for an image that has that prefix at `place`."""
    for library in archive.libraries(binary):
        # Conda's libraries are found relative to the binary; the C library is the machine's.
        rootfs.copy(library.resolve(), os.path.normpath(library).replace(str(prefix), place))


def _recipes() -> dict[str, Callable[[str, Path], None]]:
    recipes: dict[str, Callable[[str, Path], None]] = {
        SANDBOX: partial(_busybox, ["sleep", "2147483647"]),
        BUSYBOX: partial(_busybox, ["sh"]),
    }
    for tool, packages in tools.CONDA.items():
        if "rabbitmq-server" in packages:
            recipes[f"rabbitmq:{packages['rabbitmq-server']}"] = partial(_rabbitmq, tool)
    return recipes


def _busybox(command: list[str], name: str, target: Path) -> None:
    with archive.image(target, name, {"Cmd": command, "Env": ["PATH=/bin"]}) as rootfs:
        add_busybox(rootfs)


def _rabbitmq(tool: str, name: str, target: Path) -> None:
    prefix = tools.require(tool)
    config = {
        "Entrypoint": ["docker-entrypoint.sh"],
        "Cmd": ["rabbitmq-server"],
        "Env": [
            "PATH=/opt/rabbitmq/sbin:/opt/lib/erlang/bin:/usr/local/bin:/usr/bin:/bin",
            "HOME=/var/lib/rabbitmq",
            "LANG=C.UTF-8",
            "ERL_ROOTDIR=/opt/lib/erlang",
            # Several brokers share the machine's few cores, so none may spin or pin itself to one.
            "ERL_AFLAGS=+S 2:2 +sbwt none +sbwtdcpu none +sbwtdio none",
            "RABBITMQ_SCHEDULER_BIND_TYPE=u",
        ],
    }
    with archive.image(target, name, config) as rootfs:
        add_busybox(rootfs, f"rabbitmq:x:{_RABBITMQ_USER}:{_RABBITMQ_USER}::/var/lib/rabbitmq:/bin/sh\n")
        rootfs.program(_system("bash"), "/bin/bash")
        rootfs.program(_system("setpriv"), "/usr/local/bin/setpriv")
        rootfs.write("/usr/local/bin/docker-entrypoint.sh", _RABBITMQ_ENTRYPOINT, 0o755)
        _add_erlang(rootfs, prefix)
        # With no prefix, the scripts look in /etc/rabbitmq and /var/lib/rabbitmq.
        defaults = (prefix / "lib/rabbitmq/sbin/rabbitmq-defaults").read_text().replace(str(prefix), "")
        rootfs.write("/opt/rabbitmq/sbin/rabbitmq-defaults", defaults, 0o755)
        rootfs.copy(prefix / "lib/rabbitmq", "/opt/rabbitmq")
        for folder in ("/etc/rabbitmq", "/etc/rabbitmq/conf.d", "/var/lib/rabbitmq", "/var/log/rabbitmq"):
            rootfs.folder(folder, 0o1777, _RABBITMQ_USER)
        rootfs.write("/etc/rabbitmq/enabled_plugins", "[rabbitmq_prometheus].\n", owner=_RABBITMQ_USER)
        rootfs.write("/etc/rabbitmq/conf.d/10-defaults.conf", "loopback_users.guest = false\nlog.console = true\n")


def _add_erlang(rootfs: archive.Rootfs, prefix: Path) -> None:
    erlang = prefix / "lib" / "erlang"
    rootfs.copy(erlang, "/opt/lib/erlang")
    for binary in (*erlang.glob("erts-*/bin/*"), *erlang.glob("lib/*/priv/*/*.so")):
        add_libraries(rootfs, binary, prefix, "/opt")


def _system(program: str) -> Path:
    path = shutil.which(program, path=SYSTEM_PATH)
    if path is None:
        raise UnavailableError(f"needs the program {program}")
    return Path(path).resolve()
