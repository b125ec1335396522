"""What a pod gets in place of the claims that a guard refuses."""

from collections.abc import Iterator, Mapping, Sequence

from cgroup_executor.plan import POD, Finding, Limit, Slot
from cgroup_operator.cluster.cache import Cache
from cgroup_operator.cluster.pods import Pod
from cgroup_operator.cluster.sources import Source
from cgroup_operator.planning import claims, guards
from cgroup_operator.planning.holdings import spec_limit
from cgroup_operator.planning.ledger import Ledger
from cgroup_operator.planning.merge import merge

Claims = Mapping[Source, Sequence[Limit | Finding]]


def guarded_merge(
    cache: Cache, ledger: Ledger, pod: Pod, asked: Claims, stored: Sequence[Limit]
) -> tuple[tuple[Limit, ...], list[Finding]]:
    """A claim that a guard refuses falls back to the value in force and, if that is refused too, to nothing."""
    asked, refusals = dict(asked), dict[tuple[Source, Slot], Finding]()
    while True:
        limits, findings = merge(asked)
        limits += guards.stop_lifts(cache, pod, limits)
        breaches = list(guards.breaches(cache, ledger, pod, limits))
        refused = {
            (source, claim.slot): breach
            for breach in reversed(breaches)
            if breach.worsens
            for source, claim in _behind(breach.limit, asked)
        }
        if not refused:
            named = {slot for _, slot in refusals}
            findings += [breach.finding for breach in breaches if breach.limit.slot not in named]
            return limits, [*refusals.values(), *findings]
        for (source, slot), breach in refused.items():
            others = [each for each in asked[source] if not (isinstance(each, Limit) and each.slot == slot)]
            asked[source] = [*others, *(() if (source, slot) in refusals else claims.kept(source, stored, slot))]
            refusals.setdefault((source, slot), breach.finding)


def refused_restorations(
    cache: Cache, ledger: Ledger, pod: Pod, limits: tuple[Limit, ...], restoring: tuple[Limit, ...]
) -> dict[Limit, Finding]:
    """Giving back what was recorded as lower is a raise like any other."""
    raises = [each for each in restoring if each.number > spec_limit(pod.resources(each.container), each.knob)]
    breaches = guards.breaches(cache, ledger, pod, limits + restoring) if raises else ()
    return {breach.limit: breach.finding for breach in breaches if breach.worsens and breach.limit in raises}


def _behind(limit: Limit, asked: Claims) -> Iterator[tuple[Source, Limit]]:
    """The claims that give it its value. A pool that a Cgroup undercuts has no part in that."""
    levels = (limit.container, POD) if limit.shared else (limit.container,)
    for source in (source for source in asked if source.key.ref in limit.sources):
        for claim in (claim for claim in asked[source] if isinstance(claim, Limit)):
            if (claim.knob, claim.value) == (limit.knob, limit.value) and claim.container in levels:
                yield source, claim
