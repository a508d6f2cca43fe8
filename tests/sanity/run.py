"""Runs `ansible-test sanity`, which insists on a real folder named ansible_collections/steward/operators."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.lab import tools

# None of these is part of the collection, and in a copy no git says so.
_UNWANTED = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "output", "deploy", "*.tar.gz")


# ansible-test downloads a script that installs pip, unless its cache has one. With this one, a package index is all
# that a machine must reach.
_GET_PIP = """import subprocess, sys
wanted = [word for word in sys.argv[1:] if not word.startswith("-")]
sys.exit(subprocess.call([{python!r}, "-m", "pip", "--python", sys.executable, "install", "--quiet", *wanted]))
"""


def main(arguments: list[str]) -> int:
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    env = {**os.environ, "HOME": str(_home())}
    with tempfile.TemporaryDirectory(prefix="steward-sanity-") as folder:
        copy = Path(folder, "ansible_collections", "steward", "operators")
        shutil.copytree(tools.REPO, copy, ignore=_UNWANTED)
        command = [str(Path(sys.executable).with_name("ansible-test")), "sanity", "--python", python, *arguments]
        return subprocess.run(command, cwd=copy, env=env, stdin=subprocess.DEVNULL, check=False).returncode


def _home() -> Path:
    """ansible-test keeps its virtual environments under HOME; these belong with the other tools."""
    home = tools.TOOLS / "sanity"
    cache = home / ".ansible" / "test" / "cache"
    cache.mkdir(parents=True, exist_ok=True)
    (cache / "get_pip_24_2.py").write_text(_GET_PIP.format(python=sys.executable), encoding="utf-8")
    for name in (".config", ".pip", ".cache"):  # pip's settings and cache
        if (Path.home() / name).exists() and not (home / name).is_symlink() and not (home / name).exists():
            (home / name).symlink_to(Path.home() / name)
    return home


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
