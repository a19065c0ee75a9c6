"""Discount a side's lead where few results link it to its rival, in a fit and in `predict`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.market.names import BLEND, CORRECTION, Models
from hodgerank.ratings.interface import Rater
from hodgerank.ratings.links import are_linked, count_links, kept_share, link_days
from hodgerank.ratings.registry import rating_behind


class Trust(NamedTuple):
    """Tables on the index of some outcomes, with a column for each rating that needs links.

    In a sport of larger fields they have no columns.
    """

    known: pd.DataFrame  # whether both sides have a result in the rating's window
    linked: pd.DataFrame  # whether they also `are_linked`
    kept: pd.DataFrame  # their `kept_share`


def find_trust(history: History, outcomes: pd.DataFrame, raters: Sequence[Rater]) -> Trust:
    """Say how far the ratings can be trusted to compare the sides of some outcomes' contests.

    Args:
        history: Their contests, and all the results on which those were rated.
        outcomes: Whole books, in time order.
        raters: The raters of those contests.
    """
    trust = Trust(*(pd.DataFrame(index=outcomes.index) for _ in Trust._fields))
    if not history.sport.two_sided:
        return trust
    raters = [rater for rater in raters if rater.NEEDS_LINKS]
    contests = pd.Index(outcomes["contest"].unique())
    windows = {link_days(rater) for rater in raters}
    links = {days: count_links(history, contests, days) for days in windows}
    for rater in raters:
        counts = links[link_days(rater)].loc[outcomes["contest"]].set_axis(outcomes.index)
        for rating in rater.ratings:
            trust.known[rating] = counts["possible"] > 0
            trust.linked[rating] = are_linked(counts)
            trust.kept[rating] = kept_share(counts, rater.SHRINKS)
    return trust


def discounted(features: pd.DataFrame, outcomes: pd.DataFrame, trust: Trust) -> pd.DataFrame:
    """Apply the trust to each rating, rank and correction in a table of features.

    Chances that stand as given are left alone. A forecast of the scores has had the trust already.
    """
    features = features.copy()
    for name in features.columns:
        rating = rating_behind(name.removesuffix(CORRECTION))
        if rating in trust.kept and rating + BLEND not in features:
            features[name] = drawn_together(features[[name]], outcomes, trust.kept[rating])[name]
    return features


def drawn_together(values: pd.DataFrame, outcomes: pd.DataFrame, kept: pd.Series) -> pd.DataFrame:
    """Keep a share of the gap between the sides' values, in each column. A draw keeps its own.

    >>> match = pd.DataFrame({"book": 0, "entry": [0, 1, -1]})
    >>> drawn_together(pd.DataFrame({"x": [3, 1, -4]}), match, pd.Series([0.5] * 3))["x"].tolist()
    [2.5, 1.5, -4.0]
    """
    books = Groups.of(outcomes["book"])
    is_side = outcomes[["entry"]].to_numpy() >= 0
    of_sides = np.where(is_side, values.fillna(0), 0)
    middle = books.sum(of_sides) / np.maximum(books.sum(is_side), 1)
    lead = is_side * (of_sides - books.spread(middle))
    lost_share = 1 - kept.loc[outcomes.index].to_numpy()
    return values - lost_share[:, None] * lead


def may_stake(trust: Trust, models: Models) -> pd.DataFrame:
    """Flag, for each model, the outcomes of contests whose sides its ratings know and link."""
    columns = {}
    for model, features in models.items():
        used = trust.linked.columns.intersection([rating_behind(name) for name in features])
        columns[model] = trust.linked[used].all(axis=1)
    return pd.DataFrame(columns)
