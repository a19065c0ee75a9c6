import math

import numpy as np
import pytest
from market_cases import drawn_races

from hodgerank.market.bootstrap import estimate_ratios
from hodgerank.market.calibration import binned_residuals
from hodgerank.market.models import evaluate_models
from hodgerank.market.names import model_features
from hodgerank.market.parameters import BootstrapParameters

BOOTSTRAP = BootstrapParameters(bootstrap=500)
TRAIN, HOLDOUT = drawn_races(1, 1500, effect=0.5), drawn_races(2, 1000, effect=0.5)


@pytest.fixture(scope="module")
def study():
    return evaluate_models(TRAIN, HOLDOUT, model_features(["a", "b"]), BOOTSTRAP)


def test_a_planted_effect_is_found_and_noise_is_not(study):
    models = study.models.set_index("model")
    assert list(models.index) == ["odds", "odds+a", "odds+b", "a", "b"]
    assert 0 < models.at["odds+a", "delta_r2_low"] < models.at["odds+a", "delta_r2"]
    assert models.at["odds+b", "delta_r2_low"] < 0 < models.at["odds+b", "delta_r2_high"]
    planted = study.coefficients.query("model == 'odds+a'")
    assert (abs(planted["estimate"] - [1, 0.5]) < 3 * planted["se"]).all()
    assert (
        study.comparisons.query("model == 'odds+b' and baseline == 'odds+a'")[
            "delta_r2_high"
        ].item()
        < 0
    )


def test_the_figures_follow_their_definitions(study):
    models = study.models.set_index("model")
    loglik = HOLDOUT["won"] @ np.log(study.probabilities)
    r2 = 1 + loglik / np.log(HOLDOUT.groupby("race_id").size()).sum()
    assert models["r2"].to_dict() == pytest.approx(r2.to_dict())
    assert models["delta_r2"].to_dict() == pytest.approx((r2 - r2["odds"]).to_dict())
    assert models["log_loss"].to_dict() == pytest.approx((-loglik / 1000).to_dict())
    assert models.at["a", "brier"] == pytest.approx(
        np.sum((study.probabilities["a"] - HOLDOUT["won"]) ** 2) / 1000
    )
    assert models.at["odds+a", "holdout_p"] < 0.005 < 0.995 < models.at["a", "holdout_p"]
    assert models.loc["odds", ["holdout_p", "detectable_gain"]].isna().all()
    assert models["lr_baseline"].tolist() == ["uniform", "odds", "odds", "uniform", "uniform"]
    noise = models.loc["odds+b"]
    assert noise["lr_statistic"] == pytest.approx(models.at["odds", "aic"] - noise["aic"] + 2)
    assert noise["lr_p"] == pytest.approx(math.erfc(math.sqrt(noise["lr_statistic"] / 2)))
    assert noise["wald_p"] == pytest.approx(noise["lr_p"], abs=0.01)
    assert study.comparisons.query("baseline == 'odds+a'")["lr_p"].isna().all()


def test_the_holdouts_results_inform_no_forecast(study):
    others = HOLDOUT.assign(won=(~HOLDOUT["race_id"].duplicated()).astype(float))
    assert evaluate_models(
        TRAIN, others, model_features(["a", "b"]), BOOTSTRAP
    ).probabilities.equals(study.probabilities)


def test_the_bootstrap_resamples_whole_days_and_is_seeded():
    daily = np.random.default_rng(0).normal(size=400)
    days, values = np.repeat(np.arange(400), 9), np.repeat(daily, 9)[None]

    def interval(seed):
        parameters = BootstrapParameters(seed=seed, bootstrap=1900)
        ratios = estimate_ratios(days, values, np.ones_like(values), parameters)
        return [*ratios.low, *ratios.high]

    assert interval(1) == pytest.approx(
        daily.mean() + np.array([-1.96, 1.96]) * daily.std() / 20, abs=0.01
    )
    assert interval(1) == interval(1) != interval(2)


def test_too_few_days_give_no_interval():
    ratios = estimate_ratios(np.arange(90) // 10, np.ones((1, 90)), np.ones((1, 90)), BOOTSTRAP)
    assert np.isnan([ratios.low, ratios.high]).all()


def test_binned_residuals():
    bins = binned_residuals(np.array([0.8, 0.1, 0.6, 0.1, 0.1]), np.array([1.0, 1, 0, 1, 1]))
    assert bins["runners"].tolist() == [3, 2]
    assert bins["residual"].tolist() == pytest.approx([0.9, -0.2])
    assert bins["band"].tolist() == pytest.approx(
        [2 * math.sqrt(0.09 / 3), 2 * math.sqrt(0.21 / 2)]
    )
    assert bins["outside"].tolist() == [True, False]


def test_a_calibrated_forecast_has_one_bin_in_twenty_outside():
    random = np.random.default_rng(0)
    chance = random.uniform(0.05, 0.6, 160_000)
    assert 0.02 < binned_residuals(chance, random.binomial(1, chance))["outside"].mean() < 0.08
