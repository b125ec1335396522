"""How busy each CPU has been."""

import math
import re
from pathlib import Path

_SMOOTHING_SECONDS = 60


class CpuLoad:
    def __init__(self, proc: Path) -> None:
        self._file = proc / "stat"
        self._ticks: dict[int, tuple[int, int]] = {}
        self._load: dict[int, float] = {}
        self._read_at = -math.inf

    def sample(self, now: float) -> tuple[int, ...]:
        """In percent, by CPU number. It starts from the mean since the boot."""
        weight = 1 - math.exp((self._read_at - now) / _SMOOTHING_SECONDS)
        before, self._ticks, self._read_at = self._ticks, {}, now
        for number, counters in re.findall(r"^cpu(\d+) (.*)", self._file.read_text(), re.MULTILINE):
            cpu, ticks = int(number), list(map(int, counters.split()[:8]))  # Guests' time is in user time too.
            self._ticks[cpu] = total, idle = sum(ticks), ticks[3] + ticks[4]
            old_total, old_idle = before.get(cpu, (0, 0))
            busy = min(1, max(0, 1 - (idle - old_idle) / (total - old_total))) if total > old_total else 0
            self._load[cpu] = weight * busy + (1 - weight) * self._load.get(cpu, busy)
        return tuple(round(100 * self._load[cpu]) if cpu in self._ticks else 0 for cpu in range(max(self._ticks) + 1))
