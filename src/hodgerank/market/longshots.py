"""Test whether a gain over the odds is only a cure for their bias towards longshots.

A model's one coefficient for the odds undoes that bias only if it is a power law. Any other shape
is left for a rating to find, and a mere copy of the odds can do so. So each model with the odds has
a twin, which also fits a curve in them. A rating that knows something gains as much between twins.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hodgerank.market.gains import book_logliks, compare_models
from hodgerank.market.logit import log_softmax, maximise, standardised
from hodgerank.market.names import MARKET, Models
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.walk_forward import Sample, stretches

KNOTS = np.array([-2.0, -1.25, -0.5, 0.25, 1.0])  # in the log of a chance over its book's average
RIDGE = 1.0  # keeps the curve's slope finite where no outcome won


def twin_chances(sample: Sample, models: Models, cuts: Sequence[int]) -> pd.DataFrame:
    """Forecast the rows between the cuts, as `Sample.forecast` does, by each model's twin."""
    with_odds = {name: features for name, features in models.items() if MARKET in features}
    curve = _curve(sample)
    columns = {}
    for name, features in with_odds.items():
        parts = [_log_chances(sample, features, curve, *stretch) for stretch in stretches(cuts)]
        columns[name] = np.exp(np.concatenate(parts))
    return pd.DataFrame(columns, range(cuts[-1] - cuts[0]), dtype=float)


def with_twins_gains(
    comparisons: pd.DataFrame,
    outcomes: pd.DataFrame,
    twins: pd.DataFrame,
    bootstrap: BootstrapParameters,
) -> pd.DataFrame:
    """Add `twin_loglik` and `twin_low`: the `delta_loglik` and `delta_r2_low` between twins.

    Args:
        comparisons: A table from `compare_models`. Where a model has no twin, both are NaN.
        outcomes: The books that it compares the models on, with `date`, `book` and `won`.
        twins: Their `twin_chances`.
        bootstrap: The settings of the intervals.
    """
    pairs = comparisons[["model", "baseline"]]
    pairs = pairs[pairs.isin(list(twins)).all(axis=1)]
    if pairs.empty:
        return comparisons.assign(twin_loglik=np.nan, twin_low=np.nan)
    logliks = book_logliks(outcomes, twins)
    gains = compare_models(pairs.to_numpy().tolist(), logliks, bootstrap).set_axis(pairs.index)
    return comparisons.assign(twin_loglik=gains["delta_loglik"], twin_low=gains["delta_r2_low"])


def _curve(sample: Sample) -> np.ndarray:
    """Return the columns of a linear spline in the odds' log chance, and the chance itself."""
    log_chance = sample.features[MARKET].to_numpy()
    over_average = log_chance + sample.books.spread(np.log(sample.books.size))
    hinges = np.maximum(over_average[:, None] - KNOTS, 0)
    return np.column_stack([hinges, np.exp(log_chance)])


def _log_chances(
    sample: Sample, features: Sequence[str], curve: np.ndarray, start: int, stop: int
) -> np.ndarray:
    """Fit a model's twin on the rows before `start`, and forecast those from there to `stop`."""
    fit = sample.forecasting_fit(features, start)
    known = sample.known(features, 0, stop)[list(fit.features)]
    strength = known.to_numpy(float) @ fit.estimate

    # The twin starts from the model, and may move each coefficient that the model could.
    free = known.loc[:, fit.se > 0]
    books = sample.books_in(0, start)
    _, scale = standardised(free[:start], books)
    x = np.column_stack([free.to_numpy(float) / scale, curve[:stop]])
    change, _, _ = maximise(x[:start], sample.won[:start], books, strength[:start], RIDGE)
    return log_softmax(strength[start:] + x[start:] @ change, sample.books_in(start, stop))
