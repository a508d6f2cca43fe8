"""Images of Milvus, laid out as the official one, and of the two servers that it needs."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable
from pathlib import Path

from tests.lab import milvus, tools
from tests.lab.node import archive, images

MILVUS = f"milvusdb/milvus:v{milvus.VERSION}"
#: Has the commands `etcd` and `minio`.
STORES = "lab.steward.test/milvus-stores:1"

_PLACEHOLDER = re.compile(r"\{\{ (\w+)(?:\(\w+\))?(?:: (\S+))? \}\}")
_FOLDERS = {
    "etcd_data_dir": "default.etcd",
    "local_storage_dir": "/var/lib/milvus/data/",
    "rocksmq_data_dir": "/var/lib/milvus/rdb_data",
    "system_log_path": '""',
}
# The package's file is for a Milvus that needs no other server.
_AS_IN_THE_IMAGE = {
    "embed: true": "embed: false",
    "storageType: local": "storageType: minio",
    "type: rocksmq": "type: default",
}


def archives() -> list[Path]:
    """Return the archives of both images, building those that are not cached."""
    return [_cached(MILVUS, _milvus), _cached(STORES, _stores)]


def _cached(name: str, build: Callable[[Path], None]) -> Path:
    target = tools.TOOLS / "images" / f"{re.sub('[/:]', '_', name)}.tar"
    code = b"".join(Path(path).read_bytes() for path in (__file__, archive.__file__, images.__file__))
    tools.build_once(target, f"recipe {hashlib.sha256(code).hexdigest()[:12]}", build)
    return target


def _milvus(target: Path) -> None:
    prefix = tools.require(tools.MILVUS)
    config = {"WorkingDir": "/milvus", "Env": ["PATH=/milvus/bin:/bin", "LD_LIBRARY_PATH=/milvus/bin"]}
    with archive.image(target, MILVUS, config) as rootfs:
        images.add_busybox(rootfs)
        rootfs.copy(prefix / "bin", "/milvus/bin")
        needed = {library for binary in (prefix / "bin").iterdir() for library in archive.libraries(binary)}
        for library in sorted(library for library in needed if not (prefix / "bin" / library.name).exists()):
            rootfs.copy(library.resolve(), str(library))
        rootfs.write("/milvus/configs/milvus.yaml", _stock_settings((prefix / "config.yaml.template").read_text()))
        rootfs.copy(prefix / "glog.conf", "/milvus/configs/glog.conf")
        rootfs.folder("/run", 0o1777)


def _stock_settings(template: str) -> str:
    text = _PLACEHOLDER.sub(lambda found: found[2] or _FOLDERS[found[1]], template)
    for old, new in _AS_IN_THE_IMAGE.items():
        text = text.replace(old, new)
    return text


def _stores(target: Path) -> None:
    with archive.image(target, STORES, {"Env": ["PATH=/bin"]}) as rootfs:
        images.add_busybox(rootfs)
        rootfs.program(tools.program("kubernetes", "etcd"), "/bin/etcd")
        rootfs.program(tools.program("minio", "minio"), "/bin/minio")
