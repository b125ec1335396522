"""The agent's report on CPUs, for machines that the lab does not have."""

import pytest

from cgroup_executor import cpulist
from cgroup_executor.cpu_report import CpuGroup
from cgroup_executor.discovery import Discovery
from cgroup_executor.kube import ApiError
from cgroup_executor.kubelet import CpuSettings
from cgroup_executor.survey import Survey
from tests.unit.fake_node import FakeNode


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def tick(node, busy, idle):
    write(node.host.proc / "stat", "cpu  0\n" + "".join(f"cpu{n} {busy} 0 0 {idle} 0 0 0 0 0 0\n" for n in range(4)))


@pytest.fixture
def node(tmp_path):
    """No SMT, no NUMA and no L3."""
    node = FakeNode(tmp_path, "kubepods")
    for file in ("cpuset.cpus", "cpuset.cpus.effective"):
        node.file("kubepods", file).write_text("0-3")
    write(node.host.sys / "devices/system/cpu/online", "0-3\n")
    for cpu in range(4):
        describe(node, cpu, {"topology/thread_siblings_list": cpu, "topology/physical_package_id": 0})
    tick(node, 0, 100)
    return node


def describe(node, cpu, files):
    for name, value in files.items():
        write(node.host.sys / f"devices/system/cpu/cpu{cpu}/{name}", f"{value}\n")


def refuse():
    raise ApiError("/configz answers 403")


def test_topology_follows_offline_cpus_and_siblings_that_are_far_apart(node):
    survey = Survey(Discovery(node.host), lambda: CpuSettings(reserved="0"))
    survey.update(0)
    assert (survey.report.groups, survey.report.reserved) == ((CpuGroup(0, 0, ("0", "1", "2", "3")),), "0")
    for cpu in range(4):
        core = cpulist.render(0b101 << cpu % 2)
        cache = {"cache/index3/level": 3, "cache/index3/shared_cpu_list": core}
        describe(node, cpu, {"topology/thread_siblings_list": core, "node1/cpulist": "", **cache})
    write(node.host.sys / "devices/system/cpu/online", "0-2\n")
    survey.update(1)
    assert survey.report.groups == (CpuGroup(0, 1, ("0,2",)), CpuGroup(0, 1, ("1",)))


def test_load_is_smoothed_and_changes_the_report_at_most_once_a_minute(node):
    survey, changes = Survey(Discovery(node.host), CpuSettings), {}
    for now in range(0, 600, 10):
        tick(node, 100 * now, 100)
        survey.update(now)
        changes.setdefault(survey.report.load[0], now)
    assert changes == {0: 0, 63: 60, 86: 120, 96: 190}


def test_a_kubelet_that_has_never_answered_is_trouble_and_one_that_restarts_is_not(node):
    answers = iter([refuse, CpuSettings, refuse])
    survey, troubles = Survey(Discovery(node.host), lambda: next(answers)()), []
    for now in range(3):
        survey.update(now)
        troubles.append("403" in survey.report.trouble)
    assert troubles == [True, False, False]
