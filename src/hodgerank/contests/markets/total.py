"""The total: a bet that the two scores together are over a line, or under it."""

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.contests.markets.interface import LINE
from hodgerank.contests.markets.lines import ITS_LINE, LineMarket, line_column, of_opponent
from hodgerank.contests.scorelines import Distribution, Scorelines

TOTAL = "total"
OVER, UNDER = "over", "under"
IS_OVER = "is over"


class Total(LineMarket):
    """The over and then the under. They have the same `line`, and no entry."""

    NAME = TOTAL
    NEEDS = "both scores, and the columns total, over_odds and under_odds"
    PRICED = (OVER, UNDER)
    BACKS_ENTRANTS = False

    def selections(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        names = np.where(_is_over(len(rows)), OVER, UNDER).astype(object)
        return {"entry": np.full(len(rows), -1), "selection": names}

    def results(self, rows: pd.DataFrame) -> np.ndarray:
        if "score" not in rows:
            return np.full(len(rows), np.nan)
        score = rows["score"].to_numpy(float)
        return score + of_opponent(score)

    def excess(self, result: np.ndarray, line: np.ndarray) -> np.ndarray:
        return np.where(_is_over(len(line)), result - line, line - result)

    def prices(self, rows: pd.DataFrame, kind: str) -> np.ndarray | None:
        over, under = line_column(OVER, kind), line_column(UNDER, kind)
        if over not in rows:
            return None
        return np.where(_is_over(len(rows)), rows[over], rows[under])

    def first_bet(self, scores: Scorelines, line: np.ndarray) -> tuple[Distribution, np.ndarray]:
        return scores.totals(), line

    def terms(self, history: History, outcomes: pd.DataFrame) -> dict[str, np.ndarray]:
        is_over = _is_over(len(outcomes)).astype(float)
        return {IS_OVER: is_over, ITS_LINE: is_over * outcomes[LINE].to_numpy()}


def _is_over(outcomes: int) -> np.ndarray:
    return np.arange(outcomes) % 2 == 0
