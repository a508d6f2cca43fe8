"""For `make bench`, which names this file to pytest: the cost of a settled pass over each kind's rich sample."""

from __future__ import annotations

import json
import os
import statistics
import time


def test_a_settled_pass(site, contract):
    mark, seconds = site.cluster.audit.mark(), []
    with site.writing_nothing():
        for _pass in range(10):
            start = time.process_time()
            site.once()
            seconds.append(time.process_time() - start)
    figures = {"cpu_ms": 1000 * statistics.median(seconds), "reads": len(site.cluster.audit.since(mark)) / len(seconds)}
    with open(os.environ["STEWARD_BENCH_FILE"], "a", encoding="utf-8") as file:
        print(json.dumps({contract.module: figures}), file=file)
