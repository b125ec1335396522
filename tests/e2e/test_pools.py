import pytest

from lab import cluster, fio, kernel
from lab.cluster import condition
from lab.commands import wait_for
from tests.e2e.steps import assert_undisturbed, assert_undone, hold_memory, limit, snapshots
from tests.manifests import MIB, container, pod, policy, workload

BUDGET = {"cpu": "1200m", "io": [{"volume": "data", "writeIOPS": 600}]}
BOUNDS = {"min": {"cpu": "100m", "writeIOPS": 50}, "max": {"cpu": "700m", "writeIOPS": 400}}
SHARES = {
    "Spread": {2: [(600, 300)] * 2, 3: [(400, 200)] * 3},
    "Binpack": {2: [(700, 400), (500, 200)], 3: [(700, 400), (400, 150), (100, 50)]},
}


def held_by_kernel(member):
    disk, group = member.node.disk(), member.cgroup()
    return group.millicores, (group.parent if member.node.unified else group).throttles(disk)["wiops"]


@pytest.mark.parametrize("strategy", SHARES)
def test_a_pool_follows_its_replicas(space, strategy):
    space.apply(workload("StatefulSet", "app", container(cpu="100m")))
    first_two = space.pods("app", 2)
    before = snapshots(*first_two)
    space.apply(policy(policy=strategy, budget=BUDGET, perPod=BOUNDS, releaseAfter="0s"))

    for replicas in (2, 3, 2):
        space.kubectl("scale", "statefulset/app", f"--replicas={replicas}")
        members = space.pods("app", replicas)
        status = space.wait("cgp/pool", pods=replicas)["status"]
        shares = SHARES[strategy][replicas]
        assert list(map(held_by_kernel, members)) == shares
        assert [(each["name"], each["cpu"], each["io"]) for each in status["members"]] == [
            (f"app-{index}", f"{cpu}m", [{"volume": "data", "writeIOPS": iops}])
            for index, (cpu, iops) in enumerate(shares)
        ]
        assert sum(fio.iops_together(members)) == pytest.approx(600, rel=0.1)

    assert space.kubectl("get", "cgp", "--no-headers").split()[1:6] == [
        strategy, "cpu=1200m,writeIOPS=600", "2/2", "True", "Applied"
    ]  # fmt: skip
    assert_undone(space, before)
    assert_undisturbed(space, *first_two)


def test_pods_join_and_leave_by_annotation(space):
    space.apply(pod("first", annotations={"cgroup-operator.dev/policy": "other, pool"}), pod("second"))
    first, second = space.pod("first").cgroup(), space.pod("second").cgroup()
    space.apply(policy(None, policy="spread", budget={"cpu": 1}, releaseAfter="3s"))
    for change, members, expected in [("-", 1, (1000, 200)), ("=pool", 2, (500, 500)), ("-", 1, (1000, 200))]:
        space.kubectl("annotate", "pod/second", f"cgroup-operator.dev/policy{change}")
        space.wait("cgp/pool", pods=members)
        assert second.millicores == expected[1]
        wait_for("the leaver's share", lambda: first.millicores == expected[0])  # noqa: B023


def test_floors_hold_when_the_budget_is_too_small_and_a_pool_holds_a_cgroup_down(space):
    space.apply(workload("StatefulSet", "app", container(request="150m")), policy(budget={"cpu": "100m"}))
    groups = [each.cgroup() for each in space.pods("app", 2)]
    space.wait("cgp/pool", "BudgetTooSmall")
    space.kubectl("wait", "cgp/pool", "--for=jsonpath={.status.appliedPods}=2")
    assert [group.millicores for group in groups] == [150, 150]

    space.apply(policy(budget={"cpu": 1}))
    assert "CgroupPolicy/pool" in limit(space, "Pod/app-0", app={"cpu": 2}, reason="Overridden")
    limit(space, "Pod/app-1", name="lower", app={"cpu": "300m"})
    assert condition(space.wait("cgp/pool"))["status"] == "True"
    assert [group.millicores for group in groups] == [500, 300]


def test_memory_and_disk_budgets_by_weight_for_one_container(space):
    space.apply(workload("StatefulSet", "app", container(), container("sidecar")))
    members = space.pods("app", 2)
    before = snapshots(*members)
    space.kubectl("annotate", "pod/app-0", "cgroup-operator.dev/weight=2")
    disk = {"volume": "data", "iops": 900, "readPercent": 20, "writeBPS": "30Mi"}
    space.apply(policy(container="app", budget={"memory": "300Mi", "io": [disk]}))
    status = space.wait("cgp/pool", pods=2)["status"]
    for member, parts in zip(members, (2, 1), strict=True):
        assert (member.cgroup().memory, member.cgroup("sidecar").memory) == (parts * 100 * MIB, 64 * MIB)
        rates = {"riops": parts * 60, "wiops": parts * 240, "wbps": parts * 10 * MIB}
        assert [member.cgroup(name).throttles(member.node.disk()) for name in ("app", "sidecar")] == [rates, {}]
    assert [(each["memory"], each["io"][0]["writeBPS"]) for each in status["members"]] == [
        ("200Mi", "20Mi"),
        ("100Mi", "10Mi"),
    ]

    hold_memory(members[0], 150)
    space.kubectl("annotate", "pod/app-1", "cgroup-operator.dev/weight=4")
    space.wait("cgp/pool", "MemoryInUse")
    wait_for("the disk's handover", lambda: members[1].cgroup().throttles(members[1].node.disk())["wiops"] == 480)
    assert [each.cgroup().memory for each in members] == [200 * MIB, 100 * MIB]
    members[0].sh("killall dd")
    space.wait("cgp/pool")
    assert [each.cgroup().memory for each in members] == [100 * MIB, 200 * MIB]
    assert_undone(space, before)
    assert_undisturbed(space, *members)


def test_a_percentage_of_each_node_then_of_a_selected_one(space):
    places = {"first": "n1", "second": "n1", "alone": "n2"}
    space.apply(
        *(pod(name, node=node, annotations={"cgroup-operator.dev/policy": "pool"}) for name, node in places.items())
    )
    groups = [space.pod(name).cgroup().parent for name in places]
    half = 500 * int(cluster.get("node/n1")["status"]["allocatable"]["cpu"])
    space.apply(policy(None, scope="Node", budget={"cpu": "50%"}))
    space.wait("cgp/pool", pods=3)
    assert [group.millicores for group in groups] == [half // 2, half // 2, half]

    space.apply(policy(None, scope="Node", nodeSelector={"kubernetes.io/hostname": "n2"}, budget={"cpu": "50%"}))
    space.wait("cgp/pool", pods=1)
    assert [group.millicores for group in groups] == [200, 200, half]
    space.apply(policy(None, budget={"cpu": "50%"}))
    assert "scope: Node" in condition(space.wait("cgp/pool", "Invalid"))["message"]


def test_two_namespaces_share_a_disk_and_a_third_cannot_join(space, spaces):
    teams, node = [space, spaces(), spaces()], kernel.node("n1")
    for index, team in enumerate(teams):
        asks = {"cgroup-operator.dev/cluster-policy": space.name, "cgroup-operator.dev/weight": "9"} if index else {}
        team.apply(pod(f"app-{index}", container(cpu="1"), node="n1", annotations=asks))
    *members, outsider = (team.pod(f"app-{index}") for index, team in enumerate(teams))
    before = snapshots(*members, outsider)
    for team in teams[:2]:
        team.kubectl("label", "namespace", team.name, f"disk={space.name}")

    selector, budget = {"matchLabels": {"disk": space.name}}, {"io": [{"device": node.disk(), "writeIOPS": 600}]}
    space.apply(policy(None, name=space.name, namespaceSelector=selector, budget=budget, maxWeight=2))
    try:
        status = space.wait(f"ccgp/{space.name}", pods=2)["status"]
        assert [each["namespace"] for each in status["members"]] == [team.name for team in teams[:2]]
        assert fio.iops_together(members) == [pytest.approx(200, rel=0.1), pytest.approx(400, rel=0.1)]
        assert outsider.cgroup().throttles(node.disk()) == {}
    finally:
        space.kubectl("delete", "ccgp", space.name)
    wait_for("the undo", lambda: snapshots(*members, outsider) == before)


@pytest.mark.only_with("agent")
def test_demand_lends_cpu_and_iops_and_takes_them_back(space, node):
    load = ["sh", "-c", f"(while :; do :; done) & exec {fio.endless('/data/$HOSTNAME')}"]
    space.apply(workload("StatefulSet", "app", container(cpu="400m", memory="256Mi", command=load), node=node.name))
    busy, sleeper = groups = [each.cgroup() for each in space.pods("app", 2)]
    disk = node.disk()
    wait_for("fio to start", lambda: all(group.writes(disk) > 300 for group in groups))

    def held():
        return [
            (
                min(each.millicores, each.parent.millicores),
                (each.parent if node.unified else each).throttles(disk).get("wiops"),
            )
            for each in groups
        ]

    sleeper.signal("STOP")
    space.apply(policy(policy="Demand", budget={"cpu": "800m", "io": [{"volume": "data", "writeIOPS": 200}]}))
    wait_for("the loan", lambda: held() == [(760, 190), (40, 10)])
    assert busy.cpu_use(2) > 500
    sleeper.signal("CONT")
    wait_for("the even shares", lambda: held() == [(400, 100), (400, 100)], timeout=30)


@pytest.mark.only_with("jobs")
def test_demand_without_an_agent_is_spread_and_says_why(space):
    space.apply(workload("StatefulSet"), policy(policy="demand", budget={"cpu": 1}))
    members = space.pods("app", 2)
    assert "has no agent" in condition(space.wait("cgp/pool", pods=2))["message"]
    assert [each.cgroup().millicores for each in members] == [500, 500]
