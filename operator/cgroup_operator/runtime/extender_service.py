"""Puts the leader's extender behind the chart's Service, for the scheduler alone."""

import asyncio
import socket
import ssl

from aiohttp import web

from cgroup_executor.plan import GROUP
from cgroup_operator.cluster.cache import POD, Cache
from cgroup_operator.cluster.pods import Pod
from cgroup_operator.runtime.client import Client
from cgroup_operator.runtime.queue import Queue

_PORT, _SECRET = 8443, "/etc/extender"
_LEADER_LABEL = f"{GROUP}/leader"


def _mutual_tls() -> ssl.SSLContext:
    """Both ends show the same certificate, and trust no other."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(f"{_SECRET}/tls.crt", f"{_SECRET}/tls.key")
    context.load_verify_locations(f"{_SECRET}/tls.crt")
    context.verify_mode = ssl.CERT_REQUIRED
    return context


class ExtenderService:
    def __init__(self, cache: Cache, client: Client, namespace: str, application: web.Application) -> None:
        self._cache, self._client, self._namespace, self._application = cache, client, namespace, application
        self._labelling: Queue[str] = Queue("Labelling the leader", self._label, workers=1)
        cache.pods.on_either(self._on_pod)

    async def run(self) -> None:
        runner = web.AppRunner(self._application, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.TCPSite(runner, port=_PORT, ssl_context=_mutual_tls()).start()
            await self._labelling.run()
        finally:
            await asyncio.shield(runner.cleanup())

    def _on_pod(self, pod: Pod) -> None:
        if pod.namespace == self._namespace and pod.labelled_as_ours:
            self._labelling.add(pod.name)

    async def _label(self, name: str) -> None:
        wanted = "true" if name == socket.gethostname() else None
        if (pod := self._cache.pods.get(self._namespace, name)) and pod.labels.get(_LEADER_LABEL) != wanted:
            await self._client.merge(POD.path(self._namespace, name), {"metadata": {"labels": {_LEADER_LABEL: wanted}}})
