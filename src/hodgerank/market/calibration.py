"""Measure how well forecast chances agree with what happened."""

import math

import numpy as np
import pandas as pd

from hodgerank.market.races import dense_ranks


def binned_residuals(
    probability: np.ndarray, won: np.ndarray, bins: int | None = None
) -> pd.DataFrame:
    """Return wins less forecasts in bins of equal count, by default √n. If calibrated, 95% lie within their band."""
    bins = bins or math.isqrt(len(won))
    # Runners with equal forecasts are shuffled: in the file's order, often the finishing order, winners come first.
    order = np.argsort(
        dense_ranks(probability.round(12)) * len(won)
        + np.random.default_rng(0).permutation(len(won))
    )
    bin_of = np.arange(len(won)) * bins // len(won)
    runners = np.bincount(bin_of)
    forecast, observed = (
        np.bincount(bin_of, values[order]) / runners for values in (probability, won)
    )
    band = 2 * np.sqrt(forecast * (1 - forecast) / runners)
    return pd.DataFrame(
        {
            "bin": np.arange(1, bins + 1),
            "runners": runners,
            "probability": forecast,
            "win_rate": observed,
            "residual": observed - forecast,
            "band": band,
            "outside": np.abs(observed - forecast) > band,
        }
    )
