"""What pods take of ResourceQuotas and of nodes' memory, with the raises that Kubernetes cannot see.

An account is opened when a raise first needs it, so a cluster with no such raise pays nothing.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from cgroup_executor.plan import MAX, Knob, Limit
from cgroup_operator.cluster import hooks
from cgroup_operator.cluster.cache import Cache, PodKey
from cgroup_operator.cluster.constraints import Quota
from cgroup_operator.cluster.pods import Pod
from cgroup_operator.planning import holdings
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
    short: set[PodKey] = field(default_factory=set)
    """The borrowers for which it has not been enough."""

    def total_with(self, pod: Pod, raised: int) -> int:
        key = PodKey.of(pod)
        total = self.total - self.charges.get(key, 0) + self.charge(pod, raised)
        self.borrowers.add(key)
        self.short.update([key] if total > self.most else [])
        return total

    def charge(self, pod: Pod, raised: int) -> int:
        if not self.quota:
            return pod.memory_request + raised * pod.guaranteed
        if not self.quota.covers(pod.scopes):
            return 0
        if (limit := holdings.spec_limit(pod.own, self.knob)) != MAX:
            return limit + raised
        limits = (holdings.spec_limit(each.own, self.knob) for each in pod.containers if not each.init)
        return sum(limit for limit in limits if limit != MAX) + raised


class Ledger:
    def __init__(self, cache: Cache, granted: Callable[[Pod], Sequence[Limit]]) -> None:
        """`granted` gives the limits last decided for a pod, which may not be stored yet."""
        self._cache, self._granted = cache, granted
        self._accounts: dict[Hashable, dict[tuple[str, Knob], Account]] = {}
        """By the hook of their pods."""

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

    def rebook(self, key: PodKey, node: str) -> set[PodKey]:
        """Returns the pods that must be judged again."""
        affected: set[PodKey] = set()
        for hook in (key.namespace, hooks.node(node)):
            for account in self._accounts.get(hook, {}).values():
                before = account.total
                self._book(account, [key])
                if account.total < before:
                    affected |= account.short
                    account.short = account.short & {key}
                elif before <= account.most < account.total:
                    affected |= account.borrowers
        return affected

    def _opened(self, hook: Hashable, blank: Account) -> Account:
        name = blank.quota.name if blank.quota else ""
        account = self._accounts.setdefault(hook, {}).setdefault((name, blank.knob), blank)
        if account is blank:
            self._book(account, map(PodKey.of, self._cache.pods.find(hook)))
        return account

    def _book(self, account: Account, keys: Iterable[PodKey]) -> None:
        for key in keys:
            account.total -= account.charges.pop(key, 0)
            if (pod := self._cache.pod(key)) and not pod.finished:
                raised = max(self.held(pod, account.knob), in_force(pod, self._granted(pod), account.knob).raised)
                account.charges[key] = account.charge(pod, raised)
                account.total += account.charges[key]
            else:
                account.borrowers.discard(key)
                account.short.discard(key)
