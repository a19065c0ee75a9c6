"""The harmonic share of one day's window, which costs far more than its ratings."""

import logging
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from hodgerank.contests.history import read_span
from hodgerank.laplacian.projection import harmonic_share, residual_flow
from hodgerank.ratings.windows.daily import EPOCH
from hodgerank.ratings.windows.parameters import TOLERANCE, RatingParameters
from hodgerank.ratings.windows.race_edges import RaceEdges
from hodgerank.topology.complex import Complex

log = logging.getLogger(__name__)


def window_complex(history: Path, day: date, parameters: RatingParameters) -> Complex:
    span = read_span(history, day - timedelta(parameters.window_days), day - timedelta(1))
    return RaceEdges(span, (day - EPOCH).days, parameters.decay_days).complex(range(len(span.day)))[1]


def window_share(history: Path, day: date, parameters: RatingParameters) -> tuple[float, float, float]:
    """Return the `harmonic_share` of the day's window, with its bounds. This runs on one rank."""
    whole = window_complex(history, day, parameters)
    share, low, high = harmonic_share(whole, residual_flow(whole, TOLERANCE / 100))
    if np.isnan(share) and not np.isnan(low):
        log.warning(f"The harmonic share of {day} did not reach its accuracy. It lies from {low:.4f} to {high:.4f}.")
    return share, low, high
