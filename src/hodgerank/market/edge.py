"""Fit many features beside the odds, shrunk so that useless ones barely harm the forecast.

A feature that passes a strict test gets its full maximum-likelihood coefficient. The rest share a ridge, whose strength
is chosen by walking forward. They correct the market only a little, so one Newton step fits them.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hodgerank.market.logit import log_softmax, maximise
from hodgerank.market.races import Races

RIDGES = np.array([1e2, 3e2, 1e3, 3e3, 1e4, 3e4, 1e5, 1e6])
BLOCKS = 8  # of consecutive races, each forecast from those before it
STRONG = (
    18.0  # a likelihood-ratio statistic that one of 400 useless features passes in under 1% of fits
)
MOST_STRONG, MOST_TRIED = 8, 3  # unpenalised features in all, and candidates tested for each
FAINT_RIDGE = 1.0  # keeps the unpenalised coefficients finite in a handful of races


class Edge(NamedTuple):
    """What to add to the strengths of the model with the odds alone: `x @ weights + market * market_weight`."""

    weights: np.ndarray
    market_weight: float


def fit_edge(
    x: np.ndarray, market: np.ndarray, won: np.ndarray, credit: np.ndarray, races: Races
) -> Edge:
    """Fit the features' correction to the market.

    Args:
        x: Standardised features, shape (runners, features).
        market: The log of the chance that the odds imply, shape (runners,).
        won: Each runner's share of the win.
        credit: A less noisy version of `won`, which also sums to 1 in each race, such as one that counts near misses.
        races: The races of those rows, in the order run.
    """
    strong: list[int] = []
    fit = odds_alone = _Expansion(x, market[:, None], won, credit, races)
    while len(strong) < MOST_STRONG and (best := _strong_feature(fit, x, won, races)) is not None:
        strong.append(best)
        fit = _Expansion(x, np.column_stack([market, x[:, strong]]), won, credit, races)
    weights = _shrunk_weights(fit)
    unpenalised = fit.estimate - fit.regression @ weights
    weights[strong] += unpenalised[1:]
    return Edge(weights, float(unpenalised[0] - odds_alone.estimate[0]))


class _Expansion:
    """The log-likelihood to second order, by block, in the part of `x` that the fitted `base` does not explain."""

    def __init__(
        self, x: np.ndarray, base: np.ndarray, won: np.ndarray, credit: np.ndarray, races: Races
    ) -> None:
        self.base, features = base, x.shape[1]
        self.estimate, _, self.loglik = maximise(base, won, races, ridge=FAINT_RIDGE)
        estimates = self.estimate, maximise(base, credit, races, ridge=FAINT_RIDGE)[0]
        chances = np.exp([log_softmax(base @ estimate, races) for estimate in estimates])
        errors, chance = (
            ([won, credit] - chances).T.astype(x.dtype),
            chances[0, :, None].astype(x.dtype),
        )
        slopes, curvatures, first_rows = [], [], np.append(races.start, len(x))
        for first, end in pairwise(np.unique(np.linspace(0, len(races), BLOCKS + 1).astype(int))):
            rows, block = (
                slice(first_rows[first], first_rows[end]),
                Races.of_sizes(races.size[first:end]),
            )
            both = np.hstack([x[rows], base[rows]], dtype=x.dtype)
            both -= block.spread(np.add.reduceat(chance[rows] * both, block.start))
            slopes.append(both.T @ errors[rows])
            both *= np.sqrt(chance[rows])
            curvatures.append(both.T @ both)
        of_base = np.sum(curvatures, axis=0, dtype=float)[features:]
        of_base[:, features:] += FAINT_RIDGE * np.eye(base.shape[1])
        self.regression = np.linalg.solve(of_base[:, features:], of_base[:, :features])
        unexplained = np.hstack([np.eye(features), -self.regression.T])
        self.slopes = unexplained @ np.array(slopes)  # blocks by features by (won, credit)
        self.curvatures = unexplained @ np.array(curvatures) @ unexplained.T


def _strong_feature(fit: _Expansion, x: np.ndarray, won: np.ndarray, races: Races) -> int | None:
    """Screen by the score test, and confirm by the likelihood ratio, which one lucky outsider cannot sway."""
    scores = fit.slopes[:, :, 0].sum(axis=0) ** 2 / (
        fit.curvatures.sum(axis=0).diagonal() + FAINT_RIDGE
    )
    logliks = {
        int(at): maximise(np.column_stack([fit.base, x[:, at]]), won, races, ridge=FAINT_RIDGE)[2]
        for at in np.argsort(-scores)[:MOST_TRIED]
        if scores[at] > STRONG
    }
    passed = [at for at, loglik in logliks.items() if 2 * (loglik - fit.loglik) > STRONG]
    return max(passed, key=logliks.__getitem__, default=None)


def _shrunk_weights(fit: _Expansion) -> np.ndarray:
    """Average the fits of each ridge and target, weighted by the likelihood that they gave later blocks' winners."""
    gains = np.zeros(2 * len(RIDGES))
    for seen in range(1, len(fit.slopes) + 1):
        values, vectors = np.linalg.eigh(fit.curvatures[:seen].sum(axis=0))
        slopes = vectors.T @ fit.slopes[:seen].sum(axis=0)
        candidates = vectors @ np.hstack([slopes / (values[:, None] + ridge) for ridge in RIDGES])
        if seen < len(fit.slopes):
            gains += np.sum(
                candidates * (fit.slopes[seen, :, :1] - fit.curvatures[seen] @ candidates / 2),
                axis=0,
            )
    likelihood = np.exp(gains - gains.max())
    return candidates @ likelihood / likelihood.sum()
