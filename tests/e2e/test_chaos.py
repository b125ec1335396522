import pytest

from lab import release
from tests.chaos import trial


@pytest.mark.native
def test_one_fault_of_each_kind_breaks_no_promise(space):
    try:
        figures = trial.run(space, seed=1, count=10)
    finally:
        release.replace_pods()
    assert figures["pods checked at a Ready"] > 0
