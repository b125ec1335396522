"""Samples the members of Demand pools, and puts their appetites into the executor's answers."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass, field

from cgroup_executor import gauges
from cgroup_executor.appetite import Appetite
from cgroup_executor.cgroupfs import Group
from cgroup_executor.imprint import Imprint
from cgroup_executor.loop import Executor

_SAMPLE_SECONDS = 0.25


@dataclass
class _Dial:
    appetite: Appetite
    counters: dict[tuple[str, Group], gauges.Counter] = field(default_factory=dict)
    totals: dict[tuple[str, Group], float] = field(default_factory=dict)
    read_at: float = 0

    def read(self, now: float) -> None:
        before, self.totals = self.totals, {}
        for key, counter in self.counters.items():
            with suppress(OSError):  # The container has ended.
                self.totals[key] = counter.total(key[1])
        moved = {key: self.totals[key] - before[key] for key in self.totals.keys() & before.keys()}
        if rates := [(self.counters[key], amount / (now - self.read_at)) for key, amount in moved.items()]:
            use = sum(rate for counter, rate in rates if counter.is_use)
            self.appetite.observe(int(use), pressed=any(rate >= each.pressing_rate for each, rate in rates), now=now)
        self.read_at = now


class Meter:
    def __init__(self, executor: Executor) -> None:
        self._executor, self._due = executor, 0.0
        self._dials: dict[str, dict[str, _Dial]] = {}
        """By cgroup id and slot."""

    def on_imprint(self, cgroup_id: str, imprint: Imprint | None) -> None:
        known, dials = self._dials.pop(cgroup_id, {}), {}
        for slot, counters in (gauges.of_metered(imprint) if imprint else {}).items():
            dials[slot] = known.get(slot) or _Dial(Appetite(time.monotonic()))
            dials[slot].counters = counters
        if dials:
            self._dials[cgroup_id] = dials
        self._publish(cgroup_id, dials)

    def sample(self) -> float:
        """Returns the seconds until the next call."""
        if not self._dials:
            return math.inf
        if time.monotonic() >= self._due:
            for cgroup_id, dials in self._dials.items():
                for dial in dials.values():
                    dial.read(time.monotonic())
                self._publish(cgroup_id, dials)
            self._due = time.monotonic() + _SAMPLE_SECONDS
        return self._due - time.monotonic()

    def _publish(self, cgroup_id: str, dials: dict[str, _Dial]) -> None:
        known = {slot: dial.appetite.value for slot, dial in dials.items() if dial.appetite.value is not None}
        self._executor.report_appetites(cgroup_id, known)
