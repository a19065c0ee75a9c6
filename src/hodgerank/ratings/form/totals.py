"""The features of a match's total: the same solve as for margins, with sums for differences."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from hodgerank.contests.history import History
from hodgerank.contests.markets.interface import CLOSING, CLOSING_LINE, LINE, ODDS
from hodgerank.contests.markets.total import TOTAL
from hodgerank.contests.scorelines import LOW_TOTAL, final_scores
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.ratings.form.entries import Factor, SortedEntries
from hodgerank.ratings.form.features import Features
from hodgerank.ratings.form.names import HOME, OF_TOTAL, USUAL_TOTAL
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.form.record import Record
from hodgerank.ratings.form.window import Window, Windows

# A sport's scoring drifts too slowly for a fit to weigh it, so the usual total is a plain mean of
# these scores' intercepts.
USUAL_FROM = ["score_middle", "market_short"]


class Totals:
    """Scores `t` such that a constant plus `(t[i] + t[j]) / 2` fits the total of `i` against `j`.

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
        """Yield each entry's scores with its factors' on a batch of days, and the usual total."""
        window = Window(self._windows, days, solver)
        cards = self._windows.record.cards_on(days)
        scores, effects = window.look_up(cards)
        own = scores + effects.sum(axis=1)
        names = list(self._windows.scores)
        for name, values in zip(names, own.T, strict=True):
            yield f"{OF_TOTAL}{name}", values

        intercepts = pd.DataFrame(window.intercepts(cards.day), columns=names)
        yield USUAL_TOTAL, intercepts[USUAL_FROM].mean(axis=1).to_numpy()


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
