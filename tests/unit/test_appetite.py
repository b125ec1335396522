from itertools import groupby

import pytest

from cgroup_executor.appetite import Appetite
from cgroup_executor.plan import MAX


def reports(need, seconds=1200):
    """The successive values, and their times, for a member that gets what it reports, from 20 to 1000."""
    appetite, seen = Appetite(0), []
    for now in (tick / 4 for tick in range(seconds * 4)):
        limit = 250 if appetite.value is None else min(max(20, appetite.value), 1000)
        use = min(need(now), limit)
        appetite.observe(use, pressed=use >= 0.7 * limit, now=now)
        seen.append((appetite.value, now))
    return [next(run) for _, run in groupby(seen, key=lambda each: each[0])]


def test_an_idle_member_lends_after_a_calm_and_asks_again_at_once():
    assert reports(lambda now: 0 if now < 100 else 5000) == [(None, 0), (0, 5), (MAX, 100)]


@pytest.mark.parametrize(
    "need",
    [
        lambda now: 200,
        lambda now: 150 + now * 37 % 90,
        lambda now: 300 * (now % 10 == 0),
        lambda now: 600 * (now % 40 < 2),
    ],
    ids=["steady", "noisy", "a probe every 10 s", "a burst every 40 s"],
)
def test_a_regular_load_comes_to_rest(need):
    value, since = reports(need)[-1]
    assert since < 300
    assert value >= max(need(tick / 4) for tick in range(400))
