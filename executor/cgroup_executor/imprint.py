"""What a pod's files held when they were last read back, to tell drift from the executor's own writes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from cgroup_executor import newcomers
from cgroup_executor.controllers.base import Controller, State
from cgroup_executor.discovery import Discovery, PodTree
from cgroup_executor.plan import PodPlan, Refusal
from cgroup_executor.request import Request
from cgroup_executor.volumes import Volumes
from cgroup_executor.writer import DryWriter


@dataclass(frozen=True)
class Imprint:
    discovery: Discovery
    plan: PodPlan
    tree: PodTree
    states: dict[type[Controller], State]
    fenced: bool = False

    @property
    def directories(self) -> Iterator[str]:
        """Where a write can mean drift, or a new directory a container."""
        yield self.tree.pod.directory()
        for controller, state in self.states.items():
            for group in state.keys() & self.tree.names.keys():
                yield group.directory(controller.file(next(iter(controller.files)), group))

    def request(self) -> Request:
        """To read with. It is not kept, as it holds whole mount tables."""
        host = self.discovery.host
        return Request(host, self.plan, self.tree, Volumes(host, self.plan, self.tree, {}), [])

    def drifted(self) -> bool:
        request = self.request()
        for controller, state in self.states.items():
            for group in state.keys() & self.tree.names.keys():
                # A container that has ended is no drift. Its pod keeps the room for the next one.
                with suppress(OSError):
                    if controller(request, DryWriter(self.tree)).read(group) != state[group]:
                        return True
        return False

    def has_newcomer(self) -> bool:
        with suppress(OSError, Refusal):
            _, tree = newcomers.locate(self.discovery, self.plan)
            # Any new cgroup has to be fenced, whether it has a name yet or not.
            unfenced = tree and self.fenced and set(tree.children) - set(self.tree.children)
            return bool(unfenced or (tree and set(tree.containers.values()) - set(self.tree.containers.values())))
        return False
