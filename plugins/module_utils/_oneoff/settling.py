"""Makes pass after pass over some resources, as an operator would, until they have settled or time is up."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from .. import _registry
from .._core import engine, stops
from .._core.operators import Settings
from .._core.report import Report
from .._kube import errors
from .._kube.client import Client
from .targets import Target

_POLL_SECONDS = 2.0
_QUICK_POLL_SECONDS = 0.25
# What Kubernetes does at once is awaited even with no time to wait, but not for ever.
_GRACE_SECONDS = 15.0
_QUICK_PASSES = 200
_FAILURES_IN_A_ROW = 4
_HOPELESS = (errors.Forbidden.reason, errors.MissingLibrary.reason, errors.NotServed.reason, "InternalError")


@dataclass
class _Progress:
    target: Target
    due: float = 0.0
    failures: int = 0
    quick_passes: int = 0
    last_change: float = 0.0

    def next_pass(self, report: Report, now: float, end: float) -> float | None:
        """When to come back; None if this is the last word."""
        self.failures = self.failures + 1 if report.state == "failed" else 0
        if self.failures:
            is_worth_it = self.failures < _FAILURES_IN_A_ROW and report.reason not in _HOPELESS and now < end
            return now + 2 ** (self.failures - 1) if is_worth_it else None
        if report.log.changes or not self.last_change:
            self.last_change = now
        is_imminent = report.requeue_after is not None and report.requeue_after <= stops.AT_ONCE
        if is_imminent and now < self.last_change + _GRACE_SECONDS and self.quick_passes < _QUICK_PASSES:
            self.quick_passes += 1
            return now + _QUICK_POLL_SECONDS
        if report.state != "waiting" or now >= end:
            return None
        is_throttled = report.reason == errors.Throttled.reason and report.requeue_after
        return min(now + (report.requeue_after or 0 if is_throttled else _POLL_SECONDS), end)


def settle(
    client: Client,
    targets: Sequence[Target],
    settings: Settings,
    wait: float,
    on_pass: Callable[[Target, Report], None],
) -> dict[Target, Report]:
    """Returns each resource's last report. A plan makes one pass, since nothing that it waits for will happen."""
    end = time.monotonic() + wait
    reports: dict[Target, Report] = {}
    pending = [_Progress(target) for target in targets]
    while pending:
        progress = min(pending, key=lambda item: item.due)
        time.sleep(max(progress.due - time.monotonic(), 0))
        target = progress.target
        reports[target] = report = engine.reconcile(target.operator, client, target.namespace, target.name, settings)
        on_pass(target, report)
        _add_peers(pending, report, reports if client.planning else ())
        due = None if client.planning else progress.next_pass(report, time.monotonic(), end)
        if due is None:
            pending.remove(progress)
        else:
            progress.due = due
    return reports


def _add_peers(pending: list[_Progress], report: Report, finished: Collection[Target]) -> None:
    """No operator may be running to act on a nudge."""
    for peer in report.log.peers:
        if operator := _registry.for_object(peer):
            target = Target.of(operator, peer)
            if target not in finished and all(item.target != target for item in pending):
                pending.append(_Progress(target))
