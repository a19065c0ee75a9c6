"""Find the votes and the voters that disagree with the ranking more than chance would explain."""

from typing import Unpack

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr

from hodgerank.errors import InputError
from hodgerank.pairwise.hodge.checks import check_count
from hodgerank.pairwise.hodge.fitted import Group, ModelOptions, covariate_matrix
from hodgerank.pairwise.hodge.groups import for_each_group
from hodgerank.pairwise.hodge.model.cycles import upper_tail
from hodgerank.pairwise.hodge.model.links import LINEAR
from hodgerank.pairwise.readers.pairs import PairsSource


def outlying_votes(
    source: PairsSource, top: int = 10, **options: Unpack[ModelOptions]
) -> pd.DataFrame:
    """List the results that the other results make least likely.

    Args:
        source: A DataFrame or a file of pairs.
        top: How many to list, for each group of `by`.
        **options: As for `rank`. With `cluster`, that column is shown too.

    Returns:
        One row per result, least likely first: its `row` (a file's line, or a DataFrame's label), `winner`, `loser`,
        and the `chance` of that win. For margins there are also `margin` and `expected`, and `chance` is that of a
        margin so far from the expected one. Among n results, about n times `chance` are this unlikely by luck.
    """
    check_count("top", top, 1)

    def compute(group: Group) -> pd.DataFrame:
        pairs, (expected, variance, noise) = group.data.pairs, _held_out_predictions(group)
        if is_linear := group.model.link is LINEAR:
            chance = 2 * stdtr(
                group.fit.residual_freedom,
                -np.abs(pairs.margin - expected) / np.sqrt(variance + noise),
            )
        else:
            chance = np.where(
                pairs.margin,
                0.5 + np.sign(pairs.margin) * group.model.link.mean(expected, variance),
                2,
            )
        rows = np.argsort(chance, kind="stable")[:top]
        shown = pairs.take(rows := rows[chance[rows] <= 1])  # a tied vote is no upset
        assert shown.row is not None
        sign, labels = np.where(shown.margin < 0, -1, 1), shown.labels.get("cluster")
        table = pd.DataFrame(
            {"row": source.index[shown.row - 1] if isinstance(source, pd.DataFrame) else shown.row}
        )
        if labels is not None:
            table["voter"] = np.asarray(labels)
        table["winner"] = pairs.items[np.where(sign > 0, shown.a, shown.b)]
        table["loser"] = pairs.items[np.where(sign > 0, shown.b, shown.a)]
        if is_linear:
            table["margin"], table["expected"] = np.abs(shown.margin), sign * expected[rows]
        return table.assign(chance=chance[rows])

    return for_each_group(source, options, compute)


def outlying_voters(
    source: PairsSource, top: int = 10, **options: Unpack[ModelOptions]
) -> pd.DataFrame:
    """List the voters who follow the ranking least, such as those who vote at random or against it.

    Args:
        source: A DataFrame or a file of pairs.
        top: How many to list, for each group of `by`.
        **options: As for `rank`. `cluster` must name the column of voters.

    Returns:
        One row per voter, most outlying first: `voter`, `comparisons`, the share of them that went to the
        higher-scored item (`agreement`, with a tie as half), the `expected` share, and a `p_value` that is adjusted
        for the number of voters by Holm's method.
    """
    check_count("top", top, 1)
    if options.get("cluster") is None:
        raise InputError("give the column of voters as cluster")

    def compute(group: Group) -> pd.DataFrame:
        pairs, model, (expected, variance, noise) = (
            group.data.pairs,
            group.fit.model,
            _held_out_predictions(group),
        )
        voters, count = pairs.labels["cluster"], model.count
        # Judge by the scores alone, so that a voter who always picks one side does not count as agreeing.
        gap = expected - covariate_matrix(pairs) @ (
            group.fit.unknowns[len(pairs.items) :] / model.design.scale
        )
        mean = model.link.mean(expected, variance)
        if model.link is LINEAR:
            result, spread, third = pairs.margin, variance + noise, 0 * mean
            lead = ndtr(expected / np.sqrt(spread)) - 0.5
        else:
            result, spread, lead = (
                np.sign(pairs.margin) / 2,
                group.fit.dispersion * model.link.variance(mean),
                mean,
            )
            third = 2 * mean * spread

        def total(values: np.ndarray | float) -> np.ndarray:
            return np.bincount(voters.codes, count * values)

        p = upper_tail(
            total(gap * (mean - result)), total(gap**2 * spread) + 1e-100, total(gap**3 * third)
        )
        order, comparisons = np.argsort(p, kind="stable"), total(1.0)
        table = pd.DataFrame({"voter": voters.categories, "comparisons": comparisons})
        table["agreement"] = 0.5 + total(np.sign(gap * result) / 2) / comparisons
        table["expected"] = 0.5 + total(np.sign(gap) * lead) / comparisons
        adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
        return table.take(order).assign(p_value=adjusted).head(top).reset_index(drop=True)

    return for_each_group(source, options, compute)


def _held_out_predictions(group: Group) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's leave-one-out prediction for its first item, its variance, and a margin's noise variance."""
    pairs = group.data.pairs
    if pairs.row is None:
        raise InputError("outliers can be found among pairs, but not among ballots")
    fit = group.fit
    difference, variance = fit.leave_one_out()
    noise = fit.dispersion * fit.model.count * fit.model.decay / fit.model.design.row_weight
    return np.where(pairs.a < pairs.b, difference, -difference), variance, noise
