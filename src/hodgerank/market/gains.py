"""Score forecasts by McFadden's R², and give each gain over a baseline its interval, p-value and power."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from hodgerank.market.bootstrap import estimate_ratios
from hodgerank.market.names import UNIFORM
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.races import Races

POWER = 0.8
LEAST_CHANCE = 1e-300  # stands for a chance that has underflowed, so that its log is finite


def race_logliks(runs: pd.DataFrame, chances: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each race, with its `date` and its log-likelihood under each model and under `uniform`.

    Args:
        runs: Whole races, with `date`, `race_id` and `won`.
        chances: The same rows, with a column of chances for each model.
    """
    races, log_chances = Races.of(runs), np.log(chances.to_numpy().clip(LEAST_CHANCE))
    logliks = pd.DataFrame(
        races.sum(runs[["won"]].to_numpy() * log_chances), columns=chances.columns
    )
    return logliks.assign(
        **{UNIFORM: -np.log(races.size)}, date=runs["date"].to_numpy()[races.start]
    )


def r2_of(logliks: pd.DataFrame) -> pd.Series:
    """Return each model's R², from a table like that of `race_logliks`."""
    return 1 - logliks.drop(columns=["date", UNIFORM]).sum() / logliks[UNIFORM].sum()


def compare_models(
    pairs: Sequence[tuple[str, str]], logliks: pd.DataFrame, bootstrap: BootstrapParameters
) -> pd.DataFrame:
    """Return the `gain_table` of each pair of a `model` and its `baseline`, from the table of `race_logliks`."""
    gains = np.array([logliks[model] - logliks[baseline] for model, baseline in pairs])
    table = gain_table(logliks["date"].to_numpy(), gains, -logliks[UNIFORM].to_numpy(), bootstrap)
    return pd.DataFrame(pairs, columns=["model", "baseline"]).join(table)


def gain_table(
    days: np.ndarray, gains: np.ndarray, uncertainty: np.ndarray, bootstrap: BootstrapParameters
) -> pd.DataFrame:
    """Return a row for each gain, with ΔR², its interval, `holdout_p` and `detectable_gain`.

    `gains` has each race's log-likelihood less the baseline's, shape (gains, races). `days` has the races' dates, and
    `uncertainty` minus their log-likelihoods under `uniform`.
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
