"""Turns a policy, its members and what their nodes have confirmed into the shares to write now."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from cgroup_executor import units
from cgroup_executor.plan import MAX, Finding, Knob, Limit, Reason, slot_name
from cgroup_operator.api.policy import PolicySpec
from cgroup_operator.api.wishes import Pot
from cgroup_operator.cluster.cache import Cache
from cgroup_operator.cluster.pods import Pod
from cgroup_operator.cluster.sources import Source
from cgroup_operator.planning import guards, holdings, members, shares
from cgroup_operator.planning.holdings import Holding
from cgroup_operator.planning.roster import Roster
from cgroup_operator.planning.shares import Claim, Stake

EVEN_OUT_SECONDS = 30
"""After the last pod has come or gone, shares that were left as close enough are made exact."""


class Nodes(NamedTuple):
    why_silent: Callable[[str], str]
    has_agent: Callable[[str], bool]


@dataclass
class Pool:
    version: tuple[str, int] = ("", 0)
    """The policy's UID and generation."""
    roster: Roster = field(default_factory=Roster)
    shares: dict[str, list[Limit]] = field(default_factory=lambda: defaultdict(list))
    """By pod UID, as are the notes."""
    notes: dict[str, list[Finding]] = field(default_factory=lambda: defaultdict(list))
    targets: dict[tuple[Knob, str], dict[str, int]] = field(default_factory=lambda: defaultdict(dict))
    """By knob and disk, then by pod UID: where the shares are heading."""
    findings: list[Finding] = field(default_factory=list)
    outdated_at: float = math.inf
    listening: bool = False
    """Whether an executor's answer can change the shares."""

    def of(self, uid: str) -> tuple[list[Limit], list[Finding]]:
        return self.shares.get(uid, []), self.notes.get(uid, [])


def share_out(cache: Cache, nodes: Nodes, source: Source, pods: Iterable[Pod], old: Pool, now: float) -> Pool:
    if not isinstance(source.spec, PolicySpec):
        return Pool()
    version = source.uid, source.generation
    old = old if old.version == version else Pool()
    pool = Pool(version, old.roster.updated(source.spec, pods, now))
    _Division(cache, nodes, source, source.spec, old, pool, now).run()
    return pool


class _Division:
    def __init__(self, cache: Cache, nodes: Nodes, source: Source, spec: PolicySpec, old: Pool, pool: Pool, now: float):
        self._cache, self._source, self._spec = cache, source, spec
        self._old, self._pool, self._now = old, pool, now
        self._members = pool.roster.members
        self._entries = {uid: cache.entry(uid) for uid in self._members}
        names = {pod.node for pod in self._members.values()}
        self._silent = {name: cause for name in names if (cause := nodes.why_silent(name))}
        self._metered = set(filter(nodes.has_agent, names)) if spec.strategy == "demand" else set()

    def run(self) -> None:
        for node, pods in self._pool.roster.groups(self._spec).items():
            for pot in (pot for pot in self._source.pots if not pot.error):
                self._divide(pot, node, [pod for pod in pods if members.takes_part(self._spec, pot, pod)])
        for vacancy in self._pool.roster.vacancies:
            self._look_again(vacancy.until)
        for pod in self._members.values():
            self._look_again(members.starting_until(self._spec, pod))
            if members.weight(pod) is None:
                self._note(pod, Reason.INVALID, members.BAD_WEIGHT)
            if cause := self._silent.get(pod.node):
                self._note(pod, Reason.EXECUTOR_UNAVAILABLE, f"It keeps its share. {cause}")
            elif self._spec.strategy == "demand" and pod.node not in self._metered:
                advice = "Turn the agent on there to lend and borrow."
                self._note(pod, Reason.APPLIED, f"It keeps its Spread share, as {pod.node} has no agent. {advice}")

    def _divide(self, pot: Pot, node: str, pods: list[Pod]) -> None:
        total, slot = self._total(pot, node) // pot.unit, (self._spec.container, pot.knob, pot.disk)
        claims = {pod.uid: self._claim(pot, pod, even=total // len(pods)) for pod in pods}
        if not self._can_divide(pot, claims):
            return
        curbs = {pod.uid: self._guard(pot, pod, claims) for pod in pods}
        self._check_floors(pot, node, total, claims)
        present, ref = [pod for pod in pods if pod.uid in self._members], self._source.key.ref
        held = {pod.uid: holdings.of_member(self._cache, pod, self._entries[pod.uid], slot, ref) for pod in present}
        frozen = {pod.uid: value for pod in present if pod.node in self._silent and (value := held[pod.uid].planned)}
        # Not for memory: pressing the others into what a dead node leaves could kill them.
        for uid in frozen if pot.knob is not Knob.MEMORY else ():
            kept = pot.units(held[uid].share or 0)
            claims[uid] = Claim(kept, kept)

        targets = self._targets(pot, total, claims)
        stakes = {pod.uid: self._stake(pot, pod, claims[pod.uid], targets[pod.uid], held[pod.uid]) for pod in present}
        granted = shares.hand_over(total, stakes)
        # As long as the others can take what a guard keeps from one member, the pool does what it is for.
        wasted = sum(targets.values()) < total
        blank = Limit(pot.knob, 0, self._spec.container, pot.disk, shared=True, sources=(ref,))
        for pod in present:
            value, metered = frozen.get(pod.uid, granted[pod.uid] * pot.unit), self._is_metered(pot, pod)
            self._pool.shares[pod.uid].append(replace(blank, value=value, metered=metered))
            if waits := granted[pod.uid] < stakes[pod.uid].target:
                self._note(pod, Reason.PENDING, f"Its share of {pot} grows once other members' shrinks are confirmed.")
            if wasted and (curb := curbs[pod.uid]) and pod.uid not in frozen:
                most = units.show(pot.knob, curb.most - curb.most % pot.unit)
                message = (
                    f"{curb} at most {most} of {pot}, so part of the budget is unused. Lower it, or set perPod.max."
                )
                self._note(pod, curb.reason, message)
            self._pool.listening |= waits or metered or pod.uid in frozen

    def _claim(self, pot: Pot, pod: Pod, *, even: int) -> Claim:
        claim, entry = members.claim(self._spec, pot, pod, self._now), self._entries.get(pod.uid)
        if not (entry or pod.running or pot.least):
            # No node has accepted its request yet, so that must not push the others to their floors.
            return claim._replace(least=min(claim.least, max(even, pot.units(pot.least_share))))
        appetite = entry.appetites.get(slot_name((self._spec.container, pot.knob, pot.disk))) if entry else None
        known = appetite is not None and self._is_metered(pot, pod)
        return claim._replace(appetite=pot.units(appetite or 0)) if known else claim

    def _guard(self, pot: Pot, pod: Pod, claims: dict[str, Claim]) -> guards.Bound | None:
        """Narrows its claim to what the guards allow. Returns the bound that has lowered its most."""
        if not (bounds := guards.share_bounds(self._cache, pod, self._spec.container, pot.knob)):
            return None
        claim, tightest = claims[pod.uid], min(bounds, key=lambda bound: bound.most)
        allowed = tightest.most // pot.unit
        least = max(claim.least, *(pot.units(bound.least) for bound in bounds))
        claims[pod.uid] = claim._replace(least=least, most=max(least, min(claim.most, allowed)))
        return tightest if allowed < claim.most else None

    def _stake(self, pot: Pot, pod: Pod, claim: Claim, target: int, held: Holding) -> Stake:
        share, silent = held.share and pot.units(held.share), pod.node in self._silent
        occupies = pod.running or (self._entries[pod.uid] is not None and any(each.id for each in pod.containers))
        return Stake(
            target=min(target, share) if silent and share else target,
            # A first memory cap below its share could kill a pod that is starting.
            least=MAX if pot.knob is Knob.MEMORY else claim.least,
            share=share,
            other=pot.units(held.other),
            in_effect=occupies and not silent,
        )

    def _total(self, pot: Pot, node: str) -> int:
        if pot.percent and (known := self._cache.nodes.get("", node)):
            return int(pot.percent * holdings.spec_limit(known.allocatable, pot.knob) / 100)
        return pot.total

    def _is_metered(self, pot: Pot, pod: Pod) -> bool:
        return pot.knob is not Knob.MEMORY and pod.node in self._metered

    def _can_divide(self, pot: Pot, claims: dict[str, Claim]) -> bool:
        in_spec = pot.knob in (Knob.CPU, Knob.MEMORY)
        unbounded = not in_spec or any(claims[uid].most == MAX for uid in claims.keys() & self._members.keys())
        if self._spec.strategy == "binpack" and pot.most == MAX and unbounded:
            other_way = f", or give every member a {pot.knob} limit" if in_spec else ""
            message = f"spec.perPod.max.{pot.knob}: Binpack fills each pod up to it. Set it{other_way}."
            self._pool.findings.append(Finding(Reason.INVALID, message))
            return False
        return True

    def _check_floors(self, pot: Pot, node: str, total: int, claims: dict[str, Claim]) -> None:
        if (floors := sum(claims[uid].least for uid in claims.keys() & self._members.keys())) > total:
            budget, need = (units.show(pot.knob, each * pot.unit) for each in (total, floors))
            message = (
                f"The budget of {pot}{node and f' on {node}'} is {budget}, but the members' least shares add up to "
                f"{need}, and they hold. Raise it, or set a lower perPod.min."
            )
            self._pool.findings.append(Finding(Reason.BUDGET_TOO_SMALL, message))

    def _targets(self, pot: Pot, total: int, claims: dict[str, Claim]) -> dict[str, int]:
        targets = exact = shares.allot(self._spec.strategy, total, claims)
        even_out_at = self._pool.roster.changed_at + EVEN_OUT_SECONDS
        # Under Demand the exact shares never rest.
        if self._now < even_out_at or any(claim.appetite is not None for claim in claims.values()):
            targets = shares.steady(exact, self._old.targets.get((pot.knob, pot.disk), {}), claims)
        if targets != exact:
            self._look_again(even_out_at)
        self._pool.targets[pot.knob, pot.disk] |= targets
        return targets

    def _look_again(self, when: float) -> None:
        if when > self._now:
            self._pool.outdated_at = min(self._pool.outdated_at, when)

    def _note(self, pod: Pod, reason: Reason, message: str) -> None:
        self._pool.notes[pod.uid].append(Finding(reason, message, (self._source.key.ref,)))
