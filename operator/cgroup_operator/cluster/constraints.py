"""What the operator remembers of ResourceQuotas and LimitRanges."""

from decimal import Decimal
from functools import cache
from typing import NamedTuple

from kubernetes.utils import parse_quantity

from cgroup_executor.plan import MAX, Knob
from cgroup_operator.api.target import Requirement
from cgroup_operator.api.values import amount
from cgroup_operator.cluster.records import Record
from cgroup_operator.cluster.store import Body

SPEC_KNOBS = {Knob.CPU: 1000, Knob.MEMORY: 1}
"""The knobs that a pod's spec has too, with their units in a quantity of 1."""

Scopes = tuple[tuple[str, str], ...]
"""The quota scopes that a pod is in, each with its value."""


class Quota(Record, frozen=True):
    namespace: str
    name: str
    hard: dict[Knob, int]
    scopes: tuple[Requirement, ...]

    def covers(self, scopes: Scopes) -> bool:
        return all(each.matches(dict(scopes)) for each in self.scopes)


class Rule(NamedTuple):
    """What a LimitRange says of one resource."""

    of_pod: bool
    """Otherwise it is about each container."""
    knob: Knob
    least: int
    most: int
    ratio: Decimal | None


class LimitRange(Record, frozen=True):
    namespace: str
    name: str
    rules: tuple[Rule, ...]


def read_quota(body: Body) -> Quota:
    spec = body.get("spec", {})
    hard = {knob: _amount(knob, text) for knob in SPEC_KNOBS if (text := spec.get("hard", {}).get(f"limits.{knob}"))}
    plain = [{"scopeName": scope, "operator": "Exists"} for scope in spec.get("scopes", ())]
    scopes = (
        Requirement.model_construct(key=each["scopeName"], operator=each["operator"], values=each.get("values", []))
        for each in (*plain, *spec.get("scopeSelector", {}).get("matchExpressions", ()))
    )
    return Quota(body["metadata"]["namespace"], body["metadata"]["name"], hard, tuple(scopes))


def read_limit_range(body: Body) -> LimitRange:
    items = [each for each in body.get("spec", {}).get("limits") or () if each["type"] in ("Pod", "Container")]
    rules = (_read_rule(item, knob) for item in items for knob in SPEC_KNOBS)
    return LimitRange(body["metadata"]["namespace"], body["metadata"]["name"], tuple(rules))


def scopes_of(pod: Body) -> Scopes:
    spec, affinity = pod["spec"], pod["spec"].get("affinity", {})
    kinds = (affinity.get(kind, {}) for kind in ("podAffinity", "podAntiAffinity"))
    terms = (term.get("podAffinityTerm", term) for kind in kinds for terms in kind.values() for term in terms)
    return _scopes(
        "activeDeadlineSeconds" in spec,
        pod.get("status", {}).get("qosClass") == "BestEffort",
        any(term.get("namespaces") or "namespaceSelector" in term for term in terms),
        spec.get("priorityClassName", ""),
    )


@cache
def _scopes(deadline: bool, best_effort: bool, crosses_namespaces: bool, priority_class: str) -> Scopes:
    names = ["Terminating" if deadline else "NotTerminating", "BestEffort" if best_effort else "NotBestEffort"]
    names += ["CrossNamespacePodAffinity"] * crosses_namespaces
    return *((name, "") for name in names), *([("PriorityClass", priority_class)] if priority_class else [])


def _read_rule(item: Body, knob: Knob) -> Rule:
    least, most, ratio = (item.get(field, {}).get(knob) for field in ("min", "max", "maxLimitRequestRatio"))
    return Rule(
        of_pod=item["type"] == "Pod",
        knob=knob,
        least=_amount(knob, least) if least else 0,
        most=_amount(knob, most) if most else MAX,
        ratio=min(parse_quantity(ratio), Decimal(MAX)) if ratio else None,
    )


def _amount(knob: Knob, quantity: str) -> int:
    return min(amount(quantity, SPEC_KNOBS[knob]), MAX)
