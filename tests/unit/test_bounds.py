"""Nothing that users write, and no number of pods, makes an object grow without end."""

import json

import pytest

from cgroup_executor.plan import Finding, Reason
from cgroup_operator.api import crd, kinds
from cgroup_operator.cluster.sources import SourceKey
from cgroup_operator.planning import status
from cgroup_operator.planning.pools import Pool
from cgroup_operator.planning.verdicts import Verdict
from tests.manifests import cgroup, policy
from tests.unit.world import NOW, World, running_pod


def unbounded(schema, path):
    bound = {"array": "maxItems", "string": "maxLength", None: "maxLength"}.get(schema.get("type"))
    bound = "maxProperties" if "additionalProperties" in schema else bound
    if bound and not {bound, "enum"} & schema.keys():
        yield path
    parts = schema.get("properties", {}) | {
        key: schema[key] for key in ("items", "additionalProperties") if key in schema
    }
    for name, part in parts.items():
        yield from unbounded(part, f"{path}.{name}")


@pytest.mark.parametrize("definition", kinds.DEFINITIONS[:3], ids=lambda each: each.resource.kind)
def test_every_list_map_and_string_of_a_spec_has_a_bound(definition):
    assert list(unbounded(crd.object_schema(definition)["properties"]["spec"], "spec")) == []


@pytest.mark.parametrize("manifest", [cgroup(app={"cpu": 1}), policy("Pod/app", budget={"cpu": 1})])
def test_the_status_of_5000_troubled_pods_is_small(manifest):
    world = World()
    world.put(running_pod(), manifest)
    source = world.cache.source(SourceKey("shop", f"{manifest['kind']}/{manifest['metadata']['name']}"))
    verdict = Verdict(world.cache.pods.get("shop", "app"), [Finding(Reason.WRITE_FAILED, f"{n}" * 3000) for n in "ab"])
    built = status.build(world.cache, source, Pool(), [verdict] * 5000, NOW).model_dump(mode="json")
    assert built["matchedPods"] == 5000
    assert len(json.dumps(built)) < 256 * 1024


def test_a_mirror_pods_editable_hash_does_not_lead_to_another_pod():
    world, pod = World(), running_pod(owner="Node/n1")
    pod["metadata"]["annotations"] = {"kubernetes.io/config.mirror": "a" * 32, "kubernetes.io/config.hash": "b" * 32}
    world.put(pod)
    assert world.cache.pods.get("shop", "app").cgroup_id == "a" * 32
