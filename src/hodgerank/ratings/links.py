"""How well earlier results link the two sides of a match.

A link is a chain of matches from one side to the other: A met B, who met C. Links that share no
match are separate evidence of the gap between the sides. With none, ratings say nothing of it.
"""

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History

MOST_LINKS = 16  # counting stops here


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
    has_result = Groups.of_sizes(history.sizes).any(history.entries["won"].to_numpy() > 0)
    wanted = history.contests.index.get_indexer(contests)
    limits = np.column_stack([day[wanted] - window_days, day[wanted]])
    windows = np.searchsorted(day[has_result], limits)
    links, played = count_paths(sides[has_result], sides[wanted], windows, MOST_LINKS)
    possible = np.minimum(played.min(axis=1), MOST_LINKS)
    return pd.DataFrame({"links": links, "possible": possible}, contests)
