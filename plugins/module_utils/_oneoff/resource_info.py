"""The work of the `resource_info` module: passes that only read."""

from __future__ import annotations

from typing import Any

from .._core import engine
from .._core.modules import Call, Module, cluster_options
from .._core.operators import Settings
from .._kube import client, errors, libraries
from .._kube.objects import Json
from .._kube.planning import PlanningClient
from . import targets


def _work(call: Call) -> Json:
    params = call.params
    if params["name"] and not params["kind"]:
        raise errors.BadInput("name needs kind.")
    settings = Settings.from_options(params, observing=True)
    resources = []
    with client.connect(params) as real:
        for target in targets.select(real, params["kind"], params["namespace"]):
            if params["name"] in (None, target.name):
                reader = PlanningClient(real.transport, ask_server=False)
                report = engine.reconcile(target.operator, reader, target.namespace, target.name, settings)
                pending = [change.summary() for change in report.log.changes]
                resources.append({**target.identity(), **report.summary(), "pending": pending})
    answer = {"result": _search(params["query"], resources)} if params["query"] else {}
    return {"changed": False, "resources": resources, **answer}


def _search(query: str, resources: list[Json]) -> Any:
    jmespath = libraries.require("jmespath")
    try:
        return jmespath.search(query, resources)
    except jmespath.exceptions.JMESPathError as error:
        raise errors.BadInput(f"query is not valid JMESPath for these resources: {error}") from error


_TEXT = {"type": "str"}
MODULE = Module(cluster_options(kind=_TEXT, name=_TEXT, namespace=_TEXT, query=_TEXT), _work)
