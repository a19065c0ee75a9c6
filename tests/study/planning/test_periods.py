from datetime import date

import pytest
from market_cases import drawn_races

from hodgerank.errors import InputError
from hodgerank.market.races import dated
from hodgerank.study.planning.periods import study_periods


def daily_races(days):
    return drawn_races(0, count=2 * days, days=days)


def test_a_long_history_warms_up_for_a_year_and_holds_out_the_last():
    train, holdout = study_periods(daily_races(1461), None, None)
    assert (train, holdout) == (
        (date(2021, 1, 1), date(2022, 12, 31)),
        (date(2023, 1, 1), date(2023, 12, 31)),
    )


@pytest.mark.parametrize("days", [420, 730, 732, 760, 900, 1000])
def test_a_short_history_gets_a_sound_split(days):
    runs = daily_races(days)
    train, holdout = study_periods(runs, None, None)
    fitted, scored = (dated(runs, period)["race_id"].nunique() for period in (train, holdout))
    assert runs["date"].min().date() < train[0] < train[1] < holdout[0]
    assert min(fitted, scored) >= 200
    assert 2 * fitted >= scored


def test_a_last_year_without_odds_is_not_the_whole_holdout():
    runs = daily_races(1461)
    runs["odds"] = runs["odds"].mask(runs["date"] > "2023-01-03")
    assert study_periods(runs, None, None)[1][0].year == 2022


def test_training_dates_are_chosen_to_suit_a_given_holdout():
    holdout = (date(2021, 1, 2), date(2021, 12, 31))
    assert study_periods(daily_races(731), None, holdout) == (
        (date(2020, 4, 1), date(2021, 1, 1)),
        holdout,
    )


@pytest.mark.parametrize(
    ("days", "train", "holdout", "name"),
    [
        (100, None, None, "train"),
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
        study_periods(daily_races(900).assign(odds=0.5), None, None)
