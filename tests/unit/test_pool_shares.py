import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgroup_executor.plan import Finding, Reason
from cgroup_operator.cluster.sources import SourceKey
from cgroup_operator.planning.members import START_SECONDS
from cgroup_operator.planning.pools import EVEN_OUT_SECONDS
from tests.manifests import MIB, cgroup, container, policy
from tests.unit.world import World, running_pod


def member(ordinal, *containers, **fields):
    return running_pod(f"app-{ordinal}", *containers, owner="StatefulSet/app", **fields)


def shares(*objects, world=None):
    world = world or World()
    world.put(*objects)
    world.converge()
    return {pod: value for (pod, container, _), value in world.limits().items() if not container}


@given(
    st.sampled_from(["Spread", "Binpack"]),
    st.integers(10, 6000),
    st.lists(st.tuples(st.integers(0, 500), st.booleans()), min_size=1, max_size=6),
    st.randoms(),
)
def test_shares_keep_to_budget_and_bounds_in_any_order(strategy, budget, members, rng):
    pods = [member(n, container(request=f"{request}m"), ready=ready) for n, (request, ready) in enumerate(members)]
    pool = policy(policy=strategy, budget={"cpu": f"{budget}m"}, perPod={"max": {"cpu": 1}})
    floors = {f"app-{n}": max(request, 10) for n, (request, _) in enumerate(members)}
    given_out = shares(pool, *pods)
    assert all(floors[name] <= given_out[name] <= 1000 for name in floors)
    assert sum(given_out.values()) == max(sum(floors.values()), min(budget, 1000 * len(pods)))
    assert shares(*rng.sample(pods, len(pods)), pool) == given_out


def test_binpack_fills_by_priority_then_ordinal_up_to_each_pods_own_limit():
    pods = [member(10), member(2), member(11, priority=5)]
    assert shares(policy(policy="Binpack", budget={"cpu": "350m"}), *pods) == {
        "app-11": 200,
        "app-2": 140,
        "app-10": 10,
    }


def test_binpack_gives_a_starting_pod_an_even_share_for_a_while():
    world, pool = World(), policy(policy="Binpack", budget={"cpu": 1}, perPod={"max": {"cpu": 1}})
    assert shares(pool, member(0), member(1, ready=False), world=world) == {"app-0": 500, "app-1": 500}
    world.now += START_SECONDS
    world.planner.outdate(SourceKey("shop", "CgroupPolicy/pool"))
    assert shares(world=world) == {"app-0": 990, "app-1": 10}


def test_binpack_with_nothing_to_fill_up_to_is_invalid():
    world = World()
    assert shares(policy(policy="Binpack", budget={"cpu": 1}), member(0, container(cpu=None)), world=world) == {}
    assert world.reason("CgroupPolicy/pool") == "Invalid"


def test_a_terminating_pod_counts_and_a_finished_one_does_not():
    leaving, finished = member(1), member(2) | {"status": {"phase": "Succeeded"}}
    world = World()
    shares(policy(budget={"cpu": 1}, releaseAfter="0s"), member(0), leaving, member(2), world=world)
    leaving["metadata"]["deletionTimestamp"] = "2027-01-01T00:00:00Z"
    assert shares(leaving, finished, world=world) == {"app-0": 500, "app-1": 500}


def test_the_lowest_of_two_pools_and_a_cgroup_holds():
    pools = [policy(budget={"cpu": 2}), policy(name="tight", budget={"cpu": 1})]
    assert shares(*pools, member(0)) == {"app-0": 1000}
    assert shares(*pools, member(0), cgroup("Pod/app-0", pod={"cpu": 0.5})) == {"app-0": 500}
    assert shares(*pools, member(0), cgroup("Pod/app-0", pod={"cpu": "max"})) == {"app-0": 1000}


def test_a_share_that_is_held_down_says_by_whom_and_still_lifts_the_containers():
    world = World()
    shares(policy(budget={"cpu": 2}), policy(name="tight", budget={"cpu": 1}), member(0), world=world)
    assert "CgroupPolicy/tight holds it to 1," in world.status("CgroupPolicy/pool").members[0].message
    shares(cgroup("Pod/app-0", pod={"cpu": 0.9}), world=world)
    assert [(limit.value, limit.shared) for limit in world.cache.entries_on("n1")[0].plan.limits] == [(900, True)]


def test_a_broken_pool_does_not_keep_a_deleted_cgroups_value():
    world = World()
    shares(policy(budget={"cpu": 2}), member(0), cgroup("Pod/app-0", pod={"cpu": 0.1}), world=world)
    shares(policy(budget={"cpu": "1n"}), world=world)
    world.delete("Cgroup/limits")
    assert shares(world=world) == {}


def test_an_init_container_without_a_limit_does_not_stop_binpack():
    pod = member(0, initContainers=[container("setup", cpu=None)])
    assert shares(policy(policy="Binpack", budget={"cpu": 1}), pod) == {"app-0": 200}


def stored(world):
    while world.write():
        pass
    return [value for _, value in sorted(world.limits().items())]


def weighing(weight, ordinal=0, **fields):
    return member(ordinal, annotations={"cgroup-operator.dev/weight": weight}, **fields)


def test_growth_waits_for_the_shrink_even_under_a_new_operator():
    world = World()
    shares(policy(budget={"cpu": 1}), member(0), member(1, node="n2"), world=world)
    world.put(weighing("3"))
    assert stored(world) == [500, 250]
    world = world.restarted()
    world.confirm(nodes=["n1"])
    assert (stored(world), world.reason("CgroupPolicy/pool")) == ([500, 250], "Pending")
    world.confirm()
    assert stored(world) == [750, 250]


def test_growth_that_is_sent_but_not_confirmed_still_counts():
    world = World()
    shares(policy(budget={"cpu": 1}), member(0), member(1, node="n2"), world=world)
    world.put(weighing("3"))
    stored(world), world.confirm(), stored(world)
    world.put(member(0), weighing("3", 1, node="n2"))
    assert stored(world.restarted()) == [250, 250]


def test_a_newcomer_is_capped_at_once_and_grows_with_the_room():
    world = World()
    shares(policy(budget={"cpu": 1}), member(0), world=world)
    world.put(member(1, node="n2"))
    assert stored(world) == [500, 10]
    assert shares(world=world) == {"app-0": 500, "app-1": 10}
    world.confirm()
    assert shares(world=world) == {"app-0": 500, "app-1": 500}


def test_a_leavers_share_is_held_for_its_replacement_and_then_released():
    world = World()
    shares(policy(budget={"cpu": 1}), member(0), member(1), world=world)
    world.delete("Pod/app-1")
    assert shares(world=world) == {"app-0": 500}
    assert shares(member(2), world=world) == {"app-0": 500, "app-2": 500}
    world.delete("Pod/app-2")
    world.converge()
    world.now += 10
    world.planner.outdate(SourceKey("shop", "CgroupPolicy/pool"))
    assert shares(world=world) == {"app-0": 1000}


def test_a_rollout_rewrites_few_members_and_ends_even():
    world, changed = World(), 0
    before = shares(policy(budget={"cpu": 60}), *map(member, range(60)), world=world)
    for step in range(10):
        for change in (lambda n: world.put(member(60 + n)), lambda n: world.delete(f"Pod/app-{n}")):
            change(step)
            after = shares(world=world)
            changed, before = changed + sum(after.get(name, share) != share for name, share in before.items()), after
    assert changed < 60, "the whole rollout should cost less than one rewrite of every member"
    for _ in range(2):
        world.now += EVEN_OUT_SECONDS
        world.planner.outdate(SourceKey("shop", "CgroupPolicy/pool"))
        world.converge()
    assert set(shares(world=world).values()) == {1000}


def test_a_weight_that_is_no_number_counts_as_one_and_is_named():
    world = World()
    given_out = shares(policy(budget={"cpu": 1}), weighing("heavy"), weighing(" 0.25 ", 1), world=world)
    assert given_out == {"app-0": 800, "app-1": 200}
    assert "cgroup-operator.dev/weight" in world.status("CgroupPolicy/pool").conditions[0].message


def test_a_containers_share_is_held_down_by_its_pods_value_and_spares_the_other_containers():
    world, pod = World(), member(0, container(), container("other"))
    limits = cgroup("Pod/app-0", pod={"cpu": 0.4}, containers=[{"name": "app", "cpu": 3}, {"name": "other", "cpu": 2}])
    shares(policy(container="app", budget={"cpu": 1}), limits, pod, world=world)
    assert {name: value for (_, name, _), value in world.limits().items()} == {"": 400, "app": 400, "other": 2000}
    assert world.reason() == "Overridden"


def test_a_cluster_pool_follows_its_namespaces_labels_and_can_be_voluntary():
    def namespace(**labels):
        return {"kind": "Namespace", "metadata": {"name": "shop", "labels": labels}}

    world, asking = World(), member(1, annotations={"cgroup-operator.dev/cluster-policy": "pool"})
    spec = {"namespaceSelector": {"matchLabels": {"tier": "gold"}}, "budget": {"cpu": 1}, "releaseAfter": "0s"}
    assert shares(namespace(), policy(None, **spec), member(0), asking, world=world) == {}
    assert shares(namespace(tier="gold"), world=world) == {"app-0": 500, "app-1": 500}
    assert shares(policy(None, join="Annotation", **spec), world=world) == {"app-1": 1000}
    assert world.reason("ClusterCgroupPolicy/pool") == "Applied"
    assert shares(namespace(), world=world) == {}


def test_a_dead_nodes_member_does_not_press_its_replacements_memory():
    world = World()
    shares(policy(budget={"memory": "4Gi"}), member(0, container(memory=None)), world=world)
    world.silent["n1"] = "Node n1 is not Ready."
    given_out = shares(member(1, container(memory=None), node="n2"), world=world)
    assert given_out == {"app-0": 4096 * MIB, "app-1": 2048 * MIB}
    assert world.reason("CgroupPolicy/pool") == "ExecutorUnavailable"


def test_the_request_of_a_pod_that_does_not_run_takes_only_an_even_share():
    unstarted = member(1, container(cpu=None) | {"resources": {"requests": {"cpu": "1000"}}}) | {"status": {}}
    assert shares(policy(budget={"cpu": 1}), member(0), unstarted) == {"app-0": 500}


@pytest.mark.parametrize(
    ("reason", "source", "grown"),
    [
        (Reason.WRITE_FAILED, "CgroupPolicy/pool", 500),
        (Reason.UNSUPPORTED, "CgroupPolicy/pool", 500),
        (Reason.WRITE_FAILED, "Cgroup/another", 750),
    ],
)
def test_a_shrink_that_the_node_refuses_frees_nothing(reason, source, grown):
    world = World()
    shares(policy(budget={"cpu": 1}), member(0), member(1, node="n2"), world=world)
    world.put(weighing("3"))
    stored(world)
    world.confirm(Finding(reason, "No.", (source,)), nodes=["n2"])
    assert stored(world) == [grown, 250]
