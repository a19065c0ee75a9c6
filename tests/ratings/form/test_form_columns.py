"""Columns known only afterwards, continuous factors, and results less what the odds expected."""

import numpy as np
import pandas as pd
import pytest
from form_cases import PARAMETERS, assert_close, assert_identical, history, rate

from hodgerank.contests.numbers import numbers
from hodgerank.ratings.factors import is_continuous

RUNS = history()
DAYS = RUNS["date"].unique()
DAY = DAYS[30]
GOING = pd.Series(np.random.default_rng(0).normal(0, 1, len(DAYS)), DAYS)[RUNS["date"]].to_numpy()
RUNS["clock"] = RUNS["distance_m"] / 17 + GOING + RUNS["beaten_lengths"] / 6
TODAY = RUNS[RUNS["date"] == DAY]
EARLIER = RUNS[(DAY - RUNS["date"]).dt.days.between(1, 60)]
TIMED = PARAMETERS.model_copy(update={"after_race": ("Clock",)})


@pytest.fixture(scope="module")
def rated():
    return rate(RUNS, [DAY], TIMED)


@pytest.mark.parametrize("value", [np.nan, np.arange(len(RUNS))])
def test_an_after_race_column_of_the_day_or_later_or_before_the_window_changes_no_bit(rated, value):
    runs = RUNS.assign(clock=RUNS["clock"].where(RUNS.index.isin(EARLIER.index), value))
    assert_identical(rate(runs, [DAY], TIMED), rated)
    assert_close(rate(runs, DAYS[28:], TIMED).loc[TODAY.index], rated)


def test_the_last_and_extreme_values_are_those_of_earlier_runs(rated):
    latest = EARLIER.groupby("horse").tail(6).groupby("horse")["clock"].agg(["last", "max", "min"])
    found = rated[[f"{kind}_after.clock_value" for kind in ("last", "highest", "lowest")]]
    np.testing.assert_allclose(found, latest.reindex(TODAY["horse"]), rtol=1e-6)


def test_a_figure_takes_the_distance_and_most_of_the_going_out_of_a_time(rated):
    last_margins = EARLIER.groupby("horse")["beaten_lengths"].last()
    beaten = TODAY["horse"].map(last_margins)
    assert beaten.corr(rated["last_after.clock_figure"]) > 0.85
    assert beaten.corr(rated["last_after.clock_value"]) < 0.4


def test_a_levels_record_is_its_wins_less_the_chances_that_the_odds_gave(rated):
    implied = 1 / EARLIER["odds"]
    chance = implied / implied.groupby(EARLIER["race_id"]).transform("sum")
    weight = np.exp(-(DAY - EARLIER["date"]).dt.days / 360)
    excess = (weight * (EARLIER["won"] - chance)).groupby(EARLIER["jockey"]).sum()
    rides = weight.groupby(EARLIER["jockey"]).sum()
    expected = excess / (rides + 200)
    np.testing.assert_allclose(rated["jockey.excess_wins_long"], expected[TODAY["jockey"]], 1e-5)


def test_a_continuous_factor_has_a_value_and_no_scores_but_a_numeric_id_has_scores():
    rng = np.random.default_rng(0)
    runs = RUNS.assign(
        sire=rng.integers(60, size=len(RUNS)), girth=rng.integers(60, size=len(RUNS)) / 4
    )
    rated = rate(runs, [DAY], PARAMETERS.model_copy(update={"factors": ("sire", "girth")}))
    assert rated[["sire.margin_long", "sire.excess_wins_long"]].all(axis=None)
    assert not rated[["girth.margin_long", "girth.excess_wins_long"]].any(axis=None)
    np.testing.assert_array_equal(rated["girth.value"], runs["girth"][TODAY.index])


@pytest.mark.parametrize("size", [3_000, 100_000])
def test_measurements_are_told_from_ids(size):
    rng = np.random.default_rng(0)
    zipf = 1 / np.arange(1, 501)
    measurements = [
        rng.normal(size=size),
        rng.normal(1100, 30, size).round(),
        rng.integers(10**7, size=size),
    ]
    ids = [
        rng.integers(300, size=size),
        rng.choice(500, size, p=zipf / zipf.sum()),
        rng.choice(rng.integers(10**6, size=500), size, p=zipf / zipf.sum()),
        rng.normal(7, 2, size).round(),
    ]
    found = [is_continuous(*np.unique(values, return_counts=True)) for values in measurements + ids]
    assert found == [True] * len(measurements) + [False] * len(ids)


def test_a_time_may_be_in_minutes_and_seconds():
    found = numbers(pd.Series(["1:23.45", "1.09.50", "58.2", "-", "14:30"]))
    np.testing.assert_allclose(found, [83.45, 69.5, 58.2, np.nan, np.nan])


def test_a_time_may_be_a_duration():
    found = numbers(
        pd.Series(["0:01:23", str(pd.Timedelta(seconds=69.5)), "00:00:58.2", "14:30:00"])
    )
    np.testing.assert_allclose(found, [83, 69.5, 58.2, np.nan])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["12.500", "980", "1.250.000", "-"], [12_500, 980, 1_250_000, np.nan]),
        (["12.500", "980,5"], [12_500, 980.5]),
        (["12.500", "1.25", "980,5"], [12.5, 1.25, 980.5]),  # from files of both kinds
        (["12.500", "1,250"], [12.5, 1250]),
    ],
)
def test_points_group_thousands_in_a_column_of_decimal_commas(cells, expected):
    np.testing.assert_array_equal(numbers(pd.Series(cells)), expected)
