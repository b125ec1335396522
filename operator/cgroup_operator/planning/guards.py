"""Holds limits to the namespace's LimitRanges and ResourceQuotas, and to what the node has."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from cgroup_executor import units
from cgroup_executor.plan import MAX, POD, Finding, Knob, Limit, Reason, level_name
from cgroup_operator.cluster.cache import Cache
from cgroup_operator.cluster.constraints import SPEC_KNOBS, Rule
from cgroup_operator.cluster.pods import Pod
from cgroup_operator.planning.holdings import spec_limit
from cgroup_operator.planning.in_force import InForce, in_force
from cgroup_operator.planning.ledger import Account, Ledger


class Bound(NamedTuple):
    """What one level of a pod may have."""

    level: str
    least: int
    most: int
    reason: Reason
    owner: str

    def __str__(self) -> str:
        return f"{self.owner} allows {level_name(self.level)}"


class Breach(NamedTuple):
    limit: Limit
    reason: Reason
    cause: str
    worsens: bool
    """Otherwise the pod has that much already, and keeps it."""

    @property
    def finding(self) -> Finding:
        outcome = "It is not applied" if self.worsens else "The value holds, but may go no further"
        advice = "Ask for less, or make room" if self.reason is Reason.EXCEEDS_NODE else "Change one of the two"
        return Finding(self.reason, f"{self.limit}: {self.cause}. {outcome}. {advice}.", self.limit.sources)


def breaches(cache: Cache, ledger: Ledger, pod: Pod, limits: Sequence[Limit]) -> Iterator[Breach]:
    entry = cache.entry(pod.uid)
    for knob in SPEC_KNOBS:
        if asked := {limit.container: limit for limit in limits if limit.knob is knob}:
            stored = [limit for limit in entry.plan.limits if limit.knob is knob] if entry else []
            yield from _Check(cache, ledger, pod, knob, asked, stored).run()


def share_bounds(cache: Cache, pod: Pod, level: str, knob: Knob) -> list[Bound]:
    """Those that a pool's share has to meet."""
    if knob not in SPEC_KNOBS:
        return []
    own = {each.name: spec_limit(each.own, knob) for each in pod.containers if not each.init}
    bounds = list(_limit_range_bounds(cache, pod, knob))
    found = [_node_bound(cache, pod, level, knob), *(bound for bound in bounds if bound.level == level)]
    if level != POD:
        others = sum(limit for name, limit in own.items() if name != level)
        of_pod = (bound for bound in bounds if bound.level == POD and bound.most != MAX)
        return [*found, *(each._replace(level=level, least=0, most=max(0, each.most - others)) for each in of_pod)]
    if below := [bound for bound in bounds if bound.level in own]:
        together = min(MAX, sum(_highest_lifts(pod, knob, below).values()))
        tightest = min(below, key=lambda bound: bound.most)
        found.append(tightest._replace(level=POD, least=max(bound.least for bound in below), most=together))
    return found


def stop_lifts(cache: Cache, pod: Pod, limits: tuple[Limit, ...]) -> tuple[Limit, ...]:
    """A pod's share lifts its containers to it. These limits stop each at what its LimitRange allows."""
    taken = {limit.slot for limit in limits}
    return tuple(
        Limit(share.knob, most, name, shared=True, sources=share.sources)
        for share in limits
        if share.shared and share.container == POD and share.knob in SPEC_KNOBS
        for name, most in _highest_lifts(pod, share.knob, list(_limit_range_bounds(cache, pod, share.knob))).items()
        if most < share.number and (name, share.knob, "") not in taken
    )


def _highest_lifts(pod: Pod, knob: Knob, bounds: Sequence[Bound]) -> dict[str, int]:
    return {
        each.name: max(spec_limit(each.own, knob), min((b.most for b in bounds if b.level == each.name), default=MAX))
        for each in pod.containers
        if not each.init
    }


def _node_bound(cache: Cache, pod: Pod, level: str, knob: Knob) -> Bound:
    node = cache.nodes.get("", pod.node)
    return Bound(level, 0, spec_limit(node.allocatable, knob) if node else MAX, Reason.EXCEEDS_NODE, f"node {pod.node}")


def _limit_range_bounds(cache: Cache, pod: Pod, knob: Knob) -> Iterator[Bound]:
    for limit_range in cache.limit_ranges.find(pod.namespace):
        for rule in (rule for rule in limit_range.rules if rule.knob is knob):
            for level in [POD] if rule.of_pod else [each.name for each in pod.containers]:
                yield _bound_of(rule, f"LimitRange {limit_range.name}", level, pod.request(level, knob))


def _bound_of(rule: Rule, owner: str, level: str, request: int) -> Bound:
    bound = Bound(level, rule.least, rule.most, Reason.LIMIT_RANGE_VIOLATED, owner)
    if rule.ratio and request and rule.ratio * request < rule.most:
        return bound._replace(most=int(rule.ratio * request), owner=f"the limit-to-request ratio of {owner}")
    return bound


def _finite(limits: Iterable[Limit]) -> list[Limit]:
    return [limit for limit in limits if limit.number != MAX]


class _Check:
    def __init__(
        self, cache: Cache, ledger: Ledger, pod: Pod, knob: Knob, asked: dict[str, Limit], stored: list[Limit]
    ) -> None:
        self._cache, self._ledger, self._pod, self._knob = cache, ledger, pod, knob
        self._asked, self._stored = asked, {limit.container: limit.number for limit in stored}
        self._stored_limits = stored

    @cached_property
    def _spec(self) -> dict[str, int]:
        return in_force(self._pod, (), self._knob).levels

    @cached_property
    def _after(self) -> InForce:
        return in_force(self._pod, self._asked.values(), self._knob)

    def run(self) -> Iterator[Breach]:
        for level, limit in self._asked.items():
            if (bound := _node_bound(self._cache, self._pod, level, self._knob)).most < limit.number < MAX:
                cause = f"{bound.owner} has only {self._show(bound.most)} allocatable"
                yield Breach(limit, bound.reason, cause, limit.number > self._stored.get(level, 0))
        for bound in _limit_range_bounds(self._cache, self._pod, self._knob):
            yield from self._within(bound)
        lifted = [limit for limit in self._asked.values() if limit.number == MAX]
        for account in self._ledger.accounts(self._pod, self._knob):
            yield from self._covered_by(account, lifted)

    def _within(self, bound: Bound) -> Iterator[Breach]:
        level = bound.level
        if (limit := self._asked.get(level)) and bound.most < limit.number == MAX:
            yield Breach(limit, bound.reason, f"{bound} at most {self._show(bound.most)}, not max", self._is_new(limit))
            return
        value = self._after.levels.get(level)
        if value is None or bound.least <= value <= bound.most or value == self._spec.get(level):
            return
        high = value > bound.most
        edge = f"at most {self._show(bound.most)}" if high else f"at least {self._show(bound.least)}"
        in_spec = spec_limit(self._pod.resources(level), self._knob)
        before = in_force(self._pod, self._stored_limits, self._knob).levels.get(level, in_spec)
        worsens = value > before if high else value < before
        related = [each for each in self._asked.values() if level == POD or each.container in (level, POD)]
        for culprit in self._culprits(related, upwards=high):
            yield Breach(culprit, bound.reason, f"{bound} {edge}, not {self._show(value)}", worsens)

    def _covered_by(self, account: Account, lifted: list[Limit]) -> Iterator[Breach]:
        most = self._show(account.most)
        if account.quota:
            reason, resource = Reason.QUOTA_EXCEEDED, f"limits.{self._knob}"
            room = f"ResourceQuota {account.quota.name} allows {most} of {resource}"
        else:
            reason = Reason.EXCEEDS_NODE
            room = f"a Guaranteed pod's raise must fit in the unrequested memory of node {self._pod.node}"
        for limit in lifted:
            yield Breach(limit, reason, f"{room}, so max is not possible", self._is_new(limit))
        raised = 0 if any(map(self._is_new, lifted)) else self._after.raised
        if raised and (total := account.total_with(self._pod, raised)) > account.most:
            cause = f"{room}, and the pods there would have {self._show(total - account.most)} too much"
            # Beside a max that it keeps, no other raise moves the pod's total.
            now, before = (_finite(each) for each in (self._asked.values(), self._stored_limits))
            grows = lifted and self._raise_of(now) > self._raise_of(before)
            worsens = bool(grows) or raised > self._ledger.held(self._pod, self._knob)
            for limit in self._culprits(now, upwards=True):
                yield Breach(limit, reason, cause, worsens)

    def _raise_of(self, limits: list[Limit]) -> int:
        return in_force(self._pod, limits, self._knob).raised

    def _culprits(self, limits: list[Limit], *, upwards: bool) -> list[Limit]:
        """Those that have moved that way since they were stored, or else those that differ that way from the spec."""

        def beyond(limit: Limit, known: dict[str, int]) -> bool:
            base = known.get(limit.container, self._spec.get(limit.container, 0))
            return limit.number > base if upwards else limit.number < base

        moved = [limit for limit in limits if beyond(limit, self._stored)]
        return moved or [limit for limit in limits if beyond(limit, {})] or limits

    def _is_new(self, limit: Limit) -> bool:
        return limit.number != self._stored.get(limit.container)

    def _show(self, value: int) -> str:
        if self._knob is Knob.MEMORY and value != MAX and value % units.MIB:
            return f"about {units.whole_mebibytes(value)}"
        return units.show(self._knob, value)
