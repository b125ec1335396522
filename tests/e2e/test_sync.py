"""spec.syncPodSpec."""

import pytest

from lab.cluster import condition
from lab.commands import wait_for
from tests.e2e.steps import (
    assert_undisturbed,
    assert_undone,
    hold_memory,
    limit,
    operator_stopped,
    resize,
    restart_container,
    snapshots,
    start,
)
from tests.manifests import MIB, container, quota


def resources(space, index=0, kind="containers"):
    return space.get("pod/app")["spec"][kind][index]["resources"]


def test_a_raise_in_use_outlives_a_native_resize_and_a_restart(space, node):
    target = start(space, container(cpu="1"), node=node)
    limit(space, app={"memory": "256Mi"})
    assert resources(space) == {"limits": {"cpu": "1", "memory": "256Mi"}, "requests": {"cpu": "10m", "memory": "64Mi"}}
    hold_memory(target, 150)

    resize(space, cpu="1500m")
    space.wait("cgroup/limits")
    assert (target.cgroup().millicores, target.cgroup().memory) == (1500, 256 * MIB)
    assert target.cgroup().memory_in_use > 140 * MIB
    assert_undisturbed(space, target)

    # With the operator stopped no Job covers it, so the limit can only come from its spec.
    with operator_stopped():
        restarted = restart_container(space, target)
        assert restarted.containers["app"]["resources"]["limits"]["memory"] == "256Mi"
        assert restarted.cgroup().memory == 256 * MIB
        space.kubectl("delete", "cgroup/limits")
    assert_undone(space, {})
    assert resources(space)["limits"] == {"cpu": "1500m", "memory": "64Mi"}
    assert (restarted.cgroup().memory, restarted.cgroup().parent.memory) == (64 * MIB, 64 * MIB)
    assert space.pod("app").restarts == 1


def test_undo_reaches_the_spec_under_a_full_page_cache(space, node):
    target = start(space, container(cpu="2"), node=node)
    limit(space, app={"memory": "200Mi", "cpu": 1})
    assert (target.cgroup().millicores, target.cgroup().memory) == (1000, 200 * MIB)
    target.sh(f"dd if=/dev/zero of=/data/{space.name} bs=1M count=150 conv=fsync")
    limit(space, app={"memory": "128Mi", "cpu": 1})
    assert resources(space)["limits"] == {"cpu": "2", "memory": "128Mi"}
    assert_undone(space, {})
    assert (resources(space)["limits"]["memory"], target.cgroup().parent.memory) == ("64Mi", 64 * MIB)
    target.sh(f"rm /data/{space.name}")
    assert_undisturbed(space, target)


def test_all_records_both_ways_and_keeps_a_pod_guaranteed(space):
    sidecar = container("helper", request="200m", restartPolicy="Always")
    target = start(space, container(request="200m"), initContainers=[sidecar])
    before, original = snapshots(target), resources(space)
    knobs = [{"name": "app", "cpu": "300m", "memory": "48Mi"}, {"name": "helper", "cpu": "100m", "memory": "96Mi"}]
    limit(space, containers=knobs, syncPodSpec="All")
    for found, asked in zip((resources(space), resources(space, kind="initContainers")), knobs, strict=True):
        assert found["limits"] == found["requests"] == {"cpu": asked["cpu"], "memory": asked["memory"]}

    limit(space, containers=knobs[:1], syncPodSpec="None")
    wait_for("the spec's own values", lambda: resources(space) == resources(space, kind="initContainers") == original)
    space.wait("cgroup/limits")
    assert (target.cgroup().millicores, target.cgroup().memory) == (300, 48 * MIB)
    assert_undone(space, before)
    assert_undisturbed(space, target)


@pytest.mark.parametrize("cause", ["resizePolicy", "exceeded quota", "something else has resized"])
def test_where_the_spec_cannot_have_it_the_file_does_and_status_says_so(space, cause):
    restarts = [{"resourceName": "memory", "restartPolicy": "RestartContainer"}] * (cause == "resizePolicy")
    target = start(space, container(request="200m", resizePolicy=restarts))
    if cause == "exceeded quota":
        space.apply(quota() | {"spec": {"hard": {"requests.memory": "100Mi"}}})
        wait_for("the quota's status", lambda: space.get("quota/compute").get("status", {}).get("used"))
    limit(space, app={"memory": "256Mi"})
    if cause == "something else has resized":
        resize(space, memory="96Mi", guaranteed=True)
    wait_for("the note", lambda: cause in condition(space.wait("cgroup/limits"))["message"])

    assert "can kill" in condition(space.get("cgroup/limits"))["message"]
    own = 96 if cause == "something else has resized" else 64
    assert (resources(space)["limits"]["memory"], target.cgroup().memory) == (f"{own}Mi", 256 * MIB)
    assert_undone(space, {})
    assert (resources(space)["limits"]["memory"], target.cgroup().memory) == (f"{own}Mi", own * MIB)
    assert_undisturbed(space, target)
