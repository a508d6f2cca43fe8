"""Applies a user's manifests under a field manager of their own, with the namespaces and CRDs that they need."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Sequence

from .. import _registry
from .._core.changes import Change
from .._kube import apply, errors, kinds, objects
from .._kube.client import Client
from .._kube.kinds import Kind
from .._kube.objects import Json
from . import manifests
from .manifests import Manifest
from .targets import Target

_MANAGER = "steward-file"
# What the file no longer has goes, as it would with the next `kubectl apply`.
_FROM_KUBECTL = apply.Handover(("kubectl-client-side-apply",), (("spec",), ("data",)))
_CRD_SECONDS = 30
_TRIES_ON_CONFLICT = 4
_COMMON = {(kind.api_version, kind.name): kind for kind in vars(kinds).values() if isinstance(kind, Kind)}


class Applier:
    def __init__(self, client: Client, crd_folder: str | None, record: Callable[[Change], None]) -> None:
        self._client, self._crd_folder, self._record = client, crd_folder, record
        self._kinds = dict(_COMMON)
        self._namespaces: set[str] = set()

    def apply_all(self, found: Sequence[Manifest], namespace: str | None) -> list[Target]:
        """Our own kinds go last, so that a running operator finds the Secrets that they name."""
        _check(found, namespace)
        targets = []
        for manifest in sorted(found, key=_rank):
            try:
                obj = self._apply(manifest.obj, namespace or self._client.transport.connection.namespace)
            except (errors.Invalid, errors.NotServed) as error:
                raise errors.BadInput(f"{manifest.place}: {objects.describe(manifest.obj)}: {error}") from error
            if operator := _registry.for_object(obj):
                targets.append(Target.of(operator, obj))
        return targets

    def _apply(self, obj: Json, default_namespace: str) -> Json:
        kind = self._kind_of(obj)
        namespace = (obj["metadata"].get("namespace") or default_namespace) if kind.namespaced else None
        obj = {**obj, "metadata": objects.given(**{**obj["metadata"], "namespace": namespace})}
        for _try in range(_TRIES_ON_CONFLICT - 1):
            with contextlib.suppress(errors.Conflict):
                self._write(kind, obj)
                return obj
        self._write(kind, obj)
        return obj

    def _write(self, kind: Kind, obj: Json) -> None:
        namespace = obj["metadata"].get("namespace")
        try:
            live = self._client.get(kind, namespace, objects.name(obj))
        except errors.NotServed:
            if not self._install_crd(kind):
                raise
            live = None
        if live is None and namespace:
            self._ensure_namespace(namespace)
        if operator := _registry.for_object(obj):
            obj = operator.as_stored(obj, live)
        written = apply.apply_unmarked(self._client, kind, obj, live, _MANAGER, _FROM_KUBECTL)
        if written and (live is None or objects.without_server_fields(written) != objects.without_server_fields(live)):
            self._record(Change.of(live, written))
        if written and kind == kinds.CRD:
            self._await(written)

    def _kind_of(self, obj: Json) -> Kind:
        key = (obj["apiVersion"], obj["kind"])
        if operator := _registry.for_object(obj):
            return operator.kind
        if key not in self._kinds:
            self._kinds[key] = self._client.discover(*key)
        return self._kinds[key]

    def _ensure_namespace(self, name: str) -> None:
        if name in self._namespaces:
            return
        self._namespaces.add(name)
        try:
            if self._client.get(kinds.NAMESPACE, None, name):
                return
        except errors.Forbidden:
            return  # Those who work in one namespace often may not read it.
        self._record(Change.of(None, self._client.create(kinds.NAMESPACE, kinds.NAMESPACE.manifest(None, name))))

    def _install_crd(self, kind: Kind) -> bool:
        """Never replaces one that exists, whatever versions it serves."""
        ours = manifests.load(self._crd_folder) if self._crd_folder else []
        crd = next((item.obj for item in ours if objects.name(item.obj) == kind.qualified), None)
        if crd is None:
            return False
        live = self._client.get(kinds.CRD, None, kind.qualified)
        if live is None:
            live = self._client.apply(kinds.CRD, crd)
            self._record(Change.of(None, live))
        self._await(live)
        return True

    def _await(self, crd: Json) -> None:
        spec = crd["spec"]
        name, plural, namespaced = spec["names"]["kind"], spec["names"]["plural"], spec["scope"] == "Namespaced"
        versions = [f"{spec['group']}/{version['name']}" for version in spec["versions"] if version["served"]]
        served = [Kind(version, name, namespaced, plural) for version in versions]
        self._kinds.update({(kind.api_version, kind.name): kind for kind in served})
        end = time.monotonic() + _CRD_SECONDS
        while served and not self._client.planning and time.monotonic() < end:
            try:
                self._client.get(served[0], "default", "is-it-served")
            except errors.NotServed:
                time.sleep(0.1)
            except errors.Forbidden:
                return
            else:
                return


def _rank(manifest: Manifest) -> int:
    if manifest.obj["kind"] in (kinds.NAMESPACE.name, kinds.CRD.name):
        return 0
    return 2 if _registry.for_object(manifest.obj) else 1


def _check(found: Sequence[Manifest], namespace: str | None) -> None:
    places: dict[tuple[str, ...], str] = {}
    for manifest in found:
        obj = manifest.obj
        own = obj["metadata"].get("namespace")
        if namespace and own and own != namespace:
            raise errors.BadInput(
                f"{manifest.place}: {objects.describe(obj)} is in namespace {own}, and the run is for {namespace}. "
                "Nothing was applied. Leave out one of the two."
            )
        key = (obj["apiVersion"], obj["kind"], own or namespace or "", objects.name(obj))
        if key in places:
            raise errors.BadInput(f"{manifest.place}: {objects.describe(obj)} is also at {places[key]}. Keep one.")
        places[key] = manifest.place
