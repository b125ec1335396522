"""Reads sockets, NUMA nodes, caches and cores from sysfs."""

from collections import defaultdict
from pathlib import Path

from cgroup_executor import cpulist
from cgroup_executor.cpu_report import CpuGroup


def online(sys: Path) -> int:
    return cpulist.parse((sys / "devices/system/cpu/online").read_text())


def read(sys: Path, cpus: int) -> tuple[CpuGroup, ...]:
    """Of these CPUs, which are online."""
    groups: dict[tuple[int, int, str], list[str]] = defaultdict(list)
    while cpus:
        first = cpus & -cpus
        directory = sys / f"devices/system/cpu/cpu{first.bit_length() - 1}"
        core = first | cpus & cpulist.parse((directory / "topology/thread_siblings_list").read_text())
        socket = int((directory / "topology/physical_package_id").read_text())
        # A kernel without NUMA has no such link, and some machines show no L3.
        numa_node = min((int(link.name.removeprefix("node")) for link in directory.glob("node[0-9]*")), default=0)
        caches = (level.parent for level in directory.glob("cache/index*/level") if int(level.read_text()) == 3)
        l3 = "".join((cache / "shared_cpu_list").read_text() for cache in caches)
        groups[socket, numa_node, l3].append(cpulist.render(core))
        cpus &= ~core
    return tuple(CpuGroup(socket, numa_node, tuple(cores)) for (socket, numa_node, _), cores in groups.items())
