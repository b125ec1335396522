"""Lets one replica plan at a time, through a Lease.

The official client's election cannot create a Lease in release 37, sets no time limit, and never lets go.
"""

import asyncio
import logging
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from http import HTTPStatus

from cgroup_operator.api.kinds import Resource
from cgroup_operator.runtime.client import ApiError, Client

log = logging.getLogger(__name__)

_LEASE, _NAME = Resource("coordination.k8s.io/v1", "Lease", "leases"), "cgroup-operator"
# A leader that cannot renew stops well before another may start.
_LEASE_SECONDS, _RENEW_SECONDS, _RETRY_SECONDS, _CALL_SECONDS = 30, 20, 2, 5


class LeaseLostError(Exception):
    pass


class Lease:
    def __init__(self, client: Client, namespace: str) -> None:
        self._client, self._namespace, self._identity = client, namespace, socket.gethostname()
        self._holder, self._version = "", ""
        self._changed_at = 0.0
        """By this process's clock, so that the nodes' clocks need not agree."""

    @asynccontextmanager
    async def held(self) -> AsyncIterator[bool]:
        """Gives whether it had to wait. Losing it cancels the body, and raises."""
        waited = False
        while not await self._attempt(self._identity):
            waited = True
            await asyncio.sleep(_RETRY_SECONDS)
        log.info("This replica leads")
        try:
            async with asyncio.TaskGroup() as tasks:
                renewing = tasks.create_task(self._renew())
                yield waited
                renewing.cancel()
        finally:
            await self._attempt("")  # So that the next leader need not wait for it to run out.

    async def _renew(self) -> None:
        renewed_at = time.monotonic()
        while True:
            await asyncio.sleep(_RETRY_SECONDS)
            started = time.monotonic()
            if await self._attempt(self._identity):
                renewed_at = started
            elif self._holder != self._identity:
                raise LeaseLostError(f"{self._holder} has taken the Lease")
            elif time.monotonic() > renewed_at + _RENEW_SECONDS:
                raise LeaseLostError("The Lease could not be renewed")

    async def _attempt(self, holder: str) -> bool:
        """Writes that holder into it, unless it is another's."""
        with suppress(TimeoutError):
            try:
                async with asyncio.timeout(_CALL_SECONDS):
                    return await self._write(holder)
            except ApiError as error:
                log.warning("The Lease was not written: %s", error)
        return False

    async def _write(self, holder: str) -> bool:
        path, now = _LEASE.path(self._namespace, _NAME), datetime.now(UTC).isoformat(timespec="microseconds")
        spec = {"holderIdentity": holder, "leaseDurationSeconds": _LEASE_SECONDS, "renewTime": now}
        try:
            lease = await self._client.get(path)
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            await self._client.create(_LEASE, {"metadata": {"namespace": self._namespace, "name": _NAME}, "spec": spec})
        else:
            self._holder = lease["spec"].get("holderIdentity", "")
            if self._version != (version := lease["metadata"]["resourceVersion"]):
                self._version, self._changed_at = version, time.monotonic()
            if self._holder not in ("", self._identity) and time.monotonic() < self._changed_at + _LEASE_SECONDS:
                return False
            await self._client.merge(path, {"metadata": {"resourceVersion": version}, "spec": spec})
        self._holder = holder
        return True
