import math
from datetime import date

import numpy as np
import pandas as pd
import pytest
from market_cases import drawn_books, listed_books, numbered

from hodgerank.market.bootstrap import estimate_ratios
from hodgerank.market.calibration import binned_residuals
from hodgerank.market.models import evaluate_models
from hodgerank.market.names import model_features
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.walk_forward import Sample

BOOTSTRAP = BootstrapParameters(bootstrap=500)
TRAIN = drawn_books(1, 1500, effect=0.5)
HOLDOUT = drawn_books(2, 1000, effect=0.5, first="2021-01-01")


def evaluate(holdout):
    later = numbered(holdout, holdout["book"] + 1500)
    outcomes = pd.concat([TRAIN, later], ignore_index=True)
    models = model_features(["a", "b"])
    return evaluate_models(outcomes, outcomes[["a", "b"]], date(2021, 1, 1), models, BOOTSTRAP)


@pytest.fixture(scope="module")
def study():
    return evaluate(HOLDOUT)


def test_a_planted_effect_is_found_and_noise_is_not(study):
    models = study.models.set_index("model")
    assert list(models.index) == ["odds", "odds+a", "odds+b", "a", "b"]
    assert 0 < models.at["odds+a", "delta_r2_low"] < models.at["odds+a", "delta_r2"]
    assert models.at["odds+b", "delta_r2_low"] < 0 < models.at["odds+b", "delta_r2_high"]
    planted = study.coefficients.query("model == 'odds+a'")
    assert (abs(planted["estimate"] - [1, 0.5]) < 3 * planted["se"]).all()
    rivals = study.comparisons.query("model == 'odds+b' and baseline == 'odds+a'")
    assert rivals["delta_r2_high"].item() < 0


def test_the_figures_follow_their_definitions(study):
    models = study.models.set_index("model")
    loglik = HOLDOUT["won"] @ np.log(study.probabilities)
    r2 = 1 + loglik / np.log(HOLDOUT.groupby("book").size()).sum()
    assert models["r2"].to_dict() == pytest.approx(r2.to_dict())
    assert models["delta_r2"].to_dict() == pytest.approx((r2 - r2["odds"]).to_dict())
    assert models["log_loss"].to_dict() == pytest.approx((-loglik / 1000).to_dict())
    errors = study.probabilities["a"] - HOLDOUT["won"]
    assert models.at["a", "brier"] == pytest.approx(np.sum(errors**2) / 1000)
    assert models.at["odds+a", "holdout_p"] < 0.005 < 0.995 < models.at["a", "holdout_p"]
    assert models.loc["odds", ["holdout_p", "detectable_gain"]].isna().all()
    assert models["lr_baseline"].tolist() == ["uniform", "odds", "odds", "uniform", "uniform"]
    noise = models.loc["odds+b"]
    assert noise["lr_statistic"] == pytest.approx(models.at["odds", "aic"] - noise["aic"] + 2)
    assert noise["lr_p"] == pytest.approx(math.erfc(math.sqrt(noise["lr_statistic"] / 2)))
    assert noise["wald_p"] == pytest.approx(noise["lr_p"], abs=0.01)
    assert study.comparisons.query("baseline == 'odds+a'")["lr_p"].isna().all()


def test_the_holdouts_results_inform_no_forecast(study):
    is_first = ~HOLDOUT["book"].duplicated()
    other_results = HOLDOUT.assign(won=is_first.astype(float))
    assert evaluate(other_results).probabilities.equals(study.probabilities)


def test_a_term_whose_outcome_never_won_gets_half_a_win():
    first_wins = ([3, 3, 3], [1, 0, 0])
    last_wins = ([3, 3, 3], [0, 0, 1])
    outcomes = listed_books(*[first_wins, last_wins] * 10)
    features = {"a": [1, np.nan, -1] * 20, "is middle": [0, 1, 0] * 20, "is absent": 0}
    sample = Sample(outcomes, pd.DataFrame(features))
    assert sample.fit(["a"], 60).features == ("is middle", "a")
    chances = np.exp(sample.log_chances(["a"], 60, 0, 3))
    assert chances == pytest.approx(np.array([9.5, 0.5, 10]) / 20)


def test_the_bootstrap_resamples_whole_days_and_is_seeded():
    daily = np.random.default_rng(0).normal(size=400)
    days = np.repeat(np.arange(400), 9)
    values = np.repeat(daily, 9)[None]

    def interval(seed):
        parameters = BootstrapParameters(seed=seed, bootstrap=1900)
        ratios = estimate_ratios(days, values, np.ones_like(values), parameters)
        return [*ratios.low, *ratios.high]

    expected = daily.mean() + np.array([-1.96, 1.96]) * daily.std() / 20
    assert interval(1) == pytest.approx(expected, abs=0.01)
    assert interval(1) == interval(1) != interval(2)


def test_too_few_days_give_no_interval():
    ratios = estimate_ratios(np.arange(90) // 10, np.ones((1, 90)), np.ones((1, 90)), BOOTSTRAP)
    assert np.isnan([ratios.low, ratios.high]).all()


def test_binned_residuals():
    bins = binned_residuals(np.array([0.8, 0.1, 0.6, 0.1, 0.1]), np.array([1.0, 1, 0, 1, 1]))
    assert bins["entrants"].tolist() == [3, 2]
    assert bins["residual"].tolist() == pytest.approx([0.9, -0.2])
    assert bins["band"].tolist() == pytest.approx(2 * np.sqrt([0.09 / 3, 0.21 / 2]))
    assert bins["outside"].tolist() == [True, False]


def test_a_calibrated_forecast_has_one_bin_in_twenty_outside():
    random = np.random.default_rng(0)
    chance = random.uniform(0.05, 0.6, 160_000)
    assert 0.02 < binned_residuals(chance, random.binomial(1, chance))["outside"].mean() < 0.08
