from datetime import date

import numpy as np
import pandas as pd
import pytest

from hodgerank.contests.reading.pipeline import read_results
from hodgerank.errors import InputError
from hodgerank.study.planning.periods import study_periods


def daily_races(days, priced_until="2099-01-01", winner="1"):
    """Two races of two on each day from the start of 2020."""
    race = np.arange(4 * days) // 2
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(race // 2, "D")
    runs = pd.DataFrame({"date": dates, "race_id": race})
    runs["horse"] = np.tile(list("ABCD"), days)
    runs["position"] = np.tile([winner, "2"], 2 * days)
    runs["odds"] = np.where(dates <= priced_until, 1.9, np.nan)
    return read_results(runs).history


def test_a_long_history_warms_up_for_a_year_and_holds_out_the_last():
    train, holdout = study_periods(daily_races(1461), None, None)
    assert train == (date(2021, 1, 1), date(2022, 12, 31))
    assert holdout == (date(2023, 1, 1), date(2023, 12, 31))


@pytest.mark.parametrize("days", [420, 730, 732, 760, 900, 1000])
def test_a_short_history_gets_a_sound_split(days):
    history = daily_races(days)
    train, holdout = study_periods(history, None, None)
    fitted = len(history.between(*train).contests)
    scored = len(history.between(*holdout).contests)
    assert date(2020, 1, 1) < train[0] < train[1] < holdout[0]
    assert min(fitted, scored) >= 200
    assert 2 * fitted >= scored


def test_a_last_year_without_odds_is_not_the_whole_holdout():
    _, holdout = study_periods(daily_races(1461, priced_until="2023-01-03"), None, None)
    assert holdout[0].year == 2022


def test_training_dates_are_chosen_to_suit_a_given_holdout():
    holdout = (date(2021, 1, 2), date(2021, 12, 31))
    train = (date(2020, 4, 1), date(2021, 1, 1))
    assert study_periods(daily_races(731), None, holdout) == (train, holdout)


@pytest.mark.parametrize(
    ("days", "train", "holdout", "name"),
    [
        (40, None, None, "train"),
        (1, None, None, "train"),
        (400, None, (date(2019, 1, 1), date(2021, 1, 1)), "train"),
        (400, (date(2020, 1, 1), date(2021, 1, 31)), None, "holdout"),
    ],
)
def test_dates_that_cannot_be_chosen_soundly_are_refused(days, train, holdout, name):
    with pytest.raises(InputError, match=f"too short to choose `{name}`"):
        study_periods(daily_races(days), train, holdout)


def test_results_without_a_usable_race_are_refused():
    with pytest.raises(InputError, match="holds no race that a model can use"):
        study_periods(daily_races(900, winner="PU"), None, None)
