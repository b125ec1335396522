"""Starts the watches, the probes and, once the cache is complete, the engine."""

import asyncio
import logging

from aiohttp import web
from kubernetes.aio.client import Configuration
from kubernetes.aio.config import load_incluster_config

from cgroup_operator.cluster.cache import Cache
from cgroup_operator.runtime import watch
from cgroup_operator.runtime.census import Census
from cgroup_operator.runtime.client import Client, session
from cgroup_operator.runtime.engine import Engine
from cgroup_operator.runtime.settings import Settings

log = logging.getLogger(__name__)

_PROBE_PORT = 8080


async def run(settings: Settings) -> None:
    configuration = Configuration()
    load_incluster_config(configuration)
    async with session(configuration) as http, asyncio.TaskGroup() as tasks:
        cache, client = Cache(), Client(http, configuration)
        census, engine = Census(cache, client), Engine(cache, client, settings)
        await _serve_probes(census.complete)
        background = [tasks.create_task(census.queue.run()), tasks.create_task(_run_when_complete(census, engine))]
        await watch.run(cache, census, configuration)
        for task in background:
            task.cancel()


async def _run_when_complete(census: Census, engine: Engine) -> None:
    await census.complete.wait()
    log.info("The cache is complete")
    await engine.run()


async def _serve_probes(complete: asyncio.Event) -> None:
    async def probe(request: web.Request) -> web.Response:
        return web.Response(status=200 if request.path == "/healthz" or complete.is_set() else 503)

    application = web.Application()
    application.add_routes([web.get("/healthz", probe), web.get("/readyz", probe)])
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, port=_PROBE_PORT).start()
