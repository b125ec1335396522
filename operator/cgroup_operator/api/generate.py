"""`make generate`: writes the CRDs and the field reference."""

import json
from collections.abc import Iterator
from pathlib import Path

import yaml

from cgroup_operator.api import crd
from cgroup_operator.api.fields import Schema
from cgroup_operator.api.kinds import CLUSTER_POLICY, DEFINITIONS, SLICE

_NOTICE = "Written by `make generate` from operator/cgroup_operator/api."
_BOUNDS = {"maxItems": "", "maxProperties": "", "maxLength": " characters"}


def files() -> dict[str, str]:
    """The content of each generated file, by its path in the checkout."""
    generated = {"docs/reference.md": "\n".join(_reference()) + "\n"}
    for definition in DEFINITIONS:
        # Through JSON, so that shared parts do not become YAML anchors.
        text = yaml.safe_dump(json.loads(json.dumps(crd.crd(definition))), sort_keys=False, width=120)
        # Helm never upgrades a chart's crds/, so the chart has them as templates.
        for directory in ("crds", "charts/cgroup-operator/templates/crds"):
            generated[f"{directory}/{definition.resource.plural}.yaml"] = f"# {_NOTICE}\n{text}"
    return generated


def _reference() -> Iterator[str]:
    yield f"<!-- {_NOTICE} -->\n# Field reference\n\n`kubectl explain` shows the same text."
    earlier: list[str] = []
    for definition in (each for each in DEFINITIONS if each.resource != SLICE):
        yield f"\n## {definition.resource.kind}\n\n{definition.description}\n\n| Field | Meaning |\n|---|---|"
        rows = list(_rows(crd.object_schema(definition), ""))
        if definition.resource == CLUSTER_POLICY:
            yield from (row for row in rows if row not in earlier)
            yield "\nThe other fields are those of a CgroupPolicy."
        else:
            yield from rows
        earlier = rows


def _rows(schema: Schema, prefix: str) -> Iterator[str]:
    for name, field in schema.get("properties", {}).items():
        path = f"{prefix}{name}{'[]' if 'items' in field else ''}"
        if prefix:
            required = " Required." if name in schema.get("required", []) else ""
            most = "".join(f" At most {field[key]}{unit}." for key, unit in _BOUNDS.items() if field.get(key))
            yield f"| `{path}` | {field['description']}{required}{most} |"
        yield from _rows(field.get("items", field), f"{path}.")


if __name__ == "__main__":
    for name, content in files().items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
