"""What happens on a node, and could take a value away."""

import json

import pytest

from lab.commands import wait_for
from tests.e2e.steps import assert_undisturbed, assert_undone, limit, restart_container, snapshots, start
from tests.manifests import MIB, container, pod

KNOBS = {
    "app": {"cpu": "730m", "cpuPeriod": "50ms", "cpuBurst": "100m", "cpuShare": 2, "cpuset": 1, "cpusetMems": 0}
    | {"memory": "150Mi", "pids": 222, "io": [{"volume": "data", "readIOPS": 333}]},
    "pod": {"pids": 444},
}


def restart(node, service):
    process = f"systemctl show --value --property=MainPID {service}" if node.systemd else f"cat /run/{service}.pid"
    old = node.sh(process)
    node.attempt(f"systemctl restart --no-block {service}" if node.systemd else f"kill {old}")
    # The shell passes through both services, so a new one shows that they work.
    node.disconnect()
    wait_for(f"a new {service}", lambda: node.attempt(process) not in ("", "0", old))


def provoke_systemd(group):
    if group.node.systemd:
        group.node.sh("systemctl daemon-reload")
        for unit in (group, group.parent):
            group.node.sh(f"systemctl set-property --runtime {unit.path.rpartition('/')[2]} IOAccounting=yes")


def limits_in(group):
    """systemd resets memory.oom.group, which is no knob, with or without this operator."""
    files = group.snapshot() | {file: lines for file, lines in group.parent.snapshot().items() if ".scope/" not in file}
    return {file: lines for file, lines in files.items() if not file.endswith("oom.group")}


@pytest.mark.every_pair
def test_values_outlast_systemd_kubelet_and_containerd(space, node):
    target = start(space, container(), container("untouched"), node=node)
    group, untouched = target.cgroup(), target.cgroup("untouched")
    before, untouched_before = limits_in(group), untouched.snapshot()
    limit(space, **KNOBS)
    held = limits_in(group)
    assert (group.millicores, group.parent.millicores, group.memory) == (730, 930, 150 * MIB)
    assert untouched.snapshot() == untouched_before

    provoke_systemd(group)
    assert limits_in(group) == held
    for service in ("kubelet", "containerd"):
        restart(node, service)
        assert limits_in(group) == held

    assert_undone(space, {})
    assert limits_in(group) == before
    provoke_systemd(group)
    assert limits_in(group) == before
    assert_undisturbed(space, target)


def test_a_container_restarts_under_pod_values_below_its_spec(space, node):
    target = start(space, container(cpu="1"), node=node)
    limit(space, pod={"cpu": "300m", "cpuset": 0, "memory": "48Mi"})
    group = restart_container(space, target).cgroup()
    wait_for("the pod's CPU limit", lambda: 300 in (group.millicores, group.parent.millicores))

    assert_undone(space, {})
    assert (group.millicores, group.parent.millicores, group.parent.memory) == (1000, 1000, 64 * MIB)
    assert space.pod("app").sh("grep Cpus_allowed_list /proc/1/status").split()[1] != "0"


def test_a_static_pod(space, node):
    manifest, file = pod("app", node=node.name), f"/etc/kubernetes/manifests/{space.name}.json"
    manifest["metadata"]["namespace"] = space.name
    node.sh(f"cd /etc/kubernetes; echo '{json.dumps(manifest)}' >draft; mv draft {file}")
    try:
        target = space.pod("app")
        before = snapshots(target)
        limit(space, f"Pod/app-{node.name}", app={"cpu": "600m"})
        assert (target.cgroup().millicores, target.cgroup().parent.millicores) == (600, 600)
        assert_undone(space, before)
    finally:
        node.sh(f"rm {file}")
