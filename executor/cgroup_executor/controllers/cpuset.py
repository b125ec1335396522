"""Which CPUs and NUMA nodes a pod may use. Values are bit masks."""

import re
from functools import cache
from pathlib import Path
from typing import ClassVar

from cgroup_executor import cpulist, units
from cgroup_executor.cgroupfs import Group
from cgroup_executor.controllers.base import Controller, Files, State, Values, column
from cgroup_executor.plan import MAX, Knob, Limit, Reason, held_cpus, pins

_FIELDS = {Knob.CPUSET: "cpus", Knob.CPUSET_MEMS: "mems"}


def effective(group: Group, field: str) -> int:
    return cpulist.parse(group.read(f"cpuset.{field}{'.effective' if group.unified else ''}"))


@cache
def _possible_cpus(sys: Path) -> int:
    return cpulist.parse((sys / "devices/system/cpu/possible").read_text())


class Cpuset(Controller):
    name = "cpuset"
    files: ClassVar = {knob: Files(field, f"cpuset.{field}", f"cpuset.{field}") for knob, field in _FIELDS.items()}

    def read(self, group: Group) -> Values:
        # On v2 an empty list means all. A list in use cannot be emptied again, so all is what undo writes.
        return {field: cpulist.parse(group.read(f"cpuset.{field}")) or self._all(field) for field in _FIELDS.values()}

    def baseline(self, current: State, originals: dict[str, Values]) -> State:
        base = super().baseline(current, originals)
        for group in base if not self.unified else []:
            # A container that starts in a narrowed v1 pod copies the narrow list, which is not its own.
            for field in _FIELDS.values():
                if field not in originals.get(group.path, {}) and current[group][field] == current[self.pod][field]:
                    base[group][field] = base[self.pod][field]
        return base

    def decide(self, base: State) -> State:
        lists = {field: self._decide(knob, column(base, field)) for knob, field in _FIELDS.items()}
        if not self.unified:  # An original may have a CPU that has gone offline, which v1 refuses.
            on_node = self._on_node("cpus")
            lists["cpus"] = {group: mask & on_node or on_node for group, mask in lists["cpus"].items()}
        if self.request.fence or self._pins():
            lists["cpus"] = self._fenced(lists["cpus"])
        return {group: {field: masks[group] for field, masks in lists.items()} for group in base}

    def move(self, current: State, desired: State) -> State:
        desired = {group: dict(values) for group, values in desired.items()}
        for group, values in desired.items():
            if self.unified and current[group]["mems"] & ~values["mems"] and not self._pages_fit(group, values["mems"]):
                values["mems"] = current[group]["mems"]
        for field in _FIELDS.values():
            now, want = column(current, field), column(desired, field)
            # A v1 child must stay within its parent: widen both to old and new, then narrow from below.
            widened = [(group, now[group] | want[group]) for group in now if not self.unified]
            for group, mask in [*widened, *reversed(want.items())]:
                if mask != now[group]:
                    self.writer.write(group, f"cpuset.{field}", cpulist.render(mask))
                    now[group] = mask
        return desired

    def entails(self, state: State) -> list[Limit]:
        """A quota only throttles a container that has its CPUs to itself."""
        plan, lists = self.request.plan, column(state, "cpus")
        # Lifting a container's quota lifts its pod's, which may be all that bounds the other containers.
        bounding = plan.own.cpu < min(MAX, sum(each.own.cpu for each in (*plan.containers, *plan.waiting)))
        lifts = []
        for group, limit in self.request.asked(Knob.CPUSET).items():
            if limit not in self._pins() or lists.get(group) != limit.number:
                continue
            if bounding or self.request.asked(Knob.CPU).keys() & {group, self.pod}:
                self.request.note(limit, "it keeps a quota, as a Cgroup, a pool or the pod's own limit sets one.")
            else:
                lifts.append(Limit(Knob.CPU, MAX, limit.container, sources=limit.sources))
        return lifts

    def _all(self, field: str) -> int:
        """On v2 a list may have CPUs that are not online yet."""
        return _possible_cpus(self.request.host.sys) if self.unified and field == "cpus" else self._on_node(field)

    def _on_node(self, field: str) -> int:
        return effective(self.pod.parent, field)

    def _pins(self) -> list[Limit]:
        """Without any that another pod has too, as happens while one of the two plans is outdated."""
        return [limit for limit in pins(self.request.plan.limits) if not held_cpus([limit]) & self.request.fence]

    def _fenced(self, masks: dict[Group, int]) -> dict[Group, int]:
        """The pod's own list is narrowed too, so that its next container starts inside the fence."""
        own, on_node = self._pins(), self._on_node("cpus")
        taken, asked = self.request.fence | held_cpus(own), self.request.asked(Knob.CPUSET)
        for limit in (limit for limit in asked.values() if limit not in own and limit.number & taken):
            self.request.refuse(limit, Reason.PENDING, "some of these CPUs are pinned to another container.")
        if not on_node & ~taken:
            return masks
        shared = (masks[self.pod] if masks[self.pod] & on_node & ~taken else on_node) & ~taken
        # On v2 the pod's list bounds its containers'.
        below = [group for group in masks if asked.get(group) not in own] if own or not self.unified else []
        masks |= {group: masks[group] & shared or shared for group in below}
        return masks | {self.pod: shared | on_node & cpulist.union(limit.number for limit in own)}

    def _decide(self, knob: Knob, base: dict[Group, int]) -> dict[Group, int]:
        masks, asked = dict(base), self.request.asked(knob)
        allowed, owner = self._on_node(_FIELDS[knob]), "the node"
        # The pod comes first, as its list bounds its containers'.
        for group in (group for group in base if group in asked):
            limit, mask = asked[group], asked[group].number
            if mask & ~allowed:
                cause = f"{owner} has only {cpulist.render(allowed)}, not {limit.value}. Choose among those."
                self.request.refuse(limit, Reason.INVALID, cause)
                mask = self.read(group)[_FIELDS[knob]]  # A slip must not unpin it.
                if mask & ~allowed or mask == base[group]:
                    continue
            if group != self.pod:
                masks[group] = mask
            elif not self.unified and len(set(base.values())) > 1:
                cause = "kubelet sets these containers' lists, and on cgroup v1 they could not restart. Remove it."
                self.request.refuse(limit, Reason.UNSUPPORTED, cause)
            else:
                masks |= dict.fromkeys([group] if self.unified else base, mask)
                allowed, owner = mask, "the pod"
        return masks

    def _pages_fit(self, group: Group, nodes: int) -> bool:
        """On v2 a narrower list moves the pages, and a NUMA node that overflows kills a process."""
        spread = re.findall(r"^(?:anon|shmem) (.*)", group.read("memory.numa_stat"), re.MULTILINE)
        sizes = re.findall(r"N(\d+)=(\d+)", " ".join(spread))
        to_move = sum(int(size) for node, size in sizes if not nodes >> int(node) & 1)
        room = 0
        for node in cpulist.members(nodes):
            meminfo = (self.request.host.sys / f"devices/system/node/node{node}/meminfo").read_text()
            room += 1024 * sum(map(int, re.findall(r"(?:MemFree|ctive\(file\)): +(\d+)", meminfo)))
        if to_move <= room * 0.9:
            return True
        message = (
            f"cpusetMems of {self.tree.label(group)}: {units.whole_mebibytes(to_move)} would have to move to NUMA "
            f"nodes with {units.whole_mebibytes(room)} to spare. It is retried; free memory or add a node."
        )
        self.request.report(Reason.MEMORY_IN_USE, message, self.request.behind([Knob.CPUSET_MEMS], group))
        return False
