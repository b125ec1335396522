"""What a pod may claim of one of a pool's resources."""

import math
from contextlib import suppress

from cgroup_executor.plan import MAX, POD, Knob
from cgroup_operator.api.policy import WEIGHT_ANNOTATION, ClusterPolicySpec, PolicySpec
from cgroup_operator.api.wishes import Pot
from cgroup_operator.cluster.pods import Pod
from cgroup_operator.planning.holdings import spec_limit
from cgroup_operator.planning.shares import Claim

START_SECONDS = 300
"""How long Binpack gives a pod that is not ready yet an even share."""
BAD_WEIGHT = f"The annotation {WEIGHT_ANNOTATION} is not a number from 0.01 to 1000, so it counts as 1. Correct it."


def takes_part(spec: PolicySpec, pot: Pot, pod: Pod) -> bool:
    return not pod.lacks(pot.disk) and (spec.container == POD or pod.container(spec.container) is not None)


def starting_until(spec: PolicySpec, pod: Pod) -> float:
    return pod.started + START_SECONDS if spec.strategy == "binpack" and not (pod.ready or pod.terminating) else 0


def weight(pod: Pod) -> float | None:
    with suppress(ValueError):
        if 0.01 <= (value := float(pod.weight or 1)) <= 1000:
            return value
    return None


def claim(spec: PolicySpec, pot: Pot, pod: Pod, now: float) -> Claim:
    """In the pot's units."""
    # What syncPodSpec has put into the spec is not the pod's own, and would otherwise never leave it.
    recorded = _recorded(pod, spec.container, pot.knob)
    request = pod.request(spec.container, pot.knob) - recorded * pod.guaranteed
    least = pot.least or min(max(pot.least_share, request), pot.most)
    most = (
        _own_limit(pod, spec.container, pot.knob, recorded)
        if spec.strategy == "binpack" and pot.most == MAX
        else pot.most
    )
    heaviest = spec.max_weight if isinstance(spec, ClusterPolicySpec) else math.inf
    return Claim(
        least=pot.units(least),
        most=MAX if most == MAX else max(pot.units(least), most // pot.unit),
        weight=round(100 * min(weight(pod) or 1, heaviest)),
        rank=(-pod.priority, _ordinal(pod), pod.created),
        starting=starting_until(spec, pod) > now,
    )


def _recorded(pod: Pod, level: str, knob: Knob) -> int:
    notes = (note for note in pod.resize_notes if note.knob is knob and level in (POD, note.container))
    limits = ((note, spec_limit(pod.resources(note.container), knob)) for note in notes)
    return sum(limit - note.original for note, limit in limits if note.explains(limit))


def _own_limit(pod: Pod, container: str, knob: Knob, recorded: int) -> int:
    """What binds once it has started, even if an init container leaves the pod's cgroup unlimited."""
    together = sum(spec_limit(each.own, knob) for each in pod.containers if not each.init)
    limit = min(spec_limit(pod.resources(container), knob), together if container == POD else MAX)
    return limit if limit == MAX else limit - recorded


def _ordinal(pod: Pod) -> int:
    suffix = pod.name.rpartition("-")[2]
    return int(suffix) if suffix.isdecimal() and any(owner.kind == "StatefulSet" for owner in pod.owners) else MAX
