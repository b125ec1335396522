"""The extender over HTTP, as kube-scheduler spells its calls."""

import asyncio

from aiohttp.test_utils import TestClient as Http
from aiohttp.test_utils import TestServer as Server

from cgroup_operator.runtime.client import ApiError
from cgroup_operator.runtime.extender import Extender
from tests.unit.test_pinner import machine, pinned


class Api:
    refusal = None

    async def post(self, path, body):
        await asyncio.sleep(0.01)
        if self.refusal:
            raise self.refusal


def test_binds_at_once_share_no_cpu_and_a_failed_one_frees_its_own():
    world, api = machine(), Api()
    world.put(*(pinned(name, 4, node="", numa="Required") for name in "abc"))
    extender = Extender(world.cache, world.planner.pinner, api, lambda: world.planner.settle(world.now))

    async def calls():
        async with Http(Server(extender.application)) as http:

            async def ask(verb, **body):
                return await (await http.post(f"/{verb}", json=body)).json()

            def bind(name):
                uid = world.bodies["Pod", name]["metadata"]["uid"]
                return ask("bind", PodName=name, PodNamespace="shop", PodUID=uid, Node="n1")

            question = {"Pod": world.bodies["Pod", "c"], "Nodes": None, "NodeNames": ["n1", "n2"]}
            api.refusal = ApiError(403, "denied")
            assert await bind("a") == {"Error": "denied"}
            assert await ask("prioritize", **question) == [{"Host": "n1", "Score": 10}, {"Host": "n2", "Score": 0}]
            api.refusal = None
            assert sorted(map(len, await asyncio.gather(bind("a"), bind("b")))) == [0, 1]
            assert await ask("filter", **question) == {
                "NodeNames": [],
                "FailedAndUnresolvableNodes": {
                    "n1": "The node lacks 4 free CPUs in whole cores of one NUMA node",
                    "n2": "Pinning needs the agent on the node. Set agent.enabled",
                },
            }

    asyncio.run(calls())
