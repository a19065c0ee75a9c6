"""Measure how well forecast chances agree with what happened."""

import math

import numpy as np
import pandas as pd

from hodgerank.contests.groups import dense_ranks


def binned_residuals(
    probability: np.ndarray,
    won: np.ndarray,
    bins: int | None = None,
    weight: np.ndarray | float = 1.0,
) -> pd.DataFrame:
    """Return wins less forecasts, in bins of equal count. If calibrated, 95% are within their band.

    Args:
        probability: Each outcome's forecast.
        won: Its share of the win.
        bins: By default, the square root of the number of outcomes.
        weight: How much each outcome counts.
    """
    count = len(won)
    bins = bins or math.isqrt(count)
    # Equal forecasts are shuffled, since a file often lists the winners first.
    shuffled = np.random.default_rng(0).permutation(count)
    order = np.argsort(dense_ranks(probability.round(12)) * count + shuffled)

    bin_of = np.arange(count) * bins // count
    sizes = np.bincount(bin_of)
    weight = np.broadcast_to(weight, count)[order]
    totals = np.bincount(bin_of, weight)
    forecast = np.bincount(bin_of, weight * probability[order]) / totals
    observed = np.bincount(bin_of, weight * won[order]) / totals
    effective_sizes = totals**2 / np.bincount(bin_of, weight**2)
    band = 2 * np.sqrt(forecast * (1 - forecast) / effective_sizes)
    return pd.DataFrame(
        {
            "bin": np.arange(1, bins + 1),
            "entrants": sizes,
            "probability": forecast,
            "win_rate": observed,
            "residual": observed - forecast,
            "band": band,
            "outside": np.abs(observed - forecast) > band,
        }
    )
