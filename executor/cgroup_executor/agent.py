"""The agent's life: serve the node's slices until it is told to stop, whatever becomes of the API server."""

import logging
import random
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from cgroup_executor import locks
from cgroup_executor.host import Host
from cgroup_executor.imprint import Imprint
from cgroup_executor.kube import API_ERRORS, ApiError, Kube
from cgroup_executor.kubelet import Kubelet
from cgroup_executor.loop import Executor
from cgroup_executor.meter import Meter
from cgroup_executor.plan import Finding
from cgroup_executor.sentry import Sentry
from cgroup_executor.survey import Survey

log = logging.getLogger(__name__)

_RECONNECT_SECONDS, _SURVEY_SECONDS = 2, 10


def run(host: Host, kube: Kube, kubelet: Kubelet, *, name: str, check_seconds: float) -> None:
    with locks.held(host, locks.AGENT), locks.held(host, locks.WRITER):
        executor = Executor(host, kube, mode="Agent", name=name, check_seconds=check_seconds)
        executor.answers.on_error = lambda error: log.warning("The answer was not stored: %s", error)
        sentry, meter, survey = Sentry(executor), Meter(executor), Survey(executor.discovery, kubelet.cpu_settings)

        def on_imprint(cgroup_id: str, imprint: Imprint | None) -> list[Finding]:
            meter.on_imprint(cgroup_id, imprint)
            return sentry.on_imprint(cgroup_id, imprint)

        def keep_announcing() -> None:
            survey.update(time.monotonic())
            if not executor.announce("Running", cpus=(sent := survey.report)):
                raise ApiError("The operator has not made this node's CgroupNode yet")
            again_at = time.monotonic() + check_seconds
            while survey.report == sent and time.monotonic() < again_at:
                time.sleep(_SURVEY_SECONDS)
                survey.update(time.monotonic())

        def stop(*_: object) -> None:
            executor.post(lambda: setattr(executor, "listening", False))

        executor.on_imprint = on_imprint
        signal.signal(signal.SIGTERM, stop)
        for activity in (lambda: executor.follow(kube.follow_slices()), keep_announcing):
            threading.Thread(target=_repeat, args=(activity,), daemon=True).start()
        while executor.listening:
            executor.step(min(meter.sample(), sentry.patrol(), check_seconds))
        executor.finish()
        with suppress(*API_ERRORS):
            executor.announce("Finished", cpus=survey.report)


def _repeat(activity: Callable[[], None]) -> None:
    while True:
        try:
            activity()
        except Exception as error:
            log.warning("%s", error, exc_info=not isinstance(error, API_ERRORS))
        # At random, so that the nodes do not all come back at once.
        time.sleep(_RECONNECT_SECONDS * random.uniform(0.5, 1.5))
