"""A node's free CPUs, summed up so that a scheduler can rate thousands of nodes without choosing any CPU."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from cgroup_executor import cpulist
from cgroup_operator.pinning.choice import Shape, usable
from cgroup_operator.pinning.topology import Topology

_ONE_NUMA_NODE, _FEWEST_L3_GROUPS, _IDLE = 5, 2, 3
"""Points. A scheduler extender has 10 to give."""


class Fit(NamedTuple):
    score: int
    idle_threads: int


class Vacancy:
    def __init__(self, topology: Topology, free: int, load: Sequence[int], shared: int) -> None:
        """`shared` has the CPUs that are not pinned, whose load counts."""
        self.topology, self.free, self.load, self.shared = topology, free, load, shared
        busy = [load[cpu] for cpu in cpulist.members(shared) if cpu < len(load)]
        self.load_score = round(_IDLE * (1 - sum(busy) / 100 / len(busy))) if busy else 0
        self._tallies: dict[int, list[list[int]]] = {}

    def fit(self, shape: Shape) -> Fit | None:
        """None exactly where `choose` finds nothing."""
        split = None
        for width, needed in shape.needs(self.topology):
            tallies, idle = self._tally(width), needed * (width or 1) - sum(shape.counts)
            if spans := [bisect_left(tally, needed) + 1 for tally in tallies if tally[-1] >= needed]:
                fewest = min(spans) == -(-needed // self.topology.largest_l3_group)
                return Fit(_ONE_NUMA_NODE + _FEWEST_L3_GROUPS * fewest + self.load_score, idle)
            if not (split or shape.one_numa_node) and sum(tally[-1] for tally in tallies) >= needed:
                split = Fit(self.load_score, idle)
        return split

    def _tally(self, width: int) -> list[list[int]]:
        """For each NUMA node: the usable cores in its roomiest L3 group, in its two roomiest, and so on."""
        if width not in self._tallies:
            self._tallies[width] = [
                list(accumulate(sorted((len(usable(group, self.free, width)) for group in groups), reverse=True)))
                for groups in self.topology.numa_nodes
            ]
        return self._tallies[width]
