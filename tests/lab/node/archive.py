"""Writes a container image as an archive that `ctr images import` reads, with no builder and no registry."""

from __future__ import annotations

import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


class Rootfs:
    """The files of an image. Paths in it are absolute, and missing parents are made."""

    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar = tar
        self._present = {"/"}

    def folder(self, path: str, mode: int = 0o755, owner: int = 0) -> None:
        if path not in self._present:
            self._tar.addfile(self._entry(path, tarfile.DIRTYPE, mode, owner))

    def write(self, path: str, content: str | bytes, mode: int = 0o644, owner: int = 0) -> None:
        data = content.encode() if isinstance(content, str) else content
        entry = self._entry(path, tarfile.REGTYPE, mode, owner)
        entry.size = len(data)
        self._tar.addfile(entry, io.BytesIO(data))

    def link(self, path: str, target: str) -> None:
        entry = self._entry(path, tarfile.SYMTYPE, 0o777, 0)
        entry.linkname = target
        self._tar.addfile(entry)

    def copy(self, source: Path, path: str) -> None:
        """Copy a file, link or tree. What the image already holds is kept."""
        if source.is_dir() and not source.is_symlink():
            self.folder(path)
            for child in sorted(source.iterdir()):
                self.copy(child, f"{path}/{child.name}")
        elif path in self._present:
            return
        elif source.is_symlink():
            self.link(path, str(source.readlink()))
        else:
            self.write(path, source.read_bytes(), source.stat().st_mode & 0o755)

    def program(self, source: Path, path: str) -> None:
        """Copy one of the machine's programs with the libraries that it loads."""
        self.copy(source.resolve(), path)
        for library in libraries(source):
            self.copy(library.resolve(), str(library))

    def _entry(self, path: str, kind: bytes, mode: int, owner: int) -> tarfile.TarInfo:
        self.folder(str(PurePosixPath(path).parent))
        self._present.add(path)
        entry = tarfile.TarInfo(path.lstrip("/"))
        entry.type, entry.mode, entry.uid, entry.gid = kind, mode, owner, owner
        return entry


def libraries(binary: Path) -> list[Path]:
    """Return the shared libraries and the loader that `binary` needs; none if it is static or a script."""
    listing = subprocess.run(["ldd", binary], capture_output=True, text=True, check=False).stdout
    return [Path(path) for path in re.findall(r"(/.*) \(0x", listing)]


@contextmanager
def image(target: Path, name: str, config: Mapping[str, object]) -> Iterator[Rootfs]:
    """Write the image `name` to `target`, with what the block adds. `config` holds Entrypoint, Cmd, Env, User."""
    with tempfile.TemporaryFile() as layer:
        with tarfile.open(fileobj=layer, mode="w") as files:
            yield Rootfs(files)
        layer_entry = tarfile.TarInfo("layer.tar")
        layer_entry.size = layer.tell()
        layer.seek(0)
        description = {
            "architecture": _ARCHITECTURES[platform.machine()],
            "os": "linux",
            "config": config,
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.file_digest(layer, 'sha256').hexdigest()}"]},
        }
        layer.seek(0)
        with tarfile.open(target, "w") as tar:
            tar.addfile(layer_entry, layer)
            manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
            Rootfs(tar).write("/config.json", json.dumps(description))
            Rootfs(tar).write("/manifest.json", json.dumps(manifest))
