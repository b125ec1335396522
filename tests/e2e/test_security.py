import json

import pytest
import urllib3
from kubernetes.client import Configuration
from kubernetes.config import load_kube_config

from lab import cluster, release
from lab.cluster import Namespace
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
    of_n1, of_no_node = (
        Namespace(SYSTEM.name, SYSTEM.kubectl("create", "token", "cgroup-executor", *each).strip())
        for each in (bound, [])
    )

    for kind, suffix in {"cgroupslices": "-0", "cgroupnodes": ""}.items():
        assert patch(of_n1, f"{kind}/n1{suffix}/status").status == 200
        for user, node in ((of_n1, "n2"), (of_no_node, "n1")):
            refusal = patch(user, f"{kind}/{node}{suffix}/status")
            assert (refusal.status, "only for the node" in refusal.json()["message"]) == (403, True)
        assert patch(of_n1, f"{kind}/n1{suffix}").status == 403
    for kind in ("pods", "secrets", "cgroups"):
        with pytest.raises(LabError, match="forbidden"):
            of_n1.get(kind)


def patch(user, path):
    """kubectl would first ask for the object, which an executor may not."""
    settings = Configuration()
    load_kube_config(client_configuration=settings)
    headers = {"Authorization": f"Bearer {user.token}", "Content-Type": "application/merge-patch+json"}
    with urllib3.PoolManager(ca_certs=settings.ssl_ca_cert) as http:
        return http.request("PATCH", f"{settings.host}/apis/{API_VERSION}/{path}", body="{}", headers=headers)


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
