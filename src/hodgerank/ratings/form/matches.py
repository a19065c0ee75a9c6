"""The features that only a match has. The two sides of a match are on adjacent rows."""

from collections.abc import Sequence

import numpy as np

from hodgerank.ratings.form.features import RUN_DECAY, Careers, Features, shrunk_mean
from hodgerank.ratings.form.flows import MATCH_FLOWS
from hodgerank.ratings.form.parameters import OF_DRAW, OF_MATCH
from hodgerank.ratings.form.record import Record

BREAK = 45  # days, after which a match tells less: a close season, or an injury
LOADS = (3, 7, 100)  # decay times, in days, of the counts of matches played


def match_features(
    record: Record, careers: Careers, lanes: Sequence[str], strengths: np.ndarray
) -> Features:
    """Yield the sides' workloads, their leads weighted by doubt, and the signs of a draw.

    Args:
        record: The matches played.
        careers: The latest matches of some sides.
        lanes: The names of the scores.
        strengths: Each side's score with the effects of its factors, shape (sides, lanes).
    """
    loads = {days: np.nansum(np.exp(-careers.age / days), axis=1) for days in LOADS}
    doubt = 1 / (1 + loads[LOADS[-1]])
    yield from ((f"{OF_MATCH}load_{days}", load) for days, load in loads.items())
    yield f"{OF_MATCH}doubt", doubt
    for name in MATCH_FLOWS:
        yield (
            f"{OF_MATCH}week_{name}",
            shrunk_mean(careers.surprise[name], np.exp(-careers.age / 7), 0.5),
        )

    stale = _both(
        np.average(
            ~(careers.age <= BREAK), axis=1, weights=RUN_DECAY ** np.arange(careers.age.shape[1])
        )
    )
    for lane, strength in zip(lanes, strengths.T, strict=True):
        lead = strength - _both(strength)
        yield f"{OF_MATCH}stale_{lane}", lead * stale
        if lane.removesuffix("_long") in MATCH_FLOWS or lane == "market_short":
            yield f"{OF_MATCH}doubted_{lane}", lead * _both(doubt)
            yield f"{OF_MATCH}wide_{lane}", lead * np.abs(lead)
            yield f"{OF_DRAW}gap_{lane}", np.abs(lead)
            yield f"{OF_DRAW}squared_gap_{lane}", lead**2
    yield f"{OF_DRAW}support", shrunk_mean(careers.of(record.draw_support), careers.by_age, 1.0)
    yield f"{OF_DRAW}rate", careers.lasting(careers.of(record.won == 0.5))


def _both(values: np.ndarray) -> np.ndarray:
    """Give each side the mean of its match."""
    return values.reshape(-1, 2).mean(axis=1).repeat(2)
