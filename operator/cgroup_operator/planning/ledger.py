"""What pods take of ResourceQuotas and of nodes' memory, with the raises that Kubernetes cannot see.

An account is opened when a limit is first checked against it, so pods that nothing manages cost nothing.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from cgroup_executor.plan import MAX, Knob, Limit
from cgroup_operator.cluster import hooks
from cgroup_operator.cluster.cache import Cache, PodKey
from cgroup_operator.cluster.constraints import Quota
from cgroup_operator.cluster.pods import Pod
from cgroup_operator.planning import holdings
from cgroup_operator.planning.holdings import spec_limit
from cgroup_operator.planning.in_force import in_force


@dataclass(eq=False)
class Account:
    knob: Knob
    most: int
    quota: Quota | None
    """Without one, it is of a node's memory."""
    total: int = 0
    charges: dict[PodKey, int] = field(default_factory=dict)
    borrowers: set[PodKey] = field(default_factory=set)
    short: dict[PodKey, int] = field(default_factory=dict)
    """The borrowers for which it has not been enough, with the charge that they need."""
    overdrawn: bool = False

    def total_with(self, pod: Pod, raised: int) -> int:
        key, charge = PodKey.of(pod), self.charge(pod, raised)
        self.borrowers.add(key)
        if (total := self.total - self.charges.get(key, 0) + charge) > self.most:
            self.short[key] = min(charge, self.short.get(key, charge))
        return total

    def charge(self, pod: Pod, raised: int) -> int:
        if not self.quota:
            return pod.memory_request + raised * pod.guaranteed
        if not self.quota.covers(pod.scopes):
            return 0
        containers = (each for each in pod.containers if not each.init)
        limits = [(spec_limit(each.own, self.knob), spec_limit(each.declared, self.knob)) for each in containers]
        # Kubernetes counts a resize from when it is asked for.
        raised = max(raised, sum(declared - own for own, declared in limits if own < declared < MAX))
        whole = spec_limit(pod.own, self.knob)
        return raised + (sum(own for own, _ in limits if own != MAX) if whole == MAX else whole)

    def to_judge_again(self) -> set[PodKey]:
        """All borrowers when it has just been overdrawn, and otherwise as many of the short as now fit."""
        room, found = self.most - self.total, set()
        was_overdrawn, self.overdrawn = self.overdrawn, room < 0
        if self.overdrawn:
            return set() if was_overdrawn else self.borrowers - self.short.keys()
        for key, charge in list(self.short.items()):
            if (need := charge - self.charges.get(key, 0)) <= room:
                room -= max(0, need)
                found.add(key)
                del self.short[key]
        return found


class Ledger:
    def __init__(self, cache: Cache, granted: Callable[[Pod], Sequence[Limit]]) -> None:
        """`granted` gives the limits last decided for a pod, which may not be stored yet."""
        self._cache, self._granted = cache, granted
        self._accounts: dict[Hashable, dict[tuple[str, Knob], Account]] = {}
        """By the hook of their pods."""
        self._touched: set[Account] = set()

    def accounts(self, pod: Pod, knob: Knob) -> Iterator[Account]:
        """Those that a raise draws on."""
        for quota in self._cache.quotas.find(pod.namespace):
            if knob in quota.hard and quota.covers(pod.scopes):
                yield self._opened(pod.namespace, Account(knob, quota.hard[knob], quota))
        if knob is Knob.MEMORY and pod.guaranteed and (node := self._cache.nodes.get("", pod.node)):
            yield self._opened(hooks.node(node.name), Account(knob, node.allocatable.memory, None))

    def held(self, pod: Pod, knob: Knob) -> int:
        """The largest raise that its kernel may hold."""
        return max(in_force(pod, limits, knob).raised for limits in holdings.possible(self._cache, pod))

    def close(self, hook: Hashable) -> None:
        """Their quota or node has changed."""
        self._accounts.pop(hook, None)

    def rebook(self, key: PodKey, node: str) -> None:
        for hook in (key.namespace, hooks.node(node)):
            for account in self._accounts.get(hook, {}).values():
                self._book(account, [key])

    def to_judge_again(self) -> set[PodKey]:
        touched, self._touched = self._touched, set()
        return {key for account in touched for key in account.to_judge_again()}

    def _opened(self, hook: Hashable, blank: Account) -> Account:
        name = blank.quota.name if blank.quota else ""
        account = self._accounts.setdefault(hook, {}).setdefault((name, blank.knob), blank)
        if account is blank:
            self._book(account, map(PodKey.of, self._cache.pods.find(hook)))
        return account

    def _book(self, account: Account, keys: Iterable[PodKey]) -> None:
        self._touched.add(account)
        for key in keys:
            account.total -= account.charges.pop(key, 0)
            if (pod := self._cache.pod(key)) and not pod.finished:
                raised = max(self.held(pod, account.knob), in_force(pod, self._granted(pod), account.knob).raised)
                account.charges[key] = account.charge(pod, raised)
                account.total += account.charges[key]
            else:
                account.borrowers.discard(key)
                account.short.pop(key, None)
