"""The CPU or memory that a pod's containers can use under some limits, as the executor will set them."""

from collections.abc import Iterable
from typing import NamedTuple

from cgroup_executor.plan import MAX, POD, Knob, Limit
from cgroup_operator.cluster.pods import Pod
from cgroup_operator.planning.holdings import spec_limit


class InForce(NamedTuple):
    levels: dict[str, int]
    """For each container, and for all of them together as POD."""
    raised: int
    """How far that goes beyond the spec. Lowering one container pays for no other, as the shrink may have to wait."""


def in_force(pod: Pod, limits: Iterable[Limit], knob: Knob) -> InForce:
    """Of two limits for one level, the higher counts."""
    asked: dict[str, int] = {}
    lift = 0
    for limit in (limit for limit in limits if limit.knob is knob):
        asked[limit.container] = max(limit.number, asked.get(limit.container, 0))
        lift = asked[POD] if limit.shared and limit.container == POD else lift
    own = {each.name: spec_limit(each.own, knob) for each in pod.containers if not each.init or each.name in asked}
    values = {name: asked.get(name, max(value, lift)) for name, value in own.items()}
    growth, pod_own = sum(max(0, values[name] - own[name]) for name in own), spec_limit(pod.own, knob)
    cap = asked.get(POD, min(MAX, max([pod_own + growth, *asked.values()])))
    total = min(cap, sum(values.values()))
    base = min(pod_own, sum(own.values()))
    raised = max(0, total - base, min(growth, cap - base) if base < MAX else 0)
    return InForce({name: min(value, cap) for name, value in values.items()} | {POD: total}, min(raised, MAX))
