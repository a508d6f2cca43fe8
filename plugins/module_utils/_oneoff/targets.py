"""Finds the resources that a run is about."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .. import _registry
from .._core.operators import Operator
from .._kube import errors, objects
from .._kube.client import Client
from .._kube.objects import Json

Warn = Callable[[str], None]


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


def select(client: Client, resource: str | None, namespace: str | None, warn: Warn) -> list[Target]:
    """`resource` is `kind/name`, `kind` or nothing. With no namespace, all are searched."""
    if not resource:
        return _everything(client, namespace, warn)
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


def of_kinds(client: Client, words: Sequence[str] | None, namespace: str | None, warn: Warn) -> list[Target]:
    if not words:
        return _everything(client, namespace, warn)
    operators = dict.fromkeys(_registry.by_name(word.strip()) for word in words)
    return [target for operator in operators for target in _all_of(client, operator, namespace)]


def _all_of(client: Client, operator: Operator, namespace: str | None) -> list[Target]:
    return [Target.of(operator, obj) for obj in client.find(operator.kind, namespace)]


def _everything(client: Client, namespace: str | None, warn: Warn) -> list[Target]:
    operators = [operator for operator in _registry.OPERATORS if operator.kind.namespaced or not namespace]
    found: list[Target] = []
    faults: list[errors.StewardError] = []
    for operator in operators:
        try:
            found += _all_of(client, operator, namespace)
        except errors.NotServed as error:
            faults.append(error)
        except errors.Forbidden as error:
            # The server refuses before it looks whether there is such a kind.
            is_served = client.serves_group(operator.kind.group)
            faults.append(error if is_served else errors.NotServed(str(error)))
    refusals = [error for error in faults if isinstance(error, errors.Forbidden)]
    if len(faults) == len(operators):
        names = ", ".join(operator.kind.qualified for operator in operators)
        raise (
            refusals[0] if refusals else errors.NotServed(f"The cluster has none of our kinds. Install a CRD: {names}.")
        )
    # A user's rights often cover only the kinds that are in use.
    for refusal in refusals:
        warn(f"A kind is left out. {refusal}")
    return found


def _named(client: Client, operator: Operator, namespace: str | None, name: str) -> list[Target]:
    if obj := client.get(operator.kind, namespace or client.transport.connection.namespace, name):
        return [Target.of(operator, obj)]
    return [] if namespace else [target for target in _all_of(client, operator, None) if target.name == name]
