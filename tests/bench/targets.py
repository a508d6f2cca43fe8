"""The ratios of one run, beside what they should be at most."""

from __future__ import annotations

# What is compared, the path of the figure and of the one that it is divided by, and the target.
_TARGETS = (
    ("CPU per edit, warm / usual role", "edits.warm.cpu_ms", "edits.baseline.cpu_ms", 1 / 20),
    ("CPU per edit, warm / stock", "edits.warm.cpu_ms", "edits.stock.cpu_ms", 1 / 4),
    ("Edit to child, warm / usual role", "edits.warm.median_ms", "edits.baseline.median_ms", 1 / 10),
    ("Edit to child, warm / Go operator", "edits.warm.median_ms", "edits.peer.median_ms", 5),
    ("Time to settle, large / small fleet", "fleet.large.settle_seconds", "fleet.small.settle_seconds", 12),
    ("Time to resync, large / small fleet", "fleet.large.resync_seconds", "fleet.small.resync_seconds", 12),
    ("Peak memory, large / small fleet", "fleet.large.peak_megabytes", "fleet.small.peak_megabytes", 1.5),
    ("One-off run, many / one", "one_off.many_seconds", "one_off.one_seconds", 10),
)


def ratios(results):
    """Leaves out those whose figures were not measured."""
    found = []
    for what, figure, base, target in _TARGETS:
        if (above := _at(results, figure)) and (below := _at(results, base)):
            found.append({"what": what, "ratio": above / below, "target": target, "met": above / below <= target})
    return found


def table(found):
    lines = [f"{'Ratio':<40}{'Measured':>10}{'At most':>10}"]
    for row in found:
        verdict = "met" if row["met"] else "MISSED"
        lines.append(f"{row['what']:<40}{_spelled(row['ratio']):>10}{_spelled(row['target']):>10}  {verdict}")
    return "\n".join(lines)


def _at(results, path):
    for key in path.split("."):
        results = (results or {}).get(key)
    return results


def _spelled(ratio):
    return f"1/{1 / ratio:.3g}" if ratio < 0.5 else f"{ratio:.3g}"
