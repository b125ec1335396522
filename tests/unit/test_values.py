from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgroup_executor import cpulist, units
from cgroup_executor.plan import Knob
from cgroup_operator.api import values
from tests.spellings import ACCEPTED, REFUSED_AT_APPLY


@pytest.mark.parametrize(("knob", "raw", "parsed"), ACCEPTED)
def test_takes_what_the_schema_takes(knob, raw, parsed):
    assert values.parse(Knob(knob), raw) == parsed


@pytest.mark.parametrize(
    ("knob", "raw", "hint"),
    [
        *REFUSED_AT_APPLY,
        ("memory", "512", "512Mi"),
        ("cpu", "500M", "500m"),
        ("cpuset", "5-2", "2-5"),
        ("cpuset", "0-99999", "8191"),
        ("cpuPeriod", "2s", "1ms to 1s"),
        ("readIOPS", 1, "below 2"),
    ],
)
def test_refuses_a_slip_with_its_likely_meaning(knob, raw, hint):
    with pytest.raises(values.InvalidValueError) as refusal:
        values.parse(Knob(knob), raw)
    assert hint in str(refusal.value)


near_misses = st.text("0123456789.,-+eEmMiGsh%µ٣ \n")
anything = near_misses | st.text() | st.floats() | st.integers() | st.booleans() | st.lists(st.none(), max_size=1)
quantities, durations = (st.from_regex(each, fullmatch=True) for each in (values.QUANTITY, values.DURATION))
lists = st.from_regex(r"[0-9]{1,12}(-[0-9]{1,5})?(,[0-9]{0,3}){0,3}", fullmatch=True)


@pytest.mark.parametrize("knob", Knob)
@given(raw=anything | quantities | durations | lists)
def test_any_input_gives_a_value_that_reads_back_or_a_clear_error(knob, raw):
    with suppress(values.InvalidValueError):
        parsed = values.parse(knob, raw)
        assert values.parse(knob, units.show(knob, parsed)) == parsed


@given(anything | st.from_regex(values.PERCENT, fullmatch=True))
def test_any_input_gives_a_percentage_none_or_a_clear_error(raw):
    with suppress(values.InvalidValueError):
        assert (parsed := values.percent(raw)) is None or 0 < parsed <= 100


@given(near_misses | st.text() | durations | st.just("999999999h" * 6))
def test_any_text_gives_seconds_or_a_clear_error(text):
    with suppress(values.InvalidValueError):
        assert values.seconds(text) >= 0


@given(st.sets(st.integers(0, 300)))
def test_cpu_lists_round_trip(cpus):
    mask = cpulist.parse(",".join(map(str, cpus)))
    assert cpulist.members(cpulist.parse(cpulist.render(mask))) == sorted(cpus)
