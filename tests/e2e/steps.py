"""Steps that many tests take."""

import json
from contextlib import contextmanager

from lab import release
from lab.cluster import Namespace, condition
from lab.commands import wait_for
from lab.release import SYSTEM
from tests import manifests


def start(space, *containers, node=None, **fields):
    space.apply(manifests.pod("app", *containers, node=node and node.name, **fields))
    return space.pod("app")


def limit(space, *target, reason="Applied", pods=None, **fields):
    """Applies a Cgroup, waits for that reason, and gives its message."""
    manifest = manifests.cgroup(*target, **fields)
    space.apply(manifest)
    return condition(space.wait(f"cgroup/{manifest['metadata']['name']}", reason, pods=pods))["message"]


def assert_undone(space, snapshots):
    space.kubectl("delete", "cgroups,cgrouppolicies", "--all")
    await_release(space)
    assert {cgroup: cgroup.snapshot() for cgroup in snapshots} == snapshots


def await_release(space):
    def released():
        slices = space.get("cgroupslices")["items"]
        noted = any(condition(each, "cgroup-operator.dev/Resized") for each in space.get("pods")["items"])
        return not noted and all(plan["namespace"] != space.name for item in slices for plan in item["spec"]["pods"])

    wait_for("the pods to leave their slices, with their own specs", released)


def resize(space, *, guaranteed=False, **limits):
    """Natively."""
    resources = dict.fromkeys(("limits", "requests") if guaranteed else ("limits",), limits)
    patch = {"spec": {"containers": [{"name": "app", "resources": resources}]}}
    space.kubectl("patch", "pod/app", "--subresource=resize", "--patch", json.dumps(patch))
    wait_for("the resize", lambda: limits.items() <= space.pod("app").containers["app"]["resources"]["limits"].items())


def service_account(space, name, *roles):
    """The namespace, as a new ServiceAccount with these ClusterRoles in it sees it."""
    space.kubectl("create", "serviceaccount", name)
    for role in roles:
        subject = f"--serviceaccount={space.name}:{name}"
        space.kubectl("create", "rolebinding", f"{name}-{role}", f"--clusterrole={role}", subject)
    return Namespace(space.name, space.kubectl("create", "token", name).strip())


@contextmanager
def sampling(*pods):
    """Reads the CPU and memory limits of one node's pods 50 times a second. Gives those that took a new value."""
    node, changed = pods[0].node, []
    names = ("cpu.max", "memory.max") if node.unified else ("cpu.cfs_quota_us", "memory.limit_in_bytes")
    files = [group.file(name) for pod in pods for group in (pod.cgroup(), pod.cgroup().parent) for name in names]
    read, seen = f"grep -H . {' '.join(files)}", f"/run/samples-{pods[0].body['metadata']['uid']}"
    first = set(node.sh(read).splitlines())
    sampler = node.sh(f"(while {read}; do sleep 0.02; done) >{seen} 2>&1 & echo $!")
    try:
        yield changed
    finally:
        changed += sorted(set(node.sh(f"kill {sampler}; sort -u {seen}; rm {seen}").splitlines()) ^ first)


def snapshots(*pods):
    return {(cgroup := pod.cgroup().parent): cgroup.snapshot() for pod in pods}


def assert_undisturbed(space, *pods):
    """The same containers still run."""
    now = {each["metadata"]["name"]: each["status"]["containerStatuses"] for each in space.get("pods")["items"]}
    for pod in pods:
        assert [(each["containerID"], each["restartCount"], list(each["state"])) for each in now[pod.name]] == [
            (each["containerID"], 0, ["running"]) for each in pod.body["status"]["containerStatuses"]
        ]


def restart_container(space, pod, name="app"):
    pod.node.sh(f"kill -9 {min(pod.cgroup(name).processes, key=int)}")
    wait_for("the restart", lambda: space.pod("app").restarts > pod.restarts)
    return space.pod("app")


def hold_memory(pod, mebibytes):
    """dd fills its buffer, then blocks on the pipe."""
    hold = f"dd if=/dev/zero bs={mebibytes}M count=1 | (head -c1; touch /tmp/held; sleep 9999)"
    pod.sh(f"({hold}) >/dev/null 2>&1 & timeout 60 sh -c 'until rm /tmp/held; do sleep 0.2; done' 2>/dev/null")


def events(space, name):
    found = space.get("events", f"--field-selector=involvedObject.name={name},source=cgroup-operator")["items"]
    return [(each["type"], each["reason"]) for each in found]


def executor_log(node):
    pods = (pod for kind in ("executor", "agent") for pod in release.pods(kind) if pod.node is node)
    return "".join(SYSTEM.kubectl("logs", pod.name, "--ignore-errors") for pod in pods)


def assert_operator_healthy():
    (operator,) = release.pods("operator")
    assert operator.restarts == 0
    for pod in (operator, *release.pods("agent")):
        assert "Traceback" not in SYSTEM.kubectl("logs", pod.name)


@contextmanager
def operator_stopped():
    assert_operator_healthy()
    try:
        with release.operator_stopped():
            yield
    finally:
        SYSTEM.kubectl("rollout", "status", "deployment/cgroup-operator")
