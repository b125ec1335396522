"""Stores each node's plans in its slices."""

import asyncio
from collections.abc import Callable
from http import HTTPStatus

from cgroup_executor.plan import NODE_LABEL, PLAN_VERSION, SliceSpec, node_label
from cgroup_operator.api.kinds import SLICE
from cgroup_operator.cluster.cache import Cache, PodKey
from cgroup_operator.cluster.records import Node
from cgroup_operator.cluster.store import Body
from cgroup_operator.planning import slices
from cgroup_operator.planning.planner import Planner
from cgroup_operator.runtime.client import ApiError, Client
from cgroup_operator.runtime.queue import Queue

_CONFLICTS = HTTPStatus.CONFLICT, HTTPStatus.UNPROCESSABLE_ENTITY
# Spares the API server the record of who owns each field, which nothing needs of a slice.
_UNTRACKED: Body = {"metadata/managedFields": [{}]}


class SliceWriter:
    def __init__(self, cache: Cache, planner: Planner, client: Client, settle: Callable[[], None]) -> None:
        self._cache, self._planner, self._client, self._settle = cache, planner, client, settle
        self.queue: Queue[str] = Queue("Writing the slices", self._write_node, workers=16)
        self.refusals: dict[str, str] = {}
        """By node: why its plans cannot be stored."""
        self.on_refusal: Callable[[str], None] = lambda node: None
        self.on_stored: Callable[[str, set[PodKey]], None] = lambda node, pods: None

    async def _write_node(self, name: str) -> None:
        self._settle()
        node = self._cache.nodes.get("", name)
        changes = list(slices.changes(name, self._cache.slices_on(name), self._planner.decisions_on(name)))
        if node and changes:
            offered = self._cache.offered.setdefault(name, {})
            for plan in (plan for change in changes for plan in change.replanned):
                offered.setdefault(PodKey.of(plan), set()).update(plan.limits)
            outcomes = await asyncio.gather(*(self._write(node, each) for each in changes), return_exceptions=True)
            for error in filter(None, outcomes):
                # A conflict only means that the cache is behind.
                if isinstance(error, ApiError) and error.status not in _CONFLICTS:
                    self.refusals[name] = f"The plan for {name} cannot be stored: {error}. It is retried."
                    self.on_refusal(name)
                raise error
        if self.refusals.pop(name, None):
            self.on_refusal(name)
        self.on_stored(name, set(self._cache.offered.pop(name, ())))

    async def _write(self, node: Node, change: slices.Change) -> None:
        spec = SliceSpec(PLAN_VERSION, node.name, change.pods)
        if not change.stored:
            labels = {NODE_LABEL: node_label(node.name)}
            metadata = {"name": change.name, "labels": labels, "ownerReferences": [node.reference]}
            self._cache.slices.put(await self._client.create(SLICE, {"metadata": metadata, "spec": spec}))
            return
        path, known = SLICE.path(name=change.name), change.stored.metadata
        try:
            if change.pods:
                # Not the resource version, which the executor's answers change.
                same_spec = {"uid": known.uid, "generation": known.generation}
                fields = {"spec": spec, **_UNTRACKED}
                self._cache.slices.refresh(await self._client.set_fields(path, fields, only_if=same_spec))
            else:
                # It stays in the cache until the watch agrees, or a late event would bring it back.
                await self._client.delete(path, only_if={"uid": known.uid, "resourceVersion": known.resource_version})
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            self._cache.slices.forget("", change.name)
