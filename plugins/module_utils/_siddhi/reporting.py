"""The steps of a pass that only tell: how the parts are, and what in the resource is unwise."""

from __future__ import annotations

from collections.abc import Iterator

from .._core import deployments, wording
from .._core.conditions import Verdict, clipped
from .._core.context import Pass
from .._core.stops import Failed, Refused, Stopped, Waiting
from .._kube import kinds, objects
from .inventory import Inventory
from .spec import Spec
from .versions import Version

_NO_APPS = "spec.apps gives no app, so nothing runs."


def describe_parts(run: Pass, seen: Inventory, version: Version, *, is_written: bool) -> None:
    """Each part is judged alone, so that one's spare pod cannot hide another's outage."""
    run.status["eventType"] = "Update" if version.is_update else "Timer"
    available = 0
    if not version.parts:
        run.warn("NoApps", _NO_APPS)
        run.note(Stopped("NoApps", _NO_APPS))
    elif not version.is_applied:
        # Otherwise the error sets the pace of the retries.
        if is_written:
            run.note(Waiting("Deploying", f"Version {version.number} is being deployed.", 2))
    else:
        found = (seen.get(kinds.DEPLOYMENT, name) for name, part in version.deployments(run.name))
        for live in (obj for obj in found if obj and seen.is_ours(obj) and not objects.is_deleting(obj)):
            available += min(deployments.count(live, "availableReplicas"), 1)
            if stop := deployments.awaited(run, live):
                run.note(stop)
    run.status["ready"] = f"{available}/{len(version.parts)}"
    run.status["status"] = (
        "Warning" if not version.parts else "Ready" if available == len(version.parts) else "Not Ready"
    )


def advise(run: Pass, spec: Spec, version: Version, *, is_new: bool) -> None:
    run.report_unknown(spec.findings)
    about_apps = (("AppAdvisory", text) for text in (*version.advisories, *_about_state(spec, version)))
    for reason, message in (*spec.warnings, *about_apps):
        run.warn(reason, message)
        if is_new and run.conditions.said_before("NoWarnings", message):
            run.announce(reason, message, warning=True)


def conclude(run: Pass, verdict: Verdict) -> None:
    errors = Verdict.of([stop for stop in verdict.stops if isinstance(stop, (Refused, Failed))])
    for key in ("currentVersion", "previousVersion"):
        run.status.setdefault(key, 0)
    if errors.stops:
        run.status.update(status="Error", message=clipped(errors.message))
        return
    run.status.pop("message", None)
    if run.status.get("status") in (None, "", "Error"):
        run.status["status"] = "Not Ready"


def _about_state(spec: Spec, version: Version) -> Iterator[str]:
    stateful = wording.some(dict.fromkeys(part.identity.app for part in version.parts if part.persistent))
    if not stateful:
        if spec.claim and version.parts:
            yield "spec.persistentVolumeClaim has no effect, since no app holds state."
    elif spec.runner.turns_snapshots_off:
        yield f"The state of {stateful} is lost at each restart, since spec.runner turns persistence off."
    elif not spec.claim and not spec.runner.has_other_store:
        yield f"The state of {stateful} is lost with its pod. Set spec.persistentVolumeClaim to keep it."
