"""Records limits in pods' specs, through the resize subresource, one step for each fresh decision."""

import time
from collections.abc import Callable
from http import HTTPStatus

from cgroup_executor import units
from cgroup_operator.cluster import resize_notes
from cgroup_operator.cluster.cache import POD, Cache, PodKey
from cgroup_operator.cluster.pods import Pod
from cgroup_operator.cluster.store import Body
from cgroup_operator.planning.decision import Decision
from cgroup_operator.planning.planner import Planner
from cgroup_operator.planning.spec_sync import Step
from cgroup_operator.runtime.client import ApiError, Client
from cgroup_operator.runtime.queue import Queue

_RETRY_SECONDS = 60
_PATIENCE_SECONDS = 15  # With an admission webhook that is down.
_REFUSALS = HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.UNPROCESSABLE_ENTITY


class Resizer:
    def __init__(self, cache: Cache, planner: Planner, client: Client, settle: Callable[[], None]) -> None:
        self._cache, self._planner, self._client, self._settle = cache, planner, client, settle
        self._retry_at: dict[PodKey, float] = {}
        self._failing_since: dict[PodKey, float] = {}
        self.queue: Queue[PodKey] = Queue("Resizing", self._resize, workers=4)

    async def _resize(self, key: PodKey) -> None:
        self._settle()
        decision = self._planner.decision(key)
        step = decision.resize if decision else None
        if not step:
            self._failing_since.pop(key, None)
        if step not in self._cache.refused_resizes.get(key, ()):
            self._cache.refused_resizes.pop(key, None)
            self._retry_at.pop(key, None)
        if (pause := self._retry_at.get(key, 0) - time.monotonic()) > 0:
            self.queue.add_after(key, pause)
        elif decision and step and (not step.resizes or self._kernel_is_ahead(decision, step)):
            failing_since = self._failing_since.pop(key, time.monotonic())
            try:
                await self._take(decision.pod, step)
            except ApiError as error:
                if error.status == HTTPStatus.CONFLICT:  # The cache is behind.
                    self.queue.add_after(key, 0.1)
                elif error.status in _REFUSALS or time.monotonic() > failing_since + _PATIENCE_SECONDS:
                    self._note_refusal(key, step, error)
                else:
                    self._failing_since[key] = failing_since
                    raise

    def _kernel_is_ahead(self, decision: Decision, step: Step) -> bool:
        pod, entry = decision.pod, self._cache.entry(decision.pod.uid)
        if PodKey.of(pod) in self._cache.offered.get(pod.node, ()):
            return False
        if not entry:
            return not (pod.running and decision.plan.limits)
        return entry.confirms(decision.plan) and not step.held_up_by(pod, entry)

    async def _take(self, pod: Pod, step: Step) -> None:
        path = POD.path(pod.namespace, pod.name)
        unchanged = {"metadata": {"resourceVersion": self._cache.pods.version(pod.namespace, pod.name)}}
        noted = step.notes == pod.resize_notes
        if step.resizes:
            # Only tried until its note is stored: a resize without one could not be undone.
            resized = await self._client.merge(f"{path}/resize", unchanged | _as_patch(pod, step), dry_run=not noted)
        if not noted:
            resized = await self._client.merge(f"{path}/status", unchanged | resize_notes.as_patch(step.notes))
        self._cache.refused_resizes.pop(PodKey.of(pod), None)
        self._cache.pods.refresh(resized)

    def _note_refusal(self, key: PodKey, step: Step, error: ApiError) -> None:
        absent = error.status == HTTPStatus.NOT_FOUND
        cause = "this cluster has no resize subresource" if absent else f"Kubernetes refuses the resize: {error}"
        self._cache.refused_resizes[key] = {step: cause[:500].removesuffix(".")}
        self._retry_at[key] = time.monotonic() + _RETRY_SECONDS
        self._planner.redecide([key])
        self._settle()


def _as_patch(pod: Pod, step: Step) -> Body:
    lists: dict[str, dict[str, Body]] = {}
    for note in step.resizes:
        kind = "initContainers" if (each := pod.container(note.container)) and each.sidecar else "containers"
        entry = lists.setdefault(kind, {}).setdefault(note.container, {"name": note.container, "resources": {}})
        # A Guaranteed pod must stay one.
        for field in ("limits", "requests") if pod.guaranteed else ("limits",):
            entry["resources"].setdefault(field, {})[note.knob.value] = units.show(note.knob, note.value)
    return {"spec": {kind: list(entries.values()) for kind, entries in lists.items()}}
