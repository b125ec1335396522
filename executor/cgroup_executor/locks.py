"""Keeps a node to one writer. The kernel frees a lock when its process ends."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from cgroup_executor.host import Host

WRITER = "lock"
"""Taken before the first listing, so that an older plan can never be written over a newer one."""
AGENT = "agent-lock"
"""Held by an agent that runs or waits to, so that Jobs make way."""


@contextmanager
def held(host: Host, name: str, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    with (host.journals / name).open("w") as file:
        fcntl.flock(file, how)
        yield


def agent_present(host: Host) -> bool:
    try:
        with held(host, AGENT, fcntl.LOCK_SH | fcntl.LOCK_NB):
            return False
    except BlockingIOError:
        return True
