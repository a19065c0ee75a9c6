from datetime import date

import numpy as np
import pytest
from market_cases import listed_races

from hodgerank.errors import InputError
from hodgerank.market.features import centred_rating, market_feature
from hodgerank.market.races import Races, check_periods, count_left_out, usable_runs

RUNS = listed_races(
    ([1.0, 9], [1, 0]),
    ([np.nan], [1]),
    ([2, 2], [0, 0]),
    ([2, np.nan], [1, 0]),
    ([0.9, 2], [1, 0]),
    ([2, 2], [0.5, 0.5]),
)


def january(first, last):
    return date(2020, 1, first), date(2020, 1, last)


def test_a_race_needs_two_runners_a_winner_and_all_its_odds():
    assert RUNS["race_id"][usable_runs(RUNS)].tolist() == [0, 0, 5, 5]
    assert list(count_left_out(RUNS).values()) == [1, 1, 2]


def test_periods_are_inclusive_and_must_hold_a_usable_race():
    check_periods(RUNS, january(1, 1), january(6, 6))
    with pytest.raises(InputError, match=r"`holdout` .* no race: the results run from 2020-01-01 to 2020-01-06"):
        check_periods(RUNS, january(1, 6), (date(2020, 1, 7), date.max))
    with pytest.raises(InputError, match=r"`train` .* 1 with no winner, 2 with a runner without odds"):
        check_periods(RUNS, january(3, 5), january(6, 6))


def test_the_market_feature_takes_out_the_margin():
    feature = market_feature(np.array([1.5, 3, 3, 1.0, 4]), Races.of_sizes(np.array([3, 2])))
    assert np.exp(feature) == pytest.approx([0.5, 0.25, 0.25, 0.8, 0.2])


def test_a_rating_is_centred_on_the_rated_runners():
    rating = np.array([4, np.nan, 10, np.nan, np.nan, 7, np.nan])
    assert centred_rating(rating, Races.of_sizes(np.array([3, 2, 2]))).tolist() == [-3, 0, 3, 0, 0, 0, 0]
