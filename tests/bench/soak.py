"""Resources come, change and go for minutes on end, while the operator's use of the machine is sampled."""

from __future__ import annotations

import itertools
import time

from tests.bench import contenders

_ALIVE = 10
_SAMPLES = 10


def measure(cluster, minutes):
    """Each sample is taken at rest, as one that caught a run would hide a leak in its noise."""
    api, ns, samples = cluster.api, cluster.api.namespace("soak"), []
    numbers = itertools.count()
    with contenders.ours(cluster, ns, "warm") as (operator, meter):
        start = time.monotonic()
        for sample in range(1, _SAMPLES + 1):
            while time.monotonic() - start < sample * minutes * 60 / _SAMPLES:
                _churn(api, ns, operator, next(numbers))
            meter.await_rest(1)
            figures = ("megabytes", "disk_kilobytes", "descriptors", "processes")
            runs = operator.total("controller_runtime_reconcile_total")
            samples.append({"runs": int(runs), **{name: round(getattr(meter, name)()) for name in figures}})
            print(samples[-1], flush=True)
    api.remove_custom_resources(ns)
    return samples


def _churn(api, ns, operator, number):
    api.create(contenders.resource(ns, f"mq-{number}"))
    if number >= _ALIVE:
        api.patch("Rabbitmq", f"mq-{number - 1}", ns, {"spec": {"env": [{"name": "EDIT", "value": "1"}]}})
        api.delete("Rabbitmq", f"mq-{number - _ALIVE}", ns)
    operator.wait_for(lambda: api.get("StatefulSet", f"mq-{number}", ns), 120, "a StatefulSet")
