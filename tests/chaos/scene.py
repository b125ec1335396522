"""The workloads, the random changes to them, and what their kernels should hold in the end."""

import itertools
from typing import NamedTuple

from lab.client import Client
from lab.cluster import Pod
from tests.e2e.steps import hold_memory, limit
from tests.manifests import API_VERSION, MIB, cgroup, container, policy, quota, workload

POOL = "pool"
SPEC = {"cpu": 200, "memory": 64 * MIB, "pids": None, "readIOPS": None}
# Mebibytes that each pod holds. `greedy` takes more than its spec allows, once it has a raise.
_HELD = {"web": 24, "db": 24, POOL: 24, "greedy": 124}
_HOLD = ["sh", "-c", "trap exit TERM; dd if=/dev/zero bs=24M count=1 | sleep infinity & sleep infinity & wait"]


class Asked(NamedTuple):
    """One generation of one object."""

    uid: str
    generation: int
    values: dict


class Scene:
    def __init__(self, space, rng):
        self.space, self._rng, self._client = space, rng, Client()
        self.replicas = {"web": 2, "db": 2, POOL: 2, "greedy": 1}
        self.asked = {}
        """By workload. An object has its workload's name."""
        self.held, self.changes = dict(_HELD), 0
        self._numbers = itertools.count()

    def build(self):
        app = container(command=_HOLD)
        self.space.apply(quota(cpu="100", memory="100Gi"))
        self.space.apply(*(workload("Deployment", name, app, replicas=n) for name, n in self.replicas.items()))
        return {name: self.space.pods(name, count) for name, count in self.replicas.items()}

    def feed_greedy(self):
        limit(self.space, "Deployment/greedy", name="greedy", app={"memory": "200Mi"})
        hold_memory(self.space.pod("greedy"), _HELD["greedy"] - 24)
        self._asked("greedy", self.space.get("cgroup/greedy"), {"memory": 200 * MIB})

    def path(self, name):
        return f"/apis/{API_VERSION}/namespaces/{self.space.name}/{'cgrouppolicies' if name == POOL else 'cgroups'}"

    def pods(self):
        return list(map(Pod, self._client.send("GET", f"/api/v1/namespaces/{self.space.name}/pods")["items"]))

    def change(self):
        name, dice = self._rng.choice(list(self.replicas)), self._rng.random()
        if dice < 0.2 and name != "greedy":
            self._scale(name)
        elif dice < 0.35 and name in self.asked:
            self.delete(name)
        else:
            self.edit(name)

    def edit(self, name):
        """Each CPU and pids value is new, so that the kernel cannot hold it by chance."""
        self.changes, number, rng = self.changes + 1, next(self._numbers), self._rng
        if name == POOL:
            values = {"cpu": 900 + number % 900}
            budget = {"cpu": f"{values['cpu']}m"}
            manifest = policy(f"Deployment/{name}", name=name, budget=budget, releaseAfter="0s")
        else:
            optional = {"cpu": 100 + number % 1500, "readIOPS": 500 + number}
            optional["memory"] = rng.choice([16, 48, 96, 160, 256]) * MIB
            values = {"pids": 100 + number} | {knob: value for knob, value in optional.items() if rng.random() < 0.6}
            knobs = {knob: f"{value}m" if knob == "cpu" else value for knob, value in values.items()}
            knobs |= {"io": [{"volume": "data", "readIOPS": knobs.pop("readIOPS")}]} if "readIOPS" in knobs else {}
            sync = rng.choice(["MemoryRaises", "MemoryRaises", "All", "None"])
            manifest = cgroup(f"Deployment/{name}", name=name, app=knobs, syncPodSpec=sync)
        if self.asked.pop(name, None):
            patch = [{"op": "add", "path": "/spec", "value": manifest["spec"]}]
            self._asked(name, self._client.send("PATCH", f"{self.path(name)}/{name}", patch), values)
        else:
            self._asked(name, self._client.send("POST", self.path(name), manifest), values)

    def delete(self, name):
        self.changes += 1
        del self.asked[name]
        self._client.send("DELETE", f"{self.path(name)}/{name}")

    def fits(self, name, memory):
        return memory > (self.held[name] + 12) * MIB

    def release_memory(self, pods):
        for pod in pods:
            pod.sh("killall dd")
        self.held = dict.fromkeys(self.held, 0)

    def _scale(self, name):
        self.changes += 1
        self.replicas[name] = self._rng.choice([n for n in (1, 2, 3) if n != self.replicas[name]])
        patch = [{"op": "add", "path": "/spec/replicas", "value": self.replicas[name]}]
        self._client.send("PATCH", f"/apis/apps/v1/namespaces/{self.space.name}/deployments/{name}", patch)

    def _asked(self, name, body, values):
        self.asked[name] = Asked(body["metadata"]["uid"], body["metadata"]["generation"], values)
