from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hodgerank.study.plan import Plan
from hodgerank.study.planning.batching import LONGEST_JOB_SECONDS, START_SECONDS, split_days
from hodgerank.study.planning.days import RaceDay
from hodgerank.workflow.resources import batch_cost, memory_mb, runtime_minutes


def days_of(pairs):
    return [RaceDay(date(2010, 1, 1) + timedelta(n), str(n), size) for n, size in enumerate(pairs)]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.integers(0, 10**9), max_size=200),
    st.just("auto") | st.integers(1, 50),
    st.integers(1, 100),
)
def test_every_day_is_in_one_batch_in_order(pairs, windows_per_job, slots):
    days = days_of(pairs)
    assert [day for batch in split_days(days, windows_per_job, slots) for day in batch.days] == [
        d.day for d in days
    ]


@pytest.mark.parametrize("slots", [1, 2, 4, 100])
def test_auto_loads_jobs_evenly_and_keeps_start_up_under_a_tenth(slots):
    batches = split_days(days_of(range(0, 3_600_000, 2000)), "auto", slots)
    seconds = [batch.seconds for batch in batches]
    assert min(slots, 4) <= len(batches) <= slots
    assert max(seconds) < 1.02 * min(seconds)
    assert START_SECONDS / (START_SECONDS + min(seconds)) < 0.1


def test_a_long_study_comes_in_whole_waves_of_bounded_jobs():
    batches = split_days(days_of([50_000_000] * 1800), "auto", slots=2)
    assert len(batches) % 2 == 0
    assert max(batch.seconds for batch in batches) < 1.01 * LONGEST_JOB_SECONDS


def test_requests_grow_with_the_window_and_the_attempt():
    batches = dict(zip("ab", split_days(days_of([100_000, 500_000_000]), 1, slots=1), strict=True))
    small, large = (
        batch_cost(Plan.model_construct(batches=batches, ranks=1), name) for name in batches
    )
    for request in (memory_mb, runtime_minutes):
        assert request(small, 1) < request(large, 1) < request(large, 2) < request(large, 3)
