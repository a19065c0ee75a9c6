"""What the handicap and the total share: two outcomes a match, on either side of a line."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from hodgerank.contests.markets.interface import (
    CLOSING,
    CLOSING_LINE,
    LINE,
    ODDS,
    OFFERED,
    PAID,
    RETURNED,
    Market,
    standing_shares,
)
from hodgerank.contests.scorelines import Distribution, Scorelines
from hodgerank.contests.sport import Sport

LINES = (LINE, CLOSING_LINE)
PRICES = (ODDS, OFFERED, PAID, CLOSING)
QUARTER = 0.25
ITS_LINE = "its line"  # a term, so that no rating is credited with a bias that the line alone shows


def line_column(owner: str, part: str) -> str:
    """Name the column of the results that has a market's line, or a selection's price.

    The space keeps it from any user's column.
    """
    return f"{owner} {part}"


def is_quarter(line: np.ndarray) -> np.ndarray:
    """Flag the lines, such as -0.25 and 2.75, that stand for half the stake on each neighbour."""
    return line % (2 * QUARTER) == QUARTER


def settle(excess: np.ndarray, line: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `won` and `returned` for bets whose results beat their lines by `excess`.

    A bet on a side at -0.75, say, loses on a draw, half wins by one goal, and wins by two:

    >>> won, returned = settle(np.array([0, 1, 2]) - 0.75, np.array(-0.75))
    >>> won.tolist(), returned.tolist()
    ([0.0, 1.0, 1.0], [0.0, 0.5, 0.0])
    """
    step = QUARTER * is_quarter(line)
    result = (np.sign(excess - step) + np.sign(excess + step)) / 2
    return (result > 0).astype(float), np.nan_to_num(1 - np.abs(result))


def of_opponent(values: np.ndarray) -> np.ndarray:
    """Given a value for each side of some matches, return the other side's."""
    return values.reshape(-1, 2)[:, ::-1].ravel()


class LineMarket(Market):
    """A market with a book of two outcomes for each match that has a line, priced or not.

    Attributes:
        PRICED: What has columns of prices in the results; see `line_column`. If it
            `BACKS_ENTRANTS`, that is the market itself, since each side has its own line and price.
            Otherwise it is the two selections, and the match has one line.
    """

    PRICED: ClassVar[Sequence[str]]
    SETS_LINES = True

    @abstractmethod
    def selections(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        """Return the `entry` and `selection` of an outcome for each row."""

    @abstractmethod
    def results(self, rows: pd.DataFrame) -> np.ndarray:
        """Return for each row the number that settles its outcome, or NaN for none."""

    @abstractmethod
    def excess(self, result: np.ndarray, line: np.ndarray) -> np.ndarray:
        """Return by how much each outcome beats its line, given whole books' results and lines."""

    @abstractmethod
    def prices(self, rows: pd.DataFrame, kind: str) -> np.ndarray | None:
        """Return a kind of odds for each row's outcome, or None if the results lack that kind."""

    @abstractmethod
    def first_bet(self, scores: Scorelines, line: np.ndarray) -> tuple[Distribution, np.ndarray]:
        """Return the number that settles each match's first outcome, and what it must be above."""

    def price_columns(self, sport: Sport) -> list[str]:
        lines = [line_column(self.NAME, part) for part in LINES]
        return lines + [line_column(owner, kind) for owner in self.PRICED for kind in PRICES]

    def is_offered(self, rows: pd.DataFrame) -> bool:
        return line_column(self.NAME, LINE) in rows

    def outcomes(self, rows: pd.DataFrame, sport: Sport) -> pd.DataFrame:
        outcomes = rows[["contest"]].assign(book=rows["contest"], **self.selections(rows))
        for part in LINES:
            if line_column(self.NAME, part) in rows:
                outcomes[part] = rows[line_column(self.NAME, part)]
        outcomes[ODDS] = np.nan
        for kind in PRICES:
            prices = self.prices(rows, kind)
            if prices is not None:
                outcomes[kind] = prices

        line = outcomes[LINE].to_numpy()
        # A match that was cut short has no margin, whatever its score.
        result = np.where(rows["margin"].isna(), np.nan, self.results(rows))
        outcomes["won"], outcomes[RETURNED] = settle(self.excess(result, line), line)
        return outcomes[~np.isnan(line)]

    def ahead_of_close(self, outcomes: pd.DataFrame) -> np.ndarray:
        lines = outcomes.reindex(columns=LINES).to_numpy(float)
        return self.excess(np.zeros(len(lines)), lines[:, 0] - lines[:, 1])

    def half_wins(self, outcomes: pd.DataFrame, earlier: pd.DataFrame) -> np.ndarray:
        """Give each bet that can half win the share that such wins had among the earlier ones."""
        winnings = earlier["won"].to_numpy() * standing_shares(earlier)
        winnings = winnings[self._can_half_win(earlier)]
        if not winnings.any():
            return np.zeros(len(outcomes))
        share = winnings[winnings < 1].sum() / winnings.sum()
        return share * self._can_half_win(outcomes)

    def _can_half_win(self, outcomes: pd.DataFrame) -> np.ndarray:
        """Flag the outcomes that some whole result leaves a quarter ahead of their lines."""
        line = outcomes[LINE].to_numpy()
        return self.excess(np.zeros(len(line)), line) % 1 == QUARTER
