"""A bridge in a network namespace of its own, with no route out."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lab.commands import run

HUB = "cgroup-lab"
CONTROL_PLANE = "192.0.2.1"
REGISTRY = f"{CONTROL_PLANE}:5000"
API_SERVICE = "198.51.100.1"
_NUMBER = {"n1": 1, "n2": 2, "vm1": 3}


def address(node: str) -> str:
    return f"192.0.2.1{_NUMBER[node]}"


def pod_subnet(node: str) -> str:
    return f"198.18.{_NUMBER[node]}.0/24"


def netns(node: str) -> str:
    return f"{HUB}-{node}"


def create_hub() -> None:
    run("ip", "netns", "add", HUB)
    _ip(HUB, "link add br0 type bridge", f"addr add {CONTROL_PLANE}/24 dev br0", "link set br0 up")
    _ip(HUB, "link set lo up")


def attach_namespace(node: str) -> None:
    run("ip", "netns", "add", netns(node))
    _ip(HUB, f"link add {node} type veth peer eth0 netns {netns(node)}")
    _plug_in(node)
    _ip(netns(node), "link set lo up", *node_setup(node))


def attach_tap(node: str) -> None:
    _ip(HUB, f"tuntap add {node} mode tap")
    _plug_in(node)


def node_setup(node: str) -> list[str]:
    """Lines for `ip -batch` on the node."""
    return [f"addr add {address(node)}/24 dev eth0", "link set eth0 up", f"route add default via {CONTROL_PLANE}"]


@contextmanager
def cut_off(node: str) -> Iterator[None]:
    _ip(HUB, f"link set {node} nomaster")
    try:
        yield
    finally:
        _ip(HUB, f"link set {node} master br0")


def remove_all() -> None:
    for name in (HUB, *map(netns, _NUMBER)):
        if Path("/run/netns", name).exists():
            run("ip", "netns", "delete", name)


def _plug_in(node: str) -> None:
    _ip(HUB, f"link set {node} master br0 up", f"route add {pod_subnet(node)} via {address(node)}")


def _ip(namespace: str, *lines: str) -> None:
    run("ip", "-netns", namespace, "-batch", "-", stdin="\n".join(lines))
