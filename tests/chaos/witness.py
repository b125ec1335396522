"""Reads the pods' files all the time, from outside the cluster, and holds each Ready against what it has seen."""

import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import urllib3

from lab import kernel, native, sandbox
from lab.client import Client
from lab.cluster import condition
from lab.commands import LabError
from tests.chaos.scene import POOL, SPEC

API_ERRORS = LabError, urllib3.exceptions.HTTPError


class DirectCgroup(kernel.Cgroup):
    """It needs no API server."""

    def path_of(self, name):
        return sandbox.path(self.node.name, self.file(name))

    def read(self, name):
        return self.path_of(name).read_text().strip()

    @property
    def programs(self):
        return [Path(f"/proc/{pid}/comm").read_text().strip() for pid in self.processes]


class Witness:
    def __init__(self, scene):
        self._scene, self._ended = scene, threading.Event()
        self._disks = {name: kernel.node(name).disk() for name in native.NODES}
        self._groups, self._history = {}, defaultdict(set)
        """By pod name."""
        self.claims, self.violations, self.uids = 0, [], set()

    def __enter__(self):
        threading.Thread(target=self._sample, daemon=True).start()
        for name in ("cgroup", POOL):
            threading.Thread(target=self._follow, args=(self._scene.path(name),), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._ended.set()

    def meet(self):
        """Gives the pods that run, after a look at their health."""
        running = []
        for pod in self._scene.pods():
            self.uids.add(pod.body["metadata"]["uid"])
            statuses = pod.body["status"].get("containerStatuses", [])
            if "deletionTimestamp" in pod.body["metadata"] or not statuses:
                continue
            if pod.restarts or pod.body["status"]["phase"] == "Failed":
                self.violations.append(f"{pod.name} was killed: {statuses}")
            elif "running" in statuses[0]["state"]:
                self._groups[pod.name] = self._groups.get(pod.name) or self._find(pod)
                running += [pod] if self._groups[pod.name] else []
        return running

    def group(self, name):
        return self._groups[name]

    def look(self, name):
        """What its container is held to, or None if it has gone."""
        with suppress(OSError, KeyError, AttributeError):
            group = self._groups[name]
            pod, pids = DirectCgroup(group.node, group.parent.path), group.read("pids.max")
            state = {
                "cpu": min(group.millicores, pod.millicores),
                "memory": min(group.memory, pod.memory),
                "pids": None if pids == "max" else int(pids),
                "readIOPS": group.throttles(self._disks[group.node.name]).get("riops"),
            }
            self._history[name].add(tuple(state.items()))
            return state
        return None

    def _find(self, pod):
        top = DirectCgroup(pod.node, "").path_of("pids.max").parent
        identity = pod.containers["app"]["containerID"].rpartition("/")[2]
        found = [DirectCgroup(pod.node, f"/{each.relative_to(top)}") for each in top.glob(f"kubepods/*/*/{identity}")]
        return found[0] if found else None

    def _sample(self):
        while not self._ended.wait(0.05):
            for name in list(self._groups):
                if not self.look(name):
                    self._groups.pop(name, None)

    def _follow(self, path):
        while not self._ended.is_set():
            with suppress(*API_ERRORS), Client().watch(path) as bodies:
                for body in (body for body in bodies if body["kind"] != "Status"):
                    self._check(body)
            time.sleep(0.2)

    def _check(self, body):
        ready, metadata, name = condition(body), body["metadata"], body["metadata"]["name"]
        asked = self._scene.asked.get(name)
        version = metadata["uid"], ready.get("observedGeneration")
        if ready.get("status") != "True" or not asked or asked[:2] != version or self._ended.is_set():
            return
        for listed in body["status"].get("members" if name == POOL else "pods", []):
            pod = listed["name"]
            if pod not in self._groups:
                self.meet()
            expected = SPEC | asked.values
            if name == POOL:
                expected["cpu"] = int(listed["cpu"][:-1]) if "m" in listed["cpu"] else 1000 * int(listed["cpu"])
            # A later edit may have come before either look.
            if (found := self.look(pod)) and self._scene.asked.get(name) is asked:
                self.claims += 1
                if tuple(expected.items()) not in self._history[pod]:
                    self.violations.append(f"{name} was Ready with {expected}, but {pod} had {found}: {body['status']}")
