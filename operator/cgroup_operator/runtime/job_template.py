"""The executor Job's manifest."""

import json

import jinja2
import yaml

from cgroup_executor.plan import node_label
from cgroup_operator.cluster.store import Body
from cgroup_operator.runtime.settings import Settings

_TEMPLATE = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, ""), undefined=jinja2.StrictUndefined, finalize=json.dumps
).get_template("job.yaml.j2")


def render(settings: Settings, node: str) -> Body:
    manifest: Body = yaml.load(
        _TEMPLATE.render(settings=settings, node=node, node_label=node_label(node)), yaml.CSafeLoader
    )
    return manifest
