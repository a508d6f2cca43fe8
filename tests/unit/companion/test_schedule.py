"""When wake-ups are due."""

from __future__ import annotations

from steward_wrapper.companion.records import Key
from steward_wrapper.companion.schedule import BURST, CALM_SECONDS, GATHER_SECONDS, PACE_SECONDS, Schedule

CAUSE = Key("secrets", "shop", "users")


def sent(changes, until):
    """The times of the wake-ups for changes at these times, in tenths of a second."""
    schedule, changes, times = Schedule(), set(changes), []
    for tick in range(until):
        if tick in changes:
            schedule.add("uid", CAUSE, tick / 10)
        if schedule.take(tick / 10):
            times.append(tick)
    return times


def test_a_burst_is_one_wake_up_after_its_last_change():
    assert sent([0, 2, 5], until=100) == [5 + CALM_SECONDS * 10]


def test_changes_that_never_calm_down_still_wake():
    assert sent(range(100), until=100)[0] == GATHER_SECONDS * 10


def test_an_endless_fight_is_paced_and_its_last_change_is_not_lost():
    times = sent(range(0, 6000, 10), until=7000)
    assert times[:BURST] == list(range(5, BURST * 10, 10))
    assert len(times) <= BURST + 600 / PACE_SECONDS + 1
    assert times[-1] > 5990


def test_a_resource_that_is_held_back_delays_no_other():
    schedule = Schedule()
    schedule.add("failing", CAUSE, 0, delay=60)
    schedule.add("other", CAUSE, 1)
    assert [schedule.take(10), schedule.take(10), schedule.take(60)] == [("other", CAUSE), None, ("failing", CAUSE)]
