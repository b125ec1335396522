"""What clusters do to the product. Each fault comes in the middle of changes, and signals only the lab's processes."""

import os
import signal
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

from inotify_simple import INotify, flags

from lab import control_plane, kernel, native, network, sandbox
from lab.client import Client
from lab.commands import wait_for
from tests.chaos.witness import API_ERRORS, DirectCgroup
from tests.manifests import API_VERSION

_SLICES = f"/apis/{API_VERSION}/cgroupslices"
_NOT_READY_SECONDS = 65


def journals(node):
    files = sandbox.path(node, "/run/cgroup-operator").glob("*")
    return sorted(file for file in files if "lock" not in file.name)


def _processes(module):
    """Of the pods on n1 and n2, by their ids on this machine."""
    tops = (DirectCgroup(kernel.node(name), "/kubepods").path_of("cgroup.procs").parent for name in native.NODES)
    found = []
    for file in (Path(directory, "cgroup.procs") for top in tops for directory, *_ in os.walk(top)):
        with suppress(OSError):
            pids = map(int, file.read_text().split())
            found += [pid for pid in pids if f"\0{module}\0" in Path(f"/proc/{pid}/cmdline").read_text()]
    return found


def _signal(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


@contextmanager
def _frozen(pids):
    _signal(pids, signal.SIGSTOP)
    try:
        yield
    finally:
        _signal(pids, signal.SIGCONT)


class Faults:
    """Each returns whether it found something to hit."""

    def __init__(self, scene, rng):
        self._scene, self._rng, self._client = scene, rng, Client()
        self.details = Counter()
        self.weights = {
            self.kill_operator: 4,
            self.kill_executor: 5,
            self.restart_api_server: 1,
            self.restart_etcd: 1,
            self.expire_watches: 1,
            self.cut_off_node: 2,
            self.delete_slice: 3,
            self.truncate_journal: 3,
        }

    def kill_operator(self):
        pids = wait_for("an operator", lambda: _processes("cgroup_operator"))
        self._scene.change()
        time.sleep(self._rng.choice([0.004, 0.015, 0.6]) * self._rng.random())
        _signal(pids, signal.SIGKILL)
        self._scene.change()
        return True

    def kill_executor(self):
        """As it stores its journal, which is just before it writes."""
        with INotify() as inotify:
            for node in native.NODES:
                inotify.add_watch(sandbox.path(node, "/run/cgroup-operator"), flags.MOVED_TO)
            self._scene.edit(self._rng.choice(["web", "db"]))
            deadline, pids = time.monotonic() + 15, []
            while not (writing := inotify.read(timeout=30)) and time.monotonic() < deadline:
                pids = _processes("cgroup_executor")
            pids = pids or _processes("cgroup_executor")
            _signal(pids, signal.SIGKILL)
        time.sleep(0.05)
        with suppress(FileNotFoundError):
            torn = any('"writing":true' in file.read_text() for node in native.NODES for file in journals(node))
            self.details["executor kills that left a write unfinished"] += torn
        return bool(writing and pids)

    def restart_api_server(self):
        self._scene.change()
        self._restart("kube-apiserver")
        return True

    def restart_etcd(self):
        self._scene.change()
        self._restart("etcd")
        return True

    def expire_watches(self):
        """A restarted API server knows nothing of the changes that its frozen watchers have missed."""
        with _frozen([*_processes("cgroup_operator"), *_processes("cgroup_executor")]):
            missed = self._client.send("GET", self._scene.path("cgroup"))["metadata"]["resourceVersion"]
            for _ in range(3):
                self._scene.change()
            self._restart("kube-apiserver")
            query = f"?watch=true&timeoutSeconds=1&resourceVersion={missed}"
            return '"code":410' in self._client.text(self._scene.path("cgroup") + query)

    def cut_off_node(self):
        node, long = self._rng.choice(native.NODES), self._rng.random() < 0.1
        with network.cut_off(node):
            for _ in range(2):
                self._scene.change()
                time.sleep(_NOT_READY_SECONDS / 2 if long else self._rng.uniform(0.3, 2))
        self.details["cuts long enough for NotReady"] += long
        return True

    def delete_slice(self):
        self._scene.change()
        names = [item["metadata"]["name"] for item in self._client.send("GET", _SLICES)["items"]]
        with suppress(*API_ERRORS):
            return bool(names and self._client.send("DELETE", f"{_SLICES}/{self._rng.choice(names)}"))
        return False

    def truncate_journal(self):
        """One of its two files, if the other is whole."""
        files = [file for node in native.NODES for file in journals(node) if file.suffix != ".draft"]
        with suppress(OSError, IndexError):
            file = self._rng.choice(files)
            if all(each.read_text().endswith("}") for each in files if each.stem == file.stem):
                os.truncate(file, self._rng.choice([0, file.stat().st_size // 2]))
                self._scene.change()
                return True
        return False

    def _restart(self, server):
        def serving():
            with suppress(*API_ERRORS):
                return self._client.text("/readyz") == "ok" and self._client.send("GET", _SLICES)
            return False

        sandbox.sh(control_plane.NAME, f"kill -9 $(cat /run/{server}.pid)")
        time.sleep(1)
        wait_for("the API server", serving)
