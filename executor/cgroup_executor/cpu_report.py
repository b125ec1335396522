"""What the agent says of a node's CPUs, in its CgroupNode."""

from cgroup_executor.plan import Wire


class CpuGroup(Wire, frozen=True):
    """The cores of one NUMA node that share an L3 cache."""

    socket: int
    numa_node: int
    cores: tuple[str, ...]
    """The threads of each, as far as they are online and pods may use them."""


class CpuReport(Wire, frozen=True):
    groups: tuple[CpuGroup, ...] = ()
    reserved: str = ""
    manager: str = ""
    """kubelet's CPU manager policy, if it is known."""
    trouble: str = ""
    """Why no pod can be pinned."""
    load: tuple[int, ...] = ()
    """In percent, by CPU number."""
