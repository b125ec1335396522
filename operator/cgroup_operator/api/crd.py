"""From pydantic models to the structural schemas that the API server takes."""

from cgroup_operator.api.fields import Model, Schema
from cgroup_operator.api.kinds import Definition

_KEPT = {"type", "format", "enum", "required", "pattern", "minimum", "exclusiveMinimum", "maximum", "not"} | {
    f"{bound}{what}" for bound in ("min", "max") for what in ("Length", "Items", "Properties")
}


def crd(definition: Definition) -> Schema:
    resource = definition.resource
    names: Schema = {"kind": resource.kind, "plural": resource.plural, "singular": resource.kind.lower()}
    columns = [
        *({"name": name, "type": "string", "jsonPath": path} for name, path in definition.columns.items()),
        {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
        *({"name": n, "type": "string", "jsonPath": p, "priority": 1} for n, p in definition.wide_columns.items()),
    ]
    version = {
        "name": resource.version,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": columns,
        "schema": {"openAPIV3Schema": object_schema(definition)},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        # Deleting a CRD deletes users' objects, so `helm uninstall` must not.
        "metadata": {"name": f"{resource.plural}.{resource.group}", "annotations": {"helm.sh/resource-policy": "keep"}},
        "spec": {
            "group": resource.group,
            "names": names | ({"shortNames": definition.short_names} if definition.short_names else {}),
            "scope": "Namespaced" if definition.namespaced else "Cluster",
            "versions": [version],
        },
    }


def object_schema(definition: Definition) -> Schema:
    properties: Schema = {"apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": {"type": "object"}}
    if definition.spec:
        properties["spec"] = _of_model(definition.spec) | {"description": "What is asked for."}
    properties["status"] = _of_model(definition.status) | {"description": "What came of it."}
    # It has one writer. Tracking its fields one by one would slow every edit of the spec.
    properties["status"]["x-kubernetes-map-type"] = "atomic"
    if "observedGeneration" in properties["status"]["properties"]:
        # So that a new object does not look reconciled.
        properties["status"]["default"] = {"observedGeneration": -1}
    required = {"required": ["spec"]} if definition.spec else {}
    return {"type": "object", "description": definition.description, "properties": properties, **required}


def _of_model(model: type[Model]) -> Schema:
    schema = model.model_json_schema()
    return _structural(schema, schema.pop("$defs", {}))


def _structural(schema: Schema, definitions: Schema) -> Schema:
    result: Schema = {}
    for keyword, value in schema.items():
        match keyword:
            case "$ref":
                result = _structural(definitions[value.rpartition("/")[2]], definitions) | result
            case "anyOf":
                (only,) = (option for option in value if option != {"type": "null"})
                result = _structural(only, definitions) | result
            case "properties":
                result[keyword] = {name: _structural(field, definitions) for name, field in value.items()}
            case "items" | "additionalProperties":
                result[keyword] = _structural(value, definitions)
            case "const":
                result["enum"] = [value]
            case "description":
                result[keyword] = " ".join(value.split())
            case "default" if value:
                result[keyword] = value
            case "default" | "title":
                pass
            case _ if keyword in _KEPT or keyword.startswith("x-kubernetes-"):
                result[keyword] = value
            case _:
                raise ValueError(f"A CRD has no place for {keyword}")
    return result
