"""Each race day's fingerprint and the size of its window."""

import hashlib
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.racing.parameters import RatingParameters
from hodgerank.racing.performance import performances
from hodgerank.study.plan import Period, fingerprint


class RaceDay(NamedTuple):
    day: date
    fingerprint: str
    pairs: int  # meetings of two horses in its window, which bounds the edges
    harmonic: bool = False  # whether its harmonic share is wanted


def parameters_in_use(parameters: RatingParameters) -> dict[str, object]:
    """The parameters without those that none of the chosen ratings looks at."""
    ratings = set(parameters.ratings)
    unused = {"floor": ratings == {"hodge"}, "passes": "global" not in ratings}
    used = {name: value for name, value in parameters.model_dump().items() if not unused.get(name)}
    return used | {"ratings": sorted(ratings)}


def race_days(
    runs: pd.DataFrame, periods: Sequence[Period], parameters: RatingParameters, version: str
) -> list[RaceDay]:
    """Describe the race days inside the periods.

    A fingerprint covers who runs that day, and who met whom in its window with what performances. So it survives
    a change of odds, of race ids or of anything outside the window.
    """
    calendar, day_of_run = np.unique(runs["date"].to_numpy("datetime64[D]"), return_inverse=True)
    horse = pd.util.hash_pandas_object(runs["horse"], index=False).to_numpy()
    race = pd.factorize(runs["race_id"])[0]
    performance = performances(runs)

    cards, results, pairs = [], [], []
    for day, rows in zip(calendar, np.split(np.arange(len(runs)), np.cumsum(np.bincount(day_of_run))), strict=False):
        compared = rows[~np.isnan(performance[rows])]
        fields = np.unique(race[compared], return_counts=True)[1]
        cards.append(digest(np.unique(horse[rows])))
        # A day on which nobody was compared leaves every window as it was.
        results.append(digest(day, fields, horse[compared], performance[compared]) if len(compared) else "")
        pairs.append(int(fields @ (fields - 1)) // 2)

    basis = fingerprint(version, parameters_in_use(parameters))
    number = calendar.astype(np.int64)
    oldest = np.searchsorted(number, number - min(parameters.window_days, int(number[-1] - number[0])))
    return [
        RaceDay(day, fingerprint(basis, day, cards[today], "".join(results[start:today])), sum(pairs[start:today]))
        for today, (day, start) in enumerate(zip(calendar.tolist(), oldest, strict=True))
        if any(first <= day <= last for first, last in periods)
    ]


def with_harmonic_shares(days: list[RaceDay], chosen: Sequence[date]) -> list[RaceDay]:
    """Give the chosen days fingerprints of their own, so that only they are rated again."""
    for stray in set(chosen) - {day.day for day in days}:
        nearest = min((day.day for day in days), key=lambda day: abs(day - stray))
        raise InputError(f"`harmonic_days` lists {stray}, which is no race day of the study: the nearest is {nearest}")
    return [
        day._replace(fingerprint=fingerprint(day.fingerprint, "harmonic"), harmonic=True) if day.day in chosen else day
        for day in days
    ]


def digest(*arrays: np.ndarray) -> str:
    return hashlib.blake2b(b"".join(array.tobytes() for array in arrays), digest_size=8).hexdigest()
