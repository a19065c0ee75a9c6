"""A model's gain over a baseline on the holdout: its interval, its p-value, and the gains that could be detected."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from hodgerank.market.bootstrap import estimate_ratios
from hodgerank.market.parameters import BootstrapParameters

POWER = 0.8


def gain_table(
    days: np.ndarray, gains: np.ndarray, uncertainty: np.ndarray, bootstrap: BootstrapParameters
) -> pd.DataFrame:
    """Return a row for each gain, with ΔR², its interval, `holdout_p` and `detectable_gain`.

    Args:
        days: Each race's date, shape (races,).
        gains: Each race's log-likelihood less the baseline's, shape (gains, races).
        uncertainty: Minus each race's log-likelihood under `uniform`, shape (races,).
        bootstrap: The settings of the intervals.
    """
    ratios = estimate_ratios(days, gains, np.broadcast_to(uncertainty, gains.shape), bootstrap)
    return pd.DataFrame(
        {
            "delta_r2": ratios.estimate,
            "delta_r2_low": ratios.low,
            "delta_r2_high": ratios.high,
            "holdout_p": ratios.p,
            "detectable_gain": errors_needed(len(np.unique(days))) * ratios.se,
        }
    )


def errors_needed(days: int) -> float:
    """Return how many standard errors a true gain must be for its 95% interval to clear zero four times in five.

    >>> round(errors_needed(1000), 1), round(errors_needed(20), 2)
    (2.8, 2.95)
    """
    return float(stdtrit(days - 1, 0.975) + stdtrit(days - 1, POWER))


def gain_needed(uncertainty: float, days: int) -> float:
    """Return the true ΔR² that any well-fitted model needs, to be detected four times in five.

    `detectable_gain` takes the fitted forecasts as given, so it shrinks to zero as they approach the baseline's. But a
    model with a real gain must depart from the baseline, and the variance of its log-likelihood ratio is then twice
    its mean. So this figure depends only on the holdout's size.

    Args:
        uncertainty: Minus the holdout's log-likelihood under `uniform`.
        days: The number of its race days.
    """
    return 2 * errors_needed(days) ** 2 / uncertainty
