"""Where the executor's pod sees its node. The chart mounts these."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Host:
    # Outside /sys, where containerd's AppArmor profile would deny writes.
    cgroups: Path = Path("/host/cgroup")
    dev: Path = Path("/host/dev")
    journals: Path = Path("/host/journals")
    systemd_socket: Path = Path("/host/systemd/private")
    proc: Path = Path("/proc")
    sys: Path = Path("/sys")
