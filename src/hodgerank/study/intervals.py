"""The 95% intervals of the standings' ratings and ranks, by whatever the rater can say of them."""

from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from hodgerank.contests.history import History
from hodgerank.numerics.drift import Measurements, estimate_strengths
from hodgerank.study.tables import INTERVALS

TAIL = 0.025
RANK_DRAWS = 400
LONGEST_DECAY = 365.0  # days, for a rating that states none


class Belief(NamedTuple):
    """What the true ratings may be. The index is of the competitors of whom that can be said."""

    centre: pd.Series
    half_width: pd.Series  # of the interval
    errors: np.ndarray  # `RANK_DRAWS` rows, each a joint draw about the centres


def stated_belief(rating: pd.Series, sd: pd.Series) -> Belief:
    """Take a rater's own standard deviations, as those of independent normal errors."""
    is_stated = rating.notna() & np.isfinite(sd) & (sd >= 0)
    sd = sd[is_stated]
    normal = np.random.default_rng(0).standard_normal((len(sd), RANK_DRAWS))
    return Belief(rating[is_stated], ndtri(1 - TAIL) * sd, sd.to_numpy() * normal.T)


def measured_belief(
    rating: pd.Series, past: History, column: str, values: pd.Series, day: date, decay_days: float
) -> Belief | None:
    """Estimate the strengths afresh from a rater's measurements, and put them on its scale.

    Args:
        rating: The ratings, by id.
        past: The results.
        column: The column of the entries that holds those ids, such as `competitor`.
        values: The measurements of some entries, as `Rater.measurements` gives them.
        day: The day of the ratings.
        decay_days: The rater's.

    Returns:
        None if no contest measures two of them.
    """
    entries = pd.DataFrame(
        {
            "contest": past.entries["contest"],
            "id": past.column(column),
            "age": (pd.Timestamp(day) - past.column("date")).dt.days,
            "value": values,
        }
    ).dropna()
    entries = entries[entries.groupby("contest")["id"].transform("nunique") > 1]
    if entries.empty:
        return None
    ids, measured = _as_arrays(entries)
    decay_days = min(decay_days, LONGEST_DECAY)
    strengths = estimate_strengths(measured, decay_days)

    table = pd.DataFrame({"rating": rating.reindex(ids), "estimate": strengths.estimate})
    weight = np.exp(-measured.age / decay_days)
    slope = _slope(table.iloc[measured.competitor], measured.contest, weight)
    offset = table["rating"] - slope * table["estimate"]
    # Without a ridge, those seldom seen have wild estimates, so they have little say in the level.
    evidence = offset.notna() * np.bincount(measured.competitor, weight)
    totals = (evidence * offset).groupby(strengths.component).transform("sum")
    level = totals / evidence.groupby(strengths.component).transform("sum")

    is_rated = table["rating"].notna().to_numpy()
    centre = (level + slope * table["estimate"])[is_rated]
    errors = strengths.errors[is_rated]
    draws = errors.shape[1]
    half_width = slope * stdtrit(draws, 1 - TAIL) * np.sqrt((errors**2).mean(axis=1))
    mixing = np.random.default_rng(0).standard_normal((draws, RANK_DRAWS)) / np.sqrt(draws)
    return Belief(centre, pd.Series(half_width, centre.index), mixing.T @ (slope * errors).T)


def _as_arrays(entries: pd.DataFrame) -> tuple[pd.Index, Measurements]:
    """Number the ids. A contest is sorted by them, so no draw depends on the order of a file."""
    competitor, ids = pd.factorize(entries["id"].astype(str), sort=True)
    contest = pd.factorize(entries["contest"])[0]
    value = entries["value"] - entries.groupby("contest")["value"].transform("mean")
    columns = contest, competitor, entries["age"].to_numpy(), value.to_numpy()
    order = np.lexsort((competitor, contest))
    return ids, Measurements(*(column[order] for column in columns))


def _slope(by_entry: pd.DataFrame, contest: np.ndarray, weight: np.ndarray) -> float:
    """Regress `rating` on `estimate`, or return 1 if there is nothing to tell the slope by.

    Only gaps within contests are used, since those between thinly linked groups are mostly error.
    """
    apart = by_entry - by_entry.groupby(contest).transform("mean")
    weighted = apart["estimate"] * weight
    covariance, variance = apart[["rating", "estimate"]].mul(weighted.to_numpy(), axis=0).sum()
    return covariance / variance if covariance > 0 else 1.0


def intervals(rating: pd.Series, record: pd.DataFrame, belief: Belief | None) -> pd.DataFrame:
    """Return the columns `INTERVALS`. Each interval is stretched, if need be, to hold its value.

    Args:
        rating: The ratings that rank, by id.
        record: On the same index, `rank`, and the `group` within which it holds.
        belief: None leaves the columns empty.
    """
    table = pd.DataFrame(np.nan, rating.index, INTERVALS)
    if belief is not None:
        table["rating_low"] = np.minimum(rating, belief.centre - belief.half_width)
        table["rating_high"] = np.maximum(rating, belief.centre + belief.half_width)
        for _, ranked in record.dropna(subset="rank").groupby("group"):
            ends = _rank_ends(rating[ranked.index], ranked["rank"].to_numpy(int), belief)
            table.loc[ranked.index, ["rank_low", "rank_high"]] = ends
    return table.astype({"rank_low": "Int64", "rank_high": "Int64"})


def _rank_ends(rating: pd.Series, rank: np.ndarray, belief: Belief) -> np.ndarray:
    """Rank one group in each draw. One that the belief omits keeps its rating, and gets NaN."""
    row = belief.centre.index.get_indexer(rating.index)
    is_drawn = row >= 0
    drawn_rows = row[is_drawn]
    centres = belief.centre.to_numpy()[drawn_rows]
    places = np.arange(1, len(rank) + 1)

    draw = rating.to_numpy(float, copy=True)
    ranks = np.empty((RANK_DRAWS, len(rank)), np.int32)
    for errors, drawn_ranks in zip(belief.errors, ranks, strict=True):
        draw[is_drawn] = centres + errors[drawn_rows]
        drawn_ranks[np.argsort(-draw)] = places
    in_order = np.sort(ranks.T.copy())  # far quicker than `np.quantile`
    low, high = (in_order[:, round(tail * (RANK_DRAWS - 1))] for tail in (TAIL, 1 - TAIL))
    ends = np.column_stack([np.minimum(low, rank), np.maximum(high, rank)])
    return np.where(is_drawn[:, None], ends, np.nan)
