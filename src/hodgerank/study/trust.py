"""Discount a side's lead where few results link it to its rival, in a fit and in `predict` alike.

A table of trust is on the index of some outcomes. It has a column for each rating that needs links,
as `lead_trust` gives it, and none in a sport of larger fields.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.market.names import CORRECTION, Models
from hodgerank.ratings.interface import Rater
from hodgerank.ratings.links import count_links, lead_trust, link_days
from hodgerank.ratings.registry import rating_behind


def trust_table(history: History, outcomes: pd.DataFrame, raters: Sequence[Rater]) -> pd.DataFrame:
    """Return the table of trust of some outcomes.

    Args:
        history: Their contests, and all the results on which those were rated.
        outcomes: Whole books, in time order.
        raters: The raters of those contests.
    """
    table = pd.DataFrame(index=outcomes.index)
    if not history.sport.two_sided:
        return table
    linked = [rater for rater in raters if rater.NEEDS_LINKS]
    contests = pd.Index(outcomes["contest"].unique())
    windows = {link_days(rater) for rater in linked}
    links = {days: count_links(history, contests, days) for days in windows}
    for rater in linked:
        trust = lead_trust(links[link_days(rater)], rater.SHRINKS)
        for rating in rater.ratings:
            table[rating] = trust.loc[outcomes["contest"]].to_numpy()
    return table


def discounted(features: pd.DataFrame, outcomes: pd.DataFrame, trust: pd.DataFrame) -> pd.DataFrame:
    """Apply the trust to each rating, rank and correction in a table of features."""
    features = features.copy()
    for name in features.columns:
        rating = rating_behind(name.removesuffix(CORRECTION))
        if rating in trust:
            features[name] = drawn_together(features[[name]], outcomes, trust[rating])[name]
    return features


def drawn_together(values: pd.DataFrame, outcomes: pd.DataFrame, trust: pd.Series) -> pd.DataFrame:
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
    lost_share = 1 - trust.loc[outcomes.index].fillna(1).to_numpy()
    return values - lost_share[:, None] * lead


def may_stake(trust: pd.DataFrame, models: Models) -> pd.DataFrame:
    """Flag, for each model, the outcomes of contests whose sides its ratings know and link."""
    columns = {}
    for model, features in models.items():
        used = trust.columns.intersection([rating_behind(name) for name in features])
        columns[model] = (trust[used] > 0).all(axis=1)
    return pd.DataFrame(columns)
