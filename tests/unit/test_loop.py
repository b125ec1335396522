"""The executor's loop, on a fake node and with the API server played by hand."""

import shutil
import threading
import time

import pytest
from msgspec.structs import replace

from cgroup_executor import loop
from cgroup_executor.converge import Outcome
from cgroup_executor.kube import ApiError
from cgroup_executor.plan import Container, Knob, Limit, Metadata, PodPlan, PodResult, Slice, SliceSpec, SliceStatus
from tests.unit.fake_node import ID, OWN, UID, FakeNode


class Api:
    def __init__(self):
        self.answers, self.down = [], False

    def report_slice(self, metadata, status):
        if self.down:
            raise ApiError("down")
        self.answers.append({uid: result.revision for uid, result in status.pods.items()})
        return str(int(metadata.resource_version) + 1)


def plan(revision, uid=UID):
    limits = (Limit(Knob.CPU, 100 * revision, "app"),)
    return PodPlan(uid, uid, revision=revision, own=OWN, containers=(Container("app", ID, OWN),), limits=limits)


def stored(version, *plans, uid="slice", **answered):
    status = SliceStatus({UID: PodResult(answered["revision"])} if answered else {})
    return [Slice(Metadata("n1-0", uid, resource_version=str(version)), SliceSpec(1, "n1", plans), status)]


@pytest.fixture
def node(tmp_path):
    return FakeNode(tmp_path, f"kubepods/pod{UID}", ID)


@pytest.fixture
def api():
    return Api()


def start(node, api, slices, **options):
    executor = loop.Executor(node.host, api, mode="Agent", name="test", **options)
    serve(executor, slices)
    return executor


def serve(executor, slices):
    executor.take(slices)
    executor.finish()


def step_until(executor, done):
    deadline = time.monotonic() + 10
    while not done():
        assert time.monotonic() < deadline
        executor.step(0.01)


def quota(node):
    return int(node.values("cpu.max")[1].split()[0]) // 100


def test_an_answer_is_sent_once_and_again_only_if_it_is_lost(node, api):
    executor = start(node, api, stored(1, plan(3)))
    serve(executor, stored(1, plan(3)))
    serve(executor, stored(2, plan(3), revision=3))
    start(node, api, stored(2, plan(3), revision=3))
    assert (quota(node), api.answers) == (300, [{UID: 3}])
    serve(executor, stored(9, plan(3)))
    assert api.answers == [{UID: 3}] * 2


def test_a_recreated_slice_is_applied_though_its_revision_is_the_same(node, api):
    executor = start(node, api, stored(1, plan(3)))
    serve(executor, stored(5, replace(plan(4), revision=3), uid="another"))
    assert quota(node) == 400


def test_a_pod_that_no_slice_has_is_restored_only_after_a_wait(node, api, monkeypatch):
    executor = start(node, api, stored(1, plan(3)))
    serve(executor, [])
    assert quota(node) == 300
    serve(executor, stored(5, plan(3), uid="another"))
    monkeypatch.setattr(loop, "_RELEASE_SECONDS", 0)
    serve(executor, [])
    assert (quota(node), list(node.host.journals.iterdir())) == (200, [])


def test_the_journal_of_a_pod_that_has_gone_does_not_wait(node, api):
    executor = start(node, api, stored(1, plan(3)))
    executor.take([])
    shutil.rmtree(node.host.cgroups / node.groups[0])
    executor.finish()
    assert list(node.host.journals.iterdir()) == []


def test_a_journal_is_undone_only_by_a_listing_that_lacks_its_pod(node, api):
    start(node, api, stored(1, plan(3)))
    executor = loop.Executor(node.host, api, mode="Agent", name="next")
    executor.finish()
    assert quota(node) == 300
    serve(executor, [])
    assert quota(node) == 200


def test_the_slow_check_repairs_drift_while_the_api_server_is_down(node, api, monkeypatch):
    monkeypatch.setattr("cgroup_executor.answers._RETRY_SECONDS", 0.01)
    executor, errors = loop.Executor(node.host, api, mode="Agent", name="test", check_seconds=0.2), []
    api.down, executor.answers.on_error = True, errors.append
    executor.take(stored(1, plan(3)))
    step_until(executor, lambda: errors)
    node.file(node.groups[1], "cpu.max").write_text("5000 100000")
    step_until(executor, lambda: node.values("cpu.max")[1] == "30000 100000")
    api.down = False
    step_until(executor, lambda: api.answers == [{UID: 3}])


def test_a_slow_pod_holds_up_neither_the_others_nor_their_answer(node, api, monkeypatch):
    reclaimed = threading.Event()
    monkeypatch.setattr(loop, "converge", lambda _, each, fence: (each.uid != "slow" or reclaimed.wait()) and Outcome())
    executor = loop.Executor(node.host, api, mode="Job", name="test")
    executor.take(stored(1, plan(1, "slow"), plan(1)))
    try:
        step_until(executor, lambda: api.answers == [{UID: 1}])
    finally:
        reclaimed.set()
    executor.finish()
    assert api.answers[-1] == {UID: 1, "slow": 1}
