"""A node's CPUs. Every set of them is a bit mask."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from cgroup_executor import cpulist
from cgroup_executor.cpu_report import CpuGroup

L3Group = tuple[int, ...]
"""The threads of each core."""


@dataclass(frozen=True)
class Topology:
    numa_nodes: tuple[tuple[L3Group, ...], ...]
    numbers: tuple[int, ...]
    """Of the NUMA nodes."""

    @cached_property
    def cores(self) -> list[int]:
        """By their first CPU."""
        cores = (core for groups in self.numa_nodes for group in groups for core in group)
        return sorted(cores, key=lambda core: core & -core)

    @cached_property
    def cpus(self) -> int:
        return cpulist.union(self.cores)

    @cached_property
    def widths(self) -> list[int]:
        """How many threads its cores have, the most first."""
        return sorted({core.bit_count() for core in self.cores}, reverse=True)

    @cached_property
    def largest_l3_group(self) -> int:
        return max((len(group) for groups in self.numa_nodes for group in groups), default=1)

    def numa_nodes_of(self, cpus: int) -> list[int]:
        return [number for number, mask in zip(self.numbers, self._numa_cpus, strict=True) if mask & cpus]

    def first_cores(self, threads: int) -> int:
        """As many as have that many threads."""
        taken, cores = 0, iter(self.cores)
        while taken.bit_count() < threads and (core := next(cores, 0)):
            taken |= core
        return taken

    @cached_property
    def _numa_cpus(self) -> list[int]:
        return [cpulist.union(core for group in groups for core in group) for groups in self.numa_nodes]


def _cores(group: CpuGroup) -> L3Group:
    """One node's odd report must not stop the planning of all."""
    return tuple(filter(None, map(cpulist.parse, group.cores)))


@lru_cache(maxsize=64)
def topology_of(groups: tuple[CpuGroup, ...]) -> Topology:
    """Nodes of one model share it."""
    numbers = sorted({group.numa_node for group in groups})
    by_node = ([group for group in groups if group.numa_node == number] for number in numbers)
    numa_nodes = tuple(tuple(_cores(group) for group in each) for each in by_node)
    return Topology(numa_nodes, tuple(numbers))
