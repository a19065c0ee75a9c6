"""Predict comparisons that have not been made, and choose those worth making."""

import logging
from typing import Unpack

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.hodge.comparisons import check_count
from hodgerank.hodge.fitted import Group, ModelOptions, context_of, covariate_matrix, for_each_group
from hodgerank.hodge.model.covariance import FullCovariance
from hodgerank.hodge.model.fitting import Fit
from hodgerank.hodge.model.links import LINEAR
from hodgerank.io.pairs import Pairs, PairsSource, read_fixtures

log = logging.getLogger(__name__)

MOST_SUGGESTED = 1_000


def predict_pairs(source: PairsSource, fixtures: PairsSource, **options: Unpack[ModelOptions]) -> pd.DataFrame:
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
    read: list[Pairs] = []
    values: dict[str, np.ndarray] = {}

    def compute(group: Group) -> pd.DataFrame:
        if not read:  # the results say which columns hold the items
            read.append(read_fixtures(fixtures, group.data.pairs.names, context_of(options), options.get("table")))
        wanted, column = read[0], "margin" if group.model_name == "linear" else "chance"
        rows = np.arange(len(wanted.a))
        if "by" in wanted.labels:
            rows = rows[wanted.labels["by"].astype(str) == str(group.label)]
        values.setdefault(column, np.full(len(wanted.a), np.nan))[rows] = _predict(group, wanted.take(rows))
        return pd.DataFrame()

    for_each_group(source, options, compute)
    wanted = read[0]
    table = pd.DataFrame({"a": wanted.items[wanted.a], "b": wanted.items[wanted.b]} | values)
    if "by" in wanted.labels:
        table.insert(0, options["by"], np.asarray(wanted.labels["by"]), allow_duplicates=True)
    if (missing := np.isnan(list(values.values())).all(axis=0)).any():
        a, b = wanted.items[[wanted.a[missing][0], wanted.b[missing][0]]]
        log.warning(f"No results link the items of {missing.sum():,} of {len(table):,} fixtures, such as {a} and {b}.")
    return table


def _predict(group: Group, fixtures: Pairs) -> np.ndarray:
    design = group.model.design
    known, wanted = group.data.items, fixtures.items
    if not all(map(pd.api.types.is_numeric_dtype, (known, wanted))):  # one may be a file, one a DataFrame
        known, wanted = known.astype(str), wanted.astype(str)
    number = known.get_indexer(wanted)
    a, b = number[fixtures.a], number[fixtures.b]
    if (scores := group.exact_scores) is not None:
        expected = scores[a] - scores[b]
    else:
        fit, covariates = group.fit, covariate_matrix(fixtures) / design.scale
        difference = fit.posterior_mean[a] - fit.posterior_mean[b] + covariates @ fit.posterior_mean[design.items :]
        expected = fit.model.link.mean(difference, fit.dispersion * fit.covariance.of_differences(a, b, covariates))
        expected += 0 if fit.model.link is LINEAR else 0.5
    return np.where((a >= 0) & (b >= 0) & (design.component[a] == design.component[b]), expected, np.nan)


def next_pairs(source: PairsSource, top: int = 10, **options: Unpack[ModelOptions]) -> pd.DataFrame:
    """Suggest the comparisons that would teach most: close ones whose difference of scores is uncertain.

    Args:
        source: A DataFrame or a file of results.
        top: How many different pairs to suggest, for each group of `by`; at most 1,000.
        **options: As for `rank`.

    Returns:
        One row per pair, most useful first: `a`, `b`, and the `information` in bits that one comparison is expected
        to give. Each pair allows for what those above it will teach.
    """
    check_count("top", top, 1)
    if top > MOST_SUGGESTED:
        raise InputError(f"top can be at most {MOST_SUGGESTED:,}: ask again once those pairs have been compared")
    if options.get("cluster") is not None:
        raise InputError("cluster has no effect on the pairs to ask next")

    def compute(group: Group) -> pd.DataFrame:
        a, b, gain = _choose(group.fit, top)
        return pd.DataFrame({"a": group.data.items[a], "b": group.data.items[b], "information": np.log2(1 + gain) / 2})

    return for_each_group(source, options, compute)


def _choose(fit: Fit, top: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pick pairs greedily by information times variance. With many items, only neighbours in rank are candidates."""
    design, covariance = fit.model.design, fit.covariance
    scores, component = fit.unknowns[: design.items], design.component
    if isinstance(covariance, FullCovariance):
        a, b = np.triu_indices(design.items, 1)
    else:
        a, b = np.argsort(-scores)[: design.items // 2 * 2].reshape(-1, 2).T
    variance = covariance.of_differences(a, b, np.zeros((len(a), len(design.scale))))
    # Nothing is known of the levels of two components, which centring has hidden.
    level = 1 / max(fit.hessian.penalty.strength, 1e-3)
    variance += 2 * level * (component[a] != component[b])
    mean = fit.model.link.mean(scores[a] - scores[b], fit.dispersion * variance)
    information = fit.model.link.variance(mean) * (8 / np.pi if fit.model.link.name == "probit" else 1)
    if not isinstance(covariance, FullCovariance):
        order = np.argsort(-information * variance, kind="stable")[:top]
        return a[order], b[order], (information * variance)[order]

    matrix = covariance.matrix[: design.items, : design.items] + level * (component[:, None] == component)
    chosen, gains = [], []
    for _ in range(min(top, len(a))):
        best = np.argmax(information * variance)
        gain, column = information[best] * variance[best], matrix[a[best]] - matrix[b[best]]
        column *= np.sqrt(information[best] / (1 + gain))
        matrix -= np.outer(column, column)
        variance -= (column[a] - column[b]) ** 2
        variance[best] = -np.inf
        chosen.append(best)
        gains.append(gain)
    return a[chosen], b[chosen], np.array(gains)
