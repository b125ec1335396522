"""How fast, and how well, pinned pods are placed. Both are simulations that run the operator's code in this process."""

import asyncio
import heapq
import random
from collections.abc import Iterator
from typing import cast

import msgspec
from aiohttp.test_utils import TestClient, TestServer

from bench.files import stopwatch
from bench.fleet import Fleet
from bench.stage import Stage
from bench.table import Row, Sample, Samples, Target
from cgroup_operator.runtime.client import Client
from cgroup_operator.runtime.extender import Extender
from lab.cluster import Body

_SIZES, _WEIGHTS = (2, 4, 6, 8, 12, 16, 24), (4, 6, 3, 5, 2, 2, 1)
_NODES, _PINNABLE, _ARRIVALS, _LIFETIME_SECONDS = 10, 62, 3000, 3600


def extender(stage: Stage) -> Samples:
    for nodes in (10, 1000):
        yield from asyncio.run(_time_extender(nodes))


async def _time_extender(nodes: int) -> list[Sample]:
    fleet, size = Fleet(nodes, numa_nodes=8, l3_groups=2, seed=1), f"{nodes:,} nodes of 256 CPUs (simulated)"
    for node in fleet.nodes:
        for cpus in fleet.random.choices(_SIZES, k=fleet.random.randrange(20)):
            fleet.bind(fleet.pod(cpus), node)
    application = Extender(fleet.cache, fleet.planner.pinner, cast(Client, None), fleet.settle).application
    samples = []
    async with TestClient(TestServer(application)) as scheduler:

        async def ask(verb: str, pod: Body, names: list[str]) -> bytes:
            answer = await scheduler.post(f"/{verb}", data=msgspec.json.encode({"Pod": pod, "NodeNames": names}))
            return await answer.read()

        for index in range(101):
            cores, numa = fleet.random.choice(["Full", "Spread"]), fleet.random.choice(["Preferred", "Required"])
            pod, elapsed = (
                fleet.pod(fleet.random.randint(1, 16 if nodes < 100 else 48), cores=cores, numa=numa),
                stopwatch(),
            )
            fitting = msgspec.json.decode(await ask("filter", pod, fleet.nodes))["NodeNames"]
            scores = msgspec.json.decode(await ask("prioritize", pod, fitting))
            row = Row(f"Filter and score, {'a pod' if index else 'the first pod after a start'}", size)
            samples.append(Sample(row, elapsed(), Target(20) if index else None))
            if scores:
                best, elapsed = max(scores, key=lambda each: int(each["Score"])), stopwatch()
                fleet.bind(pod, best["Host"])
                samples.append(Sample(Row("Choosing its CPUs, and planning its node", size), elapsed()))
    return samples


def churn(stage: Stage) -> Samples:
    for percent in (70, 90):
        for seed in range(5):
            ways = {
                "first-fit": _first_fit(_lives(seed, percent)),
                "cgroup-scheduler": _scheduled(_lives(seed, percent), seed, rebalance="false"),
                "cgroup-scheduler and re-pinning": _scheduled(_lives(seed, percent), seed, rebalance="true"),
            }
            for way, outcomes in ways.items():
                ended, work = list(outcomes), f"Demand for {percent}% of the CPUs (simulated)"
                yield Sample(Row(f"{work}: pods that end on one NUMA node", way, "%"), 100 * sum(ended) / len(ended))
                yield Sample(Row(f"{work}: pods that find room", way, "%"), 100 * len(ended) / _ARRIVALS)


def _lives(seed: int, percent: int) -> Iterator[tuple[float, int, int]]:
    """Time, pod and CPUs, in the order of time. With no CPUs, the pod ends."""
    dice, now, events = random.Random(seed), 0.0, list[tuple[float, int, int]]()
    mean_size = sum(size * weight for size, weight in zip(_SIZES, _WEIGHTS, strict=True)) / sum(_WEIGHTS)
    for pod, cpus in enumerate(dice.choices(_SIZES, _WEIGHTS, k=_ARRIVALS)):
        now += dice.expovariate(percent / 100 * _NODES * _PINNABLE / mean_size / _LIFETIME_SECONDS)
        events += [(now, pod, cpus), (now + dice.expovariate(1 / _LIFETIME_SECONDS), pod, 0)]
    return iter(sorted(events))


def _first_fit(lives: Iterator[tuple[float, int, int]]) -> Iterator[bool]:
    """The lowest free cores of the first node that has enough. Gives whether each pod had one NUMA node at its end."""
    free, placed = [list(range(1, 32)) for _ in range(_NODES)], {}
    for _, pod, cpus in lives:
        if cpus and (node := next((cores for cores in free if 2 * len(cores) >= cpus), None)):
            placed[pod] = node, [heapq.heappop(node) for _ in range(cpus // 2)]
        elif not cpus and pod in placed:
            node, cores = placed[pod]
            node[:] = sorted(node + cores)
            yield len({core // 16 for core in cores}) == 1


def _scheduled(lives: Iterator[tuple[float, int, int]], seed: int, *, rebalance: str) -> Iterator[bool]:
    fleet, placed = Fleet(_NODES, numa_nodes=2, l3_groups=2, seed=seed), {}
    first_numa_node = 0xFFFF_0000_FFFF
    for fleet.now, pod, cpus in lives:
        fleet.settle()
        if cpus and fleet.schedule(body := fleet.pod(cpus, rebalance=rebalance)):
            placed[pod] = body
        elif not cpus and pod in placed:
            held = fleet.cpus_of(placed[pod])
            yield held & first_numa_node in (0, held)
            fleet.cache.pods.remove(placed[pod])
            fleet.settle()
