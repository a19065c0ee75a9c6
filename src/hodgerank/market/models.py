"""Fitting models on the training races, and comparing them on the holdout."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.market.evaluation import binned_residuals, likelihood_ratio_test, wald_tests
from hodgerank.market.gains import gain_table
from hodgerank.market.names import MARKET, ODDS, UNIFORM, Models, baseline_of, model_name, ratings_in, tested_pairs
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.races import Races
from hodgerank.market.walk_forward import Sample, rows_before, validation_starts


class Evaluation(NamedTuple):
    models: pd.DataFrame
    coefficients: pd.DataFrame
    comparisons: pd.DataFrame
    residuals: pd.DataFrame
    probabilities: pd.DataFrame  # a row a holdout run, a column a model
    fits: pd.DataFrame  # the estimates of each model, as fitted on the races `before` each day of a refit
    fitted: pd.DataFrame  # log chances: a row a training run, a column a model; NaN before its first race


def compared_pairs(models: Models) -> list[tuple[str, str]]:
    """List each model with the baselines that it is compared with.

    Those are the model without its last feature, each earlier model that differs in the last feature alone, the model
    without the odds, and the study's baseline.
    """
    rated = {name: features for name, features in models.items() if name != ODDS}
    pairs = [
        *tested_pairs(models),
        *((later, earlier) for earlier, later in combinations(rated, 2) if rated[earlier][:-1] == rated[later][:-1]),
        *((name, UNIFORM) for name, features in models.items() if len(features) == 1),
        *((name, model_name(features[1:])) for name, features in rated.items() if features[0] == MARKET),
        *((name, baseline_of(models)) for name in rated if name != baseline_of(models)),
    ]
    return [(model, baseline) for model, baseline in dict.fromkeys(pairs) if baseline in (*models, UNIFORM)]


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
    with_uniform = {**models, UNIFORM: []}
    sample, races = Sample([train, holdout], ratings_in(models), forecasts), Races.of(holdout)
    fits = {model: sample.fit(features, len(train)) for model, features in models.items()}
    stops = {train["date"].max() + pd.Timedelta(days=1): len(train)}
    stops |= {
        pd.Timestamp(day): len(train) + rows for day, rows in zip(refits, rows_before(holdout, refits), strict=True)
    }

    won, days = holdout["won"].to_numpy(), holdout["date"].to_numpy()[races.start]
    cuts = [*stops.values(), len(train) + len(holdout)]
    log_p = {model: sample.forecast(features, cuts) for model, features in with_uniform.items()}
    logliks = {model: races.sum(won * values) for model, values in log_p.items()}
    probabilities = pd.DataFrame({model: np.exp(log_p[model]) for model in models})
    pairs = compared_pairs(models)
    tests = [nested_test(sample, with_uniform[model], with_uniform[baseline], len(train)) for model, baseline in pairs]
    comparisons = compare(pairs, logliks, days, bootstrap).join(pd.DataFrame(tests))
    coefficients = stacked({model: wald_tests(fits[model]) for model in models})
    residuals = stacked({model: binned_residuals(probabilities[model].to_numpy(), won) for model in models})

    fitted_races = [len(sample.races_in(sample.first_row(features), len(train))) for features in models.values()]
    table = pd.DataFrame({"train_races": fitted_races, "holdout_races": len(races)}, pd.Index(models, name="model"))
    table["holdout_loglik"] = [logliks[model].sum() for model in models]
    table["r2"] = 1 - table["holdout_loglik"] / logliks[UNIFORM].sum()
    over_baseline = comparisons[comparisons["baseline"] == baseline_of(models)].set_index("model")
    gains = ["delta_r2", "delta_r2_low", "delta_r2_high"]
    table[gains] = over_baseline[gains].reindex(table.index, fill_value=0.0)
    table[["holdout_p", "detectable_gain"]] = over_baseline[["holdout_p", "detectable_gain"]]
    table["log_loss"] = -table["holdout_loglik"] / len(races)
    table["brier"] = (probabilities.sub(won, axis=0) ** 2).sum() / len(races)
    table["aic"] = [fits[model].aic for model in models]
    table["train_loglik"] = [fits[model].loglik for model in models]
    table["wald_p"] = coefficients.groupby("model")["p"].last()
    without_last = comparisons[comparisons["baseline"] == [model_name(models[name][:-1]) for name, _ in pairs]]
    without_last = without_last.set_index("model")
    table[["lr_baseline", "lr_statistic", "lr_p"]] = without_last[["baseline", "lr_statistic", "lr_p"]]
    table["share_outside_bands"] = residuals.groupby("model")["outside"].mean()
    over_uniform = compare([(model, UNIFORM) for model in models], logliks, days, bootstrap)
    table[["r2_low", "r2_high"]] = over_uniform[gains[1:]].to_numpy()
    if forecasts:
        validation = validate(sample, train, models)
        table["validation_races"] = len(validation)
        table["validation_r2"] = 1 - validation[list(models)].sum() / validation[UNIFORM].sum()
    estimates = pd.DataFrame(
        [
            (day, model, feature, estimate)
            for day, stop in stops.items()
            for model, features in models.items()
            for feature, estimate in sample.forecaster(features, stop).coefficients.items()
        ],
        columns=["before", "model", "feature", "estimate"],
    )
    fitted = pd.DataFrame(np.nan, range(len(train)), list(models))
    for model, features in models.items():
        rows = sample.first_row(features), len(train)
        fit, known = sample.forecaster(features, len(train)), sample.known(features, *rows)
        fitted.loc[rows[0] :, model] = fit.log_probabilities(known, sample.races_in(*rows))
    return Evaluation(table.reset_index(), coefficients, comparisons, residuals, probabilities, estimates, fitted)


def validate(sample: Sample, train: pd.DataFrame, models: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Walk forward inside `train`, which `sample` starts with. Return each scored race's date and log-likelihoods."""
    cuts = [*rows_before(train, validation_starts(train)), len(train)]
    days = train["date"].to_numpy()[cuts[0] + sample.races_in(cuts[0], cuts[-1]).start]
    logliks = {model: sample.logliks(features, cuts) for model, features in [*models.items(), (UNIFORM, [])]}
    return pd.DataFrame({"date": days} | logliks)


def nested_test(sample: Sample, features: Sequence[str], baseline: Sequence[str], stop: int) -> dict[str, float]:
    """Make the likelihood-ratio test on the training races that both models can use."""
    start = sample.first_row([*features, *baseline])
    return likelihood_ratio_test(sample.fit(features, stop, start), sample.fit(baseline, stop, start))


def compare(
    pairs: Sequence[tuple[str, str]],
    logliks: Mapping[str, np.ndarray],
    days: np.ndarray,
    bootstrap: BootstrapParameters,
) -> pd.DataFrame:
    """Return the `gain_table` of each model and baseline, from each race's log-likelihood."""
    gains = np.array([logliks[model] - logliks[baseline] for model, baseline in pairs])
    return pd.DataFrame(pairs, columns=["model", "baseline"]).join(
        gain_table(days, gains, -logliks[UNIFORM], bootstrap)
    )


def stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)
