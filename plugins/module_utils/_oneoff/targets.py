"""Finds the resources that a run is about."""

from __future__ import annotations

from dataclasses import dataclass

from .. import _registry
from .._core.operators import Operator
from .._kube import errors, objects
from .._kube.client import Client
from .._kube.objects import Json


@dataclass(frozen=True)
class Target:
    operator: Operator
    namespace: str | None
    name: str

    @classmethod
    def of(cls, operator: Operator, obj: Json) -> Target:
        return cls(operator, obj["metadata"].get("namespace"), objects.name(obj))

    def __str__(self) -> str:
        return f"{self.operator.kind.name} {self.namespace + '/' if self.namespace else ''}{self.name}"

    def identity(self) -> Json:
        return {"kind": self.operator.kind.name, "namespace": self.namespace, "name": self.name}


def select(client: Client, resource: str | None, namespace: str | None) -> list[Target]:
    """`resource` is `kind/name`, `kind` or nothing. With no namespace, all are searched."""
    if not resource:
        return _everything(client, namespace)
    word, name = resource.partition("/")[::2]
    operator = _registry.by_name(word)
    if not name:
        return _all_of(client, operator, namespace)
    found = _named(client, operator, namespace, name)
    if not found:
        where = f"namespace {namespace}" if namespace else "any namespace"
        where = where if operator.kind.namespaced else "the cluster"
        raise errors.BadInput(f"There is no {operator.kind.name} {name} in {where}.")
    if len(found) > 1:
        raise errors.BadInput(f"There is more than one: {', '.join(map(str, found))}. Name the namespace.")
    return found


def _all_of(client: Client, operator: Operator, namespace: str | None) -> list[Target]:
    return [Target.of(operator, obj) for obj in client.find(operator.kind, namespace)]


def _everything(client: Client, namespace: str | None) -> list[Target]:
    found, missing = [], []
    for operator in _registry.OPERATORS:
        try:
            if operator.kind.namespaced or not namespace:
                found += _all_of(client, operator, namespace)
        except errors.NotServed as error:
            missing.append(error)
    if len(missing) == len(_registry.OPERATORS):
        raise errors.NotServed(" ".join(map(str, missing)))
    return found


def _named(client: Client, operator: Operator, namespace: str | None, name: str) -> list[Target]:
    if obj := client.get(operator.kind, namespace or client.transport.connection.namespace, name):
        return [Target.of(operator, obj)]
    return [] if namespace else [target for target in _all_of(client, operator, None) if target.name == name]
