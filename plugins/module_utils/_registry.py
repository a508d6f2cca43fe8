"""Every kind that the collection reconciles. A new kind adds its entry here."""

from __future__ import annotations

from ._apicast import reconcile as apicast
from ._core import wording
from ._core.operators import Operator
from ._kube.errors import BadInput
from ._kube.objects import Json
from ._milvus import reconcile as milvus
from ._rabbitmq import reconcile as rabbitmq
from ._siddhi import reconcile as siddhi
from ._sonataflow import cluster_platform
from ._sonataflow import reconcile as sonataflow

OPERATORS: tuple[Operator, ...] = (
    rabbitmq.OPERATOR,
    milvus.OPERATOR,
    apicast.OPERATOR,
    sonataflow.OPERATOR,
    cluster_platform.OPERATOR,
    siddhi.OPERATOR,
)


def for_object(obj: Json) -> Operator | None:
    identity = (obj["apiVersion"], obj["kind"])
    return next((item for item in OPERATORS if (item.kind.api_version, item.kind.name) == identity), None)


def by_name(word: str) -> Operator:
    """Takes the module's name, or the kind as kubectl spells it."""
    for item in OPERATORS:
        kind = item.kind
        if word.lower() in (
            item.module,
            kind.name.lower(),
            kind.plural,
            kind.qualified,
            f"{kind.name.lower()}.{kind.group}",
        ):
            return item
    known = [item.module for item in OPERATORS]
    raise BadInput(f"There is no kind {word!r}{wording.did_you_mean(word, known)}. The kinds are: {', '.join(known)}.")
