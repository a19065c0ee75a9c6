"""Bootstrap intervals. Whole days are resampled, since a day's contests share their conditions.

The draws are studentised (the bootstrap-t). Plain percentile intervals cover 93% at two dozen days,
and under 90% of a skewed figure such as a return. tests/market/test_calibration.py checks the
coverage.
"""

from typing import NamedTuple

import numpy as np

from hodgerank.contests.groups import dense_ranks
from hodgerank.market.parameters import BootstrapParameters

FEWEST_DAYS = 10
DRAWS_AT_ONCE = 200


class Ratios(NamedTuple):
    """A value for each ratio. With fewer than `FEWEST_DAYS` days, all but the estimate are NaN."""

    estimate: np.ndarray
    low: np.ndarray  # of the 95% interval
    high: np.ndarray
    se: np.ndarray
    p: np.ndarray  # one-sided, against a true ratio of 0 or less; at most 0.025 if `low` is above 0


def estimate_ratios(
    days: np.ndarray,
    numerators: np.ndarray,
    denominators: np.ndarray,
    parameters: BootstrapParameters,
) -> Ratios:
    """Estimate each `numerators[k].sum() / denominators[k].sum()`.

    Args:
        days: Each book's date, shape (books,).
        numerators: Shape (ratios, books). All ratios share the same draws.
        denominators: The same shape, and never negative. A day counts only if it has some.
        parameters: The seed and the number of draws.
    """
    day = dense_ranks(days)
    top = np.array([np.bincount(day, row) for row in numerators])
    bottom = np.array([np.bincount(day, row) for row in denominators])
    days_used = np.count_nonzero(bottom, axis=1)
    enough = np.flatnonzero(days_used >= FEWEST_DAYS)
    low, high, se, p = np.full((4, len(top)), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        estimate = top.sum(axis=1) / bottom.sum(axis=1)
        if len(enough) == 0:
            return Ratios(estimate, low, high, se, p)
        residual = top - estimate[:, None] * bottom
        all_draws = studentised_draws(residual[enough], bottom[enough], parameters)

    for ratio, draws in zip(enough, all_draws, strict=True):
        error = np.linalg.norm(residual[ratio]) / bottom[ratio].sum()
        se[ratio] = error * np.sqrt(days_used[ratio] / (days_used[ratio] - 1))
        low[ratio], high[ratio], p[ratio] = _interval_and_p(estimate[ratio], error, draws)
    return Ratios(estimate, low, high, se, p)


def _interval_and_p(estimate: float, error: float, draws: np.ndarray) -> tuple[float, float, float]:
    """Return the ends of one ratio's interval, and its p-value, from its studentised draws."""
    if error == 0:  # as when a model's forecasts are those of its baseline
        return estimate, estimate, float(estimate <= 0)
    draws = np.sort(draws[~np.isnan(draws)])
    in_each_tail = (len(draws) + 1) // 40
    upper = draws[-in_each_tail]
    lower = draws[in_each_tail - 1]
    if np.isinf(upper) or np.isinf(lower):
        return np.nan, np.nan, np.nan
    as_large = np.count_nonzero(draws >= estimate / error)
    p = float(1 + as_large) / (1 + len(draws))
    return estimate - upper * error, estimate - lower * error, p


def studentised_draws(
    residual: np.ndarray, bottom: np.ndarray, parameters: BootstrapParameters
) -> np.ndarray:
    """Return each draw's change in each ratio, in units of the draw's own standard error.

    The arguments have shape (ratios, days), and the result (ratios, draws).
    """
    random = np.random.default_rng(parameters.seed)
    days = residual.shape[1]
    daily = np.vstack([residual, bottom, residual**2, residual * bottom, bottom**2])
    draws = []
    for done in range(0, parameters.bootstrap, DRAWS_AT_ONCE):
        count = min(DRAWS_AT_ONCE, parameters.bootstrap - done)
        drawn = random.integers(days, size=(count, days))
        cells = drawn + days * np.arange(count)[:, None]
        times_drawn = np.bincount(cells.ravel(), minlength=drawn.size).reshape(drawn.shape)
        # The sums of the residuals e, of the denominators b, and of their products.
        e, b, ee, eb, bb = np.split(daily @ times_drawn.T, 5)
        variance = ee - 2 * e / b * eb + (e / b) ** 2 * bb
        draws.append(e / np.sqrt(np.maximum(variance, 0)))
    return np.hstack(draws)
