"""Whether a node can pin pods, and which of its CPUs it has to give."""

from typing import NamedTuple

from cgroup_executor import cpulist
from cgroup_executor.plan import Finding, Reason
from cgroup_operator.cluster.cache import Cache
from cgroup_operator.cluster.pods import Pod
from cgroup_operator.pinning.choice import Shape
from cgroup_operator.pinning.topology import Topology


class Site(NamedTuple):
    """Its messages name no node, so that the scheduler can count the nodes that share one."""

    obstacle: Finding | None = None
    topology: Topology | None = None
    pinnable: int = 0
    load: bytes = b""
    kubelet_pins: bool = False


def survey(cache: Cache, name: str, agent: Pod | None, why_silent: str) -> Site:
    node, reported = cache.nodes.get("", name), cache.cgroup_nodes.get("", name)
    cpus = reported.cpus if reported else None
    if cpus and cpus.manager not in ("", "none"):
        message = f"kubelet's CPU manager policy on the node is {cpus.manager}. Leave pinning to it, or set none."
        return Site(Finding(Reason.UNSUPPORTED, message), kubelet_pins=True)
    if why_silent:
        return Site(Finding(Reason.EXECUTOR_UNAVAILABLE, why_silent))
    if not agent:
        return Site(Finding(Reason.UNSUPPORTED, "Pinning needs the agent on the node. Set agent.enabled."))
    if not (node and reported and cpus and agent.running and reported.job == agent.name):
        return Site(Finding(Reason.PENDING, "The node's agent has not reported its CPUs yet."))
    if cpus.trouble:
        return Site(Finding(Reason.UNSUPPORTED, f"The node cannot pin: {cpus.trouble}"))
    always_shared = cpus.reserved & cpus.topology.cpus or cpus.topology.first_cores(-(-node.reserved_cpu // 1000) or 1)
    return Site(None, cpus.topology, cpus.topology.cpus & ~always_shared, cpus.load)


def no_room(shape: Shape) -> Finding:
    cpus = f"{sum(shape.counts)} free CPU{'s' * (sum(shape.counts) > 1)}"
    where = f"{'on separate' if shape.spread else 'in whole'} cores{' of one NUMA node' * shape.one_numa_node}"
    return Finding(Reason.CPUS_UNAVAILABLE, f"The node lacks {cpus} {where}.")


CROWDED = Finding(Reason.CPUS_UNAVAILABLE, "Idle threads in its cores would leave other pods less than they request.")


def placement(topology: Topology, cpus: int) -> str:
    numa_nodes = topology.numa_nodes_of(cpus)
    return f"CPUs {cpulist.render(cpus)} of NUMA node{'s' * (len(numa_nodes) > 1)} {', '.join(map(str, numa_nodes))}"
