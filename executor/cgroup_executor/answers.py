"""Writes results into the slices' status, from a thread of its own, so that no pod waits for the API server."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from cgroup_executor.kube import Kube
from cgroup_executor.plan import PodPlan, PodResult, Slice, SliceStatus

_RETRY_SECONDS = 2


def _give_up(error: BaseException) -> None:
    raise error


class Answers:
    def __init__(self, kube: Kube, post: Callable[[Callable[[], None]], None]) -> None:
        self._kube, self._post = kube, post
        self._thread = ThreadPoolExecutor(1)
        self._slices: list[Slice] = []
        self._sent: dict[str, tuple[int, SliceStatus]] = {}
        """By slice UID, with the resource version that it led to. The watch may be behind."""
        self._outdated = self._sending = False
        self._paused_until = 0.0
        self.on_error: Callable[[BaseException], None] = _give_up

    @property
    def owed(self) -> bool:
        return self._outdated or self._sending

    def take(self, slices: list[Slice]) -> None:
        self._slices, self._outdated = slices, True
        self._sent = {uid: self._sent[uid] for item in slices if (uid := item.metadata.uid) in self._sent}

    def outdate(self) -> None:
        self._outdated = True

    def send(self, result_of: Callable[[Slice, PodPlan], PodResult | None], now: float) -> float:
        """Sends the next status that has news. Returns when to call again, if nothing happens before."""
        if self._sending or not self._outdated:
            return math.inf
        if now < self._paused_until:
            return self._paused_until
        for item in self._slices:
            version, sent = self._sent.get(item.metadata.uid, (0, item.status))
            stored = (sent if version >= int(item.metadata.resource_version) else item.status).pods
            known = {
                plan.uid: each for plan in item.spec.pods if (each := result_of(item, plan) or stored.get(plan.uid))
            }
            if any(result != stored.get(uid) for uid, result in known.items()):
                self._start(item, SliceStatus(known))
                return math.inf
        self._outdated = False
        return math.inf

    def _start(self, item: Slice, status: SliceStatus) -> None:
        self._sending = True
        call = self._thread.submit(self._kube.report_slice, item.metadata, status)
        call.add_done_callback(lambda done: self._post(partial(self._on_sent, item, status, done)))

    def _on_sent(self, item: Slice, status: SliceStatus, call: Future[str]) -> None:
        self._sending = False
        if error := call.exception():
            self._paused_until = time.monotonic() + _RETRY_SECONDS
            self.on_error(error)
        else:
            self._sent[item.metadata.uid] = int(call.result()), status
