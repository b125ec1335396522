"""How an object names its pods."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from cgroup_operator.api.fields import Model, Name, rules

_LabelValue = Annotated[str, Field(max_length=63)]


class Requirement(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            {
                "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)": (
                    "In and NotIn need values; Exists and DoesNotExist take none"
                )
            }
        )
    )

    key: str = Field(min_length=1, max_length=317)
    """The label's key."""
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    """How the label relates to the values."""
    values: list[_LabelValue] = Field([], max_length=256)
    """The values for In and NotIn."""

    def matches(self, labels: Mapping[str, str]) -> bool:
        found = labels.get(self.key) in self.values if self.operator.endswith("In") else self.key in labels
        return found == (self.operator in ("In", "Exists"))

    def __str__(self) -> str:
        if self.operator.endswith("In"):
            return f"{self.key} {self.operator.lower()} ({','.join(self.values)})"
        return self.key if self.operator == "Exists" else f"!{self.key}"


class Selector(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            {
                "has(self.matchLabels) && size(self.matchLabels) > 0"
                " || has(self.matchExpressions) && size(self.matchExpressions) > 0": (
                    "an empty selector would match everything: give matchLabels or matchExpressions"
                )
            }
        )
    )

    match_labels: dict[str, _LabelValue] = Field({}, max_length=64)
    """Labels that it must have."""
    match_expressions: list[Requirement] = Field([], max_length=64)
    """Requirements that its labels must all meet."""

    def matches(self, labels: Mapping[str, str]) -> bool:
        return self.match_labels.items() <= labels.items() and all(r.matches(labels) for r in self.match_expressions)

    def __str__(self) -> str:
        return ",".join([*map("=".join, self.match_labels.items()), *map(str, self.match_expressions)])


class Target(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            {
                "has(self.kind) == has(self.name)": "kind and name go together",
                "has(self.kind) || has(self.name) || has(self.selector)": "give kind and name, or a selector",
                "has(self.kind) || !has(self.apiGroup)": "apiGroup needs a kind",
            }
        )
    )

    kind: Name = ""
    """Pod, Deployment, StatefulSet, DaemonSet, Job, CronJob, or any kind that owns pods, directly or through
    ReplicaSets or Jobs."""
    name: Name = ""
    """The name of that object, in the pods' namespace."""
    api_group: Annotated[str, Field(max_length=253)] | None = None
    """The kind's API group, such as apps. Without it, any group matches."""
    selector: Selector | None = None
    """Selects pods by label. Beside kind and name, it narrows them."""

    def names(self, group: str, kind: str, name: str) -> bool:
        # People often write an apiVersion where the group belongs.
        wanted = group if self.api_group is None else self.api_group.removesuffix("v1").partition("/")[0]
        return (wanted, self.kind.lower(), self.name) == (group, kind.lower(), name)

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}" if self.kind else str(self.selector)
