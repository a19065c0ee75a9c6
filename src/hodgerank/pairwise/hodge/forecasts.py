"""Predict comparisons that have not been made."""

import logging
from collections.abc import Hashable
from typing import Unpack

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.pairwise.hodge.fitted import Group, ModelOptions, covariate_matrix
from hodgerank.pairwise.hodge.groups import context_of, for_each_group
from hodgerank.pairwise.readers.pairs import Pairs, PairsSource, read_fixtures

log = logging.getLogger(__name__)


def predict_pairs(
    source: PairsSource, fixtures: PairsSource, **options: Unpack[ModelOptions]
) -> pd.DataFrame:
    """Predict fixtures from past results.

    Args:
        source: A DataFrame or a file of results.
        fixtures: A DataFrame or a file with the source's two columns of items, or `a, b`; and its columns of
            covariates and groups, if any are used.
        **options: As for `rank`.

    Returns:
        One row per fixture, in their order: `a`, `b`, and either the `chance` that `a` wins, with a tie as half, or
        its expected `margin`. The value is missing if an item has no score, or the two are in different components.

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
            wanted = read_fixtures(
                fixtures, group.data.pairs.names, context_of(options), options.get("table")
            )
            labels = (
                wanted.labels["by"].astype(str)
                if wanted.labels
                else np.full(len(wanted.a), str(group.label))
            )
            rows_of = pd.Series(wanted.a).groupby(labels).indices
        column = "margin" if group.model_name == "linear" else "chance"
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
    if (missing := np.isnan(list(values.values())).all(axis=0)).any():
        a, b = wanted.items[[wanted.a[missing][0], wanted.b[missing][0]]]
        log.warning(
            f"No results link the items of {missing.sum():,} of {len(table):,} fixtures, such as {a} and {b}."
        )
    return table


def _predict(group: Group, fixtures: Pairs) -> np.ndarray:
    design = group.model.design
    known, wanted = group.data.items, fixtures.items
    if not all(
        map(pd.api.types.is_numeric_dtype, (known, wanted))
    ):  # one may be a file, one a DataFrame
        known, wanted = known.astype(str), wanted.astype(str)
    number = known.get_indexer(wanted)
    a, b = number[fixtures.a], number[fixtures.b]
    if (scores := group.exact_scores) is not None:
        expected = scores[a] - scores[b]
    else:
        fit, covariates = group.fit, covariate_matrix(fixtures) / design.scale
        difference = (
            fit.posterior_mean[a]
            - fit.posterior_mean[b]
            + covariates @ fit.posterior_mean[design.items :]
        )
        expected = fit.model.link.mean(
            difference, fit.dispersion * fit.covariance.of_differences(a, b, covariates)
        )
        expected += fit.model.link.tie
    return np.where(
        (a >= 0) & (b >= 0) & (design.component[a] == design.component[b]), expected, np.nan
    )
