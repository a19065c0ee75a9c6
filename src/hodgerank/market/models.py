"""Fit models on the training books, and compare them on the holdout."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from hodgerank.contests.markets.interface import standing_shares
from hodgerank.market.calibration import binned_residuals
from hodgerank.market.gains import book_logliks, compare_models, r2_of, surplus_of_wins
from hodgerank.market.logit import Logit
from hodgerank.market.longshots import twin_chances, with_twins_gains
from hodgerank.market.names import (
    MARKET,
    NO_RATING,
    ODDS,
    UNIFORM,
    Models,
    baseline_of,
    model_name,
    tested_pairs,
)
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.walk_forward import Sample, rows_before, validate, validation_cuts

GAIN = ["delta_r2", "delta_r2_low", "delta_r2_high"]
MORE_OFTEN, LESS_OFTEN = "more often", "less often"


class Evaluation(NamedTuple):
    """The tables that users get, and then those that later steps need."""

    models: pd.DataFrame
    coefficients: pd.DataFrame
    comparisons: pd.DataFrame
    residuals: pd.DataFrame
    probabilities: pd.DataFrame  # a row for each outcome of the holdout, a column for each model
    twins: pd.DataFrame  # the same for the twin of each model with the odds
    fits: pd.DataFrame  # each model's estimates, as fitted on the books `before` each day
    fitted: pd.DataFrame  # log chances of the training outcomes; NaN before a model's first book
    tested: list[tuple[str, str]]  # the `tested_pairs`


def compared_pairs(models: Models, bare: str) -> list[tuple[str, str]]:
    """List each model with the baselines that it is compared with.

    Those are the model without its last feature, each earlier model that differs in the last
    feature alone, the model without the odds, and the study's baseline. A model of one feature
    meets `uniform`, and the `bare` model of the market's terms, which may be the same.
    """
    rated = {name: features for name, features in models.items() if name != ODDS}
    pairs = tested_pairs(models, bare)
    for earlier, later in combinations(rated, 2):
        if rated[earlier][:-1] == rated[later][:-1]:
            pairs.append((later, earlier))
    for name, features in models.items():
        if len(features) == 1:
            pairs += [(name, UNIFORM), (name, bare)]
    for name, features in rated.items():
        if features[0] == MARKET:
            pairs.append((name, model_name(features[1:])))
    study_baseline = baseline_of(models)
    pairs += [(name, study_baseline) for name in rated if name != study_baseline]

    fitted = {*models, UNIFORM, bare}
    return [(model, baseline) for model, baseline in dict.fromkeys(pairs) if baseline in fitted]


def evaluate_models(
    outcomes: pd.DataFrame,
    features: pd.DataFrame,
    after_training: date,
    models: Models,
    bootstrap: BootstrapParameters,
    forecasts: Collection[str] = (),
    refits: Sequence[date] = (),
    same_start: bool = True,
    on_lines: bool = False,
) -> Evaluation:
    """Fit the models on the training books, and score and compare them on the holdout.

    Args:
        outcomes: Usable books in time order, with `date`, `contest`, `book`, `won` and `odds`.
        features: The same rows, with a column for each rating, correction and term.
        after_training: The books before this day are for training. The rest are the holdout.
        models: The features of each model. `odds` or `elo` is among them, as is each model less its
            last feature.
        bootstrap: The settings of the intervals.
        forecasts: The ratings that are themselves forecasts, as in `Sample`.
        refits: The later days on which the models are fitted again, on all earlier books.
        same_start: As in `Sample`.
        on_lines: Likewise.
    """
    sample = Sample(outcomes, features, forecasts, same_start, on_lines)
    fit_days = [after_training, *refits]
    stops = rows_before(outcomes["date"], fit_days)
    trained = stops[0]
    holdout = outcomes.iloc[trained:]

    cuts = [*stops, len(outcomes)]
    log_chances = {model: sample.forecast(names, cuts) for model, names in models.items()}
    probabilities = np.exp(pd.DataFrame(log_chances))
    bare = NO_RATING if sample.terms([]) else UNIFORM
    with_bare = probabilities.assign(**{bare: np.exp(sample.forecast([], cuts))})
    logliks = book_logliks(holdout, with_bare)
    won = holdout["won"].to_numpy()
    standing = standing_shares(holdout)
    books_scored = won @ standing

    fits = {model: sample.fit(names, trained) for model, names in models.items()}
    coefficients = stacked({model: wald_tests(fit) for model, fit in fits.items()})
    comparisons = compare_models(compared_pairs(models, bare), logliks, bootstrap)
    comparisons = comparisons.join(_tests(comparisons, sample, trained, models, with_bare))
    twins = twin_chances(sample, models, cuts)
    comparisons = with_twins_gains(comparisons, holdout, twins, bootstrap)
    bins = {}
    for model in models:
        bins[model] = binned_residuals(probabilities[model].to_numpy(), won, weight=standing)
    residuals = stacked(bins)

    table = pd.DataFrame(index=pd.Index(models, name="model"))
    first_rows = [sample.first_row(names) for names in models.values()]
    table["train_contests"] = [sample.count_contests(first, trained) for first in first_rows]
    table["holdout_contests"] = sample.count_contests(trained, len(outcomes))
    table["holdout_loglik"] = logliks[list(models)].sum()
    table["r2"] = r2_of(logliks)
    table = table.join(_gains_over_baseline(comparisons, models))
    table["log_loss"] = -table["holdout_loglik"] / books_scored
    squared_errors = probabilities.sub(won, axis=0) ** 2
    table["brier"] = squared_errors.mul(standing, axis=0).sum() / books_scored
    table["aic"] = [fit.aic for fit in fits.values()]
    table["train_loglik"] = [fit.loglik for fit in fits.values()]
    table["wald_p"] = coefficients.groupby("model")["p"].last(skipna=False)
    table = table.join(_tests_of_last_feature(comparisons, models, bare))
    table["share_outside_bands"] = residuals.groupby("model")["outside"].mean()
    over_uniform = compare_models([(model, UNIFORM) for model in models], logliks, bootstrap)
    table["r2_low"] = over_uniform["delta_r2_low"].to_numpy()
    table["r2_high"] = over_uniform["delta_r2_high"].to_numpy()
    if forecasts:
        folds = validation_cuts(sample, trained)
        table["validation_contests"] = sample.count_contests(folds[0], trained)
        table["validation_r2"] = r2_of(validate(sample, folds, models))

    return Evaluation(
        models=table.reset_index(),
        coefficients=coefficients,
        comparisons=comparisons,
        residuals=residuals,
        probabilities=probabilities,
        twins=twins,
        fits=_estimates(sample, models, dict(zip(fit_days, stops, strict=True))),
        fitted=_training_log_chances(sample, trained, models),
        tested=tested_pairs(models, bare),
    )


def _tests(
    comparisons: pd.DataFrame, sample: Sample, trained: int, models: Models, chances: pd.DataFrame
) -> pd.DataFrame:
    """Give each comparison its test in training, and its `direction` on the holdout."""
    rows = []
    for model, baseline in zip(comparisons["model"], comparisons["baseline"], strict=True):
        features = models[model]
        base_features = models.get(baseline, [])
        start = max(sample.first_row(features), sample.first_row(base_features))
        if baseline in models or baseline == NO_RATING:
            smaller = sample.fit(base_features, trained, start)
        else:
            smaller = _uniform_fit(sample.uniform_logliks(start, trained))
        test = nested_test(sample.fit(features, trained, start), smaller)

        added = [name for name in features if name not in base_features]
        chance = chances.get(baseline)
        direction = _direction(sample, trained, added[-1], base_features, chance)
        rows.append({**test, "direction": direction})
    return pd.DataFrame(rows)


def _uniform_fit(logliks: np.ndarray) -> Logit:
    return Logit((), np.empty(0), np.empty(0), logliks.sum())


def _direction(
    sample: Sample, trained: int, rating: str, baseline: Sequence[str], chance: pd.Series | None
) -> str:
    """Say whether the higher rated won more often in the holdout than the baseline's `chance`.

    A forecast counts as it stands, and not by its correction to the odds, which may oppose it.
    """
    end = len(sample.outcomes)
    books = sample.books_in(trained, end)
    surplus = surplus_of_wins(
        rating=sample.features[rating].to_numpy()[trained:],
        known=sample.known(baseline, trained, end).to_numpy(float),
        chance=books.spread(1 / books.size) if chance is None else chance.to_numpy(),
        won=sample.won[trained:],
        books=books,
    )
    return MORE_OFTEN if surplus >= 0 else LESS_OFTEN


def _gains_over_baseline(comparisons: pd.DataFrame, models: Models) -> pd.DataFrame:
    """Return each model's gain over the study's baseline, whose own gain is 0."""
    rows = comparisons[comparisons["baseline"] == baseline_of(models)].set_index("model")
    gains = rows[GAIN].reindex(list(models), fill_value=0.0)
    return gains.join(rows[["holdout_p", "detectable_gain"]])


def _tests_of_last_feature(comparisons: pd.DataFrame, models: Models, bare: str) -> pd.DataFrame:
    """Return each model's likelihood-ratio test against itself less its last feature."""
    without_last = [model.rpartition("+")[0] or bare for model in comparisons["model"]]
    rows = comparisons[comparisons["baseline"] == without_last].set_index("model")
    return rows[["baseline", "lr_statistic", "lr_p"]].rename(columns={"baseline": "lr_baseline"})


def _estimates(sample: Sample, models: Models, stops: Mapping[date, int]) -> pd.DataFrame:
    """Tabulate the coefficients that forecast from each day on, given the rows before each."""
    rows = []
    for day, stop in stops.items():
        for model, features in models.items():
            fit = sample.forecasting_fit(features, stop)
            for feature, estimate in zip(fit.features, fit.estimate, strict=True):
                rows.append((pd.Timestamp(day), model, feature, estimate))
    return pd.DataFrame(rows, columns=["before", "model", "feature", "estimate"])


def _training_log_chances(sample: Sample, trained: int, models: Models) -> pd.DataFrame:
    columns = {}
    for model, features in models.items():
        first = sample.first_row(features)
        columns[model] = np.full(trained, np.nan)
        columns[model][first:] = sample.log_chances(features, trained, first, trained)
    return pd.DataFrame(columns)


def wald_tests(fit: Logit) -> pd.DataFrame:
    """Return a row for each coefficient, with its two-sided test against zero if it is free."""
    z = fit.estimate / np.where(fit.se > 0, fit.se, np.nan)
    return pd.DataFrame(
        {
            "feature": fit.features,
            "estimate": fit.estimate,
            "se": fit.se,
            "z": z,
            "p": chdtrc(1, z**2),
        }
    )


def nested_test(larger: Logit, smaller: Logit) -> dict[str, float]:
    """Make the likelihood-ratio test of two fits on the same books, if the models nest."""
    added = ~np.isin(larger.features, smaller.features)
    if not (set(smaller.features) < set(larger.features) and larger.se[added].all()):
        return {"lr_statistic": np.nan, "lr_p": np.nan}
    statistic = max(2 * (larger.loglik - smaller.loglik), 0.0)
    freedom = len(larger.features) - len(smaller.features)
    return {"lr_statistic": statistic, "lr_p": chdtrc(freedom, statistic)}


def stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Concatenate each model's table, with the model's name as the first column."""
    return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)
