"""Fit models on the training races, and compare them on the holdout."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from hodgerank.market.calibration import binned_residuals
from hodgerank.market.gains import compare_models, r2_of, race_logliks
from hodgerank.market.logit import Logit
from hodgerank.market.names import (
    MARKET,
    ODDS,
    UNIFORM,
    Models,
    baseline_of,
    model_name,
    ratings_in,
    tested_pairs,
)
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.walk_forward import Sample, rows_before, validate


class Evaluation(NamedTuple):
    models: pd.DataFrame
    coefficients: pd.DataFrame
    comparisons: pd.DataFrame
    residuals: pd.DataFrame
    probabilities: pd.DataFrame  # one row per holdout run, one column per model
    fits: (
        pd.DataFrame
    )  # the estimates of each model, as fitted on the races `before` each day of a refit
    fitted: (
        pd.DataFrame
    )  # log chances of the training runs, likewise; NaN before a model's first race


def compared_pairs(models: Models) -> list[tuple[str, str]]:
    """List each model with the baselines that it is compared with.

    Those are the model without its last feature, each earlier model that differs in the last feature alone, the model
    without the odds, and the study's baseline.
    """
    rated = {name: features for name, features in models.items() if name != ODDS}
    pairs = [
        *tested_pairs(models),
        *(
            (later, earlier)
            for earlier, later in combinations(rated, 2)
            if rated[earlier][:-1] == rated[later][:-1]
        ),
        *((name, UNIFORM) for name, features in models.items() if len(features) == 1),
        *(
            (name, model_name(features[1:]))
            for name, features in rated.items()
            if features[0] == MARKET
        ),
        *((name, baseline_of(models)) for name in rated if name != baseline_of(models)),
    ]
    return [
        (model, baseline)
        for model, baseline in dict.fromkeys(pairs)
        if baseline in (*models, UNIFORM)
    ]


def evaluate_models(
    train: pd.DataFrame,
    holdout: pd.DataFrame,
    models: Models,
    bootstrap: BootstrapParameters,
    forecasts: Collection[str] = (),
    refits: Sequence[date] = (),
) -> Evaluation:
    """Fit the models on the training races, and score and compare them on the holdout.

    Args:
        train: The outcomes of usable races, with `date`, `race_id`, `won`, `odds` and a column for each rating.
        holdout: The same, of later races.
        models: The features of each model. `odds` or `elo` is among them, as is each less its last feature.
        bootstrap: The settings of the intervals.
        forecasts: The ratings that are themselves fitted forecasts, as in `Sample`.
        refits: The days on which the models are fitted again, on all earlier races.
    """
    sample, trained = Sample([train, holdout], ratings_in(models), forecasts), len(train)
    stops = {train["date"].max() + pd.Timedelta(days=1): trained}
    stops |= {
        pd.Timestamp(day): trained + rows
        for day, rows in zip(refits, rows_before(holdout, refits), strict=True)
    }
    cuts, won = [*stops.values(), trained + len(holdout)], holdout["won"].to_numpy()
    probabilities = pd.DataFrame(
        {model: np.exp(sample.forecast(features, cuts)) for model, features in models.items()}
    )
    logliks, pairs = race_logliks(holdout, probabilities), compared_pairs(models)

    fits = {model: sample.fit(features, trained) for model, features in models.items()}
    tests = [
        nested_test(sample, models[model], models.get(baseline, []), trained)
        for model, baseline in pairs
    ]
    comparisons = compare_models(pairs, logliks, bootstrap).join(pd.DataFrame(tests))
    coefficients = stacked({model: wald_tests(fits[model]) for model in models})
    residuals = stacked(
        {model: binned_residuals(probabilities[model].to_numpy(), won) for model in models}
    )

    fitted_races = [
        len(sample.races_in(sample.first_row(features), trained)) for features in models.values()
    ]
    table = pd.DataFrame(
        {"train_races": fitted_races, "holdout_races": len(logliks)}, pd.Index(models, name="model")
    )
    table["holdout_loglik"], table["r2"] = logliks[list(models)].sum(), r2_of(logliks)
    over_baseline = comparisons[comparisons["baseline"] == baseline_of(models)].set_index("model")
    gains = ["delta_r2", "delta_r2_low", "delta_r2_high"]
    table[gains] = over_baseline[gains].reindex(table.index, fill_value=0.0)
    table[["holdout_p", "detectable_gain"]] = over_baseline[["holdout_p", "detectable_gain"]]
    table["log_loss"] = -table["holdout_loglik"] / len(logliks)
    table["brier"] = (probabilities.sub(won, axis=0) ** 2).sum() / len(logliks)
    table[["aic", "train_loglik"]] = [(fit.aic, fit.loglik) for fit in fits.values()]
    table["wald_p"] = coefficients.groupby("model")["p"].last()
    without_last = comparisons[
        comparisons["baseline"] == [model_name(models[name][:-1]) for name, _ in pairs]
    ]
    without_last = without_last.set_index("model")
    table[["lr_baseline", "lr_statistic", "lr_p"]] = without_last[
        ["baseline", "lr_statistic", "lr_p"]
    ]
    table["share_outside_bands"] = residuals.groupby("model")["outside"].mean()
    over_uniform = compare_models([(model, UNIFORM) for model in models], logliks, bootstrap)
    table[["r2_low", "r2_high"]] = over_uniform[gains[1:]].to_numpy()
    if forecasts:
        validation = validate(sample, train, models)
        table["validation_races"], table["validation_r2"] = len(validation), r2_of(validation)

    refitted = {
        (day, name): sample.forecaster(models[name], stop)
        for day, stop in stops.items()
        for name in models
    }
    terms = [
        (*key, *term)
        for key, fit in refitted.items()
        for term in zip(fit.features, fit.estimate, strict=True)
    ]
    estimates = pd.DataFrame(terms, columns=["before", "model", "feature", "estimate"])
    fitted = pd.DataFrame(np.nan, range(trained), list(models))
    for model, features in models.items():
        first = sample.first_row(features)
        fitted.loc[first:, model] = sample.log_chances(features, trained, first, trained)
    return Evaluation(
        table.reset_index(), coefficients, comparisons, residuals, probabilities, estimates, fitted
    )


def wald_tests(fit: Logit) -> pd.DataFrame:
    z = fit.estimate / fit.se
    return pd.DataFrame(
        {
            "feature": fit.features,
            "estimate": fit.estimate,
            "se": fit.se,
            "z": z,
            "p": chdtrc(1, z**2),
        }
    )


def nested_test(
    sample: Sample, features: Sequence[str], baseline: Sequence[str], stop: int
) -> dict[str, float]:
    """Make the likelihood-ratio test on the training races that both models can use. It is NaN unless they nest."""
    start = sample.first_row([*features, *baseline])
    fit, smaller = sample.fit(features, stop, start), sample.fit(baseline, stop, start)
    statistic = (
        max(2 * (fit.loglik - smaller.loglik), 0)
        if set(smaller.features) < set(fit.features)
        else np.nan
    )
    return {
        "lr_statistic": statistic,
        "lr_p": chdtrc(len(fit.features) - len(smaller.features), statistic),
    }


def stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Concatenate each model's table, with the model's name as the first column."""
    return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)
