"""Price any line from the distribution of a margin or a total."""

import numpy as np

from hodgerank.contests.markets.lines import QUARTER, settle
from hodgerank.contests.scorelines import Distribution


def chance_above(distribution: Distribution, threshold: np.ndarray) -> np.ndarray:
    """Return the chance of a bet that each match's number is above a threshold.

    It is the share of the stakes that win, out of those that stand, so 1 over it is the fair odds.

    >>> goals = Distribution(np.array([1, 2, 3]), np.array([[0.2, 0.5, 0.3]] * 3))
    >>> chance_above(goals, np.array([2, 2.25, 2.5])).round(3)
    array([0.6, 0.4, 0.3])
    """
    line = threshold[:, None]
    won, returned = settle(distribution.values - line, line)
    standing = distribution.chances * (1 - returned)
    chance = (standing * won).sum(axis=1) / standing.sum(axis=1)
    return np.where(np.isnan(threshold), np.nan, chance)


def even_threshold(distribution: Distribution, in_quarters: bool) -> np.ndarray:
    """Return the threshold at which that chance is nearest to a half, in halves or in quarters.

    >>> goals = Distribution(np.array([1, 2, 3]), np.array([[0.25, 0.3, 0.45]]))
    >>> even_threshold(goals, in_quarters=False), even_threshold(goals, in_quarters=True)
    (array([2.5]), array([2.25]))
    """
    is_below_median = distribution.chances.cumsum(axis=1) < 0.5
    median = distribution.values[is_below_median.sum(axis=1)]
    steps = QUARTER * np.arange(-2, 3, 1 if in_quarters else 2)
    chances = np.array([chance_above(distribution, median + step) for step in steps])
    return median + steps[np.abs(chances - 0.5).argmin(axis=0)]
