"""The executor's side of pinning, on a fake cgroup v2 node."""

import pytest
from msgspec.structs import replace

from cgroup_executor import loop, sentry, writer
from cgroup_executor.converge import converge
from cgroup_executor.discovery import Discovery
from cgroup_executor.plan import Container, Knob, Limit, PodPlan
from tests.unit.fake_node import ID, OWN, UID, FakeNode
from tests.unit.test_loop import serve, stored

OTHER = "kubepods/burstable/pod9z"
PIN = Limit(Knob.CPUSET, "2", "app", sources=("Pin/app",), held="2-3")


class Api:
    def report_slice(self, metadata, status):
        self.reasons = [finding.reason for finding in status.pods[UID].findings]
        return metadata.resource_version


@pytest.fixture
def node(tmp_path):
    node = FakeNode(tmp_path, f"kubepods/pod{UID}", ID)
    for group in (*node.groups, OTHER, f"{OTHER}/{ID}", "kubepods/burstable", "kubepods"):
        add(node, group)
    return node


def add(node, group):
    node.add(group)
    for file, text in {"cpus": "", "mems": "", "cpus.effective": "0-3", "mems.effective": "0"}.items():
        node.file(group, f"cpuset.{file}").write_text(text)


def pinned(revision, *limits):
    plan = PodPlan(UID, UID, revision=revision, own=OWN, containers=(Container("app", ID, OWN),), limits=limits)
    return stored(revision, plan)


def start(node, *limits):
    api = Api()
    executor = loop.Executor(node.host, api, mode="Agent", name="test")
    serve(executor, pinned(1, *limits))
    return executor, api


def spy_on_writes(monkeypatch, failing=lambda group, file: False):
    writes, write = [], writer.KernelWriter.write

    def spy(self, group, file, text):
        if failing(group, file):
            raise OSError("no")
        writes.append((group.name, file, text))
        write(self, group, file, text)

    monkeypatch.setattr(writer.KernelWriter, "write", spy)
    return writes


def test_others_are_fenced_then_it_is_pinned_then_its_quota_is_lifted(node, monkeypatch):
    writes = spy_on_writes(monkeypatch)
    executor, api = start(node, PIN)
    lists = [("pod9z", "cpuset.cpus", "0-1"), (ID, "cpuset.cpus", "2"), (f"pod{UID}", "cpuset.cpus", "0-2")]
    assert writes == [*lists, *((name, "cpu.max", "max 100000") for name in (f"pod{UID}", ID))]
    assert api.reasons == []

    add(node, "kubepods/podnew")
    executor.look_for_pods()
    executor.finish()
    assert writes[-1] == ("podnew", "cpuset.cpus", "0-1")

    serve(executor, pinned(2))
    assert (node.values("cpuset.cpus"), node.file(OTHER, "cpuset.cpus").read_text()) == (["0-3"] * 2, "0-3")
    assert (node.values("cpu.max"), list(node.host.journals.iterdir())) == (["20000 100000"] * 2, [])


def test_a_pod_that_cannot_be_fenced_keeps_the_pinned_one_from_being_ready(node, monkeypatch):
    spy_on_writes(monkeypatch, failing=lambda group, file: group.name == "pod9z")
    assert start(node, PIN)[1].reasons == ["WriteFailed"]


def test_the_quota_stays_if_the_pin_fails(node, monkeypatch):
    spy_on_writes(monkeypatch, failing=lambda group, file: file == "cpuset.cpus" and group.name == ID)
    assert (start(node, PIN)[1].reasons, node.values("cpu.max")) == (["WriteFailed"], ["20000 100000"] * 2)


def test_a_quota_that_is_asked_for_is_not_lifted(node):
    start(node, PIN, Limit(Knob.CPU, 500, "app"))
    assert node.values("cpu.max")[1] == "50000 100000"


def test_a_pods_own_limit_that_bounds_another_container_is_not_lifted(node):
    (item,) = pinned(1, PIN)
    plan = replace(item.spec.pods[0], waiting=(Container("unlimited", ""),))
    assert [each.reason for each in converge(Discovery(node.host), plan).findings] == ["Applied"]
    assert node.values("cpu.max") == ["20000 100000"] * 2


def test_a_pod_between_two_containers_keeps_its_other_limits(node):
    (item,) = pinned(1, PIN, Limit(Knob.CPU, 100))
    converge(Discovery(node.host), replace(item.spec.pods[0], containers=(), waiting=(Container("app", ""),)))
    assert node.values("cpu.max")[0] == "10000 100000"


def test_a_cpu_that_is_offline_while_the_fence_goes_up_is_not_lost(node):
    for group in ("kubepods", "kubepods/burstable"):
        node.file(group, "cpuset.cpus.effective").write_text("0,2-3")
    executor, _ = start(node, PIN)
    assert node.file(OTHER, "cpuset.cpus").read_text() == "0-1"
    serve(executor, pinned(2))
    assert node.file(OTHER, "cpuset.cpus").read_text() == "0-3"


def test_new_pods_are_looked_for_where_they_cannot_be_watched(node, monkeypatch):
    monkeypatch.setattr(sentry, "_UNWATCHED_SECONDS", 0)
    executor, _ = start(node, PIN)
    watcher = sentry.Sentry(executor)
    watcher.patrol()
    add(node, "kubepods/besteffort")
    add(node, "kubepods/besteffort/podnew")
    watcher.patrol()
    assert "new" in executor.fence.behind


def test_the_next_executor_takes_down_a_fence_that_no_plan_asks_for(node):
    start(node, PIN)
    serve(loop.Executor(node.host, Api(), mode="Job", name="next"), [])
    assert (node.file(OTHER, "cpuset.cpus").read_text(), list(node.host.journals.iterdir())) == ("0-3", [])
