"""Find the contests that may overlap in time. Such a group is a slate, and is bet from one bank."""

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History

SLATE = "slate"  # a column of outcomes that are to be bet on


def with_slates(history: History, outcomes: pd.DataFrame) -> pd.DataFrame:
    """Return some outcomes of a history with the number of each one's slate.

    A day's matches are one slate. Races are run in turn, so each is a slate of its own, unless its
    day has several courses and lacks the times that would put them in order.
    """
    contests = history.contests
    days = Groups.of(contests["date"])
    overlap = np.ones(len(days), bool) if history.sport.two_sided else _are_unordered(history, days)
    opens_slate = ~days.spread(overlap)
    opens_slate[days.start] = True
    slates = np.cumsum(opens_slate)
    return outcomes.assign(**{SLATE: slates[contests.index.get_indexer(outcomes["contest"])]})


def _are_unordered(history: History, days: Groups) -> np.ndarray:
    """Flag each day that has races at several courses, and a race without its time."""
    course = _codes(history, "course")
    has_several_courses = days.any((course >= 0) & (course != days.spread(days.max(course))))
    return has_several_courses & days.any(_codes(history, "off") < 0)


def _codes(history: History, name: str) -> np.ndarray:
    """Number each contest's value in a column, with -1 for none. One entry may give it for all."""
    if name not in history.columns:
        return np.full(len(history.contests), -1)
    codes, values = pd.factorize(history.column(name))
    is_blank = np.append(values.isin([""]), True)
    return Groups.of_sizes(history.sizes).max(np.where(is_blank[codes], -1, codes))
