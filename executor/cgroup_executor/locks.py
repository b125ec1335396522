"""Keeps a node to one writer. The kernel frees a lock when its process ends."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from cgroup_executor.host import Host

WRITER = "lock"
"""Taken before the first listing, so that an older plan can never be written over a newer one."""
AGENT = "agent-lock"
"""Held by an agent that runs or waits to, so that Jobs make way."""


class Taken(Exception):
    pass


@contextmanager
def held(host: Host, name: str, *, wait: bool = True, shared: bool = False) -> Iterator[None]:
    with (host.journals / name).open("w") as file:
        try:
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            raise Taken from None
        yield


def agent_present(host: Host) -> bool:
    try:
        with held(host, AGENT, wait=False, shared=True):
            return False
    except Taken:
        return True
