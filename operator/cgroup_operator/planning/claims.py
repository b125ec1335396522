"""What one source asks of one pod."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from cgroup_executor.plan import POD, Finding, Limit, Reason, Slot
from cgroup_operator.api.cgroup import OTHER_CONTAINERS, CgroupSpec
from cgroup_operator.api.policy import PolicySpec
from cgroup_operator.cluster.pods import Pod
from cgroup_operator.cluster.sources import Source
from cgroup_operator.planning import members
from cgroup_operator.planning.pools import Pool


def of_cgroup(source: Source, pod: Pod, stored: Sequence[Limit]) -> Iterator[Limit | Finding]:
    if not isinstance(source.spec, CgroupSpec):
        yield from kept(source, stored)
        return
    present, named = [each.name for each in pod.containers], [each.name for each in source.spec.containers]
    others = [each.name for each in pod.containers if not each.init and each.name not in named]
    levels = {name: [name] for name in (POD, *present)} | {OTHER_CONTAINERS: others}
    for name in (name for name in named if name not in levels):
        yield _missing_container(source, pod, name)
    for wish in source.wishes:
        for container in levels.get(wish.container, []):
            if wish.error:
                yield from kept(source, stored, (container, wish.knob, wish.disk))
            elif pod.lacks(wish.disk):
                yield _missing_volume(source, pod, wish.disk)
            else:
                yield Limit(wish.knob, wish.value, container, wish.disk, sources=(source.key.ref,))


def of_policy(source: Source, pool: Pool, pod: Pod, stored: Sequence[Limit]) -> Iterator[Limit | Finding]:
    if not isinstance(spec := source.spec, PolicySpec):
        yield from kept(source, stored)
        return
    granted, notes = pool.of(pod.uid)
    shares = {share.slot: share for share in granted}
    yield from notes
    for pot in source.pots:
        if share := shares.get((spec.container, pot.knob, pot.disk)):
            yield share
        elif members.takes_part(spec, pot, pod):
            yield from kept(source, stored, (spec.container, pot.knob, pot.disk))
        elif not spec.compulsory:
            yield (
                _missing_volume(source, pod, pot.disk)
                if pod.lacks(pot.disk)
                else _missing_container(source, pod, spec.container)
            )


def kept(source: Source, stored: Iterable[Limit], slot: Slot | None = None) -> Iterator[Limit]:
    """A slip in an edit must not take away a limit that the workload relies on."""
    for limit in stored:
        if source.key.ref in limit.sources and slot in (None, limit.slot):
            yield replace(limit, sources=(source.key.ref,), shared=source.is_policy)


def _missing_container(source: Source, pod: Pod, name: str) -> Finding:
    message = f"The pod has no container {name}, only {', '.join(each.name for each in pod.containers)}."
    return Finding(Reason.CONTAINER_NOT_FOUND, f"{message} Correct the name.", (source.key.ref,))


def _missing_volume(source: Source, pod: Pod, disk: str) -> Finding:
    message = f"The pod has no {disk}, only {', '.join(pod.volumes) or 'rootfs'}. Correct the name."
    return Finding(Reason.DEVICE_NOT_FOUND, message, (source.key.ref,))
