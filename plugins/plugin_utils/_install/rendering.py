"""Fits the manifests to the settings, as an overlay of kustomize would."""

from __future__ import annotations

import copy
from typing import Any

from ...module_utils._kube import objects
from ...module_utils._kube.objects import Json
from .settings import Settings
from .sources import Sources


def served_kinds(sources: Sources, settings: Settings) -> list[str]:
    return list(settings.kinds or sources.kinds)


def namespace(sources: Sources, settings: Settings) -> Json:
    return _with_metadata(sources.namespace, name=settings.namespace)


def rights(sources: Sources, settings: Settings) -> list[Json]:
    # Installs in other namespaces must not take over one another's bindings.
    suffix = "" if settings.namespace == objects.name(sources.namespace) else f".{settings.namespace}"
    found = []
    for name in served_kinds(sources, settings):
        for scope in settings.watch_namespaces or (None,):
            found += [_grant(obj, settings, suffix, scope) for obj in sources.kinds[name].operator_rights]
        found += sources.kinds[name].people_rights
    return found


def operator(sources: Sources, settings: Settings) -> list[Json]:
    found = [_moved(obj, settings) for obj in sources.operator]
    _configure(deployment_of(found), settings)
    return found


def monitoring(sources: Sources, settings: Settings) -> list[Json]:
    return [_moved(obj, settings) for obj in sources.monitoring]


def deployment_of(found: list[Json]) -> Json:
    return next(obj for obj in found if obj["kind"] == "Deployment")


def manager_of(deployment: Json) -> Json:
    return objects.named(deployment["spec"]["template"]["spec"]["containers"], "manager")


def _with_metadata(obj: Json, **metadata: str) -> Json:
    result = copy.deepcopy(obj)
    result["metadata"].update(metadata)
    return result


def _moved(obj: Json, settings: Settings) -> Json:
    result = _with_metadata(obj, namespace=settings.namespace)
    _bind(result, settings)
    return result


def _bind(obj: Json, settings: Settings) -> None:
    for subject in obj.get("subjects", ()):
        subject["namespace"] = settings.namespace


def _grant(obj: Json, settings: Settings, suffix: str, scope: str | None) -> Json:
    result = _with_metadata(obj, name=objects.name(obj) + suffix)
    _bind(result, settings)
    reference = result.get("roleRef")
    if reference:
        reference["name"] += suffix
    if scope:
        result["metadata"]["namespace"] = scope
        result["kind"] = result["kind"].removeprefix("Cluster")
        if reference:
            reference["kind"] = "Role"
    return result


def _configure(deployment: Json, settings: Settings) -> None:
    deployment["spec"]["replicas"] = settings.replicas
    manager = manager_of(deployment)
    manager["image"] = settings.image or manager["image"]
    env: dict[str, Any] = dict(sorted(settings.env.items()))
    if settings.kinds:
        env["STEWARD_KINDS"] = ",".join(settings.kinds)
    if settings.watch_namespaces == (settings.namespace,):
        env["WATCH_NAMESPACE"] = {"fieldRef": {"fieldPath": "metadata.namespace"}}
    elif settings.watch_namespaces:
        env["WATCH_NAMESPACE"] = ",".join(settings.watch_namespaces)
    if env:
        kept = [entry for entry in manager.get("env", ()) if entry["name"] not in env]
        manager["env"] = kept + [_variable(name, value) for name, value in env.items()]


def _variable(name: str, value: Any) -> Json:
    if isinstance(value, dict):
        return {"name": name, "valueFrom": value}
    return {"name": name, "value": str(value).lower() if isinstance(value, bool) else str(value)}
