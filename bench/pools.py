"""What pools do for workloads, and how long they take to plan."""

import itertools
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from bench import phantoms
from bench.files import cpu_file, file_of, poll, stopwatch
from bench.stage import Stage
from bench.table import Row, Sample, Samples, Target
from cgroup_executor.plan import API_VERSION
from cgroup_operator.cluster.cache import Cache
from cgroup_operator.planning import slices
from cgroup_operator.planning.planner import Planner
from lab import fio, kernel, native
from lab.cluster import Body

_MEMBERS, _BUDGET, _WAKES = 4, 800, 6
_FAIR = _BUDGET // _MEMBERS
_SECONDS, _SETTLE_SECONDS = 5, 3


class _Resource(NamedTuple):
    name: str
    unit: str
    budget: Body
    load: str
    use: Callable[[kernel.Cgroup], float]
    limit: Callable[[kernel.Cgroup], int]


def _iops(group: kernel.Cgroup) -> float:
    disk = group.node.disk()
    before, elapsed = group.writes(disk), stopwatch()
    time.sleep(_SECONDS)
    return 1000 * (group.writes(disk) - before) / elapsed()


def _cpu_limit(group: kernel.Cgroup) -> int:
    return int(cpu_file(group.parent).read_text().split()[0]) // 100


def _iops_limit(group: kernel.Cgroup) -> int:
    file = file_of(group.parent if group.node.unified else group, "blkio.throttle.write_iops_device", "io.max")
    return int(file.read_text().replace("=", " ").split()[-1])


_RESOURCES = (
    _Resource(
        "CPU", "millicores", {"cpu": f"{_BUDGET}m"}, "while :; do :; done", lambda g: g.cpu_use(_SECONDS), _cpu_limit
    ),
    _Resource(
        "IOPS",
        "IOPS",
        {"io": [{"volume": "host", "writeIOPS": _BUDGET}]},
        fio.endless("/host/$HOSTNAME"),
        _iops,
        _iops_limit,
    ),
)


def _policy(app: str, policy: str, budget: Body) -> Body:
    spec = {"target": {"selector": {"matchLabels": {"app": app}}}, "policy": policy, "budget": budget}
    return {"apiVersion": API_VERSION, "kind": "CgroupPolicy", "metadata": {"name": app}, "spec": spec}


def demand(stage: Stage) -> Samples:
    for resource in _RESOURCES:
        yield from _demand(stage, resource)
        stage.space.kubectl("delete", "cgp,pods", "--all")


def _demand(stage: Stage, resource: _Resource) -> Samples:
    """A member is made idle by stopping its processes."""
    app, command = resource.name.lower(), ["sh", "-c", resource.load]
    pods = stage.start_pods(app, _MEMBERS, *native.NODES, command=command, resources={})
    busy, *others = groups = [pod.cgroup() for pod in pods]
    pool = f"{_BUDGET} {resource.unit} for {_MEMBERS} members"

    def await_loan() -> None:
        poll("the loan", lambda: resource.limit(busy) > 3.5 * _FAIR)

    stage.space.apply(_policy(app, "Spread", resource.budget))
    stage.space.wait(f"cgp/{app}", pods=_MEMBERS)
    time.sleep(_SETTLE_SECONDS)
    for group in others:
        group.signal("STOP")
    spread = Row(f"{pool}, one busy: its use", "Spread", resource.unit)
    yield Sample(spread, resource.use(busy))
    stage.space.apply(_policy(app, "Demand", resource.budget))
    await_loan()
    yield Sample(spread._replace(by="Demand"), resource.use(busy), Target(3, spread, at_least=True))

    for waking in itertools.islice(itertools.cycle(others), _WAKES):
        await_loan()
        time.sleep(1)
        elapsed = stopwatch()
        waking.signal("CONT")
        poll("the fair share", lambda: resource.limit(waking) >= 0.9 * _FAIR)  # noqa: B023
        yield Sample(Row(f"{pool}: from waking to 90% of a fair share", "Demand"), elapsed(), Target(2000))
        waking.signal("STOP")

    for group in others:
        group.signal("CONT")
    time.sleep(_SETTLE_SECONDS)
    # Each has a shell of its own, so that all are measured at once.
    apart = [kernel.Cgroup(kernel.Node(group.node.name), group.path) for group in groups]
    with ThreadPoolExecutor() as threads:
        worst = max(abs(use - _FAIR) for use in threads.map(resource.use, apart))
    for group in apart:
        group.node.disconnect()
    yield Sample(Row(f"{pool}, all busy: the furthest from a quarter", "Demand", "%"), 100 * worst / _FAIR, Target(10))


def noisy_neighbour(stage: Stage) -> Samples:
    (victim,) = stage.start_pods("victim", 1, "n1", resources={})

    def latency(by: str) -> Samples:
        time.sleep(_SETTLE_SECONDS)
        for _ in range(3):
            rate = fio.measure(victim, "randread", file="/host/victim")
            yield Sample(Row("A victim's 4 KiB reads, mean latency", by, "µs"), rate.mean_microseconds)
            yield Sample(Row("A victim's 4 KiB reads, p99 latency", by, "µs"), rate.p99_microseconds)

    yield from latency("alone")
    flood = fio.endless("/host/$HOSTNAME", "--bs=1m --size=64m --ioengine=libaio --iodepth=16")
    stage.start_pods("noisy", 2, "n1", command=["sh", "-c", flood], resources={})
    yield from latency("beside 2 noisy pods")
    stage.space.apply(_policy("noisy", "Spread", {"io": [{"volume": "host", "writeBPS": "40Mi"}]}))
    stage.space.wait("cgp/noisy", pods=2)
    yield from latency("with those in a pool of 40Mi a second")


def planning(stage: Stage) -> Samples:
    """In this process, with no cluster: from a changed budget to every slice's new content."""
    for size in (10, 100, 5000):
        cache, versions = Cache(), itertools.count(1)
        planner = Planner(cache, "cgroup-system", lambda node: "")
        nodes = [f"node-{n}" for n in range(-(-size // phantoms.PODS_PER_NODE))]
        for index in range(size):
            pod = {"spec": phantoms.spec(nodes[index % len(nodes)])}
            cache.pods.put(_stored(pod | {"status": phantoms.running(pod, index)}, f"pod-{index}", next(versions)))
        for cores in range(size, size + 6):
            policy = _stored(
                _policy("member", "Spread", {"cpu": min(cores, 4000 + cores % 10)}), "pool", next(versions)
            )
            elapsed = stopwatch()
            cache.sources["CgroupPolicy"].put(policy)
            for node in planner.settle(time.time()).nodes:
                list(slices.changes(node, cache.slices_on(node), planner.decisions_on(node)))
            yield Sample(Row(f"Planning a pool of {size:,} members", "operator's code, no cluster"), elapsed())


def _stored(body: Body, name: str, version: int) -> Body:
    identity = {"namespace": "bench", "name": name, "uid": name, "labels": {"app": "member"}}
    stamps = {"resourceVersion": str(version), "generation": version, "creationTimestamp": "2027-01-01T00:00:00Z"}
    return body | {"metadata": identity | stamps}
