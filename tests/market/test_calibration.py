"""Seeded simulations of many holdouts, each drawn from a large population whose true figures are known."""

import numpy as np
import pandas as pd
import pytest
from market_cases import drawn_races
from scipy.optimize import brentq
from scipy.special import softmax

from hodgerank.market.betting import Market
from hodgerank.market.gains import gain_needed, gain_table
from hodgerank.market.parameters import BootstrapParameters, StakingParameters
from hodgerank.market.returns import closing_line_values

BOOTSTRAP = BootstrapParameters(bootstrap=400)
STUDIES, RACES_A_DAY, FIELD = 600, 8, 6
KNOWN, RATING = np.random.default_rng(0).normal(size=(2, 40_000, FIELD))
UNCERTAINTY = np.log(FIELD)

pytestmark = pytest.mark.parametrize("days", [24, 240])


def population(effect, weight):
    """Return each runner's true chance, and the log-likelihood that a model of that `weight` gains if it wins."""
    return softmax(KNOWN + effect * RATING, 1), np.log(
        softmax(KNOWN + weight * RATING, 1) / softmax(KNOWN, 1)
    )


def true_gain(effect, weight):
    chance, gain = population(effect, weight)
    return (chance * gain).sum(1).mean() / UNCERTAINTY


def holdouts(days, effect, weight):
    (chance, gain), random = population(effect, weight), np.random.default_rng(days)
    gains = random.choice(
        gain.ravel(), (STUDIES, days * RACES_A_DAY), p=chance.ravel() / len(chance)
    )
    day = np.arange(days).repeat(RACES_A_DAY)
    tables = [
        gain_table(
            day, some, np.full(len(day), UNCERTAINTY), BOOTSTRAP.model_copy(update={"seed": seed})
        )
        for seed, some in enumerate(np.split(gains, 20))
    ]
    return pd.concat(tables)


@pytest.mark.parametrize(("effect", "weight"), [(0, 0.1), (0.3, 0.3)], ids=["no effect", "effect"])
def test_the_interval_covers_the_true_gain(days, effect, weight):
    found = holdouts(days, effect, weight)
    truth = true_gain(effect, weight)
    assert (
        0.93 <= ((found["delta_r2_low"] < truth) & (truth < found["delta_r2_high"])).mean() <= 0.975
    )
    assert ((found["holdout_p"] <= 0.025) == (found["delta_r2_low"] > 0)).all()


def test_the_p_value_is_uniform_where_the_true_gain_is_zero(days):
    assert true_gain(0.1, 0.2) == pytest.approx(
        0, abs=2e-5
    )  # a weight of twice the effect loses what it gains
    p = holdouts(days, 0.1, 0.2)["holdout_p"]
    assert (p < 0.05).mean() == pytest.approx(0.05, abs=0.02)
    assert (p < 0.5).mean() == pytest.approx(0.5, abs=0.05)


def effect_worth(gain, weight=None):
    return brentq(lambda effect: true_gain(effect, weight or effect) - gain, 0, 1, xtol=1e-3)


def test_given_forecasts_show_their_detectable_gain_four_times_in_five(days):
    effect = effect_worth(holdouts(days, 0, 0.2)["detectable_gain"].mean(), weight=0.2)
    assert (holdouts(days, effect, 0.2)["delta_r2_low"] > 0).mean() == pytest.approx(0.8, abs=0.05)


def test_a_rating_worth_the_gain_needed_is_found_four_times_in_five(days):
    effect = effect_worth(gain_needed(days * RACES_A_DAY * UNCERTAINTY, days))
    assert (holdouts(days, effect, effect)["delta_r2_low"] > 0).mean() == pytest.approx(
        0.8, abs=0.05
    )


@pytest.mark.parametrize("value", [0, 0.05])
def test_the_interval_covers_the_closing_line_value(days, value):
    """Prices drift by runner and by day, and a fifth of the closing ones are missing."""
    runs, covered = drawn_races(0, days * 3, days=days), []
    day = pd.factorize(runs["date"])[0]
    for seed in range(STUDIES):
        random = np.random.default_rng([seed, int(100 * value)])
        drift = (
            random.lognormal(-(0.3**2) / 2, 0.3, len(runs))
            * random.normal(1, 0.05, days)[day]
            * (1 + value)
        )
        closing = np.where(random.random(len(runs)) < 0.2, np.nan, runs["odds"] / drift)
        stakes = random.exponential(size=(1, len(runs))) * (random.random(len(runs)) < 0.3)
        market = Market(runs.assign(closing_odds=closing), StakingParameters())
        found = closing_line_values(market, stakes, BOOTSTRAP.model_copy(update={"seed": seed}))
        covered.append(found["clv_low"] < value < found["clv_high"])
    assert 0.92 <= np.mean(covered) <= 0.98
