"""The samples, their targets, and the table that shows both."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

NATIVE, AGENT, NEW_JOB, RUNNING_JOB = "native resize", "agent", "new Job", "running Job"


class Row(NamedTuple):
    work: str
    by: str
    unit: str = "ms"


class Target(NamedTuple):
    """Of the median: at most this much, or this many times that of another row."""

    bound: float
    times: Row | None = None
    at_least: bool = False


class Sample(NamedTuple):
    row: Row
    value: float
    target: Target | None = None


Samples = Iterator[Sample]


class Table:
    def __init__(self) -> None:
        self._values: dict[Row, list[float]] = defaultdict(list)
        self._targets: dict[Row, Target | None] = {}

    def add(self, sample: Sample) -> None:
        self._values[sample.row].append(sample.value)
        self._targets[sample.row] = sample.target

    def __str__(self) -> str:
        lines = ["| Work | By | Median | p99 | Samples | Target | Result |", "|---|---|--:|--:|--:|---|---|"]
        for row, values in self._values.items():
            p99 = sorted(values)[math.ceil(0.99 * len(values)) - 1]
            figures = (f"{_figure(statistics.median(values))} {row.unit}", _figure(p99), str(len(values)))
            lines.append(f"| {' | '.join((row.work, row.by, *figures, *self._judge(row)))} |")
        return "\n".join(lines)

    def _judge(self, row: Row) -> tuple[str, str]:
        if not (target := self._targets[row]):
            return "", ""
        found = statistics.median(self._values[row])
        if target.times:
            found /= statistics.median(self._values[target.times])
        verdict = "met" if (found >= target.bound if target.at_least else found <= target.bound) else "MISSED"
        if not target.times:
            return f"{target.bound:g} {row.unit}", verdict
        return f"{'at least ' * target.at_least}{target.bound:g}x {target.times.by}", f"{found:.2f}x, {verdict}"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
