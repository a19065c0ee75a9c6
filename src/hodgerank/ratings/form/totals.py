"""The features of a match's total: the same solve as for margins, with sums for differences."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import gammaincinv

from hodgerank.contests.history import History
from hodgerank.contests.markets.interface import CLOSING, CLOSING_LINE, LINE, ODDS
from hodgerank.contests.markets.total import TOTAL
from hodgerank.contests.scorelines import LOW_TOTAL, final_scores
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.ratings.form.entries import Factor, SortedEntries
from hodgerank.ratings.form.features import Features
from hodgerank.ratings.form.names import HOME, OF_TOTAL
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.form.record import Record
from hodgerank.ratings.form.window import Window, Windows


class Totals:
    """Scores `t` such that `t[i] + t[j]` fits the total of each earlier match of `i` and `j`.

    Args:
        entries: The entries of a history that `has_scores`.
        factors: Their factors, each of which adds a score for its levels.
        after_contest: Further measures of the entries, such as shots, whose sums are fitted too.
        parameters: The rater's settings.
    """

    def __init__(
        self,
        entries: SortedEntries,
        factors: Sequence[Factor],
        after_contest: Mapping[str, np.ndarray],
        parameters: FormParameters,
    ) -> None:
        matches = entries.contests
        totals = {
            "score": final_scores(entries.history).sum(axis=1),
            "market": implied_totals(entries.history),
            **{name: matches.sum(values) for name, values in after_contest.items()},
        }
        flows = {name: matches.spread(total) for name, total in totals.items()}
        # Every match has one side at home, so that tells nothing of the total.
        factors = [factor for factor in factors if factor.name != HOME]
        self._windows = Windows(Record(entries, factors, flows), parameters, of_sums=True)

    def features(self, days: np.ndarray, solver: Solver) -> Features:
        """Yield each entry's fit on a batch of days. The mean of a match's two is its forecast."""
        window = Window(self._windows, days, solver)
        cards = self._windows.record.cards_on(days)
        scores, effects = window.look_up(cards)
        own = scores + effects.sum(axis=1)
        intercepts = window.intercepts(cards.day)
        for number, name in enumerate(self._windows.scores):
            yield f"{OF_TOTAL}{name}", own[:, number] + intercepts[:, number]
            yield f"{OF_TOTAL}level_{name}", intercepts[:, number]


def implied_totals(history: History) -> np.ndarray:
    """Return the total that each match's line and prices expect, at the close if known, or NaN.

    It is the mean of the Poisson count that has the prices' chance of being over the line. In a
    high-scoring sport the line moves and the prices hardly do, so there a line alone will serve.
    """
    outcomes = history.market(TOTAL).reindex(columns=["contest", LINE, ODDS, CLOSING_LINE, CLOSING])
    implied = np.full(len(outcomes) // 2, np.nan)
    for line_column, odds_column in ((LINE, ODDS), (CLOSING_LINE, CLOSING)):
        line = outcomes[line_column].to_numpy(float)[::2]
        over, under = outcomes[odds_column].to_numpy(float).reshape(-1, 2).T
        chance = under / (over + under)
        chance[np.isnan(chance) & (line >= LOW_TOTAL)] = 0.5
        later = gammaincinv(line + 0.5, chance)
        implied = np.where(np.isnan(later), implied, later)

    totals = np.full(len(history.contests), np.nan)
    totals[history.contests.index.get_indexer(outcomes["contest"].to_numpy()[::2])] = implied
    return totals
