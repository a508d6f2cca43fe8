"""The work of the `reconcile` module: apply manifests, then settle their resources, with no operator."""

from __future__ import annotations

from .._core.changes import Change, Changes
from .._core.modules import Call, Module, cluster_options
from .._core.operators import Settings
from .._core.redaction import Redactor
from .._core.report import Report
from .._kube import client, errors
from .._kube.client import Client
from .._kube.objects import Json
from . import manifests, settling, targets
from .applier import Applier
from .targets import Target

_VARIABLES = {"src": "src (file)", "namespace": "namespace (ns)"}


class _Journal:
    """Collects what the run does, and shows each thing once, as it happens."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._changes, self._redactor = Changes(), Redactor()
        self._warnings: list[str] = []
        self._last_lines: dict[Target, str] = {}

    def applied(self, change: Change) -> None:
        self._changes.add(change)
        self._call.progress(str(change))

    def passed(self, target: Target, report: Report) -> None:
        self._changes.extend(report.log.changes)
        self._redactor.learn(report.log.redactor)
        self._warnings += [f"{target}: {text}" for text in report.news]
        for change in report.log.changes:
            self._call.progress(f"{target}: {change}")
        line = f"{target} is {report.state}" + ("." if report.ready else f": {report.message}")
        if self._last_lines.get(target) != line:
            self._last_lines[target] = line
            self._call.progress(line)

    def result(self) -> Json:
        changes = self._changes.result(self._redactor, diff=self._call.diff)
        return {**changes, "warnings": list(dict.fromkeys(self._warnings))}


def _work(call: Call) -> Json:
    params, journal = call.params, _Journal(call)
    if params["wait"] < 0:
        raise errors.BadInput("wait must be a number of seconds, 0 or more.")
    for option in ("src", "resource", "namespace"):
        # As a shell variable that is not set leaves it. Taken for absent, it would mean every resource.
        if params[option] == "":
            raise errors.BadInput(f"{_VARIABLES.get(option, option)} is empty. Give it a value, or leave it out.")
    settings = Settings.from_options(params)
    found = manifests.load(params["src"]) if params["src"] else None
    try:
        with client.connect(params) as real:
            cluster = call.client(real)
            chosen = _choose(cluster, params, found, journal)
            reports = settling.settle(cluster, chosen, settings, params["wait"], journal.passed)
    except errors.StewardError as error:
        return {**journal.result(), "failed": True, "msg": str(error)}
    if not reports:
        call.progress("There is no resource to reconcile.")
    resources = [{**target.identity(), **report.summary()} for target, report in reports.items()]
    result = {**journal.result(), "resources": resources, "ready": all(report.ready for report in reports.values())}
    awaited = 0 if call.check_mode else params["wait"]
    if faults := [fault for target, report in reports.items() if (fault := _fault(target, report, awaited))]:
        return {**result, "failed": True, "msg": "\n".join(faults)}
    return result


def _choose(cluster: Client, params: Json, found: list[manifests.Manifest] | None, journal: _Journal) -> list[Target]:
    if found is None:
        return targets.select(cluster, params["resource"], params["namespace"])
    return Applier(cluster, params["crds"], journal.applied).apply_all(found, params["namespace"])


def _fault(target: Target, report: Report, awaited: int) -> str | None:
    if report.state == "waiting" and awaited:
        return f"{target} is not ready after {awaited} seconds: {report.message}"
    verbs = {"failed": "has failed", "stalled": "is stalled"}
    return f"{target} {verbs[report.state]} ({report.reason}): {report.message}" if report.state in verbs else None


MODULE = Module(
    cluster_options(
        src={"type": "path"},
        resource={"type": "str"},
        namespace={"type": "str"},
        wait={"type": "int", "default": 300},
        crds={"type": "path"},
    ),
    _work,
    {"mutually_exclusive": [("src", "resource")]},
)
