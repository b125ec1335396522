"""The product's Helm release on the lab."""

from collections.abc import Iterator
from contextlib import contextmanager

from lab import images, paths
from lab.cluster import Namespace, Pod
from lab.commands import run

SYSTEM = Namespace("cgroup-system")
_CHART = paths.CHECKOUT / "charts/cgroup-operator"


def install(*values: str) -> None:
    """The checkout's image, with the chart's defaults but for these values, each written as for `helm --set`."""
    image = [f"--set=image.repository={images.PRODUCT}", f"--set-string=image.tag={images.product_tag()}"]
    _upgrade("--install", "--create-namespace", "--reset-values", *image, *(f"--set={each}" for each in values))


def change(*values: str) -> None:
    _upgrade("--reuse-values", *(f"--set={each}" for each in values))


def pods(component: str) -> list[Pod]:
    return [Pod(each) for each in SYSTEM.get("pods", f"--selector=app.kubernetes.io/component={component}")["items"]]


def agent_on(node: str) -> Pod | None:
    return next((each for each in pods("agent") if each.body["spec"].get("nodeName") == node), None)


@contextmanager
def operator_stopped() -> Iterator[None]:
    SYSTEM.kubectl("scale", "deployment/cgroup-operator", "--replicas=0")
    try:
        SYSTEM.kubectl("wait", "--for=delete", "pods", "--selector=app.kubernetes.io/component=operator")
        yield
    finally:
        SYSTEM.kubectl("scale", "deployment/cgroup-operator", "--replicas=1")


def _upgrade(*options: str) -> None:
    release = ["cgroup-operator", str(_CHART), f"--namespace={SYSTEM.name}"]
    run(paths.WRAPPERS / "helm", "upgrade", *release, *options, "--wait", "--timeout=5m")
