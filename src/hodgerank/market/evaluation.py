"""Test a fitted model on its training races, and measure its calibration on others."""

import math

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from hodgerank.market.logit import Logit
from hodgerank.market.races import dense_ranks


def wald_tests(fit: Logit) -> pd.DataFrame:
    """Return each feature's estimate, standard error, z and two-sided p."""
    z = fit.estimate / fit.se
    return pd.DataFrame({"feature": fit.features, "estimate": fit.estimate, "se": fit.se, "z": z, "p": chdtrc(1, z**2)})


def likelihood_ratio_test(fit: Logit, baseline: Logit) -> dict[str, float]:
    """Test by χ² that the features which `fit` adds have no effect. The result is NaN unless the models are nested."""
    if not set(baseline.features) < set(fit.features):
        return {"lr_statistic": np.nan, "lr_p": np.nan}
    statistic = max(2 * (fit.loglik - baseline.loglik), 0)
    return {"lr_statistic": statistic, "lr_p": chdtrc(len(fit.features) - len(baseline.features), statistic)}


def binned_residuals(probability: np.ndarray, won: np.ndarray, bins: int | None = None) -> pd.DataFrame:
    """Return wins less forecasts in bins of equal count, by default √n. If calibrated, 95% lie within their band."""
    bins = bins or math.isqrt(len(won))
    # Runners with equal forecasts are shuffled: in the file's order, often the finishing order, winners come first.
    order = np.argsort(dense_ranks(probability.round(12)) * len(won) + np.random.default_rng(0).permutation(len(won)))
    bin_of = np.arange(len(won)) * bins // len(won)
    runners = np.bincount(bin_of)
    forecast, observed = (np.bincount(bin_of, values[order]) / runners for values in (probability, won))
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
