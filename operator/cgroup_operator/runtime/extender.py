"""What cgroup-scheduler asks of the operator: filter, prioritize and bind."""

import asyncio
import time
from collections.abc import Callable

import msgspec
from aiohttp import web

from cgroup_executor.plan import Finding
from cgroup_operator.cluster.cache import POD, Cache, PodKey
from cgroup_operator.cluster.pods import Pod, read_pod
from cgroup_operator.cluster.store import Body
from cgroup_operator.planning.pinner import Pinner
from cgroup_operator.runtime.client import ApiError, Client

_CACHE_SECONDS, _POLL_SECONDS = 3, 0.01
_LARGEST_REQUEST = 16 * 2**20


class _Question(msgspec.Struct, rename="pascal"):
    pod: Body
    node_names: list[str]


class _Binding(msgspec.Struct, rename="pascal"):
    pod_namespace: str
    pod_name: str
    pod_uid: str = msgspec.field(name="PodUID")
    node: str = ""


class Extender:
    def __init__(self, cache: Cache, pinner: Pinner, client: Client, settle: Callable[[], None]) -> None:
        self._cache, self._pinner, self._client, self._settle = cache, pinner, client, settle
        self.application = web.Application(client_max_size=_LARGEST_REQUEST)
        verbs = {"filter": self._filter, "prioritize": self._prioritize, "bind": self._bind}
        self.application.add_routes(web.post(f"/{verb}", handler) for verb, handler in verbs.items())

    async def _filter(self, request: web.Request) -> web.Response:
        ratings = await self._rate(request)
        failed = {node: each.message.removesuffix(".") for node, each in ratings.items() if isinstance(each, Finding)}
        fitting = [node for node in ratings if node not in failed]
        return _answer({"NodeNames": fitting, "FailedAndUnresolvableNodes": failed})

    async def _prioritize(self, request: web.Request) -> web.Response:
        ratings = (await self._rate(request)).items()
        return _answer([{"Host": node, "Score": 0 if isinstance(each, Finding) else each} for node, each in ratings])

    async def _rate(self, request: web.Request) -> dict[str, int | Finding]:
        question = msgspec.json.decode(await request.read(), type=_Question)
        self._settle()
        return self._pinner.rate(read_pod(question.pod), question.node_names)

    async def _bind(self, request: web.Request) -> web.Response:
        binding = msgspec.json.decode(await request.read(), type=_Binding)
        key = PodKey(binding.pod_namespace, binding.pod_name, binding.pod_uid)
        if not (pod := await self._known(key)) or pod.node:
            return _answer({"Error": "the pod is gone, or bound already"})
        # Nothing is awaited from here to the claim, so no two pods get the same CPU.
        self._settle()
        if pod.pin and (refusal := self._pinner.claim(pod, binding.node)):
            return _answer({"Error": f"{binding.node}: {refusal.message}"})
        body = {"metadata": {"name": key.name, "uid": key.uid}, "target": {"kind": "Node", "name": binding.node}}
        try:
            await self._client.post(f"{POD.path(key.namespace, key.name)}/binding", body)
        except ApiError as error:
            self._pinner.release(key)
            self._settle()
            return _answer({"Error": str(error)})
        return _answer({})

    async def _known(self, key: PodKey) -> Pod | None:
        """The scheduler's watch may be ahead of the operator's."""
        deadline = time.monotonic() + _CACHE_SECONDS
        while not self._cache.pod(key) and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)
        return self._cache.pod(key)


def _answer(body: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(body), content_type="application/json")
