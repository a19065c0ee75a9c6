"""Bootstrap intervals. Whole days are resampled, since the races of a day share their going and their ratings.

The draws are studentised (the bootstrap-t). Plain percentile intervals cover 93% at two dozen days, and under 90% of
a skewed figure such as a return. tests/market/test_calibration.py checks the coverage.
"""

from typing import NamedTuple

import numpy as np

from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.races import dense_ranks

FEWEST_DAYS = 10
DRAWS_AT_ONCE = 200


class Ratios(NamedTuple):
    """Each array has shape (ratios,). All but the estimate are NaN for a ratio of fewer than `FEWEST_DAYS` days."""

    estimate: np.ndarray
    low: np.ndarray  # of the 95% interval
    high: np.ndarray
    se: np.ndarray
    p: (
        np.ndarray
    )  # one-sided, against a true ratio of zero or less; at most 0.025 where `low` is above zero


def estimate_ratios(
    days: np.ndarray,
    numerators: np.ndarray,
    denominators: np.ndarray,
    parameters: BootstrapParameters,
) -> Ratios:
    """Estimate each `numerators[k].sum() / denominators[k].sum()`.

    Args:
        days: Each race's date, shape (races,).
        numerators: Shape (ratios, races). All ratios share the same draws.
        denominators: The same shape, and never negative. A day counts for a ratio only if it has some.
        parameters: The seed and the number of draws.
    """
    day = dense_ranks(days)
    top, bottom = (
        np.array([np.bincount(day, row) for row in rows]) for rows in (numerators, denominators)
    )
    used = np.count_nonzero(bottom, axis=1)
    low, high, se, p = np.full((4, len(top)), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        estimate = top.sum(axis=1) / bottom.sum(axis=1)
        if not len(enough := np.flatnonzero(used >= FEWEST_DAYS)):
            return Ratios(estimate, low, high, se, p)
        residual = top - estimate[:, None] * bottom
        for k, t in zip(
            enough, studentised_draws(residual[enough], bottom[enough], parameters), strict=True
        ):
            error, t = np.linalg.norm(residual[k]) / bottom[k].sum(), np.sort(t[~np.isnan(t)])
            se[k] = error * np.sqrt(used[k] / (used[k] - 1))
            if not error:  # as when a model's forecasts are those of its baseline
                low[k], high[k], p[k] = estimate[k], estimate[k], estimate[k] <= 0
            elif np.isfinite(tails := t[[-(rank := (len(t) + 1) // 40), rank - 1]]).all():
                low[k], high[k] = estimate[k] - tails * error
                p[k] = (1 + np.count_nonzero(t >= estimate[k] / error)) / (1 + len(t))
    return Ratios(estimate, low, high, se, p)


def studentised_draws(
    residual: np.ndarray, bottom: np.ndarray, parameters: BootstrapParameters
) -> np.ndarray:
    """Return each draw's change in each ratio, in units of its own standard error. The arguments are (ratios, days)."""
    random, days, draws = np.random.default_rng(parameters.seed), residual.shape[1], []
    daily = np.vstack([residual, bottom, residual**2, residual * bottom, bottom**2])
    for done in range(0, parameters.bootstrap, DRAWS_AT_ONCE):
        drawn = random.integers(days, size=(min(DRAWS_AT_ONCE, parameters.bootstrap - done), days))
        counts = np.bincount(
            (drawn + days * np.arange(len(drawn))[:, None]).ravel(), minlength=drawn.size
        )
        e, b, ee, eb, bb = np.split(daily @ counts.reshape(drawn.shape).T, 5)
        draws.append(e / np.sqrt(np.maximum(ee - 2 * e / b * eb + (e / b) ** 2 * bb, 0)))
    return np.hstack(draws)
