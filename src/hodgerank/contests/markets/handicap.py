"""The handicap, or point spread: a bet on a side wins if its lead plus its line is above zero."""

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.contests.markets.interface import LINE
from hodgerank.contests.markets.lines import ITS_LINE, LineMarket, line_column, of_opponent
from hodgerank.contests.markets.win import home_term
from hodgerank.contests.scorelines import Distribution, Scorelines

HANDICAP = "handicap"


class Handicap(LineMarket):
    """An outcome for each side. Its `line` is its own handicap, which is negative if favoured."""

    NAME = HANDICAP
    NEEDS = "the columns handicap, home_handicap_odds and away_handicap_odds"
    PRICED = (HANDICAP,)

    def selections(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        return {"entry": rows.index.to_numpy(), "selection": rows["competitor"].to_numpy(object)}

    def results(self, rows: pd.DataFrame) -> np.ndarray:
        """Return each side's lead. In tennis the winner's, in games, may be negative."""
        behind = rows["margin"].to_numpy(float)
        lead = of_opponent(behind) - behind
        if "score" not in rows:
            return lead
        score = rows["score"].to_numpy(float)
        return np.where(np.isnan(score), lead, score - of_opponent(score))

    def excess(self, result: np.ndarray, line: np.ndarray) -> np.ndarray:
        return result + line

    def prices(self, rows: pd.DataFrame, kind: str) -> np.ndarray | None:
        column = line_column(HANDICAP, kind)
        return rows[column].to_numpy() if column in rows else None

    def first_bet(self, scores: Scorelines, line: np.ndarray) -> tuple[Distribution, np.ndarray]:
        return scores.margins(), -line

    def terms(self, history: History, outcomes: pd.DataFrame) -> dict[str, np.ndarray]:
        return home_term(history, outcomes) | {ITS_LINE: outcomes[LINE].to_numpy()}
