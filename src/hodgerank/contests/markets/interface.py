"""The interface of a market: what can be backed, what a possible book is, and how a bet settles."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.sport import Sport

ODDS = "odds"
PAID, CLOSING = "paid_odds", "closing_odds"  # these settle and judge bets, and no model sees them
OFFERED = "offered_odds"  # these choose and pay bets in place of `odds`, and no model sees them
LINE, CLOSING_LINE = "line", "closing_line"
RETURNED = "returned"

# After the late withdrawal of a favourite, British books as low as 0.42 are on record.
LOWEST_BOOK = 1 / 3
HIGHEST_BOOK = 1.95


def has_offered_odds(outcomes: pd.DataFrame) -> bool:
    """Say whether any of some outcomes has a price of `offered_by`."""
    return OFFERED in outcomes and bool(outcomes[OFFERED].notna().any())


class Market(ABC):
    """One kind of bet. A subclass sets `NAME` and defines `price_columns` and `outcomes`.

    Models, tests and strategies see a market only through its table of outcomes, whose columns are:

    - `contest`: an index of `History.contests`.
    - `book`: a number that is the same for outcomes that exclude each other, of which one wins
      unless the stakes come back.
    - `entry`: the index in `History.entries` of the entry that is backed, or -1 for none.
    - `selection`: its name in users' tables, such as a competitor's.
    - `line`: the handicap or total, or NaN.
    - `odds`, and any of `offered_odds`, `paid_odds` and `closing_odds` that the results have:
      decimal odds, or NaN.
    - `closing_line`, where there are lines: the one that `closing_odds` are for.
    - `won`: its share of the book's win, which is 0 throughout a book with no result.
    - `returned`, if stakes can come back: the share of every stake in the book that does. It is 1
      for a void match or a result on a whole line, and 0.5 on the near side of a quarter line.
      The rest of the stake is settled by `won`.

    A model's chances are shares of the stakes that stand, so they sum to 1 in a book. A book is
    fitted and scored by that share: one whose stakes all came back is only forecast and bet on.

    A market may add columns of its own, for `returns`.
    """

    NAME: ClassVar[str]  # in the setting `markets`
    NEEDS: ClassVar[str] = "its columns"  # what to tell a user whose results lack it
    # Whether the bookmaker sets a line to make the bet about even. If the odds then hardly vary,
    # their coefficient is held at 1. Only models with the odds get the `terms`, which may tell the
    # line.
    SETS_LINES: ClassVar[bool] = False
    BACKS_ENTRANTS: ClassVar[bool] = True  # whether a rating of strength bears on its outcomes

    @abstractmethod
    def price_columns(self, sport: Sport) -> list[str]:
        """List the columns of the results that hold its prices. No rating sees them as columns."""

    def is_offered(self, rows: pd.DataFrame) -> bool:
        """Say whether the results have what `outcomes` needs."""
        return True

    @abstractmethod
    def outcomes(self, rows: pd.DataFrame, sport: Sport) -> pd.DataFrame:
        """List and settle the outcomes, in order of contest and book.

        Args:
            rows: A row for each entry, on the index of `History.entries`, with the columns of the
                entries and of the contests, and the `price_columns` that the results have.
            sport: The sport of the results.
        """

    def feature(self, values: pd.Series, history: History, outcomes: pd.DataFrame) -> np.ndarray:
        """Turn a value for each entry of `history`, such as a rating, into one for each outcome.

        By default an outcome has the value of its entry. One without an entry gets NaN, which the
        models take for average.
        """
        return values.reindex(outcomes["entry"]).to_numpy(float)

    def terms(self, history: History, outcomes: pd.DataFrame) -> dict[str, np.ndarray]:
        """Return the features that a model without the odds needs beside its ratings.

        Each name has a space in it, so that it is no rating's.
        """
        return {}

    def impossible_books(self, odds: np.ndarray, books: Groups) -> np.ndarray:
        """Flag each book whose sum of 1/odds nobody could have offered. One that lacks odds passes.

        The upper limit allows a tote's take of 30% in any field, and a bookmaker's margin that
        grows with the field. Only a tote offers 1.0, so such a book gets no allowance for its size.
        """
        with np.errstate(divide="ignore"):
            total = books.sum(1 / odds)
        size = np.where(books.any(odds <= 1), 2, books.size)
        highest = np.minimum(1.35 + 0.02 * size, HIGHEST_BOOK)
        return (total < LOWEST_BOOK) | (total > highest)

    def offered_odds(self, odds: np.ndarray, books: Groups) -> np.ndarray:
        """Return the odds, with NaN throughout each impossible book."""
        return np.where(books.spread(self.impossible_books(odds, books)), np.nan, odds)

    def returns(self, outcomes: pd.DataFrame, odds: np.ndarray) -> np.ndarray:
        """Return what a stake of 1 on each outcome pays back at `odds`. A dead heat divides it."""
        returned = returned_shares(outcomes)
        return returned + (1 - returned) * outcomes["won"].to_numpy() * odds

    def ahead_of_close(self, outcomes: pd.DataFrame) -> np.ndarray:
        """Return by how much each outcome's line is better than its closing line, or NaN."""
        return np.zeros(len(outcomes))

    def half_wins(self, outcomes: pd.DataFrame, earlier: pd.DataFrame) -> np.ndarray:
        """Return the share of each outcome's chance that comes from results that return half.

        It is a forecast, for sizing stakes, so it may read only the results of the `earlier`
        outcomes. Stakes that all come back need no such allowance: they leave the bank as it was.
        """
        return np.zeros(len(outcomes))


def returned_shares(outcomes: pd.DataFrame) -> np.ndarray:
    """Return the share of a stake on each outcome that came back."""
    if RETURNED not in outcomes:
        return np.zeros(len(outcomes))
    return outcomes[RETURNED].fillna(0).to_numpy(float)


def standing_shares(outcomes: pd.DataFrame) -> np.ndarray:
    """Return the share of each stake that the result settled, which is its weight in a fit."""
    return 1 - returned_shares(outcomes)
