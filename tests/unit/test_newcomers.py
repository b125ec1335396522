import pytest

from cgroup_executor.converge import converge
from cgroup_executor.discovery import Discovery
from cgroup_executor.plan import Container, Knob, Limit, PodPlan
from tests.unit.fake_node import ID, OTHER_ID, OWN, UID, FakeNode

LIMITS = (Limit(Knob.CPU, 700, "app"),)
RESTARTED = PodPlan(UID, UID, own=OWN, containers=(Container("app", OTHER_ID, OWN),), limits=LIMITS)
WAITING = PodPlan(UID, UID, own=OWN, waiting=(Container("app", "", OWN),), limits=LIMITS)


def mountinfo(root="", pod=UID, name="app"):
    mounts = [("/", "/"), ("/", "/proc"), ("/", "/host/proc"), ("/", f"{root}/proc")]
    mounts.append((f"/var/lib/kubelet/pods/{pod}/containers/{name}/5f3a9c01", f"{root}/dev/termination-log"))
    return "".join(f"1 1 8:1 {source} {point} rw - ext4 /dev/sda1 rw\n" for source, point in mounts)


@pytest.mark.parametrize("plan", [RESTARTED, WAITING], ids=["restarted", "waiting"])
@pytest.mark.parametrize(
    ("table", "quota"),
    [
        (mountinfo(), "70000"),
        (mountinfo(root="/run/containerd/task/rootfs"), "20000"),
        (mountinfo(pod="another"), "20000"),
        (mountinfo(name="debugger"), "20000"),
    ],
    ids=["set up", "still being set up", "another pod's log", "a name that the plan lacks"],
)
def test_a_container_is_known_by_its_termination_log(tmp_path, plan, table, quota):
    node = FakeNode(tmp_path, f"kubepods/pod{UID}", ID)
    (node.host.proc / "7").mkdir(parents=True)
    (node.host.proc / "7/mountinfo").write_text(table)
    converge(Discovery(node.host), plan)
    assert node.values("cpu.max") == [f"{quota} 100000"] * 2
