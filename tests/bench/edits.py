"""One resource is edited again and again: how long the child takes, and what that costs."""

from __future__ import annotations

import statistics
import time

from tests.bench import contenders


def measure(cluster, ns, process, meter, count):
    api = cluster.api
    api.create(contenders.resource(ns, "mq"))
    process.wait_for(lambda: api.get("StatefulSet", "mq", ns), 180, "the StatefulSet")
    meter.await_rest(2)
    _edit(api, ns, "first")
    meter.await_rest(2)
    mark, cpu, seconds = cluster.audit.mark(), meter.cpu_seconds(), []
    for number in range(count):
        seconds.append(_edit(api, ns, f"edit-{number}"))
        meter.await_rest()
    cpu = meter.cpu_seconds() - cpu
    requests = [request for request in cluster.audit.since(mark) if request.verb != "watch"]
    writes = sum(request.is_write for request in requests)
    return {
        "edits": count,
        "median_ms": 1000 * statistics.median(seconds),
        "p95_ms": 1000 * statistics.quantiles(seconds, n=20, method="inclusive")[-1],
        "cpu_ms": 1000 * cpu / count,
        "reads": (len(requests) - writes) / count,
        "writes": writes / count,
        "megabytes": meter.megabytes(),
    }


def _edit(api, ns, value):
    """Returns the seconds from sending the edit until a watch shows it in the StatefulSet."""
    with api.watching("StatefulSet", ns) as changes:
        start = time.perf_counter()
        api.patch("Rabbitmq", "mq", ns, {"spec": {"env": [{"name": "EDIT", "value": value}]}})
        for statefulset in changes:
            if {"name": "EDIT", "value": value} in statefulset["spec"]["template"]["spec"]["containers"][0]["env"]:
                return time.perf_counter() - start
    raise AssertionError("the edit never reached the StatefulSet")
