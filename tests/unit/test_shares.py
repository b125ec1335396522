"""The arithmetic of pools."""

from hypothesis import given
from hypothesis import strategies as st

from cgroup_executor.plan import MAX
from cgroup_operator.planning.shares import Claim, Stake, allot, hand_over, steady

claim = st.builds(
    lambda least, room, **rest: Claim(least, min(MAX, least + room), **rest),
    st.integers(1, 300),
    st.integers(0, 900) | st.just(MAX),
    weight=st.integers(1, 5),
    rank=st.tuples(st.integers(0, 2)),
    starting=st.booleans(),
    appetite=st.none() | st.integers(0, 900) | st.just(MAX),
)
claims = st.dictionaries(st.sampled_from("abcdefgh"), claim)
policies = st.sampled_from(["spread", "binpack", "demand"])
totals = st.integers(0, 5000)


@given(policies, totals, claims, st.randoms())
def test_shares_keep_to_budget_and_bounds_and_waste_nothing_in_any_order(policy, total, members, rng):
    shares = allot(policy, total, members)
    assert all(each.least <= shares[key] <= each.most for key, each in members.items())
    floors, ceilings = (sum(getattr(each, bound) for each in members.values()) for bound in ("least", "most"))
    assert sum(shares.values()) == max(floors, min(total, ceilings))
    assert allot(policy, total, dict(rng.sample(list(members.items()), len(members)))) == shares


@given(totals, claims)
def test_demand_gives_each_its_even_share_or_all_that_it_wants(total, members):
    even, lent = allot("spread", total, members), allot("demand", total, members)
    for key, each in members.items():
        assert lent[key] == even[key] if each.appetite is None else lent[key] >= min(even[key] - 1, each.appetite)


@given(policies, totals, totals, claims)
def test_steady_shares_have_the_same_sum_and_stay_close_and_within_bounds(policy, total, earlier_total, members):
    exact = allot(policy, total, members)
    for before in (allot(policy, earlier_total, members), {key: share + 3 for key, share in exact.items()}):
        shares = steady(exact, before, members)
        assert sum(shares.values()) == sum(exact.values())
        for key, each in members.items():
            assert each.least <= shares[key] <= each.most
            assert abs(shares[key] - exact[key]) <= exact[key] / 20


def test_one_more_member_of_a_large_pool_changes_few_shares():
    old, new = ({str(n): Claim(10, MAX) for n in range(count)} for count in (200, 201))
    before = allot("spread", 200_000, old)
    after = steady(allot("spread", 200_000, new), before, new)
    assert sum(before[key] != after[key] for key in before) <= 20


@given(totals, claims, st.lists(st.none() | st.integers(1, 2000), min_size=8, max_size=8))
def test_a_handover_grows_only_into_free_room_and_ends_at_the_targets(total, members, held):
    targets = allot("spread", total, members)
    stakes = {
        key: Stake(targets[key], members[key].least, share, 0 if share else 700)
        for key, share in zip(members, held, strict=False)
    }
    granted = hand_over(total, stakes)
    assert all(granted[key] <= targets[key] for key in stakes)
    if any(granted[key] > (each.share or each.other) for key, each in stakes.items()):
        at_worst = sum(max(granted[key], each.share or each.other) for key, each in stakes.items())
        assert at_worst <= max(total, sum(targets.values()))
    assert (
        hand_over(total, {key: each._replace(share=granted[key], other=0) for key, each in stakes.items()}) == targets
    )
