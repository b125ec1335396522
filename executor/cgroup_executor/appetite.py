"""From samples of a member's use to a figure that changes seldom: up at once, and down only after a calm."""

import math
from dataclasses import dataclass

from cgroup_executor.plan import MAX

FIRST_CALM_SECONDS, _LONGEST_CALM_SECONDS = 5, 300
_RELAPSE_SECONDS = 60


@dataclass
class Appetite:
    calm_since: float
    value: int | None = None
    """Twice the recent peak, or MAX while the limit binds and the need cannot be seen. None until it is known."""
    _peak: int = 0
    _calm_seconds: float = FIRST_CALM_SECONDS
    _fell_at: float = -math.inf

    def observe(self, use: int, *, pressed: bool, now: float) -> None:
        self._peak = max(self._peak, use)
        if pressed or (self.value is not None and use * 1.5 > self.value):
            self._rise(MAX if pressed else 2 * use, now)
        elif now >= self.calm_since + self._calm_seconds:
            if self.value is None or 2 * self._peak < 0.7 * self.value:
                self._fell_at = now if self.value else self._fell_at
                self.value = 2 * self._peak
            self.calm_since, self._peak = now, 0

    def _rise(self, value: int, now: float) -> None:
        # A workload that comes in bursts is watched for longer each time, until a calm spans them.
        if now < self._fell_at + max(_RELAPSE_SECONDS, self._calm_seconds):
            self._calm_seconds = min(2 * self._calm_seconds, _LONGEST_CALM_SECONDS)
        elif self._fell_at > -math.inf:
            self._calm_seconds = FIRST_CALM_SECONDS
        self.value, self.calm_since, self._peak, self._fell_at = value, now, 0, -math.inf
