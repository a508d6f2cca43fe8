"""What the operator's tests look at and wait for."""

from __future__ import annotations

import time

from tests.lab.operator import RUNTIME_FILES
from tests.support.steward import conditions

SECONDS = 120
RUNS = "controller_runtime_reconcile_total"
FAILED_RUNS = "controller_runtime_reconcile_errors_total"
# In the command line of our ansible-runner, warm or stock.
OUR_RUNNER = "plan.json run "


def until(operator, what, predicate):
    return operator.wait_for(predicate, SECONDS, what)


def condition(api, name, ns, which):
    resource = api.require("Rabbitmq", name, ns)
    is_current = resource.get("status", {}).get("observedGeneration") == resource["metadata"]["generation"]
    return conditions(resource).get(which, {}) if is_current else {}


def is_ready(api, name, ns):
    return condition(api, name, ns, "Ready").get("status") == "True"


def wake(api, kind, name, ns):
    api.patch(kind, name, ns, {"metadata": {"annotations": {"test/woken": str(time.time_ns())}}})


def await_a_whole_run(operator):
    """Returns once a run that began after the call has ended, given that one is due and only one resource is."""
    before = operator.total("controller_runtime_active_workers") + operator.total(RUNS)
    until(operator, "a run", lambda: operator.total(RUNS) > before)


def await_rest(operator, seconds):
    """`seconds` must be longer than any timer that a past run may have set."""
    last = {"runs": None, "since": 0.0}

    def is_at_rest():
        runs = operator.total(RUNS)
        if runs != last["runs"] or operator.processes(OUR_RUNNER):
            last.update(runs=runs, since=time.monotonic())
            return False
        return time.monotonic() - last["since"] > seconds

    until(operator, "the runs to cease", is_at_rest)


def runtime_files(ns):
    return list(RUNTIME_FILES.glob(f"runner/*/*/*/{ns}"))
