"""The harmonic share of one day's window, which costs far more than its ratings."""

from datetime import date, timedelta
from pathlib import Path

from hodgerank.contests.history import read_span
from hodgerank.errors import HodgerankError
from hodgerank.laplacian.projection import harmonic_part, norm_ratio, residual_flow
from hodgerank.ratings.windows.daily import EPOCH
from hodgerank.ratings.windows.parameters import TOLERANCE, RatingParameters
from hodgerank.ratings.windows.race_edges import RaceEdges
from hodgerank.topology.complex import Complex


def window_complex(history: Path, day: date, parameters: RatingParameters) -> Complex:
    span = read_span(history, day - timedelta(parameters.window_days), day - timedelta(1))
    return RaceEdges(span, (day - EPOCH).days, parameters.decay_days).complex(range(len(span.day)))[1]


def harmonic_share(history: Path, day: date, parameters: RatingParameters) -> float:
    """Return `‖harmonic‖ / ‖residual‖`, or NaN where the scores explain everything. This runs on one rank."""
    whole = window_complex(history, day, parameters)
    try:
        residual = residual_flow(whole, TOLERANCE / 100)
        return norm_ratio(whole.weight, harmonic_part(whole, residual), residual)
    except HodgerankError as error:
        raise type(error)(f"window {day}: {error}. Take the day out of `harmonic_days`") from error
