"""Each guard refuses, leaves the kernel as it was, and lets go when its cause does."""

import pytest

from lab import cluster
from lab.cluster import condition
from lab.commands import LabError, wait_for
from tests.e2e.steps import assert_undisturbed, assert_undone, limit, service_account, snapshots, start
from tests.manifests import MIB, cgroup, container, limit_range, pod, policy, quota, workload


def enforce(space, **hard):
    space.apply(quota(**hard))
    wait_for("the quota's status", lambda: space.get("quota/compute").get("status", {}).get("used"))


def allocatable(node, resource):
    return cluster.get(f"node/{node.name}")["status"]["allocatable"][resource]


def test_a_limit_range_bounds_containers_pods_and_ratios(space):
    space.apply(limit_range(min={"cpu": "10m", "memory": "48Mi"}, max={"cpu": "500m", "memory": "1Gi"}))
    target = start(space)
    group, before = target.cgroup(), snapshots(target)
    limit(space, app={"cpu": "400m"})

    assert "at most 500m" in limit(space, app={"cpu": 1, "pids": 77}, reason="LimitRangeViolated")
    wait_for("the other knob", lambda: group.read("pids.max") == "77")
    assert "not max" in limit(space, app={"cpu": "max"}, reason="LimitRangeViolated")
    assert "at least 48Mi" in limit(space, app={"cpu": "400m"}, pod={"memory": "32Mi"}, reason="LimitRangeViolated")
    assert (group.millicores, group.parent.memory) == (400, 64 * MIB)

    limit(space, app={"cpu": 1}, reason="LimitRangeViolated")
    space.apply(limit_range(maxLimitRequestRatio={"cpu": 50}))
    wait_for("the ratio", lambda: "ratio" in condition(space.get("cgroup/limits"))["message"])
    space.apply(limit_range("Pod", max={"cpu": "900m"}))
    wait_for("the pod's bound", lambda: "the pod at most 900m" in condition(space.get("cgroup/limits"))["message"])
    assert group.millicores == 400

    space.apply(limit_range("Pod", max={"cpu": "1"}))
    space.wait("cgroup/limits")
    assert group.millicores == 1000
    assert_undone(space, before)


def test_a_quota_counts_every_raise_and_values_hold_when_new_pods_overrun_it(space):
    enforce(space, cpu="1")
    space.apply(pod("other"))
    group, other = start(space).cgroup(), space.pod("other").cgroup()
    limit(space, app={"cpu": "600m"})
    assert "max is not possible" in limit(space, app={"cpu": "max"}, reason="QuotaExceeded")
    limit(space, app={"cpu": "600m"})
    assert "100m too much" in limit(space, "Pod/other", name="other", app={"cpu": "500m"}, reason="QuotaExceeded")
    assert (group.millicores, other.millicores) == (600, 200)

    limit(space, app={"cpu": "500m"})
    space.wait("cgroup/other")
    assert (group.millicores, other.millicores) == (500, 500)

    space.apply(pod("late"))
    assert "holds" in condition(space.wait("cgroup/other", "QuotaExceeded"))["message"]
    assert "not applied" in limit(space, app={"cpu": "550m"}, reason="QuotaExceeded")
    assert (group.millicores, other.millicores) == (500, 500)

    space.kubectl("delete", "pod/late")
    space.wait("cgroup/other")
    enforce(space, cpu="1050m")
    space.wait("cgroup/limits")
    assert (group.millicores, other.millicores) == (550, 500)


def test_a_pool_obeys_each_guard(space):
    enforce(space, cpu="700m")
    space.apply(workload("StatefulSet"))
    pods = space.pods("app", 2)
    before = snapshots(*pods)

    def shares(reason, expected, **fields):
        space.apply(policy(**{"budget": {"cpu": 1}} | fields))
        space.wait("cgp/pool", reason)
        wait_for(f"the shares {expected}", lambda: sorted(each.cgroup().millicores for each in pods) == expected)

    shares("QuotaExceeded", [200, 500])
    space.kubectl("delete", "quota/compute")
    shares("Applied", [500, 500])
    space.apply(limit_range(max={"cpu": "300m"}))
    shares("LimitRangeViolated", [300, 300])
    space.kubectl("delete", "limitrange/bounds")
    shares("Applied", [500, 500])
    cores = int(allocatable(pods[0].node, "cpu"))
    shares("ExceedsNode", [1000 * cores] * 2, budget={"cpu": 4 * cores})
    shares("Applied", [500, 500])
    assert_undone(space, before)


def test_a_limit_above_the_node_is_refused(space):
    target = start(space)
    cores = int(allocatable(target.node, "cpu"))
    assert f"only {cores} allocatable" in limit(space, app={"cpu": cores + 1}, reason="ExceedsNode")
    limit(space, pod={"memory": "1Pi"}, reason="ExceedsNode")
    assert (target.cgroup().millicores, target.cgroup().parent.memory) == (200, 64 * MIB)
    limit(space, app={"cpu": cores})
    assert target.cgroup().millicores == 1000 * cores


def test_a_guaranteed_pods_memory_raise_needs_unrequested_memory(space):
    target = start(space, container(request="200m"))
    half = int(allocatable(target.node, "memory").removesuffix("Ki")) // 2048 + 1
    space.apply(pod("hog", container(memory=f"{half}Mi"), node=target.node.name))
    space.pod("hog")

    assert "unrequested memory" in limit(space, app={"memory": f"{half}Mi"}, reason="ExceedsNode")
    assert target.cgroup().memory == 64 * MIB
    space.kubectl("delete", "pod/hog")
    space.wait("cgroup/limits")
    assert target.cgroup().memory == half * MIB
    assert space.pod("app").body["spec"]["containers"][0]["resources"]["requests"]["memory"] == f"{half}Mi"
    assert_undisturbed(space, target)


def test_a_tenant_sets_limits_at_home_and_needs_escalate_for_some(spaces):
    space, foreign = spaces(), spaces()
    target, neighbour = start(space), start(foreign)
    untouched = snapshots(neighbour)
    tenant = service_account(space, "tenant", "edit", "cgroup-operator-tenant")
    editor = service_account(space, "editor", "edit")

    tenant.apply(cgroup({"selector": {"matchLabels": {"app": "app"}}}, app={"cpu": "600m"}))
    tenant.wait("cgroup/limits", pods=1)
    assert (target.cgroup().millicores, snapshots(neighbour)) == (600, untouched)
    assert editor.get("cgroup/limits")["status"]["appliedPods"] == 1

    everyone = {"matchExpressions": [{"key": "x", "operator": "DoesNotExist"}]}
    forbidden = [
        lambda: editor.apply(cgroup(name="mine", app={"cpu": 1})),
        lambda: tenant.kubectl("delete", "cgroups", "--all", f"--namespace={foreign.name}"),
        lambda: tenant.apply(policy(None, namespaceSelector=everyone, budget={"cpu": 1})),
        lambda: tenant.get("cgroupslices"),
        lambda: tenant.get("cgroupnodes"),
        lambda: tenant.kubectl("patch", "cgroup/limits", "--subresource=status", "--type=merge", "--patch={}"),
    ]
    for attempt in forbidden:
        with pytest.raises(LabError, match="forbidden"):
            attempt()
    risky = {"cpuset": 0, "cpusetMems": 0, "cpuShare": 1, "cpuPeriod": "10ms", "pids": 99, "swap": 0}
    for knob, value in risky.items():
        for level in ("app", "pod"):
            with pytest.raises(LabError, match="needs the verb escalate"):
                tenant.apply(cgroup(**{level: {knob: value}}))

    limit(space, app={"pids": 50})
    tenant.kubectl("label", "cgroup/limits", "team=shop")
    rule = {"apiGroups": ["cgroup-operator.dev"], "resources": ["cgroups"], "verbs": ["escalate"]}
    space.apply(
        {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "e"}, "rules": [rule]}
    )
    space.kubectl("create", "rolebinding", "e", "--role=e", f"--serviceaccount={space.name}:tenant")
    limit(tenant, app={"pids": 99})
    assert target.cgroup().read("pids.max") == "99"
