"""Writes each source's status."""

import time
from collections.abc import Callable
from http import HTTPStatus

from cgroup_executor.plan import Finding
from cgroup_operator.cluster.cache import Entry, PodKey
from cgroup_operator.cluster.sources import Source, SourceKey, pin_shown_by
from cgroup_operator.planning import status
from cgroup_operator.planning.pools import Pool
from cgroup_operator.planning.verdicts import Judge
from cgroup_operator.runtime.client import ApiError, Client
from cgroup_operator.runtime.events import Events
from cgroup_operator.runtime.pin_reporter import PinReporter
from cgroup_operator.runtime.queue import Queue

# Pending is not worth a write that competes with the plan. Until then, observedGeneration tells the truth.
_PENDING_DELAY = 0.25


class Reporter:
    def __init__(self, judge: Judge, client: Client, settle: Callable[[], None]) -> None:
        self._judge, self._cache, self._client, self._settle = judge, judge.cache, client, settle
        self._events = Events(client)
        self._pins = PinReporter(judge, client, self._events, self._write)
        self._pending_since: dict[SourceKey, float] = {}
        self.queue: Queue[SourceKey] = Queue("Reporting the status", self._report, workers=8)

    async def _report(self, key: SourceKey) -> None:
        self._settle()
        now = time.time()
        pending_since = self._pending_since.pop(key, now)
        if pin := pin_shown_by(key):
            self.queue.add(pin)
        if now < pending_since + _PENDING_DELAY and self._judge.pending(key):
            self._pending_since[key] = pending_since
            self.queue.add_after(key, pending_since + _PENDING_DELAY - now)
            return
        if key.is_pin and await self._pins.report(key):
            return
        if not (source := self._cache.source(key)):
            await self._events.announce_blocked_undos(key, list(filter(self._is_current, self._cache.entries_of(key))))
            return
        if source.shows_pin:
            return
        pool = self._judge.planner.pools.get(key, Pool())
        built = status.build(self._cache, source, pool, self._judge.verdicts(key), now)
        wanted, ready = built.model_dump(mode="json", exclude_defaults=True), built.conditions[0]
        if await self._write(source, wanted):
            await self._events.announce(source, Finding(ready.reason, ready.message))

    def _is_current(self, entry: Entry) -> bool:
        decision = self._judge.planner.decision(PodKey.of(entry.plan))
        return decision is not None and entry.confirms(decision.plan)

    async def _write(self, source: Source, wanted: object) -> bool:
        """Whether it was news."""
        if wanted == source.status:
            return False
        store = self._cache.sources[source.kind]
        path = f"{store.resource.path(source.namespace, source.name)}/status"
        try:
            store.refresh(await self._client.set_fields(path, {"status": wanted}, only_if={"uid": source.uid}))
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return False
        return True
