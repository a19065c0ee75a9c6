"""Which books the models use, and the features that they see."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from market_cases import drawn_books, history_of, listed_books

from hodgerank.contests.groups import Groups
from hodgerank.contests.usable import count_left_out, usable_outcomes
from hodgerank.errors import InputError
from hodgerank.market.features import book_features, centred_rating, market_feature
from hodgerank.ratings.rated import rate_here
from hodgerank.study.model_inputs import forecaster_inputs
from hodgerank.study.planning.periods import check_periods
from hodgerank.study.settings import RatingChoice

BOOKS = listed_books(
    ([1.0, 9], [1, 0]),
    ([np.nan], [1]),
    ([2, 2], [0, 0]),
    ([2, np.nan], [1, 0]),
    ([0.9, 2], [1, 0]),
    ([2, 2], [0.5, 0.5]),
)


def january(first, last):
    return date(2020, 1, first), date(2020, 1, last)


def test_a_book_needs_two_entrants_a_winner_and_all_its_odds():
    history = history_of(BOOKS)
    assert usable_outcomes(history)["contest"].tolist() == [0, 0, 5, 5]
    assert list(count_left_out(history).values()) == [1, 1, 2, 0]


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
    won = np.arange(len(odds)) == 0
    history = history_of(listed_books((odds, won)))
    assert len(usable_outcomes(history)) == (len(odds) if offered else 0)
    assert sum(count_left_out(history).values()) == (not offered)


def test_form_learns_nothing_from_an_impossible_book():
    choice = RatingChoice(ratings=("form",))
    (forecaster,) = choice.forecasters("win")
    books = drawn_books(0, count=60, days=12)

    def learnt(odds_of_one_book):
        odds = books["odds"].mask(books["book"] == 20, odds_of_one_book)
        history = history_of(books.assign(odds=odds))
        days = history.contests["date"].drop_duplicates().dt.date.tolist()
        rated = rate_here(history, days, choice.raters)
        data = forecaster_inputs(forecaster, history, history.market("win"), rated)
        return data.rated, forecaster.fit(data)

    features, fitted = learnt(1.0)
    unpriced_features, unpriced_fit = learnt(np.nan)
    pd.testing.assert_frame_equal(features, unpriced_features, check_exact=True)
    assert fitted == unpriced_fit
    assert learnt(books["odds"])[1] != fitted


def test_periods_are_inclusive_and_must_hold_a_usable_book():
    history = history_of(BOOKS)
    check_periods(history, january(1, 1), january(6, 6))
    message = r"`holdout` .* no race: the results run from 2020-01-01 to 2020-01-06"
    with pytest.raises(InputError, match=message):
        check_periods(history, january(1, 6), (date(2020, 1, 7), date.max))
    message = r"`train` .* 1 with no winner, 2 with a runner without odds"
    with pytest.raises(InputError, match=message):
        check_periods(history, january(3, 5), january(6, 6))


def test_the_market_feature_takes_out_the_margin():
    feature = market_feature(np.array([1.5, 3, 3, 1.0, 4]), Groups.of_sizes(np.array([3, 2])))
    assert np.exp(feature) == pytest.approx([0.5, 0.25, 0.25, 0.8, 0.2])


def test_a_rating_is_centred_on_the_rated_outcomes():
    rating = np.array([4, np.nan, 10, np.nan, np.nan, 7, np.nan])
    books = Groups.of_sizes(np.array([3, 2, 2]))
    assert centred_rating(rating, books).tolist() == [-3, 0, 3, 0, 0, 0, 0]


def test_a_rating_may_share_its_name_with_a_column_of_the_outcomes():
    outcomes = listed_books(([2, 2], [1, 0]))
    features = book_features(outcomes, pd.DataFrame({"book": [2, -2], "at home": [1, 0]}))
    assert features[["book", "at home"]].to_numpy().tolist() == [[2, 1], [-2, 0]]
