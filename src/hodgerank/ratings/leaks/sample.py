"""The contests on which a column is tested, and correlations within them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.groups import ROUNDING, Groups
from hodgerank.contests.history import History
from hodgerank.contests.markets.win import entry_prices
from hodgerank.contests.usable import has_odds, usable_contests
from hodgerank.market.features import market_feature

FEWEST_CONTESTS = 10  # for a correlation
DECIMALS = 9  # rounding to these makes a difference that is only the arithmetic's exactly zero


class Correlation(NamedTuple):
    """A correlation within contests, and its z-score with the contests as independent units."""

    r: float
    z: float

    def exceeds(self, r: float, z: float = 4.0) -> bool:
        """Say whether its size is above `r`, and it is `z` standard errors from zero."""
        return abs(self.r) > r and abs(self.z) > z

    def surely_exceeds(self, r: float) -> bool:
        """Say whether it `exceeds` `r` by two standard errors."""
        return self.exceeds(r) and abs(self.r) - 2 * abs(self.r / self.z) > r


class Sample:
    """The contests of a history that the models can use. Each array has a value for each entry.

    Attributes:
        history: Just those contests.
        contests: The entries of each.
        contest: Each entry's contest, numbered from 0.
        priced: Whether they have odds.
        log_chance: The log of the chance by the odds, among the entrants; 0 without odds.
        favour: The `ranked` chance.
        won: The part of winning that the odds do not explain.
        place: Likewise of the `ranked` place, where higher is better.
        last: Likewise of coming last.
        losers_place: The part of `place` that winning does not explain either.
        stopped: Not finishing, less the contest's mean. It is too rare to regress on the odds.
    """

    def __init__(self, history: History) -> None:
        self.history = history.select(usable_contests(history))
        entries = self.history.entries
        self.contests = Groups.of(entries["contest"])
        self.contest = self.contests.numbers()
        rows = pd.Series(np.arange(len(entries)))
        by_competitor = rows.groupby(entries["competitor"].array.codes)
        self._previous = by_competitor.shift(fill_value=-1).to_numpy()

        self.priced = has_odds(self.history)
        self.log_chance = np.zeros(len(entries))
        if self.priced:
            self.log_chance = market_feature(entry_prices(self.history), self.contests)
        self.favour = self.ranked(self.log_chance)
        by_odds = np.column_stack([self.log_chance, np.exp(self.log_chance), self.favour])

        won = entries["won"].to_numpy(float)
        place = self.ranked(-entries["place"].fillna(np.inf).to_numpy())
        lowest_place = -self.contests.max(-place)
        last = place == self.contests.spread(lowest_place)
        self.won = self.unexplained(won, by_odds)
        self.place = self.unexplained(place, by_odds)
        self.last = self.unexplained(last, by_odds)
        self.losers_place = self.unexplained(place, np.column_stack([by_odds, won]))
        self.stopped = self.contests.centred(entries["place"].isna().to_numpy())

    def unexplained(self, result: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Return the residuals of a regression within contests on the columns of `known`."""
        result = self.contests.centred(result)
        known = self.contests.centred(known)
        coefficients = np.linalg.lstsq(known, result)[0]
        return (result - known @ coefficients).round(DECIMALS)

    def ranked(self, values: np.ndarray) -> np.ndarray:
        """Return ranks within contests as shares of the field, centred on zero. NaN stays NaN."""
        ranks = self.contests.ranks(values)
        field = np.maximum(self.contests.sum(~np.isnan(ranks)), 1)
        return (ranks - 0.5) / self.contests.spread(field) - 0.5

    def previous(self, values: np.ndarray) -> np.ndarray:
        """Return the value at each competitor's previous entry, or NaN."""
        return np.append(values, np.nan)[self._previous]

    def correlation(self, feature: np.ndarray, result: np.ndarray) -> Correlation:
        """Correlate two arrays within contests.

        Only contests in which the feature varies count, so that years without it do not dilute it.
        """
        known = ~np.isnan(feature + result)
        contest = self.contest[known]
        x = feature[known]
        y = result[known]
        mean = np.bincount(contest, x)[contest] / np.bincount(contest)[contest]
        x = (x - mean).round(DECIMALS)

        products = np.bincount(contest, x * y)
        products = products[products != 0]
        if len(products) < FEWEST_CONTESTS:
            return Correlation(0.0, 0.0)
        varies = np.bincount(contest, x != 0)[contest] > 0
        y = y[varies]
        total = products.sum()
        error = max(products.std(ddof=1) * np.sqrt(len(products)), ROUNDING)
        return Correlation(r=total / np.sqrt((x @ x) * (y @ y)), z=total / error)


def level_means(level: np.ndarray, contest: np.ndarray, result: np.ndarray) -> np.ndarray:
    """Give each row the mean result of its level, a number from 0, shrunk towards zero.

    Even contests get the mean of the odd ones, and the reverse. Otherwise a level that occurs once
    would know its own result.
    """
    half = contest % 2
    cell = 2 * level + half
    cells = 2 * (level.max() + 1)
    means = np.bincount(cell, result, cells) / (np.bincount(cell, minlength=cells) + 1)
    return means[2 * level + 1 - half]
