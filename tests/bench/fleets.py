"""Many resources at once: under the operator, and in one run of the playbook."""

from __future__ import annotations

import statistics
import time

from tests.bench import contenders
from tests.support.steward import Steward, conditions

_RUNS = "controller_runtime_reconcile_total"
_SECONDS = 1800


def under_the_operator(cluster, count):
    """Both clocks start when the operator is ready, so that its own start does not flatter the larger fleet."""
    api, ns = cluster.api, cluster.api.namespace("fleet")
    for number in range(count):
        api.create(contenders.resource(ns, f"mq-{number}"))
    with contenders.ours(cluster, ns, "warm") as (operator, meter):
        with meter.peaks() as peak:
            settling = _until_every_run_is_made(operator, count)
        reasons = [conditions(obj).get("Ready", {}).get("reason") for obj in api.list("Rabbitmq", ns)]
        assert (reasons, len(api.list("StatefulSet", ns))) == (["Stopped"] * count, count), set(reasons)
        # The time that the operator keeps a run's output.
        time.sleep(20)
        disk_at_rest = meter.disk_kilobytes()
    mark = cluster.audit.mark()
    with contenders.ours(cluster, ns, "warm") as (operator, meter):
        resync = _until_every_run_is_made(operator, count)
    figures = {
        "settle_seconds": settling,
        "resync_seconds": resync,
        "resync_writes": len(cluster.audit.writes_since(mark)),
    }
    api.remove_custom_resources(ns)
    return {
        **figures,
        "peak_megabytes": peak["megabytes"],
        "peak_disk_kilobytes": peak["disk_kilobytes"],
        "disk_kilobytes_at_rest": disk_at_rest,
    }


def _until_every_run_is_made(operator, count):
    start = last_change = time.monotonic()
    runs = 0
    while runs < count or time.monotonic() - last_change < 4:
        assert time.monotonic() - start < _SECONDS, operator.output()[-2000:]
        time.sleep(0.25)
        if (now := operator.total(_RUNS)) != runs:
            runs, last_change = now, time.monotonic()
    assert not operator.total("controller_runtime_reconcile_errors_total"), operator.output()[-2000:]
    return last_change - start


def one_off(cluster, count):
    """The median seconds of the playbook over resources that have settled."""
    api, ns, steward = cluster.api, cluster.api.namespace("one-off"), Steward(cluster.kubeconfig)
    for number in range(count):
        api.create(contenders.resource(ns, f"mq-{number}"))
    seconds = []
    for _run in range(4):
        start = time.monotonic()
        process = steward.playbook("steward.operators.reconcile", "-e", f"ns={ns}")
        assert process.returncode == 0, process.stdout[-2000:]
        seconds.append(time.monotonic() - start)
    api.remove_custom_resources(ns)
    return statistics.median(seconds[1:])
