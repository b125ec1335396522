"""Checks the cache against listings of its own.

kopf never says that a listing is complete, and loses the deletions that happen between two listings.
"""

import asyncio
from typing import Any

from cgroup_operator.cluster.cache import Cache
from cgroup_operator.cluster.store import Store
from cgroup_operator.runtime.client import Client
from cgroup_operator.runtime.queue import Queue

_SWEEP_SECONDS = 300
_SOURCE_SWEEP_SECONDS = 30  # A lost deletion of one of these is a missed undo.
_POLL_SECONDS = 0.05
_STALLED_POLLS = 40


class Census:
    def __init__(self, cache: Cache, client: Client) -> None:
        self._client, self._stores, self._sources = client, cache.stores, cache.sources.values()
        self._behind: set[Store[Any]] = set()
        self._listed: set[Store[Any]] = set()
        self._caught_up = asyncio.Event()
        self.complete = False
        self.queue: Queue[Store[Any]] = Queue("Listing", self._count, workers=len(cache.stores))

    async def catch_up(self) -> None:
        """Returns when the cache knows all that had happened when this was called."""
        self._caught_up.clear()
        self._behind.update(self._stores)
        for store in self._stores:
            self.queue.add(store)
        await self._caught_up.wait()
        self.complete = True

    def on_listing(self, store: Store[Any]) -> None:
        """kopf has listed them. What a later listing lacks was deleted unseen."""
        if store in self._listed:
            self.queue.add(store)
        self._listed.add(store)

    async def _count(self, store: Store[Any]) -> None:
        awaited = store in self._behind
        versions, listed_at = await self._client.versions(store.resource)
        store.keep_only(versions, listed_at)
        if awaited:
            await self._await_versions(store, versions)
            self._behind.remove(store)
            if not self._behind:
                self._caught_up.set()
        self.queue.add_after(store, _SOURCE_SWEEP_SECONDS if store in self._sources else _SWEEP_SECONDS)

    async def _await_versions(self, store: Store[Any], missing: dict[str, int]) -> None:
        quiet_polls = 0
        while still_missing := store.lacking(missing):
            quiet_polls = quiet_polls + 1 if still_missing == missing else 0
            missing = still_missing
            if quiet_polls == _STALLED_POLLS:
                # What was deleted meanwhile will never come.
                present, _ = await self._client.versions(store.resource)
                missing, quiet_polls = {uid: missing[uid] for uid in missing.keys() & present.keys()}, 0
            await asyncio.sleep(_POLL_SECONDS)
