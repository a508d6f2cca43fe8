"""Killed at any write, the next passes reach the end that an undisturbed run does.

Two ways of dying are swept. In one run, a pass dies before and after every single write, so each state in between is
the start of a pass. With --full there is also a run for each write, with one crash and a recovery in one go.
"""

from __future__ import annotations

import itertools

import pytest

from tests.contract import snapshots
from tests.contract.wiretap import Crash


class _Crashes:
    """Kills the pass once at each point, "before" or "after" a numbered write, for which `is_due` holds."""

    def __init__(self, site, is_due):
        self._site, self._is_due, self._first = site, is_due, len(site.wiretap.writes)
        self.points = set()
        self.secret_values = set()
        site.wiretap.before_write = lambda number: self._reach("before", number)
        site.wiretap.after_write = lambda number: self._reach("after", number)

    def note_secrets(self):
        self.secret_values |= set(self._site.contract.secrets(self._site).items())

    def _reach(self, side, number):
        point = (side, number - self._first)
        if point not in self.points and self._is_due(point):
            self.points.add(point)
            self.note_secrets()
            raise Crash


def _run(new_site, sample, action, is_due):
    """`action` is "create", "delete" or an edit's name. Returns how it ended, and the points at which it crashed."""
    site = new_site(sample)
    if action != "create":
        site.settle()
    crashes = _Crashes(site, is_due)
    crashes.note_secrets()
    if action == "delete":
        site.finalize()
    else:
        site.edit(site.contract.edits.get(action, {}))
        site.settle()
    crashes.note_secrets()
    assert len(dict(crashes.secret_values)) == len(crashes.secret_values), "a credential was generated twice"
    deletions = sorted(snapshots.masked(site, path) for path in site.wiretap.deletions)
    return {"state": site.snapshot(), "deletions": deletions, "pods started": len(site.pod_uids)}, crashes.points


def _crash_at_every_write(new_site, sample, action):
    expected = _run(new_site, sample, action, lambda point: False)[0]
    found, points = _run(new_site, sample, action, lambda point: True)
    assert points or action == "delete", "nothing was written"
    assert snapshots.differences(expected, found) == {}


def _crash_at_one_write_per_run(new_site, sample, action):
    expected = _run(new_site, sample, action, lambda point: False)[0]
    for number in itertools.count():
        for point in (("before", number), ("after", number)):
            found, points = _run(new_site, sample, action, point.__eq__)
            assert snapshots.differences(expected, found) == {}, point
            if not points:
                return


_SWEEPS = [
    pytest.param(_crash_at_every_write, id="every-write"),
    pytest.param(
        _crash_at_one_write_per_run, id="one-write-per-run", marks=[pytest.mark.full, pytest.mark.timeout(3600)]
    ),
]


@pytest.mark.parametrize("sweep", _SWEEPS)
@pytest.mark.parametrize("action", ["create", "delete"])
def test_crashes_in_creation_and_deletion(new_site, sample, action, sweep):
    sweep(new_site, sample, action)


@pytest.mark.parametrize("sweep", _SWEEPS)
@pytest.mark.full
def test_crashes_in_an_edit(new_site, edit, sweep):
    sweep(new_site, None, edit)


@pytest.mark.full
def test_crashes_in_a_restart_of_each_sample(new_site, contract, every_sample):
    if not contract.restarting_edit:
        pytest.skip(f"{contract.kind} has no pods")
    _crash_at_every_write(new_site, every_sample, contract.restarting_edit)
