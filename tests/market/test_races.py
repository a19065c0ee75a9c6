from datetime import date

import numpy as np
import pytest
from market_cases import listed_races

from hodgerank.errors import InputError
from hodgerank.market.features import centred_rating, market_feature
from hodgerank.market.races import Races
from hodgerank.contests.usable import check_periods, count_left_out, usable_runs
from hodgerank.ratings.form.flows import race_flows
from hodgerank.ratings.form.model import training_target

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
    assert list(count_left_out(RUNS).values()) == [1, 1, 2, 0]


@pytest.mark.parametrize(
    ("odds", "offered"),
    [
        ([2.0, 2.02], True),  # an exchange
        ([1.9, 1.9], True),
        ([1.4, 1.5], True),  # a tote
        ([1.0, *[21] * 6], True),  # a tote's favourite
        ([24] * 40, True),  # a Grand National
        ([26] * 11, True),  # after the favourite's withdrawal
        ([1.0] * 8, False),
        ([1.0, 2.0], False),
        ([1.0, *[28] * 19], False),
        ([1.2, 1.2], False),
        ([1.5, 1.3, 1.2, 1.1], False),  # probabilities plus one
        ([20] * 40, False),
        ([999] * 10, False),
        ([25, 41, 62, 83], False),  # dividends for a stake of ten
    ],
)
def test_only_a_book_that_a_market_could_offer_is_used(odds, offered):
    runs = listed_races((odds, np.arange(len(odds)) == 0))
    assert usable_runs(runs).tolist() == [offered] * len(odds)
    assert sum(count_left_out(runs).values()) == (not offered)


def test_form_learns_nothing_from_an_impossible_book():
    runs = listed_races(([1.0, 1.0, 4], [1, 0, 0])).assign(
        position=[1, 2, 3], beaten_lengths=[0, 1, 2], weight_lb=126
    )
    races, unpriced = Races.of(runs), runs.assign(odds=np.nan)
    np.testing.assert_array_equal(race_flows(runs, races, 4), race_flows(unpriced, races, 4))
    np.testing.assert_array_equal(
        training_target(runs, races, 0.75), training_target(unpriced, races, 0.75)
    )


def test_periods_are_inclusive_and_must_hold_a_usable_race():
    check_periods(RUNS, january(1, 1), january(6, 6))
    with pytest.raises(
        InputError, match=r"`holdout` .* no race: the results run from 2020-01-01 to 2020-01-06"
    ):
        check_periods(RUNS, january(1, 6), (date(2020, 1, 7), date.max))
    with pytest.raises(
        InputError, match=r"`train` .* 1 with no winner, 2 with a runner without odds"
    ):
        check_periods(RUNS, january(3, 5), january(6, 6))


def test_the_market_feature_takes_out_the_margin():
    feature = market_feature(np.array([1.5, 3, 3, 1.0, 4]), Races.of_sizes(np.array([3, 2])))
    assert np.exp(feature) == pytest.approx([0.5, 0.25, 0.25, 0.8, 0.2])


def test_a_rating_is_centred_on_the_rated_runners():
    rating = np.array([4, np.nan, 10, np.nan, np.nan, 7, np.nan])
    assert centred_rating(rating, Races.of_sizes(np.array([3, 2, 2]))).tolist() == [
        -3,
        0,
        3,
        0,
        0,
        0,
        0,
    ]
