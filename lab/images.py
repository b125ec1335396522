"""Builds the product's image from the checkout, the workload's and the scheduler's, without Docker."""

import platform
import sys
from pathlib import Path

from lab import network, paths, programs, roots, sandbox
from lab.commands import cached, digest, run, step

PRODUCT = "lab.local/cgroup-operator"
WORKLOAD = "lab.local/workload:1"
SANDBOX = WORKLOAD


def product_tag() -> str:
    """Changes with the source, so that `helm upgrade` rolls the operator exactly when it must."""
    return digest(*(paths.CHECKOUT / part for part in ("Dockerfile", "requirements.txt", "operator", "executor")))


def build_and_push() -> None:
    tag = product_tag()
    pushed = paths.STATE / f"pushed-{tag}"
    if pushed.exists():
        return
    tools, base = roots.tools(), roots.python_base()
    binds = {
        "/checkout": paths.CHECKOUT,
        "/base": base,
        "/opt/kube": programs.servers(),
        "/wheels": _wheels(),
        "/var/lib/containers": paths.CACHE / "images",
    }
    workload_version = digest(tools.name, paths.SOURCE / "workload")
    with step("Building the images"):
        script = ("images.sh", network.REGISTRY, tag, workload_version, base.name, programs.KUBERNETES)
        sandbox.run("builder", *script, root=tools, binds=binds, netns=network.HUB)
    pushed.touch()


def _wheels() -> Path:
    """The build has no way out, so the machine's own pip fetches what the Dockerfile installs."""
    requirements = paths.CHECKOUT / "requirements.txt"

    def download(directory: Path) -> None:
        platforms = [f"--platform=manylinux_2_{minor}_{platform.machine()}" for minor in (17, 28)]
        target = ["--only-binary=:all:", f"--python-version={roots.PYTHON_VERSION}", *platforms]
        run(sys.executable, "-m", "pip", "download", "--no-deps", *target, "-d", directory, "-r", requirements)
        (directory / "config").mkdir()
        (directory / "config/pip.conf").write_text("[global]\nno-index = true\nfind-links = /wheels\n")

    return cached("wheels", "Downloading the image's Python packages", download, requirements)
