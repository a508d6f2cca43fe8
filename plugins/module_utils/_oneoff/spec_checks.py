"""Has a kind's own parser judge a resource, as the first step of a pass would, with no cluster."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from .._apicast import spec as apicast
from .._core.operators import Operator
from .._core.reader import Findings, InvalidSpec
from .._core.stops import Refused
from .._kube.objects import Json
from .._milvus import defaults as milvus_defaults
from .._milvus import spec as milvus
from .._rabbitmq import spec as rabbitmq
from .._siddhi import settings as siddhi_settings
from .._siddhi import spec as siddhi
from .._sonataflow import sharing
from .._sonataflow import spec as sonataflow
from .schemas import Fault

_HINT = " (did you mean "


def _unknown(findings: Findings) -> list[str]:
    findings.refuse_if_any()
    return findings.unknown_fields()


def _apicast(resource: Json) -> list[str]:
    findings = Findings()
    apicast.parse(resource, findings)
    return _unknown(findings)


# What a namespace's settings would fill in is not the file's to answer for.
_NO_SIDDHI_SETTINGS = siddhi_settings.Defaults("/", "", "", "", False, "", "", ())

#: By module. Each raises Refused, or returns the fields that it does not know.
PARSERS: dict[str, Callable[[Json], Iterable[str]]] = {
    "apicast": _apicast,
    "milvus": lambda resource: _unknown(milvus.read(milvus_defaults.filled(resource)).findings),
    "rabbitmq": lambda resource: rabbitmq.parse(resource).unknown,
    "siddhi_process": lambda resource: _unknown(siddhi.parse(resource, _NO_SIDDHI_SETTINGS).findings),
    "sonataflow_cluster_platform": lambda resource: _unknown(sharing.read_spec(resource).findings),
    "sonataflow_platform": lambda resource: _unknown(sonataflow.parse(resource).findings),
}


def faults(operator: Operator, resource: Json) -> list[Fault]:
    """An unknown field counts only if it resembles a known one. A later Kubernetes may well have the others."""
    problems: list[str] = []
    try:
        unknown = PARSERS[operator.module](resource)
    except InvalidSpec as refusal:
        problems, unknown = refusal.findings.problems, refusal.findings.unknown_fields()
    except Refused as refusal:
        named = re.search(r"spec(\.\w+)+", refusal.message)
        return [Fault(named[0] if named else "", refusal.message.removeprefix("Nothing was changed. "))]
    wrong = [text.partition(": ") for text in problems]
    misspelt = [text.partition(_HINT) for text in unknown if _HINT in text]
    return [
        *(Fault(path, f"no such field{hint}{name}", is_certain=False) for path, hint, name in misspelt),
        *(Fault(path, text) if text else Fault("", path) for path, _colon, text in wrong),
    ]
