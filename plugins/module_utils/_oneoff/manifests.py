"""Reads the Kubernetes objects in a file or folder, ready to be applied."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._core import secrets
from .._kube import objects
from .._kube.errors import BadInput
from .._kube.objects import Json
from . import documents

MAX_BYTES = 16 * 2**20

_SUFFIXES = (".yaml", ".yml", ".json")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


@dataclass(frozen=True)
class Manifest:
    #: File and line, for messages.
    place: str
    obj: Json = field(repr=False)


def load(path: str) -> list[Manifest]:
    found = [
        manifest
        for file in _files(Path(path))
        for line, value in documents.parse(_read(file), str(file))
        for manifest in _manifests(value, f"{file}:{line}")
    ]
    if not found:
        raise BadInput(f"{path} holds no Kubernetes object.")
    return found


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise BadInput(
            f"{path} does not exist (looked from {Path.cwd()}). "
            "A path with spaces needs two pairs of quotes: -e \"file='my dir/a.yaml'\"."
        )
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in _SUFFIXES
        and file.stem.lower() != "kustomization"
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and file.is_file()
    )


def _read(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{file} cannot be read: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise BadInput(f"{file} is larger than {MAX_BYTES // 2**20} MiB. Split it.")
    return data


def _manifests(value: Any, place: str) -> Iterator[Manifest]:
    if isinstance(value, dict) and str(value.get("kind")).endswith("List") and "items" in value:
        value = value["items"] or []
    if isinstance(value, list):
        for item in value:
            yield from _manifests(item, place)
        return
    for path in (("apiVersion",), ("kind",), ("metadata", "name")):
        found = objects.dig(value, *path)
        if not found or not isinstance(found, str):
            raise BadInput(f"{place}: a Kubernetes object needs {'.'.join(path)}, as a string.")
    if not isinstance(value["metadata"].get("namespace") or "", str):
        raise BadInput(f"{place}: metadata.namespace must be a string, so put it in quotes.")
    yield Manifest(place, _for_applying(value, place))


def _for_applying(raw: Json, place: str) -> Json:
    obj = objects.without_server_fields(raw)
    if "uid" in raw["metadata"]:
        # Saved from a cluster. Elsewhere its owners do not exist, and it would be collected at once.
        obj["metadata"].pop("ownerReferences", None)
    if isinstance(obj["metadata"].get("annotations"), dict):
        obj["metadata"]["annotations"].pop(_LAST_APPLIED, None)
    return _secret(obj, place) if (obj["apiVersion"], obj["kind"]) == ("v1", "Secret") else obj


def _secret(obj: Json, place: str) -> Json:
    """Checked here, since the server's complaint would quote the value; and `stringData` is never stored as such."""
    for part in ("data", "stringData"):
        values = obj.get(part) or {}
        if not isinstance(values, dict):
            raise BadInput(f"{place}: {part} must be a map.")
        for key, value in values.items():
            if value is not None and not isinstance(value, str):
                raise BadInput(f"{place}: {part}.{key} must be a string, so put it in quotes.")
    plain = {key: value or "" for key, value in (obj.pop("stringData", None) or {}).items()}
    coded = {key: "".join((value or "").split()) for key, value in (obj.pop("data", None) or {}).items()}
    return {**obj, **objects.given(data={**coded, **secrets.encoded(plain)})}
