"""The evidence that ballots give about each pair, allowing for one voter's comparisons not being
independent.

Voters are a sample from a population whose rankings follow no set model: its prior is a Dirichlet
process, which acts as a number of extra, shuffled ballots. That number is estimated from how far
the voters agree. Each pair then has a posterior chance that the population's majority is for one
side. Young's sum over rankings multiplies those odds as if they were independent, so the log odds
of a pair are divided by a design effect, which counts the items close to both.
"""

import numpy as np
from scipy.special import log_ndtr, softmax

PRIOR_BALLOTS = np.geomspace(0.1, 1e6, 141)
PRIOR_POWER = 0.15
"""The prior on the logarithm of the number of shuffled ballots falls as this power of the number.

A larger power overstates the leader's chance where the items are equal, and a smaller one
understates it where they are not. benchmarks/calibration.py measures both.
"""


def ballot_evidence(wins: np.ndarray, design_effect: float) -> np.ndarray:
    """Return the log odds that i is before j, to use in Young's sum.

    `wins[i, j]` counts the voters who put i above j. `design_effect` is above 1, so there are at
    least three items.
    """
    margins, counts = wins - wins.T, wins + wins.T
    z = margins / np.sqrt(counts + _prior_ballots(margins, counts, design_effect) + 1)
    close = np.exp(-(z**2) / 4)
    np.fill_diagonal(close, 0)
    crowding = close @ close / (len(wins) - 2)
    return (log_ndtr(z) - log_ndtr(-z)) / (1 + (design_effect - 1) * crowding)


def _prior_ballots(margins: np.ndarray, counts: np.ndarray, design_effect: float) -> float:
    """Return the posterior median of the number of shuffled ballots, taking each item's net wins to
    be normal.
    """
    compared = counts.any(axis=1)
    net, counts = margins[compared].sum(axis=1), counts[compared]
    totals, extra = counts.sum(axis=1), PRIOR_BALLOTS[:, None]
    # The signal is the variance if all voters shared one random ranking.
    signal = (totals**2 + 2 * (counts**2).sum(axis=1)) / 3
    variance = (signal + extra * design_effect * totals) / (1 + extra)
    deviance = (np.log(variance) + net**2 / variance).sum(axis=1)
    free_share = 1 - 1 / len(net)  # the net wins sum to zero
    log_likelihood = -deviance / 2 * free_share
    weights = softmax(log_likelihood - PRIOR_POWER * np.log(PRIOR_BALLOTS))
    return float(PRIOR_BALLOTS[np.searchsorted(weights.cumsum(), 0.5)])
