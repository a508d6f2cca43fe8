"""Where the threads meet: the resources, what each cares about, and the wake-ups that they are owed."""

from __future__ import annotations

import threading
import time
from collections import OrderedDict
from collections.abc import Iterable

from .gauges import Sample
from .records import Key, Resource, Topic
from .schedule import Schedule

_REMEMBERED_CHANGES = 5000


class Board:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._resources: dict[str, Resource] = {}
        self._followers: dict[Topic, set[str]] = {}
        #: The latest changes, for resources that we learn of late.
        self._recent: OrderedDict[Topic, tuple[float, Key]] = OrderedDict()
        self._schedule = Schedule()

    def changed(self, key: Key, owners: Iterable[str]) -> None:
        topics: list[Topic] = [key, *owners]
        with self._lock:
            now = time.monotonic()
            for topic in topics:
                self._recent[topic] = (now, key)
                self._recent.move_to_end(topic)
                for uid in self._followers.get(topic, ()):
                    self._schedule.add(uid, key, now)
            while len(self._recent) > _REMEMBERED_CHANGES:
                self._recent.popitem(last=False)

    def put(self, resource: Resource, *, blind_since: float | None = None) -> None:
        """While we could not see the resource, a pass may have read something that then changed."""
        with self._lock:
            before = self._unfollow(resource.uid)
            self._resources[resource.uid] = resource
            for topic in resource.topics:
                self._followers.setdefault(topic, set()).add(resource.uid)
            if not resource.topics:
                self._schedule.forget(resource.uid)
            for topic in resource.topics - before:
                if blind_since is not None and topic in self._recent and self._recent[topic][0] >= blind_since:
                    self._schedule.add(resource.uid, self._recent[topic][1], time.monotonic())

    def remove(self, uid: str) -> None:
        with self._lock:
            self._unfollow(uid)
            self._resources.pop(uid, None)
            self._schedule.forget(uid)

    def take_due(self) -> tuple[Resource, Key] | None:
        with self._lock:
            due = self._schedule.take(time.monotonic())
            return due and (self._resources[due[0]], due[1])

    def may_wake(self, uid: str) -> bool:
        with self._lock:
            return uid in self._followers

    def retry(self, uid: str, cause: Key, delay: float) -> None:
        with self._lock:
            if uid in self._followers:
                self._schedule.add(uid, cause, time.monotonic(), delay)

    def drop_wake_ups_before(self, moment: float) -> None:
        with self._lock:
            self._schedule.drop_before(moment)

    def samples(self) -> list[Sample]:
        with self._lock:
            return [sample for resource in self._resources.values() for sample in resource.samples]

    def _unfollow(self, uid: str) -> frozenset[Topic]:
        topics = self._resources[uid].topics if uid in self._resources else frozenset()
        for topic in topics:
            self._followers[topic].discard(uid)
            if not self._followers[topic]:
                del self._followers[topic]
        return topics
