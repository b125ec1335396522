"""The choice of CPUs, against a search of every possibility."""

from itertools import combinations, count, product

from hypothesis import given, settings
from hypothesis import strategies as st

from cgroup_executor import cpulist
from cgroup_executor.cpu_report import CpuGroup
from cgroup_operator.pinning.choice import Shape, choose, satisfies
from cgroup_operator.pinning.topology import topology_of
from cgroup_operator.pinning.vacancy import Vacancy


def machine(layout):
    """From the number of threads of each core, by NUMA node and L3 group."""
    numbers = count()
    return topology_of(
        tuple(
            CpuGroup(0, node, tuple(",".join(str(next(numbers)) for _ in range(threads)) for threads in cores))
            for node, groups in enumerate(layout)
            for cores in groups
        )
    )


@st.composite
def cases(draw):
    threads = st.sampled_from(draw(st.sampled_from([[1], [2], [2], [2, 2, 1]])))
    groups = st.lists(st.lists(threads, min_size=1, max_size=2), min_size=1, max_size=2)
    topology = machine(draw(st.lists(groups, min_size=1, max_size=3)))
    cpus = cpulist.members(topology.cpus)
    taken = cpulist.union(1 << cpu for cpu in draw(st.sets(st.sampled_from(cpus), max_size=4)))
    load = draw(st.lists(st.sampled_from([0, 10, 50, 100]), min_size=len(cpus), max_size=len(cpus)))
    counts = draw(st.lists(st.integers(1, 4), min_size=1, max_size=2))
    return topology, topology.cpus & ~taken, load, Shape(tuple(counts), draw(st.booleans()), draw(st.booleans()))


def every_way(topology, free, shape):
    """The CPUs that the pod could hold."""
    if shape.spread:
        for cores in combinations(topology.cores, sum(shape.counts)):
            yield from (sum(1 << cpu for cpu in each) for each in product(*(cpulist.members(c & free) for c in cores)))
        return
    for width in topology.widths:
        whole = [core for core in topology.cores if core & ~free == 0 and core.bit_count() == width]
        yield from map(sum, combinations(whole, sum(-(-each // width) for each in shape.counts)))


def rank(topology, free, load, shape, held):
    """As the manual words it."""
    touched = [core for core in topology.cores if core & held]
    width = 0 if shape.spread else touched[0].bit_count()

    def left(cores):
        usable = (core & free if shape.spread else core & ~free == 0 and core.bit_count() == width for core in cores)
        return sum(map(bool, usable)) - sum(core in touched for core in cores)

    numa_nodes = [cores for groups in topology.numa_nodes if sum(cores := sum(groups, ())) & held]
    l3_groups = [group for groups in topology.numa_nodes for group in groups if sum(group) & held]
    broken = sum(core & ~free == 0 and core & ~held != 0 for core in touched)
    fragments = sum(map(left, numa_nodes)), sum(map(left, l3_groups))
    return len(numa_nodes), -width, len(l3_groups), broken, *fragments, sum(load[n] for n in cpulist.members(held))


@given(cases())
@settings(max_examples=500)
def test_the_choice_is_as_good_as_an_exhaustive_search(case):
    topology, free, load, shape = case
    ranks = [rank(*case, held) for held in every_way(topology, free, shape)]
    best = min((each for each in ranks if each[0] == 1 or not shape.one_numa_node), default=None)
    picks, fit = choose(*case), Vacancy(topology, free, [100] * len(load), topology.cpus).fit(shape)
    assert (picks is None, fit is None) == (best is None, best is None)
    if best:
        held = sum(pick.held for pick in picks)
        assert rank(*case, held) == best
        assert held & ~free == 0
        assert [(pick.cpus & pick.held).bit_count() for pick in picks] == list(shape.counts)
        assert satisfies(topology, picks, shape)
        assert (fit.score >= 5, fit.idle_threads) == (best[0] == 1, held.bit_count() - sum(shape.counts))


def test_an_odd_count_leaves_its_last_cores_other_thread_idle():
    topology = machine([[[2, 2, 2]]])
    assert choose(topology, topology.cpus, [], Shape((3, 1))) == [(0b000111, 0b001111), (0b010000, 0b110000)]


def test_a_node_scores_for_one_numa_node_then_for_fewest_l3_groups_and_for_low_load():
    topology = machine([[[2, 2], [2, 2]]] * 2)

    def score(free, load=0):
        return Vacancy(topology, cpulist.parse(free), [load] * 16, topology.cpus).fit(Shape((4,))).score

    assert [score("0-3"), score("2-5"), score("0-3", 100), score("2-5", 100), score("6-9")] == [10, 8, 7, 5, 3]
