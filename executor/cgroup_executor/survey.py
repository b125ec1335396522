"""Keeps the report on the node's CPUs, and changes it only for what is worth a write to the API server."""

import math
import statistics
from collections.abc import Callable

from msgspec.structs import replace

from cgroup_executor import topology
from cgroup_executor.controllers.cpuset import effective
from cgroup_executor.cpu_load import CpuLoad
from cgroup_executor.cpu_report import CpuReport
from cgroup_executor.discovery import Discovery
from cgroup_executor.kube import API_ERRORS
from cgroup_executor.kubelet import CpuSettings

_LOAD_SECONDS, _LOAD_POINTS = 60, 10


class Survey:
    def __init__(self, discovery: Discovery, ask_kubelet: Callable[[], CpuSettings]) -> None:
        self._discovery, self._ask_kubelet = discovery, ask_kubelet
        self._load = CpuLoad(discovery.host.proc)
        self._cpus, self._load_at = 0, -math.inf
        self.report = CpuReport()

    def update(self, now: float) -> None:
        report, load = replace(self.report, trouble=""), self._load.sample(now)
        if len(load) != len(report.load) or (now >= self._load_at + _LOAD_SECONDS and _differs(load, report.load)):
            report, self._load_at = replace(report, load=load), now
        try:
            settings = self._ask_kubelet()
            report = replace(report, manager=settings.policy, reserved=settings.reserved)
        except API_ERRORS as error:
            if not report.manager:  # Otherwise kubelet is only restarting.
                cause = f"kubelet does not tell its CPU manager policy ({type(error).__name__}: {error})"
                report = replace(report, trouble=f"{cause}. Before Kubernetes 1.33, let the agent get nodes/proxy.")
        sys, roots = self._discovery.host.sys, self._discovery.pod_roots
        cpus = topology.online(sys)
        if len(roots) != 1:
            report = replace(report, trouble=f"it has {len(roots)} kubepods cgroups, not one. Remove stale ones.")
        elif not roots[0].has("cpuset.cpus"):
            report = replace(report, trouble="it has no cpuset controller. Enable that.")
        else:
            cpus &= effective(roots[0], "cpus")
        if cpus != self._cpus:
            report, self._cpus = replace(report, groups=topology.read(sys, cpus)), cpus
        self.report = report


def _differs(load: tuple[int, ...], reported: tuple[int, ...]) -> bool:
    return statistics.fmean(abs(new - old) for new, old in zip(load, reported, strict=True)) >= _LOAD_POINTS
