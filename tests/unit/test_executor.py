import errno
from pathlib import Path
from unittest.mock import Mock

import msgspec
import pytest

from cgroup_executor import systemd
from cgroup_executor.cgroupfs import Group
from cgroup_executor.converge import converge
from cgroup_executor.discovery import Discovery
from cgroup_executor.plan import MAX, Container, Knob, Limit, PodPlan
from tests.unit.fake_node import ID, MIB, OTHER_ID, UID, FakeNode

PLAIN = f"kubepods/burstable/pod{UID}"
SLICE = "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod0a_1b.slice"
KIND = "kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod0a_1b.slice"
LAYOUTS = {
    "containerd": (PLAIN, ID),
    "containerd under systemd": (SLICE, f"cri-containerd-{ID}.scope"),
    "CRI-O": (PLAIN, f"crio-{ID}"),
    "CRI-O with crun": (SLICE, f"crio-{ID}.scope", f"crio-{ID}.scope/container"),
    "cri-dockerd": (SLICE, f"docker-{ID}.scope"),
    "kind": (KIND, f"cri-containerd-{ID}.scope"),
    "k3s in a container": (f"docker/{'d' * 64}/kubepods/besteffort/pod{UID}", ID),
}


@pytest.fixture(autouse=True)
def units(monkeypatch):
    """What systemd was last told of each unit."""
    told = {}
    monkeypatch.setattr(systemd.Manager, "connect", lambda _: None)
    monkeypatch.setattr(systemd.Manager, "_set_properties", lambda _, unit, values: told.update({unit: dict(values)}))
    return told


@pytest.fixture
def node(tmp_path):
    return FakeNode(tmp_path, PLAIN, ID)


@pytest.mark.parametrize("unified", [True, False], ids=["v2", "v1"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_raises_and_undoes_in_every_layout(tmp_path, units, layout, unified):
    node = FakeNode(tmp_path, *LAYOUTS[layout], unified=unified)
    monitor = f"{node.groups[0]}/crio-conmon-{ID}.scope"
    node.add(monitor)
    before, quota = node.snapshot(), "cpu.max" if unified else "cpu.cfs_quota_us"

    assert node.apply(cpu=1500, memory=128 * MIB) == ()
    assert {text.split()[0] for text in node.values(quota)} == {"150000"}
    assert set(node.values("memory.max" if unified else "memory.limit_in_bytes")) == {str(128 * MIB)}
    assert node.file(monitor, quota).read_text().startswith("20000")
    assert len(units) == (2 if node.groups[0].endswith(".slice") else 0)
    for properties in units.values():
        assert properties["CPUQuotaPerSecUSec"] == ("t", 1_500_000)
        assert properties["MemoryMax" if unified else "MemoryLimit"] == ("t", 128 * MIB)
        assert properties["CPUWeight" if unified else "CPUShares"] == ("t", 4 if unified else 102)

    assert node.apply() == ()
    assert node.snapshot() == before
    assert list(node.host.journals.iterdir()) == []


def test_rounded_values_are_written_once(tmp_path, monkeypatch):
    node = FakeNode(tmp_path, *LAYOUTS["kind"])
    (note,) = node.apply(cpu=333, memory=100_000_001)
    assert (note.reason, "340m" in note.message) == ("Applied", True)
    monkeypatch.delattr(Group, "write")
    assert node.apply(cpu=333, memory=100_000_001) == (note,)


def test_a_refused_write_rolls_its_controller_back_and_spares_the_others(node, monkeypatch):
    write = Group.write

    def refusing(group, file, text):
        if (group.name, file) == (ID, "cpu.max"):
            raise OSError(errno.EINVAL, "Invalid argument")
        write(group, file, text)

    monkeypatch.setattr(Group, "write", refusing)
    (finding,) = node.apply(cpu=900, memory=128 * MIB)
    assert (finding.reason, "cpu.max = 90000 100000 in container app" in finding.message) == ("WriteFailed", True)
    assert (node.values("cpu.max"), node.values("memory.max")) == (["20000 100000"] * 2, [str(128 * MIB)] * 2)


def test_a_container_that_is_set_up_meanwhile_keeps_what_its_runtime_wrote(tmp_path, monkeypatch):
    node, write = FakeNode(tmp_path, PLAIN, ID, OTHER_ID), Group.write
    newborn = node.file(node.groups[2], "cpu.max")
    newborn.write_text("max 100000")

    def racing(group, file, text):
        if group.name == ID:
            newborn.write_text("5000 100000")
        write(group, file, text)

    monkeypatch.setattr(Group, "write", racing)
    assert node.apply(cpu=900) == ()
    assert node.values("cpu.max") == ["90000 100000", "90000 100000", "5000 100000"]
    assert OTHER_ID not in (node.host.journals / f"{UID}.json").read_text()


def test_a_write_that_does_not_stick_is_not_confirmed(node, monkeypatch):
    monkeypatch.setattr(Group, "write", lambda *_: None)
    assert [finding.reason for finding in node.apply(cpu=900)] == ["WriteFailed"]


@pytest.mark.parametrize("writes_before_the_crash", range(6))
def test_undo_works_after_a_crash_at_any_write(node, monkeypatch, writes_before_the_crash):
    before, write, left = node.snapshot(), Group.write, iter(range(writes_before_the_crash))

    def crashing(group, file, text):
        if next(left, None) is None:
            raise KeyboardInterrupt
        write(group, file, text)

    with monkeypatch.context() as patch:
        patch.setattr(Group, "write", crashing)
        with pytest.raises(KeyboardInterrupt):
            node.apply(cpu=900, cpuBurst=100, memory=128 * MIB)
    assert node.apply() == ()
    assert node.snapshot() == before


@pytest.mark.parametrize("content", ['{"version": 2}', '{"version": 1, "orig', ""])
def test_an_unreadable_journal_stops_all_writes(node, content):
    (node.host.journals / f"{UID}.json").write_text(content)
    before = node.snapshot()
    assert "journal" in node.apply(cpu=900)[0].message
    assert node.snapshot() == before


@pytest.mark.parametrize("damage", [lambda file: file.write_text(file.read_text()[:40]), Path.unlink])
@pytest.mark.parametrize("suffix", ["json", "copy"])
def test_a_damaged_journal_is_mended_from_its_twin(node, suffix, damage):
    before = node.snapshot()
    node.apply(cpu=900)
    damage(node.host.journals / f"{UID}.{suffix}")
    assert node.apply(cpu=900) == ()
    assert len({file.read_text() for file in node.host.journals.iterdir()}) == 1
    assert (node.apply(), node.snapshot(), list(node.host.journals.iterdir())) == ((), before, [])


def test_a_missing_file_is_unsupported_with_its_cause(tmp_path):
    node = FakeNode(tmp_path, PLAIN, ID, unified=False)
    (finding,) = node.apply(cpu=900, cpuBurst=100)
    assert (finding.reason, "Linux 5.14" in finding.message) == ("Unsupported", True)
    assert node.values("cpu.cfs_quota_us") == ["90000"] * 2


@pytest.mark.parametrize(
    ("other_group", "cause"),
    [
        (f"{SLICE}/kata_{'e' * 64}", "Kata"),
        (f"{SLICE}/cri-containerd-{'e' * 64}.scope", "gVisor"),
        (f"system.slice/containerd.service/{SLICE.rpartition('/')[2]}:cri-containerd:{ID}", "SystemdCgroup"),
        (PLAIN, "several cgroups"),
    ],
)
def test_a_pod_that_its_files_would_not_limit_is_refused(tmp_path, other_group, cause):
    node = FakeNode(tmp_path, SLICE)
    node.add(other_group)
    (node.host.proc / "7").mkdir(parents=True)
    (node.host.proc / "7/cmdline").write_bytes(b"runsc-sandbox\0")
    (finding,) = node.apply(cpu=900)
    assert (finding.reason, cause in finding.message) == ("Unsupported", True)


def test_a_containers_share_moves_its_pods_weight(node):
    node.apply(cpuShare=4000)
    assert node.values("cpu.weight") == ["157", "157"]


def test_a_value_that_the_node_refuses_leaves_the_one_in_force(node):
    node.apply(cpuBurst=100, cpuPeriod=30_000)
    before = node.snapshot()
    assert [finding.reason for finding in node.apply(cpuBurst=900, cpuPeriod=1000)] == ["Invalid"] * 2
    assert node.snapshot() == before


def test_knobs_that_need_no_systemd_work_without_it(tmp_path, monkeypatch):
    node = FakeNode(tmp_path, *LAYOUTS["kind"])
    monkeypatch.undo()
    assert [finding.reason for finding in node.apply(memory=128 * MIB)] == ["WriteFailed"]
    assert node.apply(cpuBurst=100) == ()
    assert (node.values("cpu.max.burst"), node.values("memory.max")) == (["10000"] * 2, [str(64 * MIB)] * 2)


def test_systemd_is_told_again_after_it_has_failed(tmp_path, monkeypatch, units):
    node = FakeNode(tmp_path, *LAYOUTS["kind"])
    with monkeypatch.context() as patch:
        patch.setattr(systemd.Manager, "_set_properties", Mock(side_effect=OSError("timed out")))
        assert [finding.sources for finding in node.apply(cpu=900, cpuBurst=100)] == [("cpu",)]
    assert node.apply(cpu=900, cpuBurst=100) == ()
    assert [properties["CPUQuotaPerSecUSec"] for properties in units.values()] == [("t", 900_000)] * 2


def test_the_leaf_gets_a_value_that_its_scope_had_already(tmp_path):
    node = FakeNode(tmp_path, *LAYOUTS["CRI-O with crun"])
    node.file(node.groups[1], "memory.swap.max").write_text("max")
    node.apply(swap=MAX)
    assert node.values("memory.swap.max") == ["max"] * 3


@pytest.mark.parametrize("text", ["../besteffort/pod1", "a/b", "", f"{UID}\n"])
def test_a_plan_cannot_name_a_path(node, text):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert({"uid": UID, "cgroupId": text}, PodPlan)
    before = node.snapshot()
    plan = PodPlan(UID, UID, containers=(Container("app", text),), limits=(Limit(Knob.CPU, 900, "app"),))
    assert [each.reason for each in converge(Discovery(node.host), plan).findings] == ["Pending"]
    assert node.snapshot() == before


def test_a_long_answer_is_cut_but_keeps_each_reason_and_source(node):
    limits = tuple(Limit(Knob.READ_IOPS, 50, disk=f"device {n:0250}", sources=(f"Cgroup/{n}",)) for n in range(300))
    findings = converge(Discovery(node.host), PodPlan(UID, UID, limits=limits)).findings
    assert len(msgspec.json.encode(findings)) < 40_000
    assert len({source for each in findings if not each.reason.ready for source in each.sources}) == 300
