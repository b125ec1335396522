"""How long a change takes. The contenders take turns, so that they meet the same machine."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, repeat

from bench.files import await_text, cpu_file, file_of, memory_file, stopwatch
from bench.stage import PAUSE_SECONDS, QUIET_SECONDS, Stage, pod_spec
from bench.table import AGENT, NATIVE, NEW_JOB, RUNNING_JOB, Row, Sample, Samples, Target
from lab import native, release, sandbox
from lab.client import CONNECTIONS
from lab.cluster import Pod

ROUNDS, MANY = 100, 100
_KNOB_ROUNDS, _COLD_ROUNDS, _LARGE_ROUNDS = 20, 10, 5


def one_pod(stage: Stage) -> Samples:
    yield from beside_native(stage, "1 pod")
    yield from _other_knobs(stage)
    yield from _new_pod(stage, AGENT, lambda: time.sleep(PAUSE_SECONDS))


def beside_native(stage: Stage, work: str) -> Samples:
    # Several, so that each has been quiet for long enough when its turn comes.
    theirs = cycle([(pod, cpu_file(pod.cgroup())) for pod in stage.start_pods("native", 4, "n1")])
    ours = cpu_file(stage.start_pods("one", 1, "n1")[0].cgroup())
    stage.create_cgroup("one", cpu="250m")
    to_file, to_status = f"{work}, CPU, to the file", f"{work}, CPU, to status"
    for millicores, (pod, file) in zip(range(300, 300 + ROUNDS), theirs, strict=False):
        resize = stage.time_resize(pod, "cpu", f"{millicores}m", file, f"{millicores}00")
        limit = stage.time_limit("one", {"cpu": f"{millicores}m"}, [ours], f"{millicores}00")
        yield Sample(Row(to_file, NATIVE), resize.file)
        yield Sample(Row(to_file, AGENT), limit.file, Target(0.5, Row(to_file, NATIVE)))
        yield Sample(Row(to_status, NATIVE), resize.status)
        yield Sample(Row(to_status, AGENT), limit.status, Target(0.1, Row(to_status, NATIVE)))


def _other_knobs(stage: Stage) -> Samples:
    group, theirs = stage.space.pod("one").cgroup(), cycle(stage.space.pods("native", 4))
    cpuset = file_of(group, "cpuset.cpus", "cpuset.cpus")
    io = file_of(group, "blkio.throttle.read_iops_device", "io.max")
    for n, pod in zip(range(100, 100 + _KNOB_ROUNDS), theirs, strict=False):
        resize = stage.time_resize(pod, "memory", f"{n}Mi", memory_file(pod.cgroup()), str(n << 20))
        yield Sample(Row("1 pod, memory, to the file", NATIVE), resize.file)
        knobs: dict[str, object] = {"cpu": "500m"}
        stage.time_limit("one", knobs, [cpu_file(group)], "50000")
        for what, knob, value, file, text in [
            ("memory", "memory", f"{n}Mi", memory_file(group), str(n << 20)),
            ("cpuset", "cpuset", 0, cpuset, "0"),
            ("IO", "io", [{"volume": "host", "readIOPS": n}], io, str(n)),
        ]:
            limit = stage.time_limit("one", knobs | {knob: value}, [file], text)
            yield Sample(Row(f"1 pod, {what}, to the file", AGENT), limit.file)
        restored = cpu_file(group)
        time.sleep(PAUSE_SECONDS)
        elapsed = stopwatch()
        stage.client.send("DELETE", f"{stage.cgroups}/one")
        await_text([restored], "20000")
        yield Sample(Row("1 pod, undo, to the file", AGENT), elapsed())
        stage.create_cgroup("one")


def one_pod_by_job(stage: Stage) -> Samples:
    (pod,) = stage.start_pods("one", 1, "n1")
    file, bare = cpu_file(pod.cgroup()), Row("A Job, to its first write", "busybox")
    stage.create_cgroup("one")
    for round_ in range(_COLD_ROUNDS):
        release.await_no_jobs()
        yield Sample(bare, _time_bare_job(stage, pod, round_))
        time.sleep(QUIET_SECONDS)
        for index, millicores in enumerate(range(300 + 10 * round_, 306 + 10 * round_)):
            limit = stage.time_limit("one", {"cpu": f"{millicores}m"}, [file], f"{millicores}00")
            by, target = (RUNNING_JOB, None) if index else (NEW_JOB, Target(2, bare))
            yield Sample(Row("1 pod, CPU, to the file", by), limit.file, target)
            yield Sample(Row("1 pod, CPU, to status", by), limit.status)
    yield from _new_pod(stage, NEW_JOB, release.await_no_jobs)


def _time_bare_job(stage: Stage, beside: Pod, round_: int) -> float:
    """The floor for any Job."""
    marker = sandbox.path(beside.node.name, "/run/bench-marker")
    marker.write_text("")
    spec = pod_spec(beside.node.name, "/run", command=["sh", "-c", "echo written >/host/bench-marker"])
    spec |= {"hostNetwork": True, "restartPolicy": "Never"}
    time.sleep(QUIET_SECONDS)
    elapsed = stopwatch()
    stage.client.send(
        "POST", stage.jobs, {"metadata": {"name": f"bare-{round_}"}, "spec": {"template": {"spec": spec}}}
    )
    await_text([marker], "written")
    milliseconds = elapsed()
    marker.unlink()
    return milliseconds


def _new_pod(stage: Stage, by: str, rest: Callable[[], None]) -> Samples:
    """How long it has its spec's limits. Its start is known from the date of its cgroup."""
    stage.create_cgroup("late", cpu="700m")
    for round_ in range(_COLD_ROUNDS):
        rest()
        with stage.client.watch(stage.pods, name := f"late-{round_}") as versions:
            stage.create_pod(name, "late", "n1")
            file = cpu_file(Pod(next(v for v in versions if v["status"]["phase"] == "Running")).cgroup())
        await_text([file], "70000")
        yield Sample(
            Row("A new pod, from its cgroup to the file", by), 1000 * (time.time() - file.parent.stat().st_mtime)
        )


def many_pods(stage: Stage) -> Samples:
    return _many_pods(stage, AGENT, 0.1)


def many_pods_by_jobs(stage: Stage) -> Samples:
    return _many_pods(stage, NEW_JOB, 1)


def _many_pods(stage: Stage, by: str, most: float) -> Samples:
    pods = stage.start_pods("many", MANY, *native.NODES)
    files, work = [cpu_file(pod.cgroup()) for pod in pods], f"{MANY} pods on 2 nodes, CPU, to the last file"
    for millicores in range(300, 300 + _LARGE_ROUNDS):
        release.await_no_jobs()
        time.sleep(2 * QUIET_SECONDS)
        elapsed = stopwatch()
        with ThreadPoolExecutor(CONNECTIONS) as threads:
            list(threads.map(stage.resize, pods, repeat("cpu"), repeat(f"{millicores}m")))
        await_text(files, f"{millicores}00")
        yield Sample(Row(work, NATIVE), elapsed())
        stage.create_cgroup("many")
        time.sleep(3 * QUIET_SECONDS)
        limit = stage.time_limit("many", {"cpu": "600m"}, files, "60000")
        yield Sample(Row(work, by), limit.file, Target(most, Row(work, NATIVE)))
        time.sleep(1)
        elapsed = stopwatch()
        stage.client.send("DELETE", f"{stage.cgroups}/many")
        await_text(files, f"{millicores}00")
        yield Sample(Row(work.replace("CPU", "undo"), AGENT if by == AGENT else RUNNING_JOB), elapsed())
