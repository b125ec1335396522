"""Lists of CPUs or NUMA nodes, such as `2-5,8`, as bit masks."""

import operator
import re
from collections.abc import Iterable
from functools import lru_cache, reduce

HIGHEST = 8191  # The kernel's own bound.


@lru_cache(maxsize=4096)
def parse(text: str) -> int:
    mask = 0
    for part in text.split(",") if text.strip() else []:
        found = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:-\s*([0-9]{1,9})\s*)?", part)
        if not found:
            raise ValueError(f"{text!r} is not a list such as 2-5,8")
        first, last = int(found[1]), int(found[2] or found[1])
        if first > last:
            raise ValueError(f"the range {first}-{last} runs backwards: write {last}-{first}")
        if last > HIGHEST:
            raise ValueError(f"{last} is above the highest number, {HIGHEST}")
        mask |= (2 << last) - (1 << first)
    return mask


def union(masks: Iterable[int]) -> int:
    return reduce(operator.or_, masks, 0)


def members(mask: int) -> list[int]:
    return [number for number in range(mask.bit_length()) if mask >> number & 1]


def render(mask: int) -> str:
    runs = ((run.start(), run.end() - 1) for run in re.finditer("1+", f"{mask:b}"[::-1]))
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
