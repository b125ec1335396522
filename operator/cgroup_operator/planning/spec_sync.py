"""`spec.syncPodSpec`: which limits go into the pod's spec too, and how the spec gets its own values back.

The files lead and the spec follows, because only the executor lowers memory safely.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cgroup_executor.plan import MAX, POD, Finding, Knob, Limit, Reason
from cgroup_operator.cluster.cache import Entry
from cgroup_operator.cluster.constraints import SPEC_KNOBS
from cgroup_operator.cluster.pods import Container, Pod
from cgroup_operator.cluster.resize_notes import ResizeNote
from cgroup_operator.planning.holdings import spec_limit
from cgroup_operator.planning.in_force import in_force

_RUNTIME_PERIOD = 100_000
_RISKS = {
    Knob.CPU: "a restart or a resize takes it away for a moment",
    Knob.MEMORY: "a restart or a resize puts the spec's limit back for a moment, which can kill the container",
}


class Step(NamedTuple):
    """What to ask of the API server: these notes first, and then the resize."""

    notes: tuple[ResizeNote, ...]
    resizes: tuple[ResizeNote, ...]

    @property
    def sources(self) -> set[str]:
        return {each.source for each in self.resizes}

    def held_up_by(self, pod: Pod, entry: Entry | None) -> bool:
        """A resize applies the whole spec, so it waits while the kernel may have more memory than was planned."""
        lowered = {each.source for each in self.resizes if each.knob is Knob.MEMORY and each.value < each.previous}
        return any(
            each.reason in (Reason.MEMORY_IN_USE, Reason.WRITE_FAILED)
            or (each.reason in (Reason.PENDING, Reason.UNSUPPORTED) and pod.running and lowered & {*each.sources})
            for each in (entry.result.findings if entry and entry.result and self.resizes else ())
        )


class Sync(NamedTuple):
    limits: tuple[Limit, ...] = ()
    """They move the files ahead of the spec."""
    findings: tuple[Finding, ...] = ()
    step: Step | None = None


@dataclass
class _Field:
    """One limit in the pod's spec."""

    container: Container
    knob: Knob
    note: ResizeNote | None
    limit: Limit | None
    original: int
    goal: int
    wanted: bool = False
    obstacle: str = ""

    @property
    def spec(self) -> int:
        return spec_limit(self.container.declared, self.knob)

    @property
    def actual(self) -> int:
        return spec_limit(self.container.own, self.knob)

    @property
    def ours(self) -> bool:
        return self.note is not None and self.note.explains(self.spec)

    @property
    def source(self) -> str:
        return self.limit.sources[0] if self.limit and self.wanted else self.note.source if self.note else ""

    @property
    def next_note(self) -> ResizeNote | None:
        if self.goal == self.spec and not self.ours:
            return self.note if self.obstacle else None  # Kept, so that the other controller is not fought.
        if self.goal == self.spec == self.actual == self.original:
            return None
        previous = self.spec if self.goal != self.spec else 0
        return ResizeNote(self.container.name, self.knob, self.source, self.original, self.goal, previous)


def plan(pod: Pod, limits: Sequence[Limit], modes: Mapping[str, str], refusals: Mapping[Hashable, str]) -> Sync:
    """`modes` has each Cgroup's syncPodSpec."""
    fields = [] if pod.terminating else list(_fields(pod, limits, modes))
    if not fields:
        return Sync()
    ahead = _restoring(fields, limits)
    usable = in_force(pod, (*limits, *ahead), Knob.MEMORY).levels
    for field in fields:
        if field.knob is Knob.MEMORY and field.goal < min(field.spec, usable[field.container.name]):
            field.goal = field.spec
    obstacle = _obstacle_to_all(pod, fields, limits, usable)
    ahead += [] if obstacle else _pod_shrink(pod, fields, limits)
    for field in (field for field in fields if obstacle and field.goal != field.spec):
        field.goal, field.obstacle = field.spec, obstacle

    notes = tuple(filter(None, (field.next_note for field in fields)))
    step = Step(notes, tuple(note for field in fields if field.goal != field.spec and (note := field.next_note)))
    findings = (_finding(pod, field, refusals.get(step, "")) for field in fields)
    return Sync(
        tuple(ahead), tuple(filter(None, findings)), step if step.resizes or notes != pod.resize_notes else None
    )


def resizes_only_memory(pod: Pod) -> bool:
    """Whether all that kubelet has to do is this operator's own memory resize, which no write to a file disturbs."""
    noted = {(note.container, note.value) for note in pod.resize_notes if note.knob is Knob.MEMORY}
    return bool(noted) and all(
        (each.declared.cpu, each.declared.cpu_request) == (each.own.cpu, each.own.cpu_request)
        and (each.declared.memory == each.own.memory or (each.name, each.declared.memory) in noted)
        for each in pod.containers
    )


def _fields(pod: Pod, limits: Sequence[Limit], modes: Mapping[str, str]) -> Iterable[_Field]:
    """Those that are to be recorded, or have been."""
    asked = {(limit.container, limit.knob): limit for limit in limits if limit.knob in SPEC_KNOBS}
    notes = {(note.container, note.knob): note for note in pod.resize_notes}
    for name, knob in sorted(asked.keys() | notes.keys()):
        if not (container := pod.container(name)) or container.init:
            continue
        limit, spec = asked.get((name, knob)), spec_limit(container.declared, knob)
        field = _Field(container, knob, notes.get((name, knob)), limit, original=spec, goal=spec)
        if field.note and field.ours:
            # Its request may have been raised since, and no limit can be below that.
            field.original = field.goal = max(field.note.original, 0 if pod.guaranteed else pod.request(name, knob))
        if limit and not limit.shared:
            mode, raises_memory = modes.get(limit.sources[0]), knob is Knob.MEMORY and limit.number > field.original
            field.wanted = mode == "all" or (mode == "memoryraises" and raises_memory)
            if field.wanted and limit.number != spec:
                field.obstacle = _obstacle(pod, field, limit.number)
            if field.wanted and not field.obstacle:
                field.goal = limit.number
        if field.wanted or field.note:
            yield field


def _obstacle(pod: Pod, field: _Field, value: int) -> str:
    if pod.cgroup_id != pod.uid:
        return "Kubernetes cannot resize a static pod"
    if MAX in (value, field.spec):
        return "Kubernetes cannot remove a limit from a pod's spec"
    if field.knob in field.container.restarts_for:
        return "the container's resizePolicy would restart it"
    if value < pod.request(field.container.name, field.knob) and not pod.guaranteed:
        return "it is below the container's request"
    if field.note and not field.ours and field.note.value == value:
        return "something else has resized the pod since it was recorded"
    return ""


def _restoring(fields: list[_Field], limits: Sequence[Limit]) -> list[Limit]:
    """Without these, undo would lead the executor only to what was recorded. A pool's share takes their place."""
    shared = {limit.knob for limit in limits if limit.shared and limit.container == POD}
    return [
        Limit(field.knob, field.goal, field.container.name, sources=(field.source,))
        for field in fields
        if field.ours and not field.limit and field.knob not in shared and {field.spec, field.actual} != {field.goal}
    ]


def _pod_shrink(pod: Pod, fields: list[_Field], limits: Sequence[Limit]) -> list[Limit]:
    """kubelet will not lower the pod's cgroup under its page cache, and would otherwise do it with no headroom."""
    moving = [field for field in fields if field.knob is Knob.MEMORY and field.goal != field.actual]
    change = sum(field.goal - field.actual for field in moving)
    if (
        change >= 0
        or pod.own.memory == MAX
        or pod.sized_whole
        or any(limit.slot == (POD, Knob.MEMORY, "") for limit in limits)
    ):
        return []
    sources = tuple(sorted({field.source for field in moving if field.goal < field.actual}))
    return [Limit(Knob.MEMORY, pod.own.memory + change, sources=sources)]


def _obstacle_to_all(pod: Pod, fields: list[_Field], limits: Sequence[Limit], usable: Mapping[str, int]) -> str:
    goals = {(field.container.name, field.knob): field.goal for field in fields}
    asked = {(limit.container, limit.knob): limit.number for limit in limits}
    for each in (each for each in pod.containers if not each.init):
        if usable[each.name] > goals.get((each.name, Knob.MEMORY), each.declared.memory):
            return f"a resize would put at risk the memory that container {each.name} has beyond its spec"
        if asked.get((each.name, Knob.SWAP)):
            return f"a resize would take away the swap that container {each.name} may rely on"
        burst = asked.get((each.name, Knob.CPU_BURST), 0) * asked.get((each.name, Knob.CPU_PERIOD), _RUNTIME_PERIOD)
        if burst > min(each.declared.cpu, goals.get((each.name, Knob.CPU), MAX)) * _RUNTIME_PERIOD:
            return f"the kernel would refuse the spec's CPU limit under the cpuBurst of container {each.name}"
    return ""


def _finding(pod: Pod, field: _Field, refusal: str) -> Finding | None:
    subject, sources = Limit(field.knob, 0, field.container.name), (field.source,)
    cause = field.obstacle or (refusal if field.goal != field.spec else "")
    if not cause and field.ours and field.actual != field.spec:
        if not pod.resize_trouble:
            return Finding(Reason.PENDING, f"{subject}: kubelet is recording it in the pod.", sources)
        cause = f"kubelet says {pod.resize_trouble.removesuffix('.')}"
    if not cause:
        return None
    if not (field.limit and field.wanted):
        return Finding(Reason.APPLIED, f"{subject}: the pod's spec keeps the recorded value, as {cause}.", sources)
    message = f"{subject} is in the cgroup file alone, as {cause}. So {_RISKS[field.knob]}."
    return Finding(Reason.APPLIED, message, sources)
