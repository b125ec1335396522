"""A Job's life: serve the node's slices, wait a little for more, and leave without missing one."""

import threading
import time
from contextlib import suppress

from cgroup_executor import locks
from cgroup_executor.host import Host
from cgroup_executor.kube import Kube
from cgroup_executor.loop import Executor
from cgroup_executor.sentry import Sentry

_LIFETIME_SECONDS = 120  # Well within the Job's deadline.
_STEP_SECONDS, _LOCK_SECONDS = 0.25, 0.02


def run(host: Host, kube: Kube, *, name: str, idle_seconds: float) -> None:
    # Not a blocking wait, which would never end if an agent came and won the lock.
    while not locks.agent_present(host):
        with suppress(locks.Taken), locks.held(host, locks.WRITER, wait=False):
            _serve(host, kube, name, idle_seconds)
            return
        time.sleep(_LOCK_SECONDS)


def _serve(host: Host, kube: Kube, name: str, idle_seconds: float) -> None:
    executor, states = Executor(host, kube, mode="Job", name=name), kube.follow_slices()
    # The resize that follows a memory raise rewrites all of the container's files. The next plan mends that too,
    # only later, so a node that is out of inotify instances does without.
    sentry = None
    with suppress(OSError):
        sentry = Sentry(executor)
        executor.on_imprint = sentry.on_imprint
    executor.take(next(states))
    while executor.occupied(time.monotonic()):
        executor.step(_STEP_SECONDS)
    listener = threading.Thread(target=executor.follow, args=(states,), daemon=True)
    listener.start()
    executor.announce("Running")
    closing_time = time.monotonic() + _LIFETIME_SECONDS
    while listener.is_alive() and not locks.agent_present(host):
        now = time.monotonic()
        if now > closing_time or (now > executor.last_news + idle_seconds and not executor.busy):
            break
        executor.step(min(sentry.patrol(), _STEP_SECONDS) if sentry else _STEP_SECONDS)

    # The operator starts another Job for any plan that it writes after this, and the listing has the rest.
    executor.listening = False
    executor.announce("Finished")
    executor.take(next(kube.follow_slices()))
    executor.finish()
