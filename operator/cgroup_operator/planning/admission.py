"""Which node gets the next executor Job, and when."""

import math
from collections import defaultdict
from enum import IntEnum

from cgroup_executor.plan import PodPlan


class Urgency(IntEnum):
    UNCAPPED = 0
    """A container has more than it should: it is new, or a limit shrinks."""
    CHANGE = 1
    RETRY = 2
    CHECK = 3


def caps_more(old: PodPlan | None, new: PodPlan) -> bool:
    if not old or old.containers != new.containers:
        return bool(new.limits)
    before = {limit.slot: limit.number for limit in old.limits}
    return any(limit.number < before.get(limit.slot, math.inf) for limit in new.limits)


class Gate:
    """Admits the most urgent nodes first, and within an urgency the one that has waited longest."""

    def __init__(self, *, most: int, per_second: float) -> None:
        self._most, self._interval = most, 1 / per_second
        self._burst_seconds = max(0, 2 - self._interval)
        self._paid_until = -math.inf
        self._waiting: dict[Urgency, dict[str, None]] = defaultdict(dict)
        self._in_flight: set[str] = set()

    def note(self, node: str, *, in_flight: bool, waiting: Urgency | None = None) -> None:
        (self._in_flight.add if in_flight else self._in_flight.discard)(node)
        for urgency in Urgency:
            if urgency is waiting:
                self._waiting[urgency].setdefault(node)
            else:
                self._waiting[urgency].pop(node, None)

    @property
    def opens_at(self) -> float:
        """When the next node may start, unless `note` is called first."""
        return math.inf if self._next() is None else self._paid_until - self._burst_seconds

    def admit(self, now: float) -> str | None:
        if now < self.opens_at or not (node := self._next()):
            return None
        self._paid_until = max(self._paid_until, now) + self._interval
        self.note(node, in_flight=True)
        return node

    def _next(self) -> str | None:
        # Retries and checks leave half the room to new plans.
        rooms = ((each, self._most if each < Urgency.RETRY else math.ceil(self._most / 2)) for each in Urgency)
        return next((node for each, room in rooms if len(self._in_flight) < room for node in self._waiting[each]), None)
