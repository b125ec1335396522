import math

from hypothesis import given
from hypothesis import strategies as st

from cgroup_executor.plan import Container, Knob, Limit, PodPlan
from cgroup_operator.planning import executors
from cgroup_operator.planning.admission import Gate, Urgency, caps_more
from tests.unit.world import World, running_pod


def admit_all(gate, now):
    return list(iter(lambda: gate.admit(now), None))


def test_shrinks_go_first_and_checks_get_only_half_the_room():
    gate = Gate(most=6, per_second=100)
    for index, urgency in enumerate([Urgency.CHECK, Urgency.RETRY, Urgency.CHANGE, Urgency.UNCAPPED]):
        gate.note(f"{urgency.name}{index}", in_flight=False, waiting=urgency)
    assert admit_all(gate, 0) == ["UNCAPPED3", "CHANGE2", "RETRY1"]
    assert gate.opens_at == math.inf
    gate.note("CHANGE2", in_flight=False)
    assert admit_all(gate, 1) == ["CHECK0"]


@given(st.integers(1, 20), st.lists(st.floats(0, 3), max_size=30))
def test_no_span_of_time_has_more_jobs_than_the_rate_and_one_burst(rate, pauses):
    gate, now, starts = Gate(most=10**6, per_second=rate), 0, []
    for node in range(2000):
        gate.note(str(node), in_flight=False, waiting=Urgency.CHANGE)
    for pause in (0, *pauses):
        now += pause
        starts += [(now, len(admit_all(gate, now)))]
    assert starts[0][1] >= 2 * rate - 1
    for first, (since, _) in enumerate(starts):
        assert sum(count for _, count in starts[first:]) <= rate * (now - since + 2) + 1e-6


def test_a_plan_is_urgent_if_it_caps_something():
    def plan(cpu, container="a"):
        return PodPlan("u", "u", containers=(Container("app", container),), limits=(Limit(Knob.CPU, cpu, "app"),))

    assert [caps_more(plan(500), new) for new in (plan(400), plan(600), plan(500, "b"))] == [True, False, True]
    assert (caps_more(None, plan(500)), caps_more(plan(500), PodPlan("u", "u"))) == (True, False)


def test_only_an_agent_of_the_operators_namespace_keeps_jobs_away_until_it_has_stopped():
    world, labels = World(), {"app.kubernetes.io/name": "cgroup-operator", "app.kubernetes.io/component": "agent"}
    body = running_pod("agent", labels=labels)
    body["metadata"]["deletionTimestamp"] = "2027-01-01T00:00:00Z"
    world.put(body)
    assert not executors.agent_on(world.cache, "n1", "cgroup-system")
    agent = executors.agent_on(world.cache, "n1", "shop")
    assert (executors.agent_trouble(agent, 29), "not answered" in executors.agent_trouble(agent, 30)) == ("", True)
    world.put(body | {"status": {}})
    assert not executors.agent_on(world.cache, "n1", "shop")
