"""Bootstrap intervals. Whole days are resampled, since the races of a day share their going and their ratings."""

import numpy as np

from hodgerank.market.parameters import BootstrapParameters

FEWEST_DAYS = 10  # below this a percentile interval is far too narrow, and with one day it has no width
DRAWS_AT_ONCE = 200


def ratio_intervals(
    days: np.ndarray, numerators: np.ndarray, denominators: np.ndarray, parameters: BootstrapParameters
) -> np.ndarray:
    """Return the 95% percentile interval of each `numerators[k].sum() / denominators[k].sum()`.

    Args:
        days: Each race's date, shape (races,).
        numerators: Shape (ratios, races). All ratios share the same draws.
        denominators: The same shape. A draw in which they sum to zero is skipped.
        parameters: The seed and the number of draws.

    Returns:
        The lower and upper bounds, shape (ratios, 2); NaN with fewer than `FEWEST_DAYS` days.
    """
    intervals = np.full((len(numerators), 2), np.nan)
    distinct, day = np.unique(days, return_inverse=True)
    if len(distinct) < FEWEST_DAYS:
        return intervals
    daily = np.array([np.bincount(day, values) for values in (*numerators, *denominators)])
    tops, bottoms = np.split(resampled_sums(daily, parameters), 2)
    for interval, top, bottom in zip(intervals, tops, bottoms, strict=True):
        if (defined := bottom != 0).any():
            interval[:] = np.quantile(top[defined] / bottom[defined], [0.025, 0.975])
    return intervals


def resampled_sums(daily: np.ndarray, parameters: BootstrapParameters) -> np.ndarray:
    """Sum each row of `daily` over each draw of its columns."""
    random = np.random.default_rng(parameters.seed)
    days = daily.shape[1]
    sums = []
    for done in range(0, parameters.bootstrap, DRAWS_AT_ONCE):
        drawn = random.integers(days, size=(min(DRAWS_AT_ONCE, parameters.bootstrap - done), days))
        sums.append(daily @ np.transpose([np.bincount(draw, minlength=days) for draw in drawn]))
    return np.hstack(sums)
