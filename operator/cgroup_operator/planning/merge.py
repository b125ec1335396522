"""From every claim on a pod to one limit for each knob."""

from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter

from msgspec.structs import replace

from cgroup_executor import units
from cgroup_executor.plan import POD, Finding, Limit, Reason, Slot, sources_of
from cgroup_operator.api.cgroup import CgroupSpec
from cgroup_operator.cluster.sources import Source

_Slots = dict[Slot, Limit]
_number = attrgetter("number")


def merge(claims: Mapping[Source, Iterable[Limit | Finding]]) -> tuple[tuple[Limit, ...], list[Finding]]:
    winners: _Slots = {}
    shares: list[Limit] = []
    findings = []
    for source in sorted(claims, key=_precedence):
        for claim in claims[source]:
            if isinstance(claim, Finding):
                findings.append(claim)
            elif claim.shared:
                shares.append(claim)
            elif (winner := winners.setdefault(claim.slot, claim)) is not claim:
                message = f"{claim}: {winner.sources[0]} sets it, and wins. Raise spec.priority, or remove one of them."
                findings.append(Finding(Reason.OVERRIDDEN, message, claim.sources))
    # The pod's own slots come first, as they bound its containers'.
    for slot in sorted({share.slot for share in shares}):
        findings += _hold_to_shares(winners, [share for share in shares if share.slot == slot])
    return tuple(winners[slot] for slot in sorted(winners)), findings


def _precedence(source: Source) -> tuple[int, int, float, int]:
    if not isinstance(spec := source.spec, CgroupSpec):
        return 0, 0, source.created, source.arrival
    breadth = {"pod": 0, "": 2}.get(spec.target.kind.lower(), 1)
    return -spec.priority, breadth, source.created, source.arrival


def _hold_to_shares(winners: _Slots, shares: list[Limit]) -> Iterator[Finding]:
    """Between pools, and between a pool and a Cgroup at either level, the lower value holds."""
    least, others = min(shares, key=_number), []
    for limit in [limit for limit in winners.values() if (limit.knob, limit.disk) == (least.knob, least.disk)]:
        bounded, bounding = least.container in (POD, limit.container), limit.container == POD
        if limit.number > least.number and bounded:
            del winners[limit.slot]
            message = f"{limit}: {_holds(least)}. Raise the budget, or lower this."
            yield Finding(Reason.OVERRIDDEN, message, limit.sources)
        elif limit.number <= least.number and (bounded or bounding):
            others.append(limit)
    for share in shares:
        for lower in (limit for limit in (least, *others) if limit.number < share.number):
            yield Finding(Reason.APPLIED, f"{lower}: {_holds(lower)}, below its share.", share.sources)
    binding = [*shares, *(limit for limit in others if limit.container in (POD, least.container))]
    winners[least.slot] = replace(
        least,
        value=min(map(_number, binding)),
        sources=sources_of(binding),
        metered=any(share.metered for share in shares),
    )


def _holds(limit: Limit) -> str:
    return f"{limit.sources[0]} holds it to {units.show(limit.knob, limit.value)}"
