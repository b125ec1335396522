import json

import pytest

from lab import cluster, release
from lab.client import Client
from lab.commands import LabError
from lab.release import SYSTEM
from tests.e2e.steps import assert_undone, executor_log, limit, snapshots, start
from tests.manifests import API_VERSION, cgroup, pod, workload


def test_an_executors_token_answers_only_for_its_own_node(space, mode):
    space.apply(workload("Deployment"))
    space.pods("app", 2)
    limit(space, "Deployment/app", app={"cpu": "300m"})
    executors = release.pods("agent" if mode == "agent" else "executor")
    own = max((each for each in executors if each.node.name == "n1"), key=lambda each: each.body["status"]["startTime"])
    bound = ["--bound-object-kind=Pod", f"--bound-object-name={own.name}"]
    tokens = (SYSTEM.kubectl("create", "token", "cgroup-executor", *each).strip() for each in (bound, []))
    of_n1, of_no_node = map(Client, tokens)

    for kind, suffix in {"cgroupslices": "-0", "cgroupnodes": ""}.items():
        path = f"/apis/{API_VERSION}/{kind}/%s{suffix}"
        assert of_n1.send("PATCH", f"{path % 'n1'}/status", [])["status"]
        for client, node in ((of_n1, "n2"), (of_no_node, "n1")):
            with pytest.raises(LabError, match="only for the node"):
                client.send("PATCH", f"{path % node}/status", [])
        with pytest.raises(LabError, match="forbidden"):
            of_n1.send("PATCH", path % "n1", [])
    for path in ("/api/v1/pods", "/api/v1/secrets", f"/apis/{API_VERSION}/cgroups"):
        with pytest.raises(LabError, match="forbidden"):
            of_n1.send("GET", path)


def test_odd_text_stays_data(space):
    text = '../../../etc/passwd"\nERROR forged: {{ 7 * 7 }} $(touch /tmp/x) %s'
    notes = {f"cgroup-operator.dev/{key}": text for key in ("policy", "cluster-policy", "weight", "executor-of")}
    space.apply(pod("other", node="n1"))
    other = space.pod("other")
    borrowed = {"kubernetes.io/config.hash": other.body["metadata"]["uid"]}
    target = start(space, node=other.node, annotations=notes | borrowed)
    before, untouched = snapshots(target), snapshots(other)

    rules = [{"device": text, "readIOPS": 50}, {"volume": text, "readIOPS": 50}]
    assert text in limit(space, pod={"io": rules, "memory": "48Mi"}, reason="DeviceNotFound")
    limit(space, pod={"io": rules[:1], "memory": "48Mi"}, reason="DeviceNotFound")
    assert snapshots(target) != before
    assert snapshots(other) == untouched
    for log in (executor_log(target.node), SYSTEM.kubectl("logs", "deployment/cgroup-operator")):
        assert "\nERROR forged" not in log
    assert "forged" not in json.dumps(SYSTEM.get("jobs"))
    assert_undone(space, before)


def test_a_plan_that_would_fill_its_slice_is_refused_and_spares_its_neighbours(spaces):
    space, neighbours = spaces(), spaces()
    target = start(space)
    neighbour = start(neighbours, node=target.node)
    limit(space, app={"cpu": "300m"})
    rates = dict.fromkeys(("readIOPS", "writeIOPS", "readBPS", "writeBPS"), "1M")
    large = [[{"device": f"{n}-{m}".ljust(253, "x"), **rates} for m in range(32)] for n in range(40)]
    space.apply(*(cgroup(name=f"large-{n}", pod={"io": rules}) for n, rules in enumerate(large)))

    assert "64 KiB" in cluster.condition(space.wait("cgroup/large-39", "Invalid"))["message"]
    limit(neighbours, app={"cpu": "400m"})
    assert (target.cgroup().millicores, neighbour.cgroup().millicores) == (300, 400)
