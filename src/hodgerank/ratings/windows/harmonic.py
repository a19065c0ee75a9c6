"""The harmonic share of one day's window, which costs far more than its ratings."""

import logging
from datetime import date

import numpy as np

from hodgerank.contests.history import History
from hodgerank.numerics.laplacian.projection import harmonic_share, residual_flow
from hodgerank.ratings.windows.complexes import window_complex
from hodgerank.ratings.windows.parameters import TOLERANCE, Weighting

log = logging.getLogger(__name__)


def window_share(history: History, day: date, settings: Weighting) -> tuple[float, float, float]:
    """Return the `harmonic_share` of a day's window, and its lower and upper bounds.

    Args:
        history: The results.
        day: The day after the window's last.
        settings: The window's length and decay, such as a `WindowSettings`.
    """
    _, whole = window_complex(history, day, settings)
    share, low, high = harmonic_share(whole, residual_flow(whole, TOLERANCE / 100))
    if np.isnan(share) and not np.isnan(low):
        message = "The harmonic share of %s did not reach its accuracy. It lies from %.4f to %.4f."
        log.warning(message, day, low, high)
    return share, low, high
