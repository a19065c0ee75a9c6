from datetime import date, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from hodgerank.study.planning.batching import LONGEST_JOB_SECONDS, batch_cost, cut_days, window_cost
from hodgerank.workflow.resources import memory_mb, runtime_minutes

SIZES = st.just("auto") | st.integers(1, 50)
PAIRS = st.lists(st.integers(0, 10**9).map(window_cost), max_size=200)


def days_of(count, apart=1):
    return [date(2010, 1, 1) + timedelta(apart * number) for number in range(count)]


@settings(derandomize=True, deadline=None)
@given(PAIRS, SIZES)
def test_every_day_is_in_one_batch_in_order(pairs, size):
    days = days_of(len(pairs), apart=20)
    assert [day for cut in cut_days(days, pairs, size) for day in days[cut]] == days


@settings(derandomize=True, deadline=None)
@given(PAIRS, PAIRS, SIZES)
def test_later_days_change_no_batch_but_the_last(pairs, later, size):
    before = cut_days(days_of(len(pairs), apart=20), pairs, size)
    after = cut_days(days_of(len(pairs + later), apart=20), pairs + later, size)
    assert after[: len(before)][:-1] == before[:-1]


def test_auto_takes_a_year_at_a_time_unless_that_is_too_little():
    days = days_of(4 * 365)
    heavy = cut_days(days, [window_cost(1_000_000)] * len(days), "auto")
    assert [days[cut][0] for cut in heavy] == [date(year, 1, 1) for year in range(2010, 2014)]
    assert len(cut_days(days, [window_cost(0)] * len(days), "auto")) == 1


def test_a_costly_year_comes_in_bounded_jobs():
    pairs = [window_cost(200_000_000)] * 365
    seconds = [batch_cost(pairs[cut]).seconds for cut in cut_days(days_of(365), pairs, "auto")]
    assert len(seconds) > 5
    assert max(seconds) < 1.02 * LONGEST_JOB_SECONDS


def test_requests_grow_with_the_window_and_the_attempt():
    small = window_cost(100_000)
    large = window_cost(500_000_000)
    for request in (memory_mb, runtime_minutes):
        assert request(small, 1) < request(large, 1) < request(large, 2) < request(large, 3)
