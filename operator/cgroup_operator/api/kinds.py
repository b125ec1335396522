"""The project's kinds: their names, models and columns."""

from dataclasses import dataclass, field, replace

from cgroup_executor.plan import API_VERSION
from cgroup_operator.api import cgroup, internal, policy
from cgroup_operator.api.fields import Model


@dataclass(frozen=True)
class Resource:
    api_version: str
    kind: str
    plural: str

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def version(self) -> str:
        return self.api_version.rpartition("/")[2]

    @property
    def root(self) -> str:
        return f"/{'apis' if self.group else 'api'}/{self.api_version}"

    def path(self, namespace: str = "", name: str = "") -> str:
        parts = (self.root, namespace and f"namespaces/{namespace}", self.plural, name)
        return "/".join(filter(None, parts))


@dataclass(frozen=True, kw_only=True)
class Definition:
    resource: Resource
    description: str
    spec: type[Model] | None
    status: type[Model]
    namespaced: bool = False
    short_names: list[str] = field(default_factory=list)
    columns: dict[str, str]
    wide_columns: dict[str, str] = field(default_factory=dict)


CGROUP = Resource(API_VERSION, "Cgroup", "cgroups")
POLICY = Resource(API_VERSION, "CgroupPolicy", "cgrouppolicies")
CLUSTER_POLICY = Resource(API_VERSION, "ClusterCgroupPolicy", "clustercgrouppolicies")
SLICE = Resource(API_VERSION, "CgroupSlice", "cgroupslices")
CGROUP_NODE = Resource(API_VERSION, "CgroupNode", "cgroupnodes")

_READY = '.status.conditions[?(@.type=="Ready")]'
_READINESS = {"Ready": f"{_READY}.status", "Reason": f"{_READY}.reason"}
_POOL = Definition(
    resource=POLICY,
    description="Shares one budget among pods, and rebalances as they come and go.",
    spec=policy.PolicySpec,
    status=policy.PolicyStatus,
    namespaced=True,
    short_names=["cgp"],
    columns={"Policy": ".spec.policy", "Budget": ".status.budget", "Members": ".status.progress", **_READINESS},
    wide_columns={"Message": f"{_READY}.message"},
)

DEFINITIONS = (
    Definition(
        resource=CGROUP,
        description="Sets limits on running pods of its own namespace, without a restart.",
        spec=cgroup.CgroupSpec,
        status=cgroup.CgroupStatus,
        namespaced=True,
        short_names=["cg"],
        columns={"Target": ".status.target", "CPU": ".status.cpu", "Memory": ".status.memory"}
        | {"Pods": ".status.progress", **_READINESS},
        wide_columns={"Message": f"{_READY}.message"},
    ),
    _POOL,
    replace(
        _POOL,
        resource=CLUSTER_POLICY,
        description="Shares one budget among pods of several namespaces.",
        spec=policy.ClusterPolicySpec,
        namespaced=False,
        short_names=["ccgp"],
    ),
    Definition(
        resource=CGROUP_NODE,
        description="What a node's cgroups can do. The operator makes one for each node in use.",
        spec=None,
        status=internal.NodeStatus,
        columns={"Cgroup": ".status.cgroupVersion", "Driver": ".status.driver", "Executor": ".status.executor.mode"},
        wide_columns={"Knobs": ".status.knobs"},
    ),
    Definition(
        resource=SLICE,
        description="Carries the plan for a few pods to their node, and the result back. Its fields are internal.",
        spec=internal.SliceSpec,
        status=internal.SliceStatus,
        columns={"Node": ".spec.nodeName"},
    ),
)
