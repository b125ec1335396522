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
        self._client, self._sources = client, cache.sources.values()
        self._seen: dict[Store[Any], set[str]] = {store: set() for store in cache.stores}
        """Until each store's first listing has arrived."""
        self._listed: set[Store[Any]] = set()
        self.complete = asyncio.Event()
        self.queue: Queue[Store[Any]] = Queue("Listing", self._count, workers=len(cache.stores))
        for store in cache.stores:
            self.queue.add(store)

    def saw(self, store: Store[Any], uid: str) -> None:
        if store in self._seen:
            self._seen[store].add(uid)

    def on_listing(self, store: Store[Any]) -> None:
        """kopf has listed them. What a later listing lacks was deleted unseen."""
        if store in self._listed:
            self.queue.add(store)
        self._listed.add(store)

    async def _count(self, store: Store[Any]) -> None:
        if store in self._seen:
            await self._await_first_listing(store)
            del self._seen[store]
            if not self._seen:
                self.complete.set()
        else:
            store.keep_only(*await self._client.uids(store.resource))
        self.queue.add_after(store, _SOURCE_SWEEP_SECONDS if store in self._sources else _SWEEP_SECONDS)

    async def _await_first_listing(self, store: Store[Any]) -> None:
        missing, _ = await self._client.uids(store.resource)
        quiet_polls = 0
        while still_missing := missing - self._seen[store]:
            quiet_polls = quiet_polls + 1 if still_missing == missing else 0
            missing = still_missing
            if quiet_polls == _STALLED_POLLS:
                # What was deleted before kopf's listing will never come.
                missing &= (await self._client.uids(store.resource))[0]
                quiet_polls = 0
            await asyncio.sleep(_POLL_SECONDS)
