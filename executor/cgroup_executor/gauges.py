"""Reads how much of a limit is used, and whether it binds."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from cgroup_executor.cgroupfs import Group
from cgroup_executor.controllers.io import KEYS, Io
from cgroup_executor.imprint import Imprint
from cgroup_executor.plan import MAX, POD, Knob, Limit, Refusal, slot_name

_NEAR = 0.7
"""Use above this part of a limit counts as pressing on it. IO has no counter of throttling."""
_THROTTLED_PERIODS_A_SECOND = 6
_IO_V1 = {
    Knob.READ_IOPS: ("blkio.throttle.io_serviced", "Read"),
    Knob.WRITE_IOPS: ("blkio.throttle.io_serviced", "Write"),
    Knob.READ_BPS: ("blkio.throttle.io_service_bytes", "Read"),
    Knob.WRITE_BPS: ("blkio.throttle.io_service_bytes", "Write"),
}
_IO_V2 = {Knob.READ_IOPS: "rios", Knob.WRITE_IOPS: "wios", Knob.READ_BPS: "rbytes", Knob.WRITE_BPS: "wbytes"}


class Counter(NamedTuple):
    total: Callable[[Group], float]
    """It only grows."""
    pressing_rate: float
    is_use: bool = True


def of_metered(imprint: Imprint) -> dict[str, dict[tuple[str, Group], Counter]]:
    """By slot. Rates are in the limit's own unit."""
    found = {}
    for limit in (limit for limit in imprint.plan.limits if limit.metered):
        with suppress(Refusal, OSError):  # The limit's own finding says what is wrong.
            found[slot_name(limit.slot)] = _counters(imprint, limit)
    return found


def _counters(imprint: Imprint, limit: Limit) -> dict[tuple[str, Group], Counter]:
    tree = imprint.tree
    if not (group := tree.named.get(limit.container)):
        return {}
    # On v1 a pod's value may be divided among its containers.
    below = list(tree.containers.values()) if limit.container == POD and not group.unified else []
    if limit.knob is Knob.CPU:
        throttling = Counter(_throttled_periods, _THROTTLED_PERIODS_A_SECOND, is_use=False)
        use = {("use", group): Counter(_cpu_milliseconds, _NEAR * limit.number)}
        return use | {("throttling", each): throttling for each in (group, *below)}
    disk, rules = imprint.request().volumes.disk(limit.disk).number, imprint.states.get(Io, {})
    field = f"{disk} {KEYS[limit.knob]}"
    return {
        ("use", each): Counter(lambda at: _io(at, limit.knob, disk), _NEAR * rules.get(each, {}).get(field, MAX))
        for each in below or [group]
    }


def _cpu_milliseconds(group: Group) -> float:
    return group.counters("cpu.stat")["usage_usec"] / 1e3 if group.unified else group.number("cpuacct.usage") / 1e6


def _throttled_periods(group: Group) -> float:
    return group.counters("cpu.stat")["nr_throttled"]


def _io(group: Group, knob: Knob, disk: str) -> float:
    file, name = ("io.stat", _IO_V2[knob]) if group.unified else _IO_V1[knob]
    found = re.search(rf"^{disk} .*?\b{name}[ =](\d+)", group.read(file), re.MULTILINE)
    return int(found[1]) if found else 0
