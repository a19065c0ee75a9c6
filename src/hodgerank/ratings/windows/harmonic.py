"""The harmonic share of one day's window, which costs far more than its ratings."""

import logging
from datetime import date
from pathlib import Path

import numpy as np

from hodgerank.numerics.laplacian.projection import harmonic_share, residual_flow
from hodgerank.ratings.windows.complexes import window_complex
from hodgerank.ratings.windows.parameters import TOLERANCE, RatingParameters

log = logging.getLogger(__name__)


def window_share(
    history: Path, day: date, parameters: RatingParameters
) -> tuple[float, float, float]:
    """Return the `harmonic_share` of the day's window, with its bounds. This runs on one rank."""
    whole = window_complex(history, day, parameters)[1]
    share, low, high = harmonic_share(whole, residual_flow(whole, TOLERANCE / 100))
    if np.isnan(share) and not np.isnan(low):
        log.warning(
            f"The harmonic share of {day} did not reach its accuracy. It lies from {low:.4f} to {high:.4f}."
        )
    return share, low, high
