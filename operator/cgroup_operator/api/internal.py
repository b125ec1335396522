"""The schemas of the kinds that the operator owns. The executor's plan model defines what is in a slice."""

from typing import Annotated, Literal

from pydantic import WithJsonSchema

from cgroup_operator.api.fields import Model

_Opaque = Annotated[object, WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})]


class SliceSpec(Model):
    version: int
    """The plan's format. An executor refuses one that it does not know."""
    node_name: str
    """The node that runs these pods."""
    pods: list[_Opaque] = []
    """The plan for each pod."""


class SliceStatus(Model):
    pods: _Opaque = None
    """What the executor read back, by pod UID."""


class ExecutorStatus(Model):
    mode: Literal["Job", "Agent"]
    """How the executor runs."""
    name: str
    """The latest executor."""
    state: Literal["Running", "Finished"]
    """Whether it still takes new plans."""


class CpuGroup(Model):
    socket: int
    """The socket's number."""
    numa_node: int
    """The NUMA node's number."""
    cores: list[str]
    """The threads of each core, as far as they are online and pods may use them."""


class Cpus(Model):
    groups: list[CpuGroup] = []
    """The cores of one NUMA node that share an L3 cache."""
    reserved: str = ""
    """kubelet's reservedSystemCPUs."""
    manager: str = ""
    """kubelet's CPU manager policy."""
    trouble: str = ""
    """Why no pod can be pinned."""
    load: list[int] = []
    """How busy each CPU has been, in percent, by CPU number."""


class NodeStatus(Model):
    cgroup_version: Literal["v1", "v2"]
    """A hybrid node counts as v1."""
    driver: Literal["cgroupfs", "systemd"]
    """kubelet's cgroup driver."""
    knobs: list[str] = []
    """The knobs that the node supports."""
    executor: ExecutorStatus
    """What writes the node's cgroup files."""
    cpus: Cpus | None = None
    """Topology and load. Only the agent reports them."""
