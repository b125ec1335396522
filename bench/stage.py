"""What the measurements share: pods to change, and the requests that change them."""

import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bench.files import await_text, stopwatch
from cgroup_executor.plan import API_VERSION
from lab.client import Client
from lab.cluster import Body, Namespace, Pod, condition
from lab.images import WORKLOAD

QUIET_SECONDS = 3
"""kubelet resizes fastest when a pod has been left alone this long."""
PAUSE_SECONDS = 0.3
"""Before each timed request, so that the last one has settled."""


class Times(NamedTuple):
    """Milliseconds from just before the request is sent."""

    file: float
    status: float


class Stage:
    def __init__(self, space: Namespace) -> None:
        self.space, self.client = space, Client()
        self.pods = f"/api/v1/namespaces/{space.name}/pods"
        self.jobs = f"/apis/batch/v1/namespaces/{space.name}/jobs"
        self.cgroups = f"/apis/{API_VERSION}/namespaces/{space.name}/cgroups"
        self._resized_at: dict[str, float] = {}

    def create_pod(self, name: str, app: str, node: str, **container: object) -> None:
        resources = {"requests": {"cpu": "1m", "memory": "1Mi"}, "limits": {"cpu": "200m", "memory": "64Mi"}}
        metadata = {"name": name, "labels": {"app": app}}
        self.client.send(
            "POST",
            self.pods,
            {"metadata": metadata, "spec": pod_spec(node, "/mnt/data", **{"resources": resources} | container)},
        )

    def start_pods(self, app: str, count: int, *nodes: str, **container: object) -> list[Pod]:
        for index in range(count):
            self.create_pod(f"{app}-{index}", app, nodes[index % len(nodes)], **container)
        pods = self.space.pods(app, count)
        self._resized_at |= {pod.name: time.monotonic() for pod in pods}
        return pods

    def create_cgroup(
        self, name: str, target: Body | None = None, *, sync: str = "MemoryRaises", **knobs: object
    ) -> None:
        """Without a target, for the pods of the app of that name."""
        target = target or {"selector": {"matchLabels": {"app": name}}}
        spec = {"target": target, "containers": [{"name": "app", **knobs}], "syncPodSpec": sync}
        body = {"apiVersion": API_VERSION, "kind": "Cgroup", "metadata": {"name": name}, "spec": spec}
        self.client.send("POST", self.cgroups, body)

    def limit(self, name: str, **knobs: object) -> int:
        """Returns the generation."""
        patch = [{"op": "add", "path": "/spec/containers", "value": [{"name": "app", **knobs}]}]
        return int(self.client.send("PATCH", f"{self.cgroups}/{name}", patch)["metadata"]["generation"])

    def resize(self, pod: Pod, resource: str, value: str) -> None:
        patch = [{"op": "replace", "path": f"/spec/containers/0/resources/limits/{resource}", "value": value}]
        self.client.send("PATCH", f"{self.pods}/{pod.name}/resize", patch)

    def time_limit(self, name: str, knobs: Body, files: list[Path], text: str) -> Times:
        with self.client.watch(self.cgroups, name) as versions:
            time.sleep(PAUSE_SECONDS)
            elapsed, generation = stopwatch(), self.limit(name, **knobs)
            await_text(files, text)
            to_file = elapsed()
            await_ready(versions, generation)
            return Times(to_file, elapsed())

    def time_resize(self, pod: Pod, resource: str, value: str, file: Path, text: str) -> Times:
        with self.client.watch(self.pods, pod.name) as versions:
            # kubelet looks at its containers once a second, and a steady beat would always meet the same phase.
            pause = PAUSE_SECONDS + random.random()
            time.sleep(max(pause, self._resized_at[pod.name] + QUIET_SECONDS - time.monotonic()))
            elapsed = stopwatch()
            self.resize(pod, resource, value)
            await_text([file], text)
            to_file = elapsed()
            next(v for v in versions if Pod(v).containers["app"]["resources"]["limits"][resource] == value)
            self._resized_at[pod.name] = time.monotonic()
            return Times(to_file, elapsed())


def await_ready(versions: Iterator[Body], generation: int) -> None:
    next(c for c in map(condition, versions) if c.get("observedGeneration") == generation and c["status"] == "True")


def pod_spec(node: str, host_path: str, **container: object) -> Body:
    mounts = [{"name": "host", "mountPath": "/host"}]
    return {
        "nodeName": node,
        "terminationGracePeriodSeconds": 1,
        "containers": [{"name": "app", "image": WORKLOAD, "volumeMounts": mounts, **container}],
        "volumes": [{"name": "host", "hostPath": {"path": host_path}}],
    }
