"""Recognises containers that have started since the plan was made. Pod status tells of them a second later."""

import re
from contextlib import suppress

from msgspec.structs import replace

from cgroup_executor import mounts
from cgroup_executor.cgroupfs import Group
from cgroup_executor.discovery import Discovery, PodTree
from cgroup_executor.mounts import Mount
from cgroup_executor.plan import PodPlan


def locate(discovery: Discovery, plan: PodPlan) -> tuple[PodPlan, PodTree | None]:
    """The plan with the ids of the containers that run now, and its cgroups."""
    if not (tree := discovery.find(plan)):
        return plan, None
    known = {each.name: each for each in (*plan.containers, *plan.waiting)}
    absent = known.keys() - tree.containers.keys()
    strangers = tree.strangers if absent else {}
    names = {id_: _name_of(discovery, plan, tree, group) for id_, group in strangers.items()}
    arrived = {name: replace(known[name], id=id_) for id_, name in names.items() if name in absent}
    if not arrived:
        return plan, tree
    plan = replace(
        plan,
        containers=tuple(({each.name: each for each in plan.containers} | arrived).values()),
        waiting=tuple(each for each in plan.waiting if each.name not in arrived),
    )
    return plan, discovery.find(plan)


def _name_of(discovery: Discovery, plan: PodPlan, tree: PodTree, group: Group) -> str:
    for pid in sorted(tree.processes(group))[:1]:
        with suppress(OSError):
            return container_name(mounts.read(discovery.host.proc / str(pid)), plan.cgroup_id)
    return ""


def container_name(table: list[Mount], cgroup_id: str) -> str:
    """kubelet keeps each container's termination log in a directory of that container's name.

    Empty until the runtime has entered the container's root. It writes the spec's limits just before that, and
    what is read any earlier would be journalled as the originals.
    """
    source = re.compile(rf"/{cgroup_id}/containers/([^/]+)/[0-9a-f]+$")
    staged_roots = tuple(each.point.removesuffix("proc") for each in table if re.fullmatch(".+/proc", each.point))
    for mount in table:
        if (match := source.search(mount.root)) and not mount.point.startswith(staged_roots):
            return match[1]
    return ""
