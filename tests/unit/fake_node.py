"""A node made of plain files, for the layouts that the lab cannot run."""

from cgroup_executor.converge import converge
from cgroup_executor.discovery import Discovery
from cgroup_executor.host import Host
from cgroup_executor.plan import Container, Knob, Limit, PodPlan, Resources

UID, ID, OTHER_ID = "0a-1b", "c" * 64, "f" * 64
MIB = 2**20
OWN = Resources(cpu_request=100, cpu=200, memory=64 * MIB)

_STAT = ("active_file", "inactive_file", "shmem")
V2 = {
    "cpu.max": "20000 100000",
    "cpu.max.burst": 0,
    "cpu.weight": 4,
    "memory.max": 64 * MIB,
    "memory.high": "max",
    "memory.swap.max": 0,
    "memory.current": MIB,
    "memory.stat": "\n".join(
        f"{key} 0" for key in (*_STAT, "anon", "file_dirty", "file_writeback", "slab_reclaimable")
    ),
}
V1 = {
    "cpu.cfs_quota_us": 20000,
    "cpu.cfs_period_us": 100000,
    "cpu.shares": 102,
    "memory.limit_in_bytes": 64 * MIB,
    "memory.memsw.limit_in_bytes": 64 * MIB,
    "memory.usage_in_bytes": MIB,
    "memory.stat": "\n".join(f"total_{key} 0" for key in (*_STAT, "rss", "dirty", "writeback")),
}


class FakeNode:
    def __init__(self, directory, pod, *children, unified=True):
        self.host = Host(
            **{part: directory / part for part in ("cgroups", "dev", "journals", "proc", "sys", "systemd_socket")}
        )
        self.host.journals.mkdir()
        (self.host.sys / "devices/system/cpu").mkdir(parents=True)
        (self.host.sys / "devices/system/cpu/possible").write_text("0-3")
        self.unified, self.groups = unified, [pod, *(f"{pod}/{child}" for child in children)]
        for group in self.groups:
            self.add(group)
        if unified:
            (self.host.cgroups / "cgroup.controllers").touch()

    def add(self, group):
        for name, value in ((V2 if self.unified else V1) | {"cgroup.procs": 7}).items():
            self.file(group, name).parent.mkdir(parents=True, exist_ok=True)
            self.file(group, name).write_text(str(value))

    def file(self, group, name):
        controller = "" if self.unified else name.partition(".")[0].replace("cgroup", "memory")
        return self.host.cgroups / controller / group / name

    def values(self, name):
        return [self.file(group, name).read_text() for group in self.groups]

    def snapshot(self):
        return {file: file.read_text() for file in self.host.cgroups.rglob("*") if file.is_file()}

    def use(self, group, mebibytes):
        self.file(group, "memory.current").write_text(str(mebibytes * MIB))

    def apply(self, *, other=None, pod=None, **knobs):
        """Sets knobs of the containers `app` and `other`, and of the pod. Each knob has a source of its name."""
        levels = {"app": knobs, "other": other or {}, "": pod or {}}
        limits = tuple(
            Limit(Knob(knob), value, level, sources=(knob,))
            for level in levels
            for knob, value in levels[level].items()
        )
        containers = (Container("app", ID, OWN), *([Container("other", OTHER_ID, OWN)] if other is not None else []))
        plan = PodPlan(UID, UID, own=OWN, largest_cpu_limit=200, containers=containers, limits=limits)
        return converge(Discovery(self.host), plan).findings
