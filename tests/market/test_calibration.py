"""Seeded simulations of many holdouts, each from a large population with known true figures."""

import numpy as np
import pandas as pd
import pytest
from market_cases import drawn_books
from scipy.optimize import brentq
from scipy.special import softmax

from hodgerank.contests.markets import MARKETS
from hodgerank.market.betting import Bookmaker
from hodgerank.market.gains import gain_needed, gain_table
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.market.returns import closing_line_values

STUDIES = 600
BOOKS_A_DAY = 8
FIELD = 6
KNOWN, RATING = np.random.default_rng(0).normal(size=(2, 40_000, FIELD))
UNCERTAINTY = np.log(FIELD)

pytestmark = pytest.mark.parametrize("days", [24, 240])


def bootstrap(seed):
    return BootstrapParameters(seed=seed, bootstrap=400)


def population(effect, weight):
    """Return each outcome's true chance, and what a model of that `weight` gains if it wins."""
    chance = softmax(KNOWN + effect * RATING, 1)
    forecast = softmax(KNOWN + weight * RATING, 1)
    return chance, np.log(forecast / softmax(KNOWN, 1))


def true_gain(effect, weight):
    chance, gain = population(effect, weight)
    return (chance * gain).sum(1).mean() / UNCERTAINTY


def holdouts(days, effect, weight):
    chance, gain = population(effect, weight)
    random = np.random.default_rng(days)
    shape = (STUDIES, days * BOOKS_A_DAY)
    gains = random.choice(gain.ravel(), shape, p=chance.ravel() / len(chance))
    day = np.arange(days).repeat(BOOKS_A_DAY)
    uncertainty = np.full(len(day), UNCERTAINTY)
    tables = []
    for seed, some in enumerate(np.split(gains, 20)):
        tables.append(gain_table(day, some, uncertainty, bootstrap(seed)))
    return pd.concat(tables)


@pytest.mark.parametrize(("effect", "weight"), [(0, 0.1), (0.3, 0.3)], ids=["no effect", "effect"])
def test_the_interval_covers_the_true_gain(days, effect, weight):
    found = holdouts(days, effect, weight)
    truth = true_gain(effect, weight)
    covered = (found["delta_r2_low"] < truth) & (truth < found["delta_r2_high"])
    assert 0.93 <= covered.mean() <= 0.975
    assert ((found["holdout_p"] <= 0.025) == (found["delta_r2_low"] > 0)).all()


def test_the_p_value_is_uniform_where_the_true_gain_is_zero(days):
    # A weight of twice the effect loses what it gains.
    assert true_gain(0.1, 0.2) == pytest.approx(0, abs=2e-5)
    p_values = holdouts(days, 0.1, 0.2)["holdout_p"]
    assert (p_values < 0.05).mean() == pytest.approx(0.05, abs=0.02)
    assert (p_values < 0.5).mean() == pytest.approx(0.5, abs=0.05)


def effect_worth(gain, weight=None):
    return brentq(lambda effect: true_gain(effect, weight or effect) - gain, 0, 1, xtol=1e-3)


def test_given_forecasts_show_their_detectable_gain_four_times_in_five(days):
    detectable = holdouts(days, 0, 0.2)["detectable_gain"].mean()
    effect = effect_worth(detectable, weight=0.2)
    found = holdouts(days, effect, 0.2)["delta_r2_low"] > 0
    assert found.mean() == pytest.approx(0.8, abs=0.05)


def test_a_rating_worth_the_gain_needed_is_found_four_times_in_five(days):
    effect = effect_worth(gain_needed(days * BOOKS_A_DAY * UNCERTAINTY, days))
    found = holdouts(days, effect, effect)["delta_r2_low"] > 0
    assert found.mean() == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize("value", [0, 0.05])
def test_the_interval_covers_the_closing_line_value(days, value):
    """Prices drift by outcome and by day, and a fifth of the closing ones are missing."""
    outcomes = drawn_books(0, days * 3, days=days)
    count = len(outcomes)
    day = pd.factorize(outcomes["date"])[0]
    covered = []
    for seed in range(STUDIES):
        random = np.random.default_rng([seed, int(100 * value)])
        own_drift = random.lognormal(-(0.3**2) / 2, 0.3, count)
        drift = own_drift * random.normal(1, 0.05, days)[day] * (1 + value)
        closing = np.where(random.random(count) < 0.2, np.nan, outcomes["odds"] / drift)
        stakes = random.exponential(size=(1, count)) * (random.random(count) < 0.3)
        priced = outcomes.assign(closing_odds=closing)
        bookmaker = Bookmaker(priced, MARKETS["win"], StakingParameters())
        found = closing_line_values(bookmaker, stakes, bootstrap(seed))
        covered.append(found["clv_low"] < value < found["clv_high"])
    assert 0.92 <= np.mean(covered) <= 0.98
