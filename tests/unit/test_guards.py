import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgroup_executor.plan import Finding, Reason
from tests.manifests import MIB, cgroup, container, limit_range, policy, quota
from tests.unit.world import World, running_pod

NAMESPACE = {"kind": "Namespace", "metadata": {"name": "shop", "labels": {"tier": "shared"}}}
EVERYONE = {"selector": {"matchExpressions": [{"key": "app", "operator": "Exists"}]}}


def raised(name, **knobs):
    return cgroup(f"Pod/{name}", name=name, app=knobs, syncPodSpec="None")


edits = st.tuples(st.sampled_from("abc"), st.sampled_from([None, 100, 300, 500, 900]))


@given(st.lists(edits | st.sampled_from(["write", "confirm", "restart"]), max_size=30))
def test_what_kernels_may_hold_never_passes_the_quota_and_all_that_fits_is_granted(steps):
    world, asked, kernels = World(), {}, {name: {200} for name in "abc"}
    world.put(quota(cpu="1300m"), *map(running_pod, "abc"))
    for step in [*steps, *["write", "confirm"] * 5]:
        stored = {name: world.limits().get((name, "app", "cpu"), 200) for name in "abc"}
        if step == "write":
            world.write()
            for name in "abc":
                kernels[name].add(world.limits().get((name, "app", "cpu"), 200))
        elif step == "confirm":
            world.confirm()
            kernels = {name: {value} for name, value in stored.items()}
        elif step == "restart":
            world = world.restarted()
        elif step[1]:
            asked[step[0]] = step[1]
            world.put(raised(step[0], cpu=f"{step[1]}m"))
        elif asked.pop(step[0], None):
            world.delete(f"Cgroup/{step[0]}")
        assert sum(max(200, *values) for values in kernels.values()) <= 1300
    room = 1300 - sum(max(200, value) for value in stored.values())
    for name, value in asked.items():
        assert (world.reason(f"Cgroup/{name}") == "Applied") == (stored[name] == value)
        assert stored[name] == value or value - max(200, stored[name]) > room


@pytest.mark.parametrize("retreats", [[None], ["70Mi"], [None, "70Mi"], ["70Mi", None]])
def test_memory_that_cannot_be_taken_back_yet_still_counts(retreats):
    world = World()
    world.put(quota(memory="400Mi"), running_pod("a"), running_pod("b", node="n2"), raised("a", memory="300Mi"))
    world.converge()
    world.put(raised("b", memory="300Mi"))
    for memory in retreats:
        world.put(raised("a", memory=memory)) if memory else world.delete("Cgroup/a")
        world.write()
        world.confirm(Finding(Reason.MEMORY_IN_USE, "Waits.", ("Cgroup/a",)))
    assert world.reason("Cgroup/b") == "QuotaExceeded"
    world.confirm()
    world.converge()
    assert world.limits()["b", "app", "memory"] == 300 * MIB


@pytest.mark.parametrize(
    ("scoping", "reason"),
    [
        ({"scopes": ["NotTerminating", "NotBestEffort"]}, "QuotaExceeded"),
        ({"scopes": ["Terminating"]}, "Applied"),
        ({"scopes": ["CrossNamespacePodAffinity"]}, "Applied"),
        *(
            ({"scopeSelector": {"matchExpressions": [{"scopeName": "PriorityClass", **rule}]}}, reason)
            for rule, reason in [
                ({"operator": "In", "values": ["gold"]}, "QuotaExceeded"),
                ({"operator": "NotIn", "values": ["gold"]}, "Applied"),
            ]
        ),
    ],
)
def test_a_quota_binds_only_the_pods_in_its_scopes(scoping, reason):
    world, scoped = World(), quota(cpu="300m")
    world.put(
        scoped | {"spec": scoped["spec"] | scoping}, running_pod(priorityClassName="gold"), cgroup(app={"cpu": 1})
    )
    world.converge()
    assert world.reason() == reason


def test_a_max_from_before_the_quota_holds_but_lets_no_other_container_grow():
    def asking(cpu):
        return cgroup(containers=[{"name": "app", "cpu": "max"}, {"name": "side", "cpu": cpu}])

    world = World()
    world.put(running_pod("app", container(), container("side")), asking("300m"))
    world.converge()
    before = world.limits()
    world.put(quota(cpu="1"), asking("900m"))
    world.converge()
    assert (world.reason(), world.limits()) == ("QuotaExceeded", before)
    world.put(asking("250m"))
    world.converge()
    assert world.limits() == before | {("app", "side", "cpu"): 250}


def test_lifting_a_pods_cap_does_not_free_a_container_past_the_limit_range():
    world = World()
    world.put(limit_range(max={"cpu": 1}), running_pod(), cgroup(app={"cpu": 8}, pod={"cpu": 1}))
    world.converge()
    world.put(cgroup(app={"cpu": 8}))
    world.converge()
    assert (world.reason(), world.limits()) == ("LimitRangeViolated", {})


def test_a_refused_winner_leaves_the_knob_to_the_next_and_a_dry_run_foresees_it():
    world = World()
    world.put(limit_range(max={"cpu": 1}), running_pod(), cgroup(app={"cpu": 1}))
    world.put(
        cgroup(name="high", app={"cpu": 2}, priority=1), cgroup(name="dry", app={"cpu": 3}, priority=2, dryRun=True)
    )
    world.converge()
    assert (world.reason(), world.reason("Cgroup/high")) == ("Applied", "LimitRangeViolated")
    assert "Would be LimitRangeViolated" in world.status("Cgroup/dry").conditions[0].message


def test_a_refused_cgroup_is_no_way_out_of_a_cluster_pool():
    world, pool = World(), policy(None, namespaceSelector={"matchLabels": {"tier": "shared"}}, budget={"cpu": "150m"})
    world.put(NAMESPACE, limit_range(min={"cpu": "100m"}), running_pod(), pool, cgroup(pod={"cpu": "20m"}))
    world.converge()
    assert (world.reason(), world.limits()) == ("LimitRangeViolated", {("app", "", "cpu"): 150})


def test_what_a_guard_keeps_from_one_member_goes_to_the_others():
    world, small = World(), running_pod("b", container(request="100m"))
    world.put(
        limit_range(maxLimitRequestRatio={"cpu": 20}), running_pod("a"), small, policy(EVERYONE, budget={"cpu": 1})
    )
    world.converge()
    assert world.limits() == {("a", "", "cpu"): 200, ("b", "", "cpu"): 800}
    assert world.reason("CgroupPolicy/pool") == "Applied"


def test_a_small_sidecar_does_not_hold_down_its_pods_share():
    world, pod = World(), running_pod("app", container(cpu="2", request="1"), container("side", cpu="50m"))
    world.put(limit_range(maxLimitRequestRatio={"cpu": 10}), pod, policy(EVERYONE, budget={"cpu": 3}))
    world.converge()
    assert world.limits() == {("app", "", "cpu"): 3000, ("app", "side", "cpu"): 100}
    assert world.reason("CgroupPolicy/pool") == "Applied"


def test_containers_may_share_what_their_pod_has_already():
    world, pod = World(), running_pod("app", container(), container("other"))
    world.put(quota(cpu="400m"), pod, cgroup(pod={"cpu": "400m"}, containers=[{"name": "*", "cpu": "400m"}]))
    world.converge()
    assert world.reason() == "Applied"


def test_a_pool_counts_a_raise_that_it_has_not_been_able_to_take_back():
    world = World()
    world.put(running_pod("a"), running_pod("b", node="n2"), raised("a", memory="900Mi"))
    world.converge()
    world.put(policy(EVERYONE, budget={"memory": "1000Mi"}))
    for _ in range(3):
        world.write()
        world.confirm(Finding(Reason.MEMORY_IN_USE, "Waits.", ("CgroupPolicy/pool",)), nodes=["n1"])
        world.confirm(nodes=["n2"])
    assert world.limits()["b", "", "memory"] <= 100 * MIB
