"""The CgroupPolicy and ClusterCgroupPolicy kinds."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from cgroup_executor.plan import GROUP, POD
from cgroup_operator.api import fields, values
from cgroup_operator.api.disk import OnDisk, disk_rule
from cgroup_operator.api.fields import Model, Name
from cgroup_operator.api.status import MOST_LISTED, PodStatus, Status
from cgroup_operator.api.target import Selector, Target

POLICY_ANNOTATION = f"{GROUP}/policy"
CLUSTER_POLICY_ANNOTATION = f"{GROUP}/cluster-policy"
WEIGHT_ANNOTATION = f"{GROUP}/weight"


class IoBudget(OnDisk):
    model_config = disk_rule(
        "iops", "readIOPS", "writeIOPS", "readBPS", "writeBPS",
        also={"has(self.iops) || !has(self.readPercent)": "readPercent divides iops, so give that too"},
    )  # fmt: skip

    iops: fields.FiniteIops = None
    """Reads and writes a second, for all members together. The kernel limits each apart, so readPercent divides it."""
    read_percent: int | None = Field(None, ge=1, le=99)
    """The part of iops that is for reads. Without it, half."""
    read_iops: fields.FiniteIops = None
    """Reads a second, for all members together."""
    write_iops: fields.FiniteIops = None
    """Writes a second, for all members together."""
    read_bps: fields.FiniteBps = None
    """Bytes read a second, for all members together."""
    write_bps: fields.FiniteBps = None
    """Bytes written a second, for all members together."""


class Budget(Model):
    model_config = ConfigDict(json_schema_extra={"minProperties": 1})

    cpu: fields.CpuBudget = None
    """CPU for all members together. With scope Node also a percentage of the node's allocatable, such as 50%."""
    memory: fields.MemoryBudget = None
    """Memory for all members together, or likewise a percentage."""
    io: list[IoBudget] = Field([], min_length=1, max_length=32)
    """Disk budgets."""


class Bound(Model):
    cpu: fields.Cpu = None
    """CPU for one pod."""
    memory: fields.Memory = None
    """Memory for one pod."""
    read_iops: fields.Iops = None
    """Reads a second for one pod, on each disk of the budget."""
    write_iops: fields.Iops = None
    """Writes a second for one pod, on each disk of the budget."""
    read_bps: fields.Bps = None
    """Bytes read a second for one pod, on each disk of the budget."""
    write_bps: fields.Bps = None
    """Bytes written a second for one pod, on each disk of the budget."""


class PerPod(Model):
    min: Bound | None = None
    """The least share. Without it, the pod's own request, and never less than 10m, 32Mi, 10 IOPS or 64Ki a second."""
    max: Bound | None = None
    """The largest share. Without it, Binpack takes the pod's own limit."""


class PolicySpec(Model):
    target: Target | None = None
    """The members. Pods also join with the annotation cgroup-operator.dev/policy: NAME[,NAME]."""
    node_selector: dict[str, Annotated[str, Field(max_length=63)]] = Field({}, max_length=64)
    """Only pods on nodes with these labels are members."""
    container: Name = POD
    """The container that takes each member's share. Without it, the whole pod does."""
    policy: Literal["Spread", "Binpack", "Demand", "spread", "binpack", "demand"] = "Spread"
    """Spread gives weighted equal shares. Binpack gives each its min, then fills pods to max in a stable order.
    Demand starts as Spread, and lends the CPU and IO that idle members leave. It needs the agent."""
    scope: Literal["Cluster", "Node", "cluster", "node"] = "Cluster"
    """Cluster is one budget for all members. Node is one on each node."""
    budget: Budget
    """What the members share."""
    per_pod: PerPod | None = None
    """Bounds on each member's share."""
    release_after: fields.Wait = "10s"
    """How long a leaver's share is held in case it is replaced, at most 1h."""

    @property
    def strategy(self) -> str:
        return self.policy.lower()

    @property
    def per_node(self) -> bool:
        return self.scope.lower() == "node"

    @property
    def release_seconds(self) -> float:
        return values.seconds(self.release_after)

    @property
    def compulsory(self) -> bool:
        """Whether pods are members without being named."""
        return False


class ClusterPolicySpec(PolicySpec):
    target: Target | None = None
    """The members, in any selected namespace. Pods also join with the annotation
    cgroup-operator.dev/cluster-policy: NAME[,NAME]."""
    namespace_selector: Selector
    """Only pods in these namespaces can be members."""
    join: Literal["All", "Annotation", "all", "annotation"] = "All"
    """Without a target: All makes every pod of those namespaces a member, and Annotation only those that ask."""
    max_weight: int = Field(1, ge=1, le=1000)
    """The most that a pod's weight annotation counts for."""

    @property
    def compulsory(self) -> bool:
        return not self.target and self.join.lower() == "all"


class DiskShare(OnDisk):
    read_iops: int | None = None
    """Its reads a second."""
    write_iops: int | None = None
    """Its writes a second."""
    read_bps: str | None = None
    """Its bytes read a second."""
    write_bps: str | None = None
    """Its bytes written a second."""


class Member(PodStatus):
    namespace: str | None = None
    """Its namespace, in a ClusterCgroupPolicy."""
    cpu: str | None = None
    """Its share of CPU."""
    memory: str | None = None
    """Its share of memory."""
    io: list[DiskShare] = []
    """Its share of each disk."""


class PolicyStatus(Status):
    budget: str | None = None
    """The budget, in short."""
    members: list[Member] = Field([], max_length=MOST_LISTED)
    """The members with their shares, problems first."""
