"""Steps of the tests that pin CPUs. vm1 has NUMA nodes 0-3 and 4-7, and its first core, 0-1, is always shared."""

from lab.commands import wait_for
from tests.manifests import pinning, pod, whole

VM1 = set(range(8))


def pinned_pod(name, cpus, *others, node="vm1", scheduler="cgroup-scheduler", **options):
    return pod(name, whole(cpus), *others, node=node, annotations=pinning(**options), schedulerName=scheduler)


def pin(space, name, *arguments, reason="Applied", **options):
    """Starts such a pod, and waits for that reason."""
    space.apply(pinned_pod(name, *arguments, **options))
    return await_pin(space, name, reason)


def await_pin(space, name, reason="Applied"):
    space.pod(name)
    wait_for(f"pin-{name}", lambda: space.kubectl("get", f"cgroup/pin-{name}", "--ignore-not-found"))
    space.wait(f"cgroup/pin-{name}", reason)
    return space.pod(name)


def container_id(target, name="app"):
    return target.containers[name]["containerID"].rpartition("/")[2]


def cpus_of(target, name="app"):
    return target.node.allowed_cpus()[container_id(target, name)]


def exclusive_cpus(target):
    """Its CPUs, having checked that no other container of the node can run there."""
    allowed = target.node.allowed_cpus()
    own = allowed.pop(container_id(target))
    assert {name: cpus for name, cpus in allowed.items() if cpus & own} == {}
    return own


def await_no_fence(node):
    def gone():
        return len(set(map(frozenset, node.allowed_cpus().values()))) == 1 and not node.sh(journals)

    journals = "ls /run/cgroup-operator | grep json || true"
    wait_for("every container to have all CPUs again", gone)


def remove(space, *names):
    space.kubectl("delete", "pods", *names)
