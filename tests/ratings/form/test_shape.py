"""The distribution of two scores finds key numbers where there are some, and only there."""

import numpy as np
import pytest
from scipy.stats import poisson, skellam

from hodgerank.contests.scorelines import Scorelines
from hodgerank.ratings.form.fit.shape import Expected, fit_shape, possible_scores


def forecast(results, expected):
    shape = fit_shape(possible_scores(results), results, expected)
    return Scorelines(shape.scores, shape.chances(shape.tilts(expected)))


def test_poisson_counts_get_poisson_chances():
    random = np.random.default_rng(0)
    first, second = random.uniform(0.7, 2.2, (2, 4000))
    results = random.poisson([first, second]).T.astype(float)
    log_odds = np.log(skellam.sf(0, first, second) / skellam.cdf(-1, first, second))
    found = forecast(results, Expected(log_odds, first + second))

    assert found.totals().mean == pytest.approx(first + second)
    totals = poisson.pmf(found.totals().values, (first + second)[:, None])
    assert np.abs(found.totals().chances - totals).max() < 0.015
    margins = skellam.pmf(found.margins().values, first[:, None], second[:, None])
    assert np.abs(found.margins().chances - margins).max() < 0.02


def test_scores_made_of_threes_and_sevens_get_their_key_margins():
    random = np.random.default_rng(0)
    results = 7.0 * random.poisson(2.4, (6000, 2)) + 3 * random.poisson(1.6, (6000, 2))
    train, test = results[:2000], results[2000:]
    margins = forecast(train, Expected(np.zeros(2000), np.full(2000, 43.2))).margins()
    for size in range(11):
        chance = margins.chances[0, np.abs(margins.values) == size].sum()
        happened = np.mean(np.abs(test[:, 0] - test[:, 1]) == size)
        assert chance == pytest.approx(happened, abs=0.015)
    by_margin = dict(zip(margins.values, margins.chances[0], strict=True))
    assert by_margin[7] > 1.3 * by_margin[9]
