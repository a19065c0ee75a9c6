"""Decide which books can enter the models, and whether a period has enough of them."""

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.markets.interface import RETURNED, returned_shares
from hodgerank.contests.names import WIN

# In each period, for a verdict. With fewer, benchmarks/smallest_holdout.py finds too many wrong.
ENOUGH_CONTESTS, ENOUGH_DAYS = 50, 20
STAKES_RETURNED = "a result that returns the stakes"


def has_odds(history: History, market: str = WIN) -> bool:
    """Say whether any outcome has odds. If none has, contests are modelled without them."""
    return bool(history.market(market)["odds"].notna().any())


def book_faults(history: History, market: str = WIN) -> dict[str, np.ndarray]:
    """Map each reason for leaving a book out to a mask of the books for which it is the first.

    The reasons are in the sport's words.
    """
    outcomes = history.market(market)
    books = Groups.of(outcomes["book"])
    contest = history.contests.index.get_indexer(outcomes["contest"].to_numpy()[books.start])
    entrants = history.sizes[contest]
    odds = outcomes["odds"].to_numpy(float)
    priced = has_odds(history, market)
    is_void = returned_shares(outcomes)[books.start] == 1

    failed = {
        "fewer than two {entrants}": entrants < 2,
        "no winner": (books.sum(outcomes["won"].to_numpy()) == 0) & ~is_void,
    }
    if priced:
        failed["a {entrant} without odds of 1.0 or more"] = books.any(~(odds >= 1))
    if "completed" in history.contests:
        failed["a retirement"] = history.contests["completed"].to_numpy()[contest] == 0
    if "ran" in history.contests:
        declared = history.contests["ran"].to_numpy()[contest]
        failed["{entrants} missing from the file"] = entrants < declared
    if priced:
        impossible = MARKETS[market].impossible_books(odds, books)
        failed["a book that no market could have offered"] = impossible
    if RETURNED in outcomes:  # last, so that it holds only the books that could be bet on
        failed[STAKES_RETURNED] = is_void

    faults = {}
    left_out = np.zeros(len(books), bool)
    for reason, fails in failed.items():
        faults[history.sport.say(reason)] = fails & ~left_out
        left_out |= fails
    return faults


def usable_outcomes(history: History, market: str = WIN) -> pd.DataFrame:
    """Return the outcomes of the books on which the models are fitted and scored."""
    outcomes = history.market(market)
    left_out = np.any(list(book_faults(history, market).values()), axis=0)
    return outcomes[Groups.of(outcomes["book"]).spread(~left_out)]


def void_outcomes(history: History, market: str = WIN) -> pd.DataFrame:
    """Return the outcomes of the books that would be usable, had their stakes not come back."""
    outcomes = history.market(market)
    books = Groups.of(outcomes["book"])
    is_void = book_faults(history, market).get(STAKES_RETURNED, np.zeros(len(books), bool))
    return outcomes[books.spread(is_void)]


def usable_contests(history: History, market: str = WIN) -> np.ndarray:
    """Return a mask of the contests that have a usable book."""
    return history.contests.index.isin(usable_outcomes(history, market)["contest"])


def count_left_out(history: History, market: str = WIN) -> dict[str, int]:
    """Count the books left out, by reason."""
    return {reason: int(fails.sum()) for reason, fails in book_faults(history, market).items()}


def enough_for_verdict(contests: int, days: int) -> bool:
    """Say whether a training or holdout period is large enough to judge a model by."""
    return contests >= ENOUGH_CONTESTS and days >= ENOUGH_DAYS
