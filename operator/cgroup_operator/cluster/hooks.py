"""Index keys. A pod and a source that may match share one, so neither is ever searched for among all the others."""

from collections.abc import Hashable, Iterable, Iterator

from cgroup_executor.plan import Slice
from cgroup_operator.cluster.constraints import LimitRange, Quota
from cgroup_operator.cluster.pods import Pod
from cgroup_operator.cluster.records import Owner, Workload
from cgroup_operator.cluster.sources import Source, SourceKey

CLUSTER = ("cluster",)
"""Of the sources that have no namespace, which every pod is checked against."""


def owner(namespace: str, kind: str, name: str) -> Hashable:
    return namespace, "owner", kind.lower(), name


def owners(namespace: str, identities: Iterable[Owner]) -> list[Hashable]:
    return [owner(namespace, each.kind, each.name) for each in identities]


def claim(namespace: str, name: str) -> Hashable:
    return namespace, "claim", name


def node(name: str) -> Hashable:
    return "node", name


def executors(namespace: str, node_name: str) -> Hashable:
    return namespace, "executors", node_name


def agents(namespace: str, node_name: str) -> Hashable:
    return namespace, "agents", node_name


def pinning(node_name: str) -> Hashable:
    return "pinning", node_name


def of_pod(pod: Pod) -> Iterator[Hashable]:
    """A pod's own name is left out: the store finds it by that."""
    yield pod.namespace
    yield node(pod.node)
    yield from owners(pod.namespace, pod.owners)
    yield from ((pod.namespace, "label", *label) for label in pod.labels.items())
    yield from ((pod.namespace, "policy", name) for name in pod.policies)
    yield from (claim(pod.namespace, name) for container in pod.containers for _, name in container.raw_claims)
    if pod.is_agent:
        yield agents(pod.namespace, pod.node)
    if pod.pin:
        yield pinning(pod.node)


def of_source(source: Source) -> Iterator[Hashable]:
    if source.shows_pin:
        return
    if not source.namespace:
        yield CLUSTER
    elif source.is_policy:
        yield source.namespace, "policy", source.name
    if source.target and source.target.kind:
        yield owner(source.namespace, source.target.kind, source.target.name)
    elif source.namespace and source.target and (selector := source.target.selector):
        choices = [[label] for label in selector.match_labels.items()]
        choices += [[(r.key, value) for value in r.values] for r in selector.match_expressions if r.operator == "In"]
        yield from [(source.namespace, "label", *label) for label in choices[0]] if choices else [source.namespace]


def of_workload(workload: Workload) -> Iterator[Hashable]:
    yield from owners(workload.namespace, workload.owners)
    if workload.run:
        yield executors(workload.namespace, workload.run.node)


def of_constraint(constraint: Quota | LimitRange) -> Iterator[Hashable]:
    yield constraint.namespace


def of_slice(item: Slice) -> Iterator[Hashable]:
    yield node(item.spec.node_name)
    for plan in item.spec.pods:
        yield plan.uid
        yield from (SourceKey.of(plan.namespace, ref) for ref in plan.sources)
