"""A stand-in for operator-sdk's Ansible operator image, which cannot be pulled where the lab runs.

It has that image's versions, paths, user and lack of pip, on busybox and conda-forge's Python in place of UBI.
It lacks the image's event sender, which is in no package. `python -m` on this module builds it ahead of time.
"""

from __future__ import annotations

import hashlib
import shutil
import sys
import tempfile
from pathlib import Path

from tests.lab import tools
from tests.lab.node import archive, images, unavailable_reason
from tests.lab.process import run

NAME = "lab.steward.test/ansible-operator:v1.42.3"

_PACKAGES = (
    "ansible-core==2.18.18",
    "ansible-runner==2.4.3",
    "kubernetes==33.1.0",
    "Jinja2==3.1.6",
    "PyYAML==6.0.3",
    "cryptography==49.0.0",
    "requests==2.33.1",
)
_PREFIX = "/usr/local"
_HOME, _USER = "/opt/ansible", 1001
_CONFIG = {
    "Entrypoint": ["/tini", "--", f"{_PREFIX}/bin/ansible-operator", "run", "--watches-file=./watches.yaml"],
    "Env": [f"PATH={_PREFIX}/bin:/usr/bin:/bin", f"HOME={_HOME}"],
    "User": str(_USER),
    "WorkingDir": _HOME,
}
_SLOW_NETWORK = 900


def build() -> Path:
    """Return the image's archive."""
    target = tools.TOOLS / "images" / "ansible-operator.tar"
    code = b"".join(Path(module.__file__ or "").read_bytes() for module in (sys.modules[__name__], archive, images))
    tools.build_once(target, f"recipe {hashlib.sha256(code).hexdigest()[:12]}", _assemble)
    return target


def wheels() -> Path:
    """Return a folder with all that the Dockerfile's pip needs, so that a build needs no network."""
    target = tools.TOOLS / "images" / "wheels"
    lines = (tools.REPO / "requirements.txt").read_text(encoding="utf-8").splitlines()
    wanted = ["setuptools", *(line for line in lines if line and not line.startswith(("#", "ansible", "kubernetes")))]

    def download(folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        _pip("download", "--dest", folder, *wanted)

    tools.build_once(target, " ".join(wanted), download)
    return target


def _pip(*arguments: str | Path) -> None:
    python = tools.program("image-base", "python3")
    run([sys.executable, "-m", "pip", "--python", python, "--quiet", *arguments], timeout=_SLOW_NETWORK)


def _assemble(target: Path) -> None:
    prefix = tools.require("image-base")
    with archive.image(target, NAME, _CONFIG) as rootfs:
        images.add_busybox(rootfs, f"ansible:x:{_USER}:0::{_HOME}:/sbin/nologin\n")
        rootfs.program(prefix / "bin" / "tini", "/tini")
        rootfs.copy(tools.program(tools.OPERATOR, tools.OPERATOR), f"{_PREFIX}/bin/ansible-operator")
        _add_python(rootfs, prefix)
        rootfs.write("/etc/ansible/hosts", "localhost ansible_connection=local\n")
        rootfs.write("/etc/ansible/ansible.cfg", f"[defaults]\nroles_path = {_HOME}/roles\n")
        for folder in (_HOME, f"{_HOME}/.ansible", f"{_HOME}/.ansible/tmp"):
            rootfs.folder(folder, 0o775, _USER)
        locale = Path("/usr/lib/locale/C.utf8")  # Ansible refuses to start without one that is UTF-8.
        rootfs.copy(locale, str(locale))


def _add_python(rootfs: archive.Rootfs, prefix: Path) -> None:
    python, standard = prefix / "bin" / "python3.12", prefix / "lib" / "python3.12"
    rootfs.copy(python, f"{_PREFIX}/bin/python3.12")
    rootfs.link(f"{_PREFIX}/bin/python3", "python3.12")
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "python3.12")
        unwanted = shutil.ignore_patterns("site-packages", "__pycache__", "idlelib", "tkinter", "lib2to3", "test")
        shutil.copytree(standard, library, ignore=unwanted)
        _add_packages(rootfs, library / "site-packages")
        # The archive keeps no times, so bytecode must not depend on them.
        run([python, "-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", "-x", "ansible_test", library])
        rootfs.copy(library, f"{_PREFIX}/lib/python3.12")
        for binary in (library / "site-packages").rglob("*.so"):
            images.add_libraries(rootfs, binary, Path(folder), f"{_PREFIX}/lib")
    for binary in (python, *standard.glob("lib-dynload/*.so")):
        images.add_libraries(rootfs, binary, prefix, _PREFIX)


def _add_packages(rootfs: archive.Rootfs, folder: Path) -> None:
    _pip("install", "--no-compile", "--target", folder, *_PACKAGES)
    for script in sorted((folder / "bin").iterdir()):
        body = script.read_text(encoding="utf-8").partition("\n")[2]
        rootfs.write(f"{_PREFIX}/bin/{script.name}", f"#!{_PREFIX}/bin/python3\n{body}", 0o755)
    shutil.rmtree(folder / "bin")


if __name__ == "__main__" and not unavailable_reason():
    build()
    wheels()
