"""Pinning on a real node, and the real kube-scheduler with the extender."""

import time

from bench.files import cpu_file, file_of, poll, stopwatch
from bench.stage import PAUSE_SECONDS, Stage, pod_spec
from bench.table import Row, Sample, Samples
from cgroup_executor.plan import GROUP

_ROUNDS = 10


def pin(stage: Stage) -> Samples:
    """From the annotation until the quota is lifted, which is the last write."""
    (target,) = stage.start_pods("pinned", 1, "n1", resources={"limits": {"cpu": "1", "memory": "64Mi"}})
    quota = cpu_file(target.cgroup())
    for count in (1, 50):
        others = stage.start_pods(f"of-{count}", count, "n1")
        lists = [file_of(each.cgroup(), "cpuset.cpus", "cpuset.cpus.effective") for each in others]
        unfenced, capped = lists[0].read_text(), quota.read_text()
        for wanted in (True, False) * _ROUNDS:
            time.sleep(PAUSE_SECONDS * 3)
            elapsed, annotations = stopwatch(), {f"{GROUP}/pin": str(wanted).lower()}
            patch = [{"op": "add", "path": "/metadata/annotations", "value": annotations}]
            stage.client.send("PATCH", f"{stage.pods}/{target.name}", patch)
            for file, before in [(quota, capped), *((each, unfenced) for each in lists)]:
                poll(f"a change of {file}", lambda: (file.read_text() != before) == wanted)  # noqa: B023
            yield Sample(
                Row(f"{'Pin' if wanted else 'Unpin'} a pod beside {count}, to the last file", "agent"), elapsed()
            )


def binding(stage: Stage) -> Samples:
    """A pod that asks for one pinned CPU."""
    spec = pod_spec("", "/mnt/data", resources={"limits": {"cpu": "1", "memory": "64Mi"}})
    for index, scheduler in enumerate(("default-scheduler", "cgroup-scheduler") * _ROUNDS):
        metadata = {"name": (name := f"pod-{index}"), "annotations": {f"{GROUP}/pin": "true"}}
        with stage.client.watch(stage.pods, name) as versions:
            time.sleep(PAUSE_SECONDS)
            elapsed = stopwatch()
            stage.client.send("POST", stage.pods, {"metadata": metadata, "spec": spec | {"schedulerName": scheduler}})
            next(each for each in versions if each["spec"].get("nodeName"))
            yield Sample(Row("A pinned pod, from its creation to its binding", scheduler), elapsed())
        stage.space.kubectl("delete", "pod", name)
