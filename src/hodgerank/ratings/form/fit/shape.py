"""The distribution of a match's two scores, given who is likely to win and the expected total.

The chance of the scores `a` and `b` is `exp(shape[a, b] + x * (a - b) + y * (a + b))`, scaled to
sum to 1. The sport's shape is fitted once, and the tilts `x` and `y` are solved for each match.
With the shape `-log(a! b!)`, the scores are independent Poisson counts.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import digamma, gammaln

ROOM = 2.0  # standard deviations, by which the possible scores go beyond those seen
FAINT_RIDGE = 0.1  # of the smooth terms
RIDGES = (1.0, 1e4)  # the least and greatest, for the weights of single values
FIRST_RIDGE = 20.0
MOST_STEPS = 40
SMALLEST_GAIN = 0.01  # in log-likelihood, for which the fit takes another step
TOLERANCE = 1e-7  # of the tilts, in log odds and in standard deviations of the total
LONGEST_ODDS = 8.0  # in log odds; the tilts go no further


class Expected(NamedTuple):
    """What is forecast of each of some matches."""

    log_odds: np.ndarray  # that the first side wins, against the second
    total: np.ndarray


class Shape:
    """A sport's shape.

    Args:
        scores: The possible scores of a side, which are consecutive.
        log_weights: The shape, as scores by scores.
    """

    def __init__(self, scores: np.ndarray, log_weights: np.ndarray) -> None:
        self.scores = scores
        self.log_weights = log_weights - log_weights.max()
        self._weights = np.exp(self.log_weights)
        self._margin = np.subtract.outer(scores, scores)
        self._total = np.add.outer(scores, scores)

    def chances(self, tilts: np.ndarray) -> np.ndarray:
        """Return the chances of matches by scores by scores, given their tilts (matches, 2)."""
        first, second = self._factors(tilts)
        weights = first[:, :, None] * self._weights * second[:, None, :]
        return weights / weights.sum(axis=(1, 2), keepdims=True)

    def expected_counts(self, tilts: np.ndarray) -> np.ndarray:
        """Return the sum of the matches' `chances`, without forming them."""
        first, second = self._factors(tilts)
        sums = ((first @ self._weights) * second).sum(axis=1, keepdims=True)
        return self._weights * ((first / sums).T @ second)

    def loglik(self, tilts: np.ndarray, counts: np.ndarray) -> float:
        """Return the log-likelihood of the counts of each pair, less a term of the tilts alone."""
        first, second = self._factors(tilts)
        sums = ((first @ self._weights) * second).sum(axis=1)
        return float((counts * self.log_weights).sum() - np.log(sums).sum())

    def tilts(
        self, expected: Expected, start: np.ndarray | None = None, steps: int = MOST_STEPS
    ) -> np.ndarray:
        """Solve for the tilts that give each match what is expected, by Newton's method."""
        log_odds = np.clip(expected.log_odds, -LONGEST_ODDS, LONGEST_ODDS)
        margin, total = self._margin, self._total
        wins, losses = margin > 0, margin < 0
        tables = [wins, wins * margin, wins * total, losses, losses * margin, losses * total]
        tables += [np.ones_like(total), margin, total, margin * total, total**2]
        weighted = np.hstack([self._weights * table for table in tables])

        tilts = np.zeros((len(log_odds), 2)) if start is None else start.copy()
        for _ in range(steps):
            first, second = self._factors(tilts)
            by_second = (first @ weighted).reshape(len(tilts), len(tables), -1)
            win, loss, every = np.split(np.einsum("mts,ms->tm", by_second, second), [3, 6])
            mean_margin, mean_total, product, square = every[1:] / every[0]
            variance = square - mean_total**2
            of_log_odds = win[1:] / win[0] - loss[1:] / loss[0]
            slopes = np.array([of_log_odds, [product - mean_margin * mean_total, variance]])
            units = np.array([np.ones_like(variance), np.sqrt(variance)])
            errors = np.array([log_odds - np.log(win[0] / loss[0]), expected.total - mean_total])
            sizes = np.abs(errors / units).max(axis=0)
            if sizes.max() < TOLERANCE:
                break
            # Far from the solution, a whole step could overshoot.
            errors /= np.maximum(sizes, 1)
            tilts += np.linalg.solve(np.moveaxis(slopes, 2, 0), errors.T[:, :, None])[:, :, 0]
        return tilts

    def _factors(self, tilts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Split the tilts into a factor for each side, as matches by scores."""
        by_margin, by_total = tilts.T
        centred = self.scores - self.scores.mean()
        first = np.exp(np.outer(by_total + by_margin, centred))
        second = np.exp(np.outer(by_total - by_margin, centred))
        return first, second


def possible_scores(results: np.ndarray) -> np.ndarray:
    """List the scores that get a chance, given those seen."""
    room = np.ceil(ROOM * results.std()) + 1
    return np.arange(max(results.min() - room, 0), results.max() + room + 1).astype(int)


def fit_shape(scores: np.ndarray, results: np.ndarray, expected: Expected) -> Shape:
    """Fit a shape on the `possible_scores` to results (matches, 2), given what was expected.

    It alternates between the matches' tilts and a step of Newton's method for the shape. Each
    family of single values has a ridge that is estimated on the way (MacKay 1992), so key numbers
    stand out only where the results show them.
    """
    size = len(scores)
    counts = np.zeros((size, size))
    np.add.at(counts, tuple((results - scores[0]).astype(int).T), 1)
    terms, family = _terms(scores, results)

    def shape_of(weights: np.ndarray) -> Shape:
        return Shape(scores, (terms @ weights).reshape(size, size))

    weights = np.zeros(terms.shape[1])
    weights[1] = 1
    ridge = np.where(family < 0, FAINT_RIDGE, FIRST_RIDGE)
    shape = shape_of(weights)
    tilts = shape.tilts(expected)
    for _ in range(MOST_STEPS):
        fitted = shape.expected_counts(tilts).ravel()
        sums = terms.T @ fitted
        curvature = (terms.T @ (terms * fitted[:, None])).toarray()
        curvature -= np.outer(sums, sums) / len(results)
        covariance = np.linalg.inv(curvature + np.diag(ridge))
        slope = terms.T @ counts.ravel() - sums - ridge * weights
        step = covariance @ slope

        least = shape.loglik(tilts, counts) - ridge @ weights**2 / 2
        for _ in range(MOST_STEPS):
            tried = weights + step
            if shape_of(tried).loglik(tilts, counts) - ridge @ tried**2 / 2 >= least:
                break
            step /= 2
        # The first term only takes up an error in the mean total, which is the tilts' to set.
        step[0] = 0
        weights = weights + step
        shape = shape_of(weights)
        if step @ np.linalg.solve(covariance, step) / 2 < SMALLEST_GAIN:
            break
        ridge = _reestimated(ridge, weights, covariance, family)
        tilts = shape.tilts(expected, tilts, steps=1)
    return shape


def _terms(scores: np.ndarray, results: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
    """Return the terms of the shape, as pairs of scores by terms, and each term's family.

    The smooth terms have the family -1. They set the mean total, the spread of each score, that of
    the margin, and the chance of a level result. Then each size of margin, each total and each
    side's score has a term, in the families 0, 1 and 2.
    """
    mean = results.mean()
    variance = results.var() + 0.1
    first, second = np.indices((len(scores), len(scores))).reshape(2, -1)
    margin = np.abs(first - second)
    total = first + second
    # Less its tangent, so that the mean is about the likeliest score.
    log_factorial = gammaln(scores + 1) - scores * digamma(mean + 1)
    spread = -log_factorial * (mean + 0.1) / variance
    smooth = [total / np.sqrt(variance), spread[first] + spread[second], margin**2 / variance]
    smooth.append(margin == 0)

    def indicators(values: np.ndarray) -> sparse.csr_array:
        return sparse.eye_array(values.max() + 1, format="csr")[values]

    singles = [indicators(margin), indicators(total), indicators(first) + indicators(second)]
    terms = sparse.hstack([sparse.csr_array(np.column_stack(smooth)), *singles], format="csr")
    sizes = [len(smooth), *(block.shape[1] for block in singles)]
    return terms, np.repeat([-1, 0, 1, 2], sizes)


def _reestimated(
    ridge: np.ndarray, weights: np.ndarray, covariance: np.ndarray, family: np.ndarray
) -> np.ndarray:
    """Set each family's ridge to its weights' degrees of freedom over their sum of squares."""
    is_single = family >= 0
    freedom = np.bincount(family[is_single], (1 - ridge * covariance.diagonal())[is_single])
    squares = np.bincount(family[is_single], weights[is_single] ** 2)
    by_family = np.clip(freedom / (squares + 1e-12), *RIDGES)
    return np.where(is_single, by_family[family], ridge)
