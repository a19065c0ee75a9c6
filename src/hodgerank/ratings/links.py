"""How well earlier results link the two sides of a match.

A link is a chain of matches from one side to the other: A met B, who met C. Links that share no
match are separate evidence of the gap between the sides. With none, ratings say nothing of it.
"""

import math

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.ratings.interface import Rater

MOST_LINKS = 16  # counting stops here
LINK_DAYS = 1095  # the age of the oldest link, for a rating that has no window
DOUBT = 8.0  # see `kept_share`; chosen on the training dates of tennis and of football


def link_days(rater: Rater) -> float:
    """Return the age in days of the oldest result that links sides for a rater."""
    return rater.window_days if math.isfinite(rater.window_days) else LINK_DAYS


def are_linked(counts: pd.DataFrame) -> pd.Series:
    """Say whether results can compare the sides, given the result of `count_links`.

    They cannot if there is no link. Nor can they if each side has several results and all chains
    need the same match, since no cycle then checks that match.
    """
    return counts["links"] >= counts["possible"].clip(1, 2)


def kept_share(counts: pd.DataFrame, shrinks: bool) -> pd.Series:
    """Return the share of a side's lead that a forecast keeps. It is 1 beside an unknown side.

    A lead's variance falls as one over its links. Averaging a chance over a normal lead is nearly
    the same as dividing the lead by `sqrt(1 + c * variance)`, as Glicko does.

    Args:
        counts: The result of `count_links`.
        shrinks: Whether the rating already allows for a short record. Then only the links that the
            sides lack, of those possible, count against it, and the less so the shorter the record.

    >>> counts = pd.DataFrame({"links": [16, 2, 2, 1, 0, 0], "possible": [16, 2, 16, 16, 4, 0]})
    >>> kept_share(counts, shrinks=True).round(2).tolist()
    [1.0, 1.0, 0.47, 0.0, 0.75, 1.0]
    """
    possible = counts["possible"]
    enough = possible if shrinks else MOST_LINKS
    share = (1 + DOUBT * (1 / counts["links"] - 1 / enough)) ** -0.5
    lost = 1 - share.where(are_linked(counts), 0)
    return 1 - (lost * enough / MOST_LINKS).where(possible > 0, 0)


def count_links(history: History, contests: pd.Index, window_days: float) -> pd.DataFrame:
    """Count the links of some matches, among the results of the days before each.

    Args:
        history: Matches, each of two sides.
        contests: Some of them, in order, by their index in `history.contests`.
        window_days: The age of the oldest result that counts.

    Returns:
        On that index, `links`, and `possible`, which is the number of matches of the side that has
        fewer. Neither is over `MOST_LINKS`.
    """
    # Numba is slow to import, and a study of races does not come here.
    from hodgerank.numerics.topology.paths import count_paths

    sides = history.entries["competitor"].array.codes.reshape(-1, 2)
    day = history.contests["date"].to_numpy("datetime64[D]").astype(int)
    has_result = history.has_winner
    wanted = history.contests.index.get_indexer(contests)
    limits = np.column_stack([day[wanted] - window_days, day[wanted]])
    windows = np.searchsorted(day[has_result], limits)
    links, played = count_paths(sides[has_result], sides[wanted], windows, MOST_LINKS)
    possible = np.minimum(played.min(axis=1), MOST_LINKS)
    return pd.DataFrame({"links": links, "possible": possible}, contests)
