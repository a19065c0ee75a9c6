"""Fit each rating alone and beside the odds on the training races, and compare the models on the holdout."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.market.bootstrap import ratio_intervals
from hodgerank.market.evaluation import binned_residuals, likelihood_ratio_test, wald_tests
from hodgerank.market.features import MARKET, race_features
from hodgerank.market.logit import Logit, fit_logit
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.races import Races

ODDS = "odds"
UNIFORM = "uniform"  # every runner of a race has the same chance: the zero of R²


class Evaluation(NamedTuple):
    models: pd.DataFrame
    coefficients: pd.DataFrame
    comparisons: pd.DataFrame
    residuals: pd.DataFrame
    probabilities: pd.DataFrame  # a row a holdout run, a column a model


def beside_odds(rating: str) -> str:
    return f"{ODDS}+{rating}"


def model_features(ratings: Sequence[str]) -> dict[str, list[str]]:
    beside = {beside_odds(rating): [MARKET, rating] for rating in ratings}
    return {ODDS: [MARKET]} | beside | {rating: [rating] for rating in ratings}


def compared_pairs(ratings: Sequence[str]) -> list[tuple[str, str]]:
    """Each model and baseline worth comparing. Of two ratings, the earlier is the baseline."""
    rivals = [(later, earlier) for earlier, later in combinations(ratings, 2)]
    return [
        *((beside_odds(rating), ODDS) for rating in ratings),
        *((beside_odds(later), beside_odds(earlier)) for later, earlier in rivals),
        *rivals,
        *((model, UNIFORM) for model in (ODDS, *ratings)),
        *((beside_odds(rating), rating) for rating in ratings),
        *((rating, ODDS) for rating in ratings),
    ]


def evaluate_models(
    train: pd.DataFrame, holdout: pd.DataFrame, ratings: Sequence[str], bootstrap: BootstrapParameters
) -> Evaluation:
    """Both tables hold the runs of usable races: `date`, `race_id`, `won`, `odds` and a column a rating."""
    models = model_features(ratings)
    train_races, races = Races.of(train), Races.of(holdout)
    known, unseen = race_features(train, train_races, ratings), race_features(holdout, races, ratings)
    fits = {
        model: fit_logit(known[features], train["won"].to_numpy(), train_races)
        for model, features in [*models.items(), (UNIFORM, [])]
    }

    won, days = holdout["won"].to_numpy(), holdout["date"].to_numpy()[races.start]
    log_p = {model: fit.log_probabilities(unseen, races) for model, fit in fits.items()}
    logliks = {model: races.sum(won * values) for model, values in log_p.items()}
    probabilities = pd.DataFrame({model: np.exp(log_p[model]) for model in models})
    comparisons = compare(compared_pairs(ratings), fits, logliks, days, bootstrap)
    coefficients = stacked({model: wald_tests(fits[model]) for model in models})
    residuals = stacked({model: binned_residuals(probabilities[model].to_numpy(), won) for model in models})

    table = pd.DataFrame({"train_races": len(train_races), "holdout_races": len(races)}, pd.Index(models, name="model"))
    table["holdout_loglik"] = [logliks[model].sum() for model in models]
    table["r2"] = 1 - table["holdout_loglik"] / logliks[UNIFORM].sum()
    over_odds = comparisons[comparisons["baseline"] == ODDS].set_index("model")
    gains = ["delta_r2", "delta_r2_low", "delta_r2_high"]
    table[gains] = over_odds[gains].reindex(table.index, fill_value=0.0)
    table["aic"] = [fits[model].aic for model in models]
    table["train_loglik"] = [fits[model].loglik for model in models]
    table["wald_p"] = coefficients.groupby("model")["p"].last()
    without_last = comparisons[comparisons["baseline"].isin([ODDS, UNIFORM])].dropna(subset="lr_p").set_index("model")
    table[["lr_baseline", "lr_statistic", "lr_p"]] = without_last[["baseline", "lr_statistic", "lr_p"]]
    table["share_outside_bands"] = residuals.groupby("model")["outside"].mean()
    return Evaluation(table.reset_index(), coefficients, comparisons, residuals, probabilities)


def compare(
    pairs: Sequence[tuple[str, str]],
    fits: Mapping[str, Logit],
    logliks: Mapping[str, np.ndarray],
    days: np.ndarray,
    bootstrap: BootstrapParameters,
) -> pd.DataFrame:
    """ΔR² on the holdout, from each race's log-likelihood, and the likelihood-ratio test on the training races."""
    gains = np.array([logliks[model] - logliks[baseline] for model, baseline in pairs])
    uncertainty = np.broadcast_to(-logliks[UNIFORM], gains.shape)
    table = pd.DataFrame(pairs, columns=["model", "baseline"])
    table["delta_r2"] = gains.sum(axis=1) / uncertainty.sum(axis=1)
    table[["delta_r2_low", "delta_r2_high"]] = ratio_intervals(days, gains, uncertainty, bootstrap)
    return table.join(pd.DataFrame([likelihood_ratio_test(fits[model], fits[baseline]) for model, baseline in pairs]))


def stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)
