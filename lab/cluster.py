"""The cluster as a user sees it, through kubectl. The demo and the end-to-end tests share this."""

import json
from dataclasses import dataclass
from typing import Any

from lab import kernel
from lab.commands import LabError, run, wait_for

Body = dict[str, Any]


def get(*arguments: str) -> Body:
    body: Body = json.loads(run("kubectl", "get", "--output=json", *arguments))
    return body


def condition(body: Body, kind: str = "Ready") -> Body:
    conditions = body.get("status", {}).get("conditions") or []
    return next((each for each in conditions if each["type"] == kind), {})


@dataclass(frozen=True)
class Pod:
    body: Body

    @property
    def name(self) -> str:
        return str(self.body["metadata"]["name"])

    @property
    def node(self) -> kernel.Node:
        return kernel.node(self.body["spec"]["nodeName"])

    @property
    def containers(self) -> dict[str, Body]:
        """The status of each."""
        status = self.body["status"]
        return {each["name"]: each for each in status.get("initContainerStatuses", []) + status["containerStatuses"]}

    @property
    def restarts(self) -> int:
        return sum(each["restartCount"] for each in self.containers.values())

    def cgroup(self, container: str = "app") -> kernel.Cgroup:
        return self.node.cgroup_of(self.containers[container]["containerID"].rpartition("/")[2])

    def sh(self, script: str, container: str = "app") -> str:
        namespace = self.body["metadata"]["namespace"]
        return run("kubectl", "exec", "-n", namespace, self.name, "-c", container, "--", "sh", "-ec", script)


@dataclass(frozen=True)
class Namespace:
    name: str
    token: str = ""
    """To act as someone else than the administrator."""

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        login = [f"--token={self.token}"] if self.token else []
        return run("kubectl", *login, f"--namespace={self.name}", *arguments, stdin=stdin)

    def create(self) -> None:
        run("kubectl", "create", "namespace", self.name)
        wait_for("the default ServiceAccount", lambda: self.kubectl("get", "serviceaccounts", "--output=name"))

    def remove(self) -> None:
        # The namespace controller would let the pods run for some seconds more.
        self.kubectl("delete", "cgroups,cgp,deploy,sts,ds,cronjobs,jobs,pods", "--all", "--wait=false")
        run("kubectl", "delete", "namespace", self.name, "--wait=false")

    def apply(self, *objects: Body) -> None:
        self.kubectl("apply", "--filename=-", stdin="\n".join(map(json.dumps, objects)))

    def get(self, *arguments: str) -> Body:
        body: Body = json.loads(self.kubectl("get", "--output=json", *arguments))
        return body

    def pods(self, app: str, count: int = 1) -> list[Pod]:
        """Waits until there are exactly that many, all ready."""

        def ready() -> list[Pod] | None:
            items = self.get("pods", f"--selector=app={app}")["items"]
            settled = all(condition(each).get("status") == "True" for each in items)
            return list(map(Pod, items)) if settled and len(items) == count else None

        return wait_for(f"{count} ready pods of {app}", ready, timeout=240)

    def pod(self, app: str) -> Pod:
        return self.pods(app)[0]

    def wait(self, reference: str, reason: str = "Applied", *, pods: int | None = None, timeout: float = 180) -> Body:
        """Waits until the status of this generation gives that reason, for that many pods."""
        latest: Body = {}

        def reached() -> bool:
            latest.update(self.get(reference))
            ready = condition(latest)
            current = ready.get("observedGeneration") == latest["metadata"]["generation"]
            return current and ready["reason"] == reason and pods in (None, latest["status"]["matchedPods"])

        try:
            wait_for(f"{reference} to be {reason}", reached, timeout=timeout)
        except LabError as error:
            raise LabError(f"{error}: {json.dumps(latest.get('status'), indent=1)}") from None
        return latest
