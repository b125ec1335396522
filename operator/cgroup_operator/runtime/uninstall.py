"""Helm's pre-delete hook: take the operator's place, plan as if no object asked for anything, and name what is left."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from cgroup_executor.plan import Finding, Reason
from cgroup_operator.cluster.cache import DEPLOYMENT, Cache, PodKey, entries
from cgroup_operator.planning import executors
from cgroup_operator.runtime.client import ApiError, Client
from cgroup_operator.runtime.events import Events
from cgroup_operator.runtime.settings import Settings

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_MOST_EVENTS = 100

_Lead = Callable[[Callable[[], Awaitable[object]]], Awaitable[None]]


async def run(cache: Cache, client: Client, settings: Settings, lead: _Lead) -> None:
    looked = False

    async def restored() -> None:
        nonlocal looked
        looked = True
        while _claims_ready(cache) or any(not executors.why_unusable(cache, node) for node, _ in _left(cache).values()):  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)

    try:
        await client.merge(f"{DEPLOYMENT.path(settings.namespace, 'cgroup-operator')}/scale", {"spec": {"replicas": 0}})
    except ApiError as error:
        log.error("The operator was not stopped: %s", error)
    with suppress(TimeoutError):
        async with asyncio.timeout(settings.uninstall_seconds):
            await lead(restored)
    if looked:
        await _report(cache, Events(client))
    else:
        print("No pod was restored: the cluster could not be listed, or the Lease not won, in time.")


def _claims_ready(cache: Cache) -> bool:
    sources = (source for store in cache.sources.values() for source in store.all())
    conditions = (each for source in sources for each in source.status.get("conditions", ()))
    return any((each["type"], each["status"]) == ("Ready", "True") for each in conditions)


def _left(cache: Cache) -> dict[PodKey, tuple[str, str]]:
    """The node of each pod that is not restored, and the cause."""
    noted = (pod for pod in cache.pods.all() if pod.resize_notes and pod.live and not pod.terminating)
    left = {PodKey.of(pod): (pod.node, "Its spec still has a recorded limit.") for pod in noted}
    for item in cache.slices.all():
        for entry in entries(item):
            node, findings = item.spec.node_name, entry.result.findings if entry.result else ()
            problems = " ".join(each.message for each in findings if not each.reason.ready)
            silence = f"Node {node} is not Ready." if executors.why_unusable(cache, node) else "No executor answered."
            if problems or not entry.result or PodKey.of(entry.plan) not in left:
                left[PodKey.of(entry.plan)] = node, problems or silence
    return left


async def _report(cache: Cache, events: Events) -> None:
    left = sorted(_left(cache).items())
    for pod, (node, cause) in left:
        print(f"Not restored: pod {pod.namespace}/{pod.name} on {node}: {cause!r}")
    advice = "Replace the pod, or install cgroup-operator again."
    print(f"Pods that keep changed limits: {len(left)}. {advice}" if left else "Every pod is restored.")
    for pod, (_, cause) in left[:_MOST_EVENTS]:
        message = f"cgroup-operator was uninstalled before it could restore this pod. {advice} {cause}"
        await events.announce_on_pod(pod, Finding(Reason.EXECUTOR_UNAVAILABLE, message))
