"""Find the votes and the voters that disagree with the ranking more than chance would explain."""

from typing import NamedTuple, Unpack

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr

from hodgerank.errors import InputError
from hodgerank.pairwise.hodge.checks import check_count
from hodgerank.pairwise.hodge.fitted import Group, ModelOptions
from hodgerank.pairwise.hodge.groups import for_each_group
from hodgerank.pairwise.hodge.model.cycles import upper_tail
from hodgerank.pairwise.hodge.model.links import LINEAR
from hodgerank.pairwise.hodge.pair_group import PairGroup, covariate_matrix
from hodgerank.pairwise.readers.pairs import PairsSource


def outlying_votes(
    source: PairsSource, top: int = 10, **options: Unpack[ModelOptions]
) -> pd.DataFrame:
    """List the results that the other results make least likely.

    Args:
        source: A DataFrame or a file of pairs.
        top: How many to list, for each group of `by`.
        **options: As for `rank`. With `cluster`, its first column is shown too.

    Returns:
        One row per result, least likely first: its `row` (a file's line, or a DataFrame's label),
        `winner`, `loser`, and the `chance` of that win. For margins there are also `margin` and
        `expected`, and `chance` is that of a margin so far from the expected one. Among n results,
        about n times `chance` are this unlikely by luck.
    """
    check_count("top", top, 1)

    def compute(found: Group) -> pd.DataFrame:
        group = _of_pairs(found)
        pairs = group.data.pairs
        link = group.model.link
        expected, variance, noise = _held_out(group)
        if link is LINEAR:
            distance = np.abs(pairs.margin - expected) / np.sqrt(variance + noise)
            chance = 2 * stdtr(group.fit.residual_freedom, -distance)
        else:
            chance = 0.5 + np.sign(pairs.margin) * link.mean(expected, variance)
            chance[pairs.margin == 0] = np.inf  # a tied vote is no upset
        rows = np.argsort(chance, kind="stable")[:top]
        rows = rows[np.isfinite(chance[rows])]
        shown = pairs.take(rows)
        assert shown.row is not None
        row = source.index[shown.row - 1] if isinstance(source, pd.DataFrame) else shown.row
        table = pd.DataFrame({"row": row})
        if "cluster" in shown.labels:
            table["voter"] = np.asarray(shown.labels["cluster"])
        second_won = shown.margin < 0
        table["winner"] = pairs.items[np.where(second_won, shown.b, shown.a)]
        table["loser"] = pairs.items[np.where(second_won, shown.a, shown.b)]
        if link is LINEAR:
            table["margin"] = np.abs(shown.margin)
            table["expected"] = np.where(second_won, -1, 1) * expected[rows]
        return table.assign(chance=chance[rows])

    return for_each_group(source, options, compute)


def outlying_voters(
    source: PairsSource, top: int = 10, **options: Unpack[ModelOptions]
) -> pd.DataFrame:
    """List the voters who follow the ranking least, such as those who vote at random.

    Args:
        source: A DataFrame or a file of pairs.
        top: How many to list, for each group of `by`.
        **options: As for `rank`. `cluster` must name the column of voters, or name it first.

    Returns:
        One row per voter, most outlying first: `voter`, `comparisons`, the share of them that went
        to the higher-scored item (`agreement`, with a tie as half), the `expected` share, and a
        `p_value` that is adjusted for the number of voters by Holm's method.
    """
    check_count("top", top, 1)
    if options.get("cluster") is None:
        raise InputError("give the column of voters as cluster")

    def compute(found: Group) -> pd.DataFrame:
        group = _of_pairs(found)
        pairs = group.data.pairs
        model = group.fitted_model
        expected, variance, noise = _held_out(group)
        mean = model.link.mean(expected, variance)
        if model.link is LINEAR:
            result = pairs.margin
            spread = variance + noise
            third = np.zeros(len(mean))
            lead = ndtr(expected / np.sqrt(spread)) - 0.5
        else:
            result = np.sign(pairs.margin) / 2
            spread = group.fit.dispersion * model.link.variance(mean)
            third = 2 * mean * spread
            lead = mean
        # Judge by the scores alone, so that always picking one side does not count as agreeing.
        effects = group.fit.unknowns[model.items :] / model.design.scale
        gap = expected - covariate_matrix(pairs) @ effects
        voters = pairs.labels["cluster"].remove_unused_categories()

        def total(values: np.ndarray | float) -> np.ndarray:
            return np.bincount(voters.codes, model.count * values)

        shortfall = total(gap * (mean - result))
        p = upper_tail(shortfall, total(gap**2 * spread) + 1e-100, total(gap**3 * third))
        comparisons = total(1.0)
        table = pd.DataFrame({"voter": voters.categories, "comparisons": comparisons})
        table["agreement"] = 0.5 + total(np.sign(gap * result) / 2) / comparisons
        table["expected"] = 0.5 + total(np.sign(gap) * lead) / comparisons
        order = np.argsort(p, kind="stable")
        adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
        return table.take(order).assign(p_value=adjusted).head(top).reset_index(drop=True)

    return for_each_group(source, options, compute)


def _of_pairs(group: Group) -> PairGroup:
    if not isinstance(group, PairGroup) or group.data.pairs.row is None:
        raise InputError("outliers can be found among pairs, but not among ballots or ratings")
    return group


class _HeldOut(NamedTuple):
    """Each row's prediction for its first item, as fitted without one of its comparisons."""

    difference: np.ndarray
    variance: np.ndarray
    noise: np.ndarray
    """The variance of a margin."""


def _held_out(group: PairGroup) -> _HeldOut:
    """Undo one comparison by one Newton step."""
    fit = group.fit
    model = group.fitted_model
    design = model.design
    difference = design.forward(fit.unknowns)[design.cell]
    variance = fit.covariance.of_differences(design.a, design.b, design.covariates)[design.cell]
    weight = design.row_weight / np.maximum(model.count, 1)
    slope, information = model.link.derivatives(difference, weight, weight * design.result)
    variance /= np.maximum(1 - information * variance, 1e-3)
    difference -= variance * slope
    pairs = group.data.pairs
    noise = fit.dispersion * model.count * model.decay / design.row_weight
    oriented = np.where(pairs.a < pairs.b, difference, -difference)
    return _HeldOut(oriented, variance * fit.dispersion, noise)
