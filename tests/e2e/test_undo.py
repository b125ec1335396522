import pytest

from lab.cluster import condition
from lab.commands import wait_for
from tests.e2e.steps import (
    assert_undisturbed,
    assert_undone,
    await_release,
    events,
    limit,
    operator_stopped,
    resize,
    snapshots,
    start,
)
from tests.manifests import MIB, cgroup, workload

MANY_KNOBS = {
    "app": {"cpu": "1200m", "memory": "200Mi", "cpuset": 0, "io": [{"volume": "data", "readBPS": "10Mi"}]},
    "pod": {"pids": 300, "io": [{"volume": "data", "writeIOPS": 500}]},
}


def test_an_object_deleted_while_the_operator_is_down_is_undone_and_others_hold(space):
    space.apply(workload("Deployment"), workload("Pod", "kept"))
    pods, kept = space.pods("app", 2), space.pod("kept")
    before = snapshots(*pods)
    limit(space, "Deployment/app", **MANY_KNOBS)
    limit(space, "Pod/kept", name="kept", app={"cpu": "900m"})
    assert all(group.snapshot() != files for group, files in before.items())

    with operator_stopped():
        space.kubectl("delete", "cgroup/limits")
    wait_for("the undo", lambda: snapshots(*pods) == before)
    assert kept.cgroup().millicores == 900
    assert condition(space.get("cgroup/kept"))["reason"] == "Applied"
    assert events(space, "kept") == [("Normal", "Applied")]
    assert_undisturbed(space, kept, *pods)


def test_removing_a_knob_or_moving_the_target_undoes_just_that(space):
    target = start(space)
    before = snapshots(target)
    limit(space, app={"cpu": 1, "memory": "128Mi"})
    limit(space, app={"memory": "128Mi"})
    assert (target.cgroup().millicores, target.cgroup().memory) == (200, 128 * MIB)
    limit(space, "Pod/another", app={"memory": "128Mi"}, reason="TargetNotFound")
    assert snapshots(target) == before


@pytest.mark.parametrize("resized", [400, 900])
def test_undo_after_a_native_resize_leads_to_the_new_spec(space, node, resized):
    target = start(space, node=node)
    limit(space, app={"cpu": "800m"})
    resize(space, cpu=f"{resized}m")
    space.wait("cgroup/limits")
    assert (target.cgroup().millicores, target.cgroup().parent.millicores) == (800, max(800, resized))

    space.kubectl("delete", "cgroup/limits")
    await_release(space)
    assert (target.cgroup().millicores, target.cgroup().parent.millicores) == (resized, resized)


def test_a_deleted_slice_comes_back_and_undo_still_works(space):
    target = start(space)
    before = snapshots(target)
    limit(space, **MANY_KNOBS)
    space.kubectl("delete", "cgroupslices", "--all")
    wait_for("a new slice", lambda: any("status" in each for each in space.get("cgroupslices")["items"]))
    assert target.cgroup().millicores == 1200
    assert_undone(space, before)


def test_the_loser_names_the_winner_and_takes_over_when_that_goes(space):
    space.apply(workload("StatefulSet", replicas=1))
    group = space.pod("app").cgroup()
    limit(space, {"selector": {"matchLabels": {"app": "app"}}}, name="selector", app={"cpu": "300m", "memory": "96Mi"})
    limit(space, "StatefulSet/app", name="older", app={"cpu": "400m"})
    assert "Cgroup/older" in limit(space, "StatefulSet/app", name="newer", app={"cpu": "450m"}, reason="Overridden")
    assert (group.millicores, group.memory) == (400, 96 * MIB)
    limit(space, "Pod/app-0", name="pod", app={"cpu": "500m"})
    assert group.millicores == 500

    space.apply(cgroup("StatefulSet/app", name="newer", priority=1, app={"cpu": "450m"}))
    for name, millicores in [("newer", 450), ("pod", 500), ("older", 400), ("selector", 300)]:
        space.wait(f"cgroup/{name}")
        assert group.millicores == millicores
        space.kubectl("delete", f"cgroup/{name}")
