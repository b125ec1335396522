"""Shows a pod's pinning as a Cgroup that the pod owns, and in the pod's Events."""

import time
from collections.abc import Awaitable, Callable
from http import HTTPStatus

from cgroup_executor.plan import Finding, Limit, Reason
from cgroup_operator.api.cgroup import CgroupSpec
from cgroup_operator.api.kinds import CGROUP
from cgroup_operator.cluster.cache import PodKey
from cgroup_operator.cluster.pods import Pod
from cgroup_operator.cluster.sources import Source, SourceKey, pin_record
from cgroup_operator.cluster.store import Body
from cgroup_operator.planning import status
from cgroup_operator.planning.pins import Grant
from cgroup_operator.planning.pools import Pool
from cgroup_operator.planning.verdicts import Judge, Verdict
from cgroup_operator.runtime.client import ApiError, Client
from cgroup_operator.runtime.events import Events

_LONGEST_NAME = 253


class PinReporter:
    def __init__(
        self, judge: Judge, client: Client, events: Events, write_status: Callable[[Source, Body], Awaitable[bool]]
    ) -> None:
        self._judge, self._client, self._events, self._write_status = judge, client, events, write_status
        self._records = judge.cache.sources[CGROUP.kind]
        self._announced: dict[SourceKey, object] = {}
        self._last_pinned: dict[SourceKey, tuple[Limit, ...]] = {}

    async def report(self, key: SourceKey) -> bool:
        """Whether the pod asks to be pinned. A change to the record comes back as another call."""
        name, decisions = pin_record(key), self._judge.planner.decisions_of(key)
        pod, found = decisions[0].pod if decisions else None, self._records.get(key.namespace, name)
        # A user's own Cgroup of that name is left alone.
        record = found if found and (found.shows_pin or (pod and found.controller_uid == pod.uid)) else None
        if not pod:
            self._announced.pop(key, None)
            self._last_pinned.pop(key, None)
            if record:
                await self._delete(record)
            return False
        grant = self._judge.planner.pinner.pinned(pod).own
        verdict = next((each for each in self._judge.verdicts(key) if each.pod.uid == pod.uid), None)
        verdict = verdict or Verdict(pod, [Finding(Reason.PENDING, "The pod does not run.")])
        await self._announce(key, pod, grant, verdict, record)
        spec = _spec(pod, grant)
        if record and (record.spec, record.controller_uid) == (CgroupSpec.model_validate(spec), pod.uid):
            built = status.build(self._judge.cache, record, Pool(), [verdict], time.time())
            await self._write_status(record, built.model_dump(mode="json", exclude_defaults=True))
        elif record or not (found or pod.terminating or len(name) > _LONGEST_NAME):
            await self._write(pod, name, spec, record)
        return True

    async def _announce(self, key: SourceKey, pod: Pod, grant: Grant, verdict: Verdict, record: Source | None) -> None:
        message = status.message_of(each for each in verdict.findings if each.reason is verdict.reason)
        news = pod.uid, verdict.reason, grant.limits
        if verdict.reason is Reason.PENDING or news == self._announced.get(key):
            return
        # After a restart, the record tells what has been said.
        said = key not in self._announced and record and record.status.get("pods", [{}])[0].get("reason")
        self._announced[key] = news
        moved = grant.moved_from and verdict.reason.ready and grant.limits != self._last_pinned.get(key)
        self._last_pinned.update({key: grant.limits} if verdict.reason.ready else {})
        if moved or said != verdict.reason:
            reason = "Repinned" if moved else "Pinned" if verdict.reason.ready else ""
            finding = Finding(verdict.reason, f"Moved from {grant.moved_from}. {message}" if moved else message)
            await self._events.announce_on_pod(PodKey.of(pod), finding, reason=reason)

    async def _write(self, pod: Pod, name: str, spec: Body, record: Source | None) -> None:
        owners = [{"apiVersion": "v1", "kind": "Pod", "name": pod.name, "uid": pod.uid, "controller": True}]
        if record:
            fields, same = {"spec": spec, "metadata/ownerReferences": owners}, {"uid": record.uid}
            self._records.refresh(await self._client.set_fields(CGROUP.path(pod.namespace, name), fields, only_if=same))
            return
        metadata = {"namespace": pod.namespace, "name": name, "ownerReferences": owners}
        self._records.put(await self._client.create(CGROUP, {"metadata": metadata, "spec": spec}))

    async def _delete(self, record: Source) -> None:
        try:
            await self._client.delete(CGROUP.path(record.namespace, record.name), only_if={"uid": record.uid})
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:  # The garbage collector was first.
                raise


def _spec(pod: Pod, grant: Grant) -> Body:
    containers = [{"name": limit.container, "cpuset": limit.value} for limit in grant.limits]
    return {"showsPin": True, "target": {"kind": "Pod", "name": pod.name}, "containers": containers}
