"""A pool's arithmetic, the same for every resource: what each member should have, and what it may have now."""

from collections.abc import Mapping
from typing import NamedTuple

from cgroup_executor.division import Bounds, divide

_CUSHION = 10
"""An idle member keeps a tenth of its even share, to notice work with."""
_TOLERANCE = 20
"""A share within a twentieth of the exact one is close enough."""


class Claim(NamedTuple):
    least: int
    most: int
    weight: int = 1
    rank: tuple[float, ...] = ()
    """Its place in the order of filling."""
    starting: bool = False
    appetite: int | None = None
    """How much it would use, if that is known."""


class Stake(NamedTuple):
    target: int
    least: int
    share: int | None = None
    """The most that the kernel may hold of what this pool has granted. None for a newcomer."""
    other: int = 0
    """The most that it may hold from before it joined."""
    in_effect: bool = True
    """False where `other` takes nothing from the rest, as for a pod that does not run yet."""


def allot(policy: str, total: int, claims: Mapping[str, Claim]) -> dict[str, int]:
    """All of the total that the bounds allow. If the least values exceed it, they hold."""
    claims = dict(sorted(claims.items(), key=lambda item: (item[1].rank, item[0])))
    even = divide(total, {key: Bounds(each.least, each.most, each.weight) for key, each in claims.items()})
    if policy == "binpack":
        first = {key: even[key] if each.starting else each.least for key, each in claims.items()}
        return _fill(first, {key: each.most for key, each in claims.items()}, max(0, total - sum(first.values())))
    return _lend(total, claims, even) if policy == "demand" else even


def steady(exact: Mapping[str, int], before: Mapping[str, int], claims: Mapping[str, Claim]) -> dict[str, int]:
    """The same sum with few changes: a share that is close stays, unless it is needed to make up the difference."""
    slack = {key: share // _TOLERANCE for key, share in exact.items()}
    low = {key: max(claims[key].least, share - slack[key]) for key, share in exact.items()}
    high = {key: min(claims[key].most, share + slack[key]) for key, share in exact.items()}
    close = {key: before[key] for key in exact if key in before and low[key] <= before[key] <= high[key]}
    gap = sum(exact[key] - share for key, share in close.items())
    ends = high if gap > 0 else low
    order = sorted(close, key=lambda key: (-abs(ends[key] - close[key]), key))
    return dict(exact) | _fill({key: close[key] for key in order}, ends, gap)


def hand_over(total: int, stakes: Mapping[str, Stake]) -> dict[str, int]:
    """Shrinks go at once. Growth comes only out of what no member can still be holding."""
    total = max(total, sum(each.target for each in stakes.values()))
    granted = {key: min(each.target, each.share) for key, each in stakes.items() if each.share is not None}
    caps = {key: min(each.target, each.other) for key, each in sorted(stakes.items()) if each.share is None}
    unclaimed = total - sum(each.share or 0 for each in stakes.values())
    granted |= divide(unclaimed, {key: Bounds(min(stakes[key].least, cap), cap) for key, cap in caps.items()})
    held = (max(granted[key], each.share or 0, each.other * each.in_effect) for key, each in stakes.items())
    # One after the other, so that each grows in one write. Those furthest from their target go first.
    order = sorted(granted, key=lambda key: (granted[key] / stakes[key].target, key))
    targets = {key: each.target for key, each in stakes.items()}
    return _fill({key: granted[key] for key in order}, targets, max(0, total - sum(held)))


def _lend(total: int, claims: Mapping[str, Claim], even: Mapping[str, int]) -> dict[str, int]:
    wants = {
        key: Bounds(each.least, min(each.most, max(each.least, each.appetite, even[key] // _CUSHION)), each.weight)
        for key, each in claims.items()
        if each.appetite is not None
    }
    unmetered = {key: share for key, share in even.items() if key not in wants}
    total -= sum(unmetered.values())
    served = divide(total, wants)
    # What nobody wants is spread, so that a quiet pool is an even one.
    return unmetered | divide(total, {key: Bounds(served[key], claims[key].most, claims[key].weight) for key in wants})


def _fill(shares: Mapping[str, int], ends: Mapping[str, int], spare: int) -> dict[str, int]:
    """Moves each share to its end, in order, until `spare` is used. A negative one moves them down."""
    filled = {}
    for key, share in shares.items():
        step = min(spare, ends[key] - share, key=abs)
        filled[key], spare = share + step, spare - step
    return filled
