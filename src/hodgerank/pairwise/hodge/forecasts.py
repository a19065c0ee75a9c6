"""Predict comparisons that have not been made."""

import logging
from collections.abc import Hashable
from typing import Unpack

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.pairwise.hodge.fitted import Group, ModelOptions
from hodgerank.pairwise.hodge.groups import context_of, for_each_group
from hodgerank.pairwise.hodge.model.links import LINEAR
from hodgerank.pairwise.hodge.pair_group import covariate_matrix
from hodgerank.pairwise.readers.pairs import Pairs, PairsSource, read_fixtures
from hodgerank.words import counted

log = logging.getLogger(__name__)


def predict_pairs(
    source: PairsSource, fixtures: PairsSource, **options: Unpack[ModelOptions]
) -> pd.DataFrame:
    """Predict fixtures from past results.

    Args:
        source: A DataFrame or a file of results.
        fixtures: A DataFrame or a file with the source's two columns of items, or `a, b`; and its
            columns of covariates and groups, if any are used.
        **options: As for `rank`.

    Returns:
        One row per fixture, in their order: `a`, `b`, and either the `chance` that `a` wins, with
        a tie as half, or its expected `margin`. The value is missing if an item has no score, or
        the two are in different components.

    >>> games = pd.DataFrame({"a": ["Ayr", "Bath"], "b": ["Bath", "Cork"], "margin": [1, 4]})
    >>> predict_pairs(games, pd.DataFrame({"a": ["Cork"], "b": ["Ayr"]})).round(6)
          a    b  margin
    0  Cork  Ayr    -5.0
    """
    if options.get("cluster") is not None:
        raise InputError("cluster has no effect on predictions")
    values: dict[str, np.ndarray] = {}
    wanted: Pairs | None = None
    rows_of: dict[Hashable, np.ndarray] = {}

    def compute(group: Group) -> pd.DataFrame:
        nonlocal wanted, rows_of
        if wanted is None:  # only the results can say which columns hold the items
            context = context_of(options)
            wanted = read_fixtures(fixtures, group.fixture_columns, context, options.get("table"))
            if "by" in wanted.labels:
                rows_of = pd.Series(wanted.a).groupby(wanted.labels["by"].astype(str)).indices
            else:
                rows_of = {str(group.label): np.arange(len(wanted.a))}
        column = "margin" if group.model.link is LINEAR else "chance"
        if column not in values:
            values[column] = np.full(len(wanted.a), np.nan)
        rows = rows_of.get(str(group.label), np.arange(0))
        values[column][rows] = _predict(group, wanted.take(rows))
        return pd.DataFrame()

    for_each_group(source, options, compute)
    assert wanted
    table = pd.DataFrame({"a": wanted.items[wanted.a], "b": wanted.items[wanted.b]} | values)
    if "by" in wanted.labels:
        table.insert(0, options["by"], np.asarray(wanted.labels["by"]), allow_duplicates=True)
    missing = np.isnan(list(values.values())).all(axis=0)
    if missing.any():
        first = missing.argmax()
        a, b = wanted.items[[wanted.a[first], wanted.b[first]]]
        share = f"{missing.sum():,} of {counted(len(table), 'fixture')}"
        log.warning(f"No results link the items of {share}, such as {a} and {b}.")
    return table


def _predict(group: Group, fixtures: Pairs) -> np.ndarray:
    known = group.items
    wanted = fixtures.items
    # One may come from a file, whose labels are text, and one from a DataFrame.
    if not all(map(pd.api.types.is_numeric_dtype, (known, wanted))):
        known = known.astype(str)
        wanted = wanted.astype(str)
    number = known.get_indexer(wanted)
    a = number[fixtures.a]
    b = number[fixtures.b]
    scores = group.exact_scores
    if scores is not None:
        expected = scores[a] - scores[b]
    else:
        fit = group.fit
        covariates = covariate_matrix(fixtures) / list(group.covariate_scales.values())
        mean = fit.posterior_mean
        difference = mean[a] - mean[b] + covariates @ mean[fit.model.items :]
        variance = fit.dispersion * fit.covariance.of_differences(a, b, covariates)
        expected = fit.model.link.mean(difference, variance) + fit.model.link.tie
    component = group.model.components.labels
    is_linked = (a >= 0) & (b >= 0) & (component[a] == component[b])
    return np.where(is_linked, expected, np.nan)
