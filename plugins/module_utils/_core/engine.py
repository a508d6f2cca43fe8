"""Runs one pass: reads the resource, takes the kind's steps, then writes status and events."""

from __future__ import annotations

import contextlib

from .._kube import errors, events, objects
from .._kube.client import Client
from .._kube.objects import Json
from . import finalizers, names, scope, sentry, stops, wording
from .conditions import Verdict
from .context import Log, Pass
from .operators import Operator, Settings
from .report import Report

_TRIES_ON_CONFLICT = 4
_HELD_DELETION_SECONDS = 60


def reconcile(
    operator: Operator,
    client: Client,
    namespace: str | None,
    name: str,
    settings: Settings,
    selector: scope.Selector | None = None,
) -> Report:
    """Raises nothing that the cluster or the resource can cause: that ends in the report.

    A resource outside `selector` is skipped.
    """
    log = Log()
    report = _until_no_conflict(operator, client, namespace, name, settings, selector, log)
    is_news = any(event.warning and event.reason == report.reason for event in log.events)
    if not client.planning and (report.state == "failed" or (report.state == "stalled" and is_news)):
        tags = {"kind": operator.kind.name, "namespace": namespace or "", "name": name, "reason": report.reason}
        if problem := sentry.send(report.message, tags):
            log.events.append(events.Event("SentryUnavailable", problem, warning=True))
    return report


def _until_no_conflict(
    operator: Operator,
    client: Client,
    namespace: str | None,
    name: str,
    settings: Settings,
    selector: scope.Selector | None,
    log: Log,
) -> Report:
    resource: Json | None = None
    for _try in range(_TRIES_ON_CONFLICT):
        try:
            resource = client.get(operator.kind, namespace, name)
            if resource is None:
                return Report("absent", "NotFound", f"{operator.kind.name} {name} does not exist.", log)
            operator.mask(log.redactor, resource)
            if selector and not selector.matches(objects.dig(resource, "metadata", "labels") or {}):
                raise stops.Skipped("NotSelected", f"Its labels do not match this operator's selector {selector.text}.")
            return _take(Pass(operator, client, resource, settings, log), log)
        except errors.Conflict:
            continue
        except stops.Skipped as skip:
            status = (resource or {}).get("status") or {}
            again = skip.seconds or _holding_deletion(resource)
            return Report("skipped", skip.reason, skip.message, log, status, again)
        except errors.StewardError as error:
            verdict = Verdict.of([stops.from_error(error)])
            message = log.redactor.text(verdict.message)
            again = verdict.requeue_after or _holding_deletion(resource)
            return Report(verdict.state, verdict.reason, message, log, requeue_after=again)
    return Report("waiting", "Conflict", "Others keep changing its objects.", log, requeue_after=stops.AT_ONCE)


def _holding_deletion(resource: Json | None) -> float | None:
    """The operator runtime releases the finalizer after any run that neither fails nor asks for another."""
    return _HELD_DELETION_SECONDS if resource and objects.is_deleting(resource) else None


def _take(run: Pass, log: Log) -> Report:
    deleting = objects.is_deleting(run.resource)
    if not deleting and scope.is_paused(run.resource):
        raise stops.Skipped("Paused", f"The annotation {names.PAUSED} is true. Remove it to go on.")
    if not deleting and run.operator.admit:
        # Outside the step: until it is known whose the resource is, not even an error may be written to it.
        run.operator.admit(run)
    with run.step():
        try:
            (_finalize if deleting else _converge)(run)
        except errors.StewardError:
            raise
        except Exception as error:
            raise stops.from_defect(error) from error
    if deleting and not run.stops:
        return Report("absent", "Finalized", f"{objects.describe(run.resource)} is released for deletion.", log)
    verdict = _conclude(run)
    _publish(run)
    again = verdict.requeue_after or _holding_deletion(run.resource)
    return Report(verdict.state, verdict.reason, verdict.message, log, run.status, again, run.children)


def _converge(run: Pass) -> None:
    ours = run.operator.finalizers
    if ours and (patch := finalizers.adding(run.resource, ours[0])):
        run.patch_resource(patch)
    run.operator.reconcile(run)


def _finalize(run: Pass) -> None:
    if run.operator.finalizers and not finalizers.removing(run.resource, run.operator.finalizers):
        return
    if run.operator.finalize:
        run.operator.finalize(run)
    if not run.stops and (patch := finalizers.removing(run.resource, run.operator.finalizers)):
        run.patch_resource(patch)


def _conclude(run: Pass) -> Verdict:
    if run.settings.observing and run.changes:
        run.note(stops.Waiting("ChangesPending", f"Yet to be done: {wording.some(run.changes)}."))
    verdict = Verdict.of(run.stops)
    if run.operator.conclude:
        run.operator.conclude(run, verdict)
    verdict.write(run.conditions)
    if run.operator.error_reason and verdict.has(stops.Refused, stops.Failed):
        run.conditions.set("Ready", False, run.operator.error_reason, verdict.message)
    warnings = list(dict.fromkeys(run.warnings))
    reason = warnings[0].reason if warnings else "NoWarnings"
    run.conditions.set("NoWarnings", not warnings, reason, " ".join(warning.message for warning in warnings))
    run.status["observedGeneration"] = run.generation
    return verdict


def _publish(run: Pass) -> None:
    """Events come after the status that records them as told, so a pass that starts over tells nothing twice."""
    run.save_status()
    run.events += [
        item for item in dict.fromkeys(run.warnings) if not run.conditions.said_before("NoWarnings", item.message)
    ]
    run.events += [
        events.Event(stop.reason, stop.message, warning=True)
        for stop in run.stops
        if isinstance(stop, (stops.Refused, stops.Failed)) and not run.conditions.said_before("Ready", stop.message)
    ]
    if run.client.planning:
        return
    told = list(dict.fromkeys(run.events))
    resources = {run.operator.kind.name, *(peer["kind"] for peer in run.peers)}
    if done := [change for change in run.changes if change.kind not in resources]:
        told.insert(0, events.Event("Reconciled", wording.some(done, limit=16) + ".", occasion=run.generation))
    # An event is a courtesy: the lack of a right or of room for it must not fail the pass.
    with contextlib.suppress(errors.StewardError):
        for event in told:
            events.record(run.client, run.resource, event, run.operator.event_source)
