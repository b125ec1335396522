"""One run: changes and faults, with a comparison of kernel and objects after every ten, and a last undo."""

import random
import time
from collections import Counter
from contextlib import suppress

from lab import kernel, native, vm_node
from lab.cluster import condition
from lab.commands import LabError, wait_for
from tests.chaos import faults
from tests.chaos.scene import POOL, SPEC, Scene
from tests.chaos.witness import Witness
from tests.e2e.steps import await_release

_FAULTS_A_ROUND = 10


def run(space, *, seed, count):
    """Gives its figures. The first faults are one of each kind."""
    rng, started = random.Random(seed), time.monotonic()
    scene = Scene(space, rng)
    pristine = _shape(scene.build()["web"][0])
    scene.feed_greedy()
    done, recoveries = Counter(), []
    try:
        with Witness(scene) as witness:
            injector = faults.Faults(scene, rng)
            for name in scene.replicas:
                scene.edit(name)
            _await_agreement(scene, witness)
            first = list(injector.weights)
            while done.total() < count:
                fault = first[0] if first else rng.choices(list(injector.weights), list(injector.weights.values()))[0]
                hit = fault()
                print(f"{time.strftime('%T')} {done.total() + 1}: {fault.__name__}{'' if hit else ' (missed)'}")
                done[fault.__name__] += hit
                first = first[hit:]
                time.sleep(rng.choice([0, 0.3, 1.5]))
                scene.change()
                witness.meet()
                assert witness.violations == []
                if hit and done.total() % _FAULTS_A_ROUND == 0:
                    recoveries.append(_await_agreement(scene, witness))
            _await_agreement(scene, witness)
            scene.release_memory(witness.meet())
            _await_agreement(scene, witness)
            _assert_nothing_is_left(scene, witness, pristine)
            assert witness.violations == []
    finally:
        for name in (*native.NODES, vm_node.NAME):
            kernel.node(name).disconnect()
    return {
        "faults": done.total(),
        **done,
        **injector.details,
        "edits, scalings and deletes": scene.changes,
        "pods checked at a Ready": witness.claims,
        "median seconds to agree after ten faults": round(sorted(recoveries)[len(recoveries) // 2]),
        "most seconds to agree": round(max(recoveries)),
        "minutes": round((time.monotonic() - started) / 60),
    }


def _await_agreement(scene, witness):
    """Gives the seconds that it took."""
    started = time.monotonic()
    with suppress(LabError):
        wait_for("the kernels to agree", lambda: not _disagreements(scene, witness), timeout=240, interval=0.5)
        for pod in witness.meet():
            holders = {"greedy": 2}.get(_app(pod), 1) if scene.held[_app(pod)] else 0
            wait_for(
                "its memory", lambda pod=pod, holders=holders: witness.group(pod.name).programs.count("dd") == holders
            )
        return time.monotonic() - started
    raise AssertionError(_disagreements(scene, witness) or "A process that held memory was killed")


def _disagreements(scene, witness):
    pods, found = witness.meet(), []
    statuses = {each["metadata"]["name"]: each for each in scene.space.get("cgroups,cgp")["items"]}
    for name, replicas in scene.replicas.items():
        states = [state for pod in pods if _app(pod) == name and (state := witness.look(pod.name))]
        asked = scene.asked.get(name)
        expected, reasons = SPEC | (asked.values if asked else {}), ["Applied"]
        if not scene.fits(name, expected["memory"]):
            del expected["memory"]
            reasons.append("MemoryInUse")  # A pod may have been capped before it took its memory.
        if name == POOL and asked:
            budget, shares = expected.pop("cpu"), [state["cpu"] for state in states]
            if sum(shares) != budget or max(shares) > 1.12 * min(shares):
                found.append(f"The pool has {shares} of {budget}")
        if len(states) != replicas or not all(expected.items() <= state.items() for state in states):
            found.append(f"{name} has {states}, not {replicas} of {expected}")
        if asked:
            ready = condition(statuses[name])
            if ready.get("observedGeneration") != asked.generation or ready["reason"] not in reasons:
                found.append(f"{name} says {ready}")
    return found


def _assert_nothing_is_left(scene, witness, pristine):
    for name in list(scene.asked):
        scene.delete(name)
    await_release(scene.space)
    for name in native.NODES:
        kernel.node(name).disconnect()
    pods = witness.meet()

    def left():
        return [file for node in native.NODES for file in faults.journals(node) if file.stem in witness.uids]

    with suppress(LabError):
        wait_for("the journals to go", lambda: not left())
    assert left() == []
    assert {pod.name: _shape(pod) for pod in pods} == {pod.name: pristine for pod in pods}


def _shape(pod):
    """Its resources and its files, less what tells it from its siblings."""
    group = pod.cgroup().parent
    files = (
        (file.partition(group.path)[2].count("/"), file.rpartition("/")[2], value)
        for file, value in group.snapshot().items()
    )
    return pod.body["spec"]["containers"][0]["resources"], sorted(files)


def _app(pod):
    return pod.body["metadata"]["labels"]["app"]
