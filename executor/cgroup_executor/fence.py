"""Which CPUs each pod of the node must keep off, and which pods have yet to."""

from collections.abc import Iterable

from cgroup_executor import cpulist
from cgroup_executor.discovery import Discovery
from cgroup_executor.plan import Finding, PodPlan, Reason, held_cpus, pins, sources_of


class Fence:
    """Pods go by their cgroup ids."""

    def __init__(self, discovery: Discovery) -> None:
        self._discovery = discovery
        self._held: dict[str, int] = {}
        self._present: set[str] = set()
        self._trespassers: set[str] = set()
        self.behind: set[str] = set()
        """Those that have not been converged since the fence moved, or since they came or went."""

    @property
    def stands(self) -> bool:
        return bool(self._held)

    @property
    def waiting(self) -> Iterable[str]:
        """The others are fenced first, so that a pod is alone on its CPUs from the start."""
        return self._held if self.behind - self._held.keys() else ()

    def against(self, cgroup_id: str) -> int:
        return cpulist.union(cpus for holder, cpus in self._held.items() if holder != cgroup_id)

    def follow(self, plans: Iterable[PodPlan]) -> set[str]:
        """Returns the pods that have to be converged again, as `look_for_pods` does."""
        held = {plan.cgroup_id: held_cpus(plan.limits) for plan in plans for limit in plan.limits if limit.held}
        if held == self._held:
            return set()
        self._held = held
        affected = self.look_for_pods() | self._present
        self.behind |= affected
        return affected

    def look_for_pods(self) -> set[str]:
        before, self._present = self._present, self._discovery.cgroup_ids() if self.stands else set()
        self.behind |= before ^ self._present
        return before ^ self._present

    def encloses(self, cgroup_id: str) -> bool:
        return cgroup_id in self._present

    def note(self, cgroup_id: str, *, trespasses: bool) -> None:
        self.behind.discard(cgroup_id)
        (self._trespassers.add if trespasses else self._trespassers.discard)(cgroup_id)

    def findings(self, plan: PodPlan) -> list[Finding] | None:
        """What the other pods mean for this one's answer. None while that is open."""
        if self.behind and pins((*plan.limits, *plan.undoing)):
            return None
        if not ((others := self._trespassers - {plan.cgroup_id}) and (own := pins(plan.limits))):
            return []
        message = f"The pod with the UID {min(others)} cannot be kept off its CPUs. See the agent's log; it is retried."
        return [Finding(Reason.WRITE_FAILED, message, sources_of(own))]
