"""Replicas, probes, upgrade and uninstall, and nodes on which no executor can run."""

import json
import re
from contextlib import contextmanager

import pytest

from lab import cluster, release, sandbox
from lab.cluster import condition
from lab.commands import run, wait_for
from lab.release import SYSTEM, await_no_jobs
from tests.e2e.steps import (
    assert_undisturbed,
    assert_undone,
    events,
    hold_memory,
    limit,
    operator_stopped,
    sampling,
    snapshots,
    start,
)
from tests.manifests import MIB, container, pod, policy, workload

KNOBS = {"cpu": "700m", "memory": "128Mi", "pids": 222}


def leader():
    return SYSTEM.get("lease/cgroup-operator")["spec"].get("holderIdentity")


@pytest.mark.only_with("agent")
def test_the_standby_takes_over_and_a_deposed_leader_stops(space):
    group = start(space).cgroup()
    with release.restored():
        release.change("replicaCount=2")
        limit(space, app={"cpu": "300m"})
        replicas = {each.name: each for each in release.pods("operator")}
        first = replicas.pop(leader())
        (second,) = replicas.values()
        assert "This replica leads" not in SYSTEM.kubectl("logs", second.name)

        frozen = first.cgroup("operator")
        frozen.signal("STOP")
        try:
            limit(space, app={"cpu": "400m"})
            assert (leader(), group.millicores) == (second.name, 400)
        finally:
            frozen.signal("CONT")
        wait_for("the old leader to exit", lambda: cluster.Pod(SYSTEM.get(f"pod/{first.name}")).restarts)
        assert "has taken the Lease" in SYSTEM.kubectl("logs", first.name, "--previous")

        SYSTEM.kubectl("delete", "pod", second.name)
        assert leader() != second.name, "a leader that stops lets go at once"
        limit(space, app={"cpu": "500m"})
        assert group.millicores == 500
    release.replace_pods()


@pytest.mark.only_with("agent")
def test_liveness_fails_while_a_watch_is_dead():
    def probe():
        (operator,) = release.pods("operator")
        return operator.node.sh(f"busybox wget -S -O- http://{operator.body['status']['podIP']}:8080/healthz || true")

    def allow(*verbs):
        rules = cluster.get("clusterrole/cgroup-operator")["rules"]
        index = next(index for index, rule in enumerate(rules) if "limitranges" in rule["resources"])
        change = [{"op": "replace", "path": f"/rules/{index}/verbs", "value": verbs}]
        run("kubectl", "patch", "clusterrole/cgroup-operator", "--type=json", f"--patch={json.dumps(change)}")

    assert "200 OK" in probe()
    try:
        with operator_stopped():
            allow("list")
        wait_for("liveness to fail", lambda: "503" in probe(), interval=2)
    finally:
        allow("list", "watch")
    wait_for("liveness to recover", lambda: "200 OK" in probe(), interval=2)
    release.replace_pods()


def test_an_upgrade_changes_no_limit_for_a_moment_and_upgrades_the_crds(space):
    space.apply(workload("StatefulSet", "member", node="n1"))
    target, members = start(space, node=space.pods("member", 2)[0].node), space.pods("member", 2)
    space.apply(policy("StatefulSet/member", budget={"cpu": "900m", "memory": "200Mi"}))
    space.wait("cgp/pool", pods=2)
    limit(space, app=KNOBS)
    field = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/priority"
    older = json.dumps([{"op": "remove", "path": field}])
    run("kubectl", "patch", "crd/cgroups.cgroup-operator.dev", "--type=json", f"--patch={older}")

    before = {each.name for kind in ("operator", "agent") for each in release.pods(kind)}
    with release.restored(), sampling(target, *members) as changed:
        release.change("image.pullPolicy=Never")
        assert not before & {each.name for kind in ("operator", "agent") for each in release.pods(kind)}
        limit(space, app=KNOBS | {"pids": 223}, priority=3)
        assert space.get("cgroup/limits")["spec"]["priority"] == 3
    assert changed == []
    assert_undisturbed(space, target, *members)


def test_uninstall_restores_pods_names_the_rest_and_a_reinstall_picks_up(space):
    space.apply(workload("StatefulSet", "member"), pod("full", container(cpu="1")))
    target, full, members = start(space), space.pod("full"), space.pods("member", 2)
    before = snapshots(target, *members)
    space.apply(policy("StatefulSet/member", budget={"cpu": "900m"}))
    space.wait("cgp/pool", pods=2)
    limit(space, app=KNOBS)
    limit(space, "Pod/full", name="full", app={"memory": "256Mi"})
    hold_memory(full, 120)
    held = snapshots(target, full, *members)

    with release.restored():
        release.change("uninstall.timeoutSeconds=15")
        said = release.uninstall()
        assert re.findall(r"Not restored: pod (\S+)", said) == [f"{space.name}/full"]
        assert "cannot be reclaimed" in said
        assert ("Warning", "ExecutorUnavailable") in events(space, "full")
        assert (snapshots(target, *members), full.cgroup().memory) == (before, 256 * MIB)
        assert space.pod("app").body["spec"] == target.body["spec"]
        assert [condition(each)["status"] for each in space.get("cgroups,cgp")["items"]] == ["False"] * 3

    for reference in ("cgroup/limits", "cgroup/full", "cgp/pool"):
        space.wait(reference)
    assert snapshots(target, full, *members) == held
    full.sh("killall dd")
    assert_undone(space, before)
    assert_undisturbed(space, target, full, *members)


@contextmanager
def full_of_pods(space, node):
    on_node = f"--field-selector=spec.nodeName={node.name},status.phase!=Succeeded,status.phase!=Failed"
    capacity = int(cluster.get(f"node/{node.name}")["status"]["allocatable"]["pods"])
    # They count against the cap without running.
    waiting = container(image="lab.local/absent:1", imagePullPolicy="Never", cpu=None, memory=None)
    fillers = [
        pod(f"filler-{n}", waiting, nodeName=node.name, node=node.name, hostNetwork=True) for n in range(capacity)
    ]
    wait_for(
        "other tests' pods to go",
        lambda: all(
            "deletionTimestamp" not in each["metadata"] for each in cluster.get("pods", "-A", on_node)["items"]
        ),
    )
    space.apply(*fillers[len(cluster.get("pods", "-A", on_node)["items"]) :])
    try:
        yield "OutOfpods"
    finally:
        space.kubectl("delete", "pods", "--selector=app!=app", "--wait=false")


@contextmanager
def missing_image(space, node):
    (operator,) = release.pods("operator")
    (settings,) = (
        each["value"] for each in operator.body["spec"]["containers"][0]["env"] if each["name"] == "SETTINGS"
    )
    with release.restored():
        absent = settings.replace("lab.local/cgroup-operator", "lab.local/absent")
        SYSTEM.kubectl("set", "env", "deployment/cgroup-operator", f"SETTINGS={absent}")
        SYSTEM.kubectl("wait", "--for=delete", f"pod/{operator.name}")
        yield "Image"
    SYSTEM.kubectl("delete", "jobs", "--all")


@contextmanager
def dead(space, node):
    """The node controller would take a minute to say what this says for it."""
    sandbox.sh(node.name, "kill -STOP $(cat /run/kubelet.pid)")
    try:
        silent = {"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}
        run("kubectl", "patch", f"node/{node.name}", "--subresource=status", f"--patch={json.dumps(silent)}")
        yield "not Ready"
    finally:
        sandbox.sh(node.name, "kill -CONT $(cat /run/kubelet.pid)")


@pytest.mark.only_with("jobs")
@pytest.mark.parametrize("trouble", [full_of_pods, missing_image, pytest.param(dead, marks=pytest.mark.native)])
def test_a_node_that_can_run_no_executor_says_why_and_loses_no_pod(space, trouble):
    target = start(space)
    group = target.cgroup()
    await_no_jobs()
    with trouble(space, target.node) as cause:
        assert cause in limit(space, app={"cpu": 1}, reason="ExecutorUnavailable")
        assert [each for each in space.get("pods")["items"] if each["status"]["phase"] == "Failed"] == []
    space.wait("cgroup/limits")
    assert group.millicores == 1000
    assert space.pod("app").containers["app"]["containerID"] == target.containers["app"]["containerID"]
