"""Disk throttles. A field is a disk's number and a rate, such as `8:16 riops`."""

from collections import defaultdict
from typing import ClassVar

from cgroup_executor import units
from cgroup_executor.block import Disk
from cgroup_executor.cgroupfs import Group, parse_number, render_number
from cgroup_executor.controllers.base import Controller, Files, State, Values, changes
from cgroup_executor.division import Bounds
from cgroup_executor.plan import MAX, Knob, Limit, Reason, Refusal

KEYS = {Knob.READ_IOPS: "riops", Knob.WRITE_IOPS: "wiops", Knob.READ_BPS: "rbps", Knob.WRITE_BPS: "wbps"}
_FILES_V1 = {
    "riops": "blkio.throttle.read_iops_device",
    "wiops": "blkio.throttle.write_iops_device",
    "rbps": "blkio.throttle.read_bps_device",
    "wbps": "blkio.throttle.write_bps_device",
}
_LEAST = 2  # Some kernels refuse 1.


class Io(Controller):
    name = "io"
    files: ClassVar = {knob: Files(key, _FILES_V1[key], "io.max") for knob, key in KEYS.items()}

    def read(self, group: Group) -> Values:
        if self.unified:
            lines = map(str.split, group.read("io.max").splitlines())
            rules = [(disk, *rule.split("=")) for disk, *rates in lines for rule in rates]
        else:
            rules = [
                (disk, key, value)
                for key, file in _FILES_V1.items()
                for disk, value in map(str.split, group.read(file).splitlines())
            ]
        return {f"{disk} {key}": parse_number(value) for disk, key, value in rules if value != "max"}

    def decide(self, base: State) -> State:
        desired = {group: dict(values) for group, values in base.items()}
        for (disk, knob), by_group in self._by_disk().items():
            asked = {group: self._lowest(disk, limits) for group, limits in by_group.items()}
            values = {group: limit.number for group, limit in asked.items()}
            if not self.unified and values.pop(self.pod, MAX) != MAX:
                values |= self._divide_v1(disk, asked)
            for group, value in values.items():
                desired[group][f"{disk.number} {KEYS[knob]}"] = value
        return desired

    def move(self, current: State, desired: State) -> State:
        for group in current:
            for field, value in changes(current[group], desired[group]).items():
                disk, key = field.split()
                if self.unified:
                    self.writer.write(group, "io.max", f"{disk} {key}={render_number(value)}")
                else:
                    self.writer.write(group, _FILES_V1[key], f"{disk} {render_number(value, '0')}")
        return desired

    def _by_disk(self) -> dict[tuple[Disk, Knob], dict[Group, list[Limit]]]:
        rules: dict[tuple[Disk, Knob], dict[Group, list[Limit]]] = defaultdict(lambda: defaultdict(list))
        for limit in (limit for limit in self.request.limits if limit.knob in KEYS):
            try:
                disk = self.request.volumes.disk(limit.disk)
            except Refusal as refusal:
                self.request.report(refusal.reason, f"io on {limit.disk}: {refusal}", [limit])
                continue
            rules[disk, limit.knob][self.tree.named[limit.container]].append(limit)
            self.request.report(Reason.APPLIED, f"io on {limit.disk} limits the whole disk {disk}.", [limit])
            if not self.unified and limit.knob in (Knob.WRITE_IOPS, Knob.WRITE_BPS):
                self.request.report(Reason.APPLIED, "On cgroup v1, write limits miss buffered writes.", [limit])
        return rules

    def _lowest(self, disk: Disk, limits: list[Limit]) -> Limit:
        lowest = min(limits, key=lambda limit: limit.number)
        for limit in (limit for limit in limits if limit.number > lowest.number):
            value = units.show(lowest.knob, lowest.value)
            remark = f"{lowest.disk} is on {disk.name} too, and the lower value holds: {value}"
            if limit.shared or set(limit.sources) <= set(lowest.sources):
                self.request.note(limit, f"{remark}.")
            else:
                self.request.refuse(limit, Reason.OVERRIDDEN, f"{remark}, from {', '.join(lowest.sources)}.")
        return lowest

    def _divide_v1(self, disk: Disk, asked: dict[Group, Limit]) -> dict[Group, int]:
        """A v1 rule does not reach child cgroups, and a copy in each would multiply it."""
        running = [each for each in self.request.plan.containers if each.name in self.tree.containers]
        users = [each for each in running if self.request.volumes.reaches(each, disk)] or running
        groups = [self.tree.containers[each.name] for each in users]
        takers = {group: Bounds(_LEAST, asked[group].number if group in asked else MAX) for group in groups}
        limit = asked[self.pod]
        parts = self.divide_among(limit, limit.number, takers, asked)
        if len(parts) > 1:
            shown = (f"{self.tree.names[group]} {units.show(limit.knob, part)}" for group, part in parts.items())
            self.request.note(limit, f"cgroup v1 has no pod-wide IO limit, so it is divided: {', '.join(shown)}.")
        return parts
