"""What a pod asks to have pinned, what it was given, and what that leaves of the cpusets that Cgroups ask for."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cgroup_executor import cpulist
from cgroup_executor.plan import POD, Finding, Knob, Limit, Reason, held_cpus
from cgroup_operator.cluster.pods import Pod
from cgroup_operator.cluster.sources import PIN, Source, SourceKey
from cgroup_operator.pinning.choice import Pick, Shape
from cgroup_operator.planning import claims

_NO_CONTAINER = "No container has the same whole number of CPUs as its request and its limit. Give one that."


class Grant(NamedTuple):
    limits: tuple[Limit, ...] = ()
    finding: Finding | None = None
    """Why it is not pinned as it asks, or else where it is."""
    moved_from: str = ""

    @property
    def counts(self) -> dict[str, int]:
        return {limit.container: limit.number.bit_count() for limit in self.limits}

    @property
    def picks(self) -> list[Pick]:
        return [Pick(limit.number, held_cpus([limit])) for limit in self.limits]


class Pinned(NamedTuple):
    """A node's pins, as one pod sees them."""

    own: Grant = Grant()
    held: int = 0
    """By all pods, this one included."""


def key_of(pod: Pod) -> SourceKey:
    return SourceKey(pod.namespace, f"{PIN}/{pod.name}")


def counts(pod: Pod) -> dict[str, int]:
    """By container. A resize counts once kubelet has admitted it."""
    whole = (each for each in pod.containers if each.own.cpu == each.own.cpu_request and not each.own.cpu % 1000)
    return {each.name: each.own.cpu // 1000 for each in whole if not each.init}


def shape_of(pod: Pod) -> Shape | Finding:
    assert pod.pin
    wanted = tuple(counts(pod).values())
    if pod.pin.error or not wanted:
        return Finding(Reason.INVALID, pod.pin.error or _NO_CONTAINER)
    return Shape(wanted, pod.pin.spread, pod.pin.one_numa_node)


def as_limits(pod: Pod, picks: Sequence[Pick]) -> tuple[Limit, ...]:
    return tuple(
        Limit(Knob.CPUSET, cpulist.render(pick.cpus), name, sources=(key_of(pod).ref,), held=cpulist.render(pick.held))
        for name, pick in zip(counts(pod), picks, strict=True)
    )


def findings(pod: Pod, grant: Grant) -> Iterator[Finding]:
    sources = (key_of(pod).ref,)
    if grant.finding:
        yield Finding(grant.finding.reason, grant.finding.message, sources)
    for container in (each for each in pod.containers if each.name in grant.counts and not each.id):
        yield Finding(Reason.PENDING, f"Container {container.name} does not run.", sources)


def screen(
    pinned: Pinned, source: Source, asked: Iterable[Limit | Finding], stored: Sequence[Limit]
) -> Iterator[Limit | Finding]:
    """A cpuset that is refused falls back to the one in force."""
    for claim in asked:
        if isinstance(claim, Limit) and (refusal := _refusal(pinned, claim)):
            yield refusal
            yield from (each for each in claims.kept(source, stored, claim.slot) if not _refusal(pinned, each))
        else:
            yield claim


def _refusal(pinned: Pinned, limit: Limit) -> Finding | None:
    if limit.knob is not Knob.CPUSET:
        return None
    if pinned.own.limits and limit.container in (POD, *pinned.own.counts):
        message = f"{limit}: the pod's annotation pins it, and wins. Remove one of them."
        return Finding(Reason.OVERRIDDEN, message, limit.sources)
    if overlap := limit.number & pinned.held:
        message = f"{limit}: CPUs {cpulist.render(overlap)} are pinned to another container. Choose others."
        return Finding(Reason.CPUS_UNAVAILABLE, message, limit.sources)
    return None
