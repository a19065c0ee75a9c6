"""Fit many features beside the odds, shrunk so that useless ones barely harm the forecast.

A feature that passes a strict test gets its full maximum-likelihood coefficient. The rest share a
ridge, whose strength is chosen by walking forward. They correct the market only a little, so one
Newton step fits them.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hodgerank.contests.groups import Groups
from hodgerank.market.logit import log_softmax, maximise

RIDGES = np.array([1e2, 3e2, 1e3, 3e3, 1e4, 3e4, 1e5, 1e6])
BLOCKS = 8  # of consecutive books, each forecast from those before it
# A likelihood-ratio statistic that one of 400 useless features passes in under 1% of fits.
STRONG = 18.0
MOST_STRONG = 8  # unpenalised features
MOST_TRIED = 3  # candidates that are tested for each of those
FAINT_RIDGE = 1.0  # keeps the unpenalised coefficients finite in a handful of books


class Edge(NamedTuple):
    """`x @ weights + known @ known_weights` is added to the strengths of the baseline."""

    weights: np.ndarray
    known_weights: np.ndarray


class _Expansion(NamedTuple):
    """The log-likelihood to second order, in the part of `x` that a fitted base leaves over."""

    base: np.ndarray  # the unpenalised features, with the baseline's first
    estimate: np.ndarray  # their coefficients
    loglik: float
    regression: np.ndarray  # of `x` on the base, shape (base, features)
    slopes: np.ndarray  # shape (blocks, features, 2), for `won` and for `credit`
    curvatures: np.ndarray  # shape (blocks, features, features)


def fit_edge(
    x: np.ndarray,
    known: np.ndarray,
    won: np.ndarray,
    credit: np.ndarray,
    books: Groups,
    slates: np.ndarray | None = None,
) -> Edge:
    """Fit the features' correction to the market.

    It holds nothing that the baseline could have found, such as a bias in the price of draws.

    Args:
        x: Standardised features, shape (outcomes, features).
        known: The baseline's features, shape (outcomes, any): the log of the chance that the odds
            imply, and the market's terms.
        won: Each outcome's share of the win.
        credit: A less noisy version of `won`, such as one that counts near misses. It also sums to
            1 in each book.
        books: The books of those rows, in time order.
        slates: An ascending number for each book. Those with the same one are in no true order, so
            they stay in one block. By default each book comes after the one before.
    """
    cuts = _block_cuts(np.arange(len(books)) if slates is None else slates)
    baseline = _expand(x, known, won, credit, books, cuts)
    fit = baseline
    strong: list[int] = []
    while len(strong) < MOST_STRONG:
        best = _strong_feature(fit, x, won, books)
        if best is None:
            break
        strong.append(best)
        base = np.column_stack([known, x[:, strong]])
        fit = _expand(x, base, won, credit, books, cuts)

    weights = _shrunk_weights(fit)
    unpenalised = fit.estimate - fit.regression @ weights
    of_known, of_strong = np.split(unpenalised, [known.shape[1]])
    weights[strong] += of_strong
    return Edge(weights, of_known - baseline.estimate)


def _block_cuts(slates: np.ndarray) -> np.ndarray:
    """Return the first book of each block, and then the number of books."""
    even = np.linspace(0, len(slates), BLOCKS + 1).astype(int)
    first_of_slate = np.searchsorted(slates, slates[even[:-1]])
    return np.append(np.unique(first_of_slate), len(slates))


def _expand(
    x: np.ndarray,
    base: np.ndarray,
    won: np.ndarray,
    credit: np.ndarray,
    books: Groups,
    cuts: np.ndarray,
) -> _Expansion:
    """Fit the base, and expand the log-likelihood of each block around that fit."""
    estimate, _, loglik = maximise(base, won, books, ridge=FAINT_RIDGE)
    credit_estimate, _, _ = maximise(base, credit, books, ridge=FAINT_RIDGE)
    chance = np.exp(log_softmax(base @ estimate, books))
    credit_chance = np.exp(log_softmax(base @ credit_estimate, books))
    errors = np.array([won - chance, credit - credit_chance]).T.astype(x.dtype)
    weights = chance[:, None].astype(x.dtype)
    slopes, curvatures = _derivatives(x, base, weights, errors, books, cuts)

    features = x.shape[1]
    of_base = curvatures.sum(axis=0, dtype=float)[features:]
    of_base[:, features:] += FAINT_RIDGE * np.eye(base.shape[1])
    regression = np.linalg.solve(of_base[:, features:], of_base[:, :features])
    unexplained = np.hstack([np.eye(features), -regression.T])
    slopes = unexplained @ slopes
    curvatures = unexplained @ curvatures @ unexplained.T
    return _Expansion(base, estimate, loglik, regression, slopes, curvatures)


def _derivatives(
    x: np.ndarray,
    base: np.ndarray,
    chance: np.ndarray,
    errors: np.ndarray,
    books: Groups,
    cuts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each block's slopes and curvatures in the columns of `x`, and then of the base."""
    first_rows = np.append(books.start, len(x))
    slopes = []
    curvatures = []
    for first, end in pairwise(cuts):
        rows = slice(first_rows[first], first_rows[end])
        block = Groups.of_sizes(books.size[first:end])
        both = np.hstack([x[rows], base[rows]], dtype=x.dtype)
        both -= block.spread(np.add.reduceat(chance[rows] * both, block.start))
        slopes.append(both.T @ errors[rows])
        both *= np.sqrt(chance[rows])
        curvatures.append(both.T @ both)
    return np.array(slopes), np.array(curvatures)


def _strong_feature(fit: _Expansion, x: np.ndarray, won: np.ndarray, books: Groups) -> int | None:
    """Screen by the score test, and confirm by the likelihood ratio, which one upset can't sway."""
    slope = fit.slopes[:, :, 0].sum(axis=0)
    curvature = fit.curvatures.sum(axis=0).diagonal()
    scores = slope**2 / (curvature + FAINT_RIDGE)
    passed = {}
    for feature in np.argsort(-scores)[:MOST_TRIED].tolist():
        if scores[feature] > STRONG:
            widened = np.column_stack([fit.base, x[:, feature]])
            _, _, loglik = maximise(widened, won, books, ridge=FAINT_RIDGE)
            if 2 * (loglik - fit.loglik) > STRONG:
                passed[feature] = loglik
    return max(passed, key=passed.__getitem__, default=None)


def _shrunk_weights(fit: _Expansion) -> np.ndarray:
    """Average the fits of each ridge and target, by the likelihood that they gave later blocks."""
    blocks = len(fit.slopes)
    gains = np.zeros(2 * len(RIDGES))
    for seen in range(1, blocks):
        candidates = _ridge_fits(fit, seen)
        mean_slope = fit.slopes[seen, :, :1] - fit.curvatures[seen] @ candidates / 2
        gains += np.sum(candidates * mean_slope, axis=0)
    likelihood = np.exp(gains - gains.max())
    return _ridge_fits(fit, blocks) @ likelihood / likelihood.sum()


def _ridge_fits(fit: _Expansion, blocks: int) -> np.ndarray:
    """Fit on the first so many blocks. Return a column of weights for each ridge and target."""
    values, vectors = np.linalg.eigh(fit.curvatures[:blocks].sum(axis=0))
    slopes = vectors.T @ fit.slopes[:blocks].sum(axis=0)
    shrunk = [slopes / (values[:, None] + ridge) for ridge in RIDGES]
    return vectors @ np.hstack(shrunk)
