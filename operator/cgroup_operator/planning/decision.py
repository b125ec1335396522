"""What one pod should have."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from cgroup_executor.plan import Container, Finding, Limit, PodPlan, Reason
from cgroup_operator.cluster.cache import Cache
from cgroup_operator.cluster.pods import Pod
from cgroup_operator.cluster.sources import Source, SourceKey
from cgroup_operator.planning import claims
from cgroup_operator.planning.merge import merge
from cgroup_operator.planning.pools import Pool


class Decision(NamedTuple):
    pod: Pod
    plan: PodPlan
    findings: tuple[Finding, ...] = ()


def decide(cache: Cache, pod: Pod, sources: Sequence[Source], pools: Mapping[SourceKey, Pool]) -> Decision:
    entry = cache.entry(pod.uid)
    # A value that a source which has gone had a part in is not kept for a broken one.
    present = {source.key.ref for source in sources}
    stored = [limit for limit in entry.plan.limits if present.issuperset(limit.sources)] if entry else []
    asked = {
        source: list(
            claims.of_policy(source, pools[source.key], pod, stored)
            if source.is_policy
            else claims.of_cgroup(source, pod, stored)
        )
        for source in sources
    }
    in_force = {source: each for source, each in asked.items() if not source.dry_run}
    limits, findings = merge(in_force)
    trials = {}
    for source in (source for source in sources if source.dry_run):
        trials[source.key.ref], foreseen = merge(in_force | {source: asked[source]})
        findings += [
            Finding(Reason.DRY_RUN, f"Would be {each.reason}: {each.message}", (source.key.ref,))
            for each in foreseen
            if source.key.ref in each.sources
        ]
    # A container that only stops leaves nothing to write, so it is not worth a Job.
    frozen = entry.plan.containers if entry and not pod.running else ()
    described = _containers(cache, pod, [limits, *trials.values()])
    containers = frozen or tuple(each for each in described if each.id)
    listed = {each.name for each in containers} | {each.name for each in pod.containers if each.init}
    plan = PodPlan(
        uid=pod.uid,
        cgroup_id=pod.cgroup_id,
        namespace=pod.namespace,
        name=pod.name,
        own=pod.own,
        largest_cpu_limit=pod.largest_cpu_limit,
        resizing=pod.resizing,
        containers=containers,
        waiting=tuple(replace(each, id="") for each in described if each.name not in listed),
        limits=limits,
        trials=trials,
    )
    return Decision(pod, plan, tuple(dict.fromkeys(findings)))


def unchanged(cache: Cache, pod: Pod, error: Exception, sources: tuple[str, ...]) -> Decision:
    entry = cache.entry(pod.uid)
    failure = Finding(Reason.INVALID, f"The operator cannot plan this pod: {error!r}. See its log.", sources)
    return Decision(pod, entry.wanted if entry else PodPlan(pod.uid, pod.cgroup_id), (failure,))


def _containers(cache: Cache, pod: Pod, limits: Iterable[Iterable[Limit]]) -> tuple[Container, ...]:
    if not any(limit.disk for each in limits for limit in each):
        return tuple(Container(each.name, each.id, each.own) for each in pod.containers)
    return tuple(
        Container(each.name, each.id, each.own, dict(each.mounts), _raw_volumes(cache, pod, each.raw_claims))
        for each in pod.containers
    )


def _raw_volumes(cache: Cache, pod: Pod, raw_claims: Iterable[tuple[str, str]]) -> dict[str, str]:
    return {volume: claim.volume for volume, name in raw_claims if (claim := cache.claims.get(pod.namespace, name))}
