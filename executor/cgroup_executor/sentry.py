"""Notices, through inotify, that a pod's files have changed, that it has a new container, or that pods come or go."""

import logging
import math
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from inotify_simple import Event, INotify, flags

from cgroup_executor.cgroupfs import Group
from cgroup_executor.imprint import Imprint
from cgroup_executor.loop import Executor
from cgroup_executor.plan import Finding, Reason, sources_of

log = logging.getLogger(__name__)

# Not MODIFY, which the kernel also sends for counters such as memory.events.
_EVENTS = flags.CLOSE_WRITE | flags.CREATE
# A new cgroup has no name until its runtime has set it up.
_FIRST_LOOK_SECONDS, _LOOKING_SECONDS = 0.003, 30
_MOST_REPAIRS, _IN_SECONDS = 20, 10
_UNWATCHED_SECONDS = 2
_GATHER_MILLISECONDS = 5  # Most events are the executor's own writes, which waking for each would slow.


@dataclass
class _Post:
    imprint: Imprint
    watches: dict[str, int] = field(default_factory=dict)
    """By directory."""
    new_cgroup_at: float = -math.inf
    repairs: deque[float] = field(default_factory=lambda: deque(maxlen=_MOST_REPAIRS))
    contested: bool = False
    """Another program undoes each repair, so repairs are left to the executor's slow retries."""
    lost: bool = False
    """It has undone the last one too."""


class Sentry:
    def __init__(self, executor: Executor) -> None:
        self._executor, self._inotify = executor, INotify()
        # By cgroup id.
        self._posts: dict[str, _Post] = {}
        self._written: set[str] = set()
        self._looks: dict[str, float] = {}
        """When to look for a new container."""
        self._owners: dict[int, str] = {}
        """By watch."""
        self._parents: dict[Group, int | None] = {}
        """The watches of the cgroups that hold pods."""
        self._parents_due = 0.0
        threading.Thread(target=self._listen, daemon=True).start()

    def patrol(self) -> float:
        """Has the pods that need it converged again. Returns the seconds until the next call."""
        now = time.monotonic()
        if self._executor.fence.stands and now >= self._parents_due:
            self._watch_parents(now)
        if self._executor.occupied(now):
            return math.inf
        for cgroup_id in [each for each in self._looks if self._looks[each] <= now and self._at_rest(each)]:
            self._look(cgroup_id, now)
        for cgroup_id in list(filter(self._at_rest, self._written)):
            self._written.remove(cgroup_id)
            self._inspect(cgroup_id, now)
        looks = [when for each, when in self._looks.items() if self._at_rest(each)]
        return min([*looks, self._parents_due if self._executor.fence.stands else math.inf]) - now

    def _watch_parents(self, now: float) -> None:
        for parent in self._executor.discovery.pod_parents:
            self._parents[parent] = self._add_watch(parent.directory(), flags.CREATE | flags.DELETE)
        self._parents_due = math.inf if all(self._parents.values()) else now + _UNWATCHED_SECONDS
        self._executor.look_for_pods()

    def _add_watch(self, directory: str, events: int) -> int | None:
        try:
            return int(self._inotify.add_watch(directory, events))
        except FileNotFoundError:
            return None
        except OSError as error:
            log.warning("Only the slow check covers %s (%s). Raise fs.inotify.max_user_watches.", directory, error)
            return None

    def _at_rest(self, cgroup_id: str) -> bool:
        return not self._executor.converging(cgroup_id)

    def _look(self, cgroup_id: str, now: float) -> None:
        post = self._posts[cgroup_id]
        del self._looks[cgroup_id]
        if post.imprint.has_newcomer():
            self._executor.redo(cgroup_id)
        if (waited := now - post.new_cgroup_at) < _LOOKING_SECONDS:
            self._looks[cgroup_id] = now + max(_FIRST_LOOK_SECONDS, waited / 8)

    def _inspect(self, cgroup_id: str, now: float) -> None:
        post = self._posts[cgroup_id]
        if post.lost or post.imprint.plan.resizing or not post.imprint.drifted():
            return
        if post.contested:
            post.lost = True
            return
        log.info("%s has drifted", post.imprint.plan.label)
        post.repairs.append(now)
        post.lost = len(post.repairs) == _MOST_REPAIRS and now - post.repairs[0] < _IN_SECONDS
        self._executor.redo(cgroup_id)

    def on_imprint(self, cgroup_id: str, imprint: Imprint | None) -> list[Finding]:
        if not imprint:
            if gone := self._posts.pop(cgroup_id, None):
                self._watch(cgroup_id, gone, set())
                self._written.discard(cgroup_id)
                self._looks.pop(cgroup_id, None)
            return []
        post = self._posts.setdefault(cgroup_id, _Post(imprint))
        post.imprint, post.contested, post.lost = imprint, post.lost, False
        self._watch(cgroup_id, post, set(imprint.directories))
        message = "Another program on the node keeps rewriting the pod's cgroup files. Stop it; this is retried."
        return [Finding(Reason.WRITE_FAILED, message, sources_of(imprint.plan.limits))] if post.contested else []

    def _watch(self, cgroup_id: str, post: _Post, directories: set[str]) -> None:
        for directory in post.watches.keys() - directories:
            # Controllers that are mounted together share a watch.
            if (watch := post.watches.pop(directory)) not in post.watches.values():
                del self._owners[watch]
                with suppress(OSError):  # Only some kernels end a watch with its cgroup.
                    self._inotify.rm_watch(watch)
        for directory in directories - post.watches.keys():
            if added := self._add_watch(directory, _EVENTS):
                post.watches[directory], self._owners[added] = added, cgroup_id
                self._suspect(cgroup_id)  # Of what happened before the watch began.

    def _suspect(self, cgroup_id: str) -> None:
        self._written.add(cgroup_id)
        self._looks[cgroup_id] = 0

    def _listen(self) -> None:
        while True:
            self._executor.post(partial(self._on_events, self._inotify.read(read_delay=_GATHER_MILLISECONDS)))

    def _on_events(self, events: list[Event]) -> None:
        if any(event.wd in self._parents.values() or event.mask & flags.Q_OVERFLOW for event in events):
            self._executor.look_for_pods()
        for event in events:
            if event.mask & flags.Q_OVERFLOW:
                for each in self._posts:
                    self._suspect(each)
            elif not (cgroup_id := self._owners.get(event.wd)):
                continue
            elif event.mask & flags.CREATE:
                self._posts[cgroup_id].new_cgroup_at, self._looks[cgroup_id] = time.monotonic(), 0
            elif event.name not in ("cgroup.procs", "tasks"):  # Each exec probe writes those.
                self._written.add(cgroup_id)
