"""200 seeded random changes of all knobs, each through the whole product and onto a real kernel."""

import json
import random
import subprocess

import pytest

from tests.e2e.steps import assert_undisturbed, assert_undone, executor_log, snapshots, start
from tests.manifests import MIB, cgroup, container

SEED, CHANGES = 20_270_102, 200
IO_KEYS = {"readIOPS": "riops", "writeIOPS": "wiops", "readBPS": "rbps", "writeBPS": "wbps"}


def choices(node):
    cpus = int(node.sh("nproc"))
    numa_nodes = len(node.sh("ls -d /sys/devices/system/node/node*").split())
    sizes = [size * MIB for size in (24, 40, 64, 100, 300)]
    return {
        "cpu": [0.05, 0.13, 0.2, 0.45, 1, 1.7, "max"],
        "cpuPeriod": ["7ms", "25ms", "100ms", "333ms", "1s"],
        "cpuBurst": [0, 0.02, 0.1, 0.4],
        "cpuShare": [0, 0.1, 1, 7],
        "cpuset": ["0", str(cpus - 1), f"0-{cpus - 1}", "0-1"],
        "cpusetMems": ["0", str(numa_nodes - 1), f"0-{numa_nodes - 1}"],
        "memory": [*sizes, "50M", "max"],
        "memoryHigh": [*sizes, "max"],
        "swap": [0, *sizes, "max"],
        "pids": [50, 400, "max"],
        **{key: [20, 5000, "max"] if "IOPS" in key else [MIB, 70 * MIB, "max"] for key in IO_KEYS},
    }


def as_knobs(values):
    rates = {key: value for key, value in values.items() if key in IO_KEYS}
    return {key: values[key] for key in values.keys() - rates} | (
        {"io": [{"volume": "data", **rates}]} if rates else {}
    )


def assert_held(group, values, disk):
    """The knobs whose reading does not depend on the node."""
    plain = {knob: None if value == "max" else value for knob, value in values.items()}
    if "cpu" in plain:
        assert group.millicores == (plain["cpu"] and round(plain["cpu"] * 1000))
    if plain.get("memory", "50M") != "50M":
        assert group.memory == plain["memory"]
    if "pids" in plain:
        assert group.read("pids.max") == str(values["pids"])
    if rates := {IO_KEYS[key]: plain[key] for key in IO_KEYS if plain.get(key)}:
        assert rates.items() <= group.throttles(disk).items()


def observed(body):
    return body.get("status", {}).get("observedGeneration")


@pytest.fixture
def statuses(space):
    """Every version of the namespace's Cgroup, one to a line."""
    command = ["kubectl", "get", "-n", space.name, "cgroups", "--watch", r'--output=jsonpath={@}{"\n"}']
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
        yield map(json.loads, watch.stdout)
        watch.kill()


def test_a_random_walk_meets_no_refused_write_and_ends_where_it_began(space, node, statuses):
    target = start(space, container(), container("other", cpu="500m", memory="48Mi"), node=node)
    groups, before = {name: target.cgroup(name) for name in ("app", "other")}, snapshots(target)
    rng, options, disk = random.Random(SEED), choices(node), node.disk()
    levels, applied = {"pod": {}, "app": {}, "other": {}}, 0

    for generation in range(1, CHANGES + 1):
        for _ in range(rng.randint(1, 5)):
            values, knob = levels[rng.choice(list(levels))], rng.choice(list(options))
            values[knob] = rng.choice(options[knob])
        for values in levels.values():
            for knob in [knob for knob in values if rng.random() < 0.25]:
                del values[knob]
        containers = [{"name": name, **as_knobs(levels[name])} for name in groups]
        space.apply(cgroup(pod=as_knobs(levels["pod"]), containers=containers, priority=generation, syncPodSpec="None"))
        answers = (each["status"]["pods"][0] for each in statuses if observed(each) == generation)
        answer = next(each for each in answers if "Waiting for the executor" not in each.get("message", ""))
        # Values that contradict each other are named, and never reach the kernel.
        assert answer["reason"] in ("Applied", "Invalid", "Unsupported"), (generation, levels, answer)
        assert "retried" not in answer.get("message", ""), (generation, levels, answer)
        if answer["reason"] == "Applied":
            applied += 1
            for name, group in groups.items():
                divided = {} if node.unified else levels["pod"].keys() & {"cpu", *IO_KEYS}
                assert_held(group, {knob: v for knob, v in levels[name].items() if knob not in divided}, disk)

    assert applied > CHANGES // 4
    logs = executor_log(node)
    assert " = " in logs
    uid = target.body["metadata"]["uid"]
    assert not [line for line in logs.splitlines() if "ERROR" in line and uid in line.replace("_", "-")]
    assert_undone(space, before)
    assert_undisturbed(space, target)
