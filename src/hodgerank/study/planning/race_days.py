"""Each race day's fingerprint and the size of its window."""

import hashlib
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.formats.handicap import performances
from hodgerank.errors import InputError
from hodgerank.io.fingerprints import fingerprint
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.study.plan import Period
from hodgerank.study.raters import Rater

OUTCOMES = ["position", "won", "beaten_lengths", "odds"]  # of a day, which its own `form` never sees
PAIRS_A_RUN = 15  # a run in a window of `form` costs as much time and memory as this many pairs


class RaceDay(NamedTuple):
    day: date
    fingerprint: str
    pairs: int  # meetings of two horses in its window, which bounds the edges
    harmonic: bool = False  # whether its harmonic share is wanted
    rater: str = ""


class Calendar:
    """What the fingerprints need of each race day, worked out once for any number of raters."""

    def __init__(self, runs: pd.DataFrame) -> None:
        self._runs = runs
        self._days, starts = np.unique(runs["date"].to_numpy("datetime64[D]"), return_index=True)
        self._rows = np.split(np.arange(len(runs)), starts[1:])
        horse = pd.util.hash_pandas_object(runs["horse"], index=False).to_numpy()
        race = pd.factorize(runs["race_id"])[0]
        performance = performances(runs)

        self._cards, self._results, self._pairs = [], [], []
        for day, rows in zip(self._days, self._rows, strict=True):
            compared = rows[~np.isnan(performance[rows])]
            fields = np.unique(race[compared], return_counts=True)[1]
            self._cards.append(digest(np.unique(horse[rows])))
            # A day on which nobody was compared leaves every window as it was.
            self._results.append(digest(day, fields, horse[compared], performance[compared]) if len(compared) else "")
            self._pairs.append(int(fields @ (fields - 1)) // 2)

    @cached_property
    def _known_to_form(self) -> list[str]:
        """For each day, a digest of its card and of every column of every earlier day."""
        cards, whole = row_hashes(self._runs.drop(columns=OUTCOMES)), row_hashes(self._runs)
        earlier = accumulate((digest(whole[rows]) for rows in self._rows), fingerprint, initial="")
        return [past + digest(cards[rows]) for past, rows in zip(earlier, self._rows, strict=False)]

    def race_days(self, periods: Sequence[Period], rater: Rater, version: str) -> list[RaceDay]:
        """Describe the race days inside the periods.

        For the windows, a fingerprint covers who runs that day, and who met whom in its window with what performances.
        So it survives a change of odds, of race ids or of anything outside the window.
        """
        parameters, basis, key = rater.parameters, fingerprint(version, rater.in_use), rater.key
        window = parameters.form_window_days if isinstance(parameters, FormParameters) else parameters.window_days
        number = self._days.astype(np.int64)
        oldest = np.searchsorted(number, number - min(window, int(number[-1] - number[0])))
        days = []
        for today, (day, start) in enumerate(zip(self._days.tolist(), oldest, strict=True)):
            if not any(first <= day <= last for first, last in periods):
                continue
            if rater.kind == "form":
                known = [self._known_to_form[today]]
                pairs = PAIRS_A_RUN * int(self._rows[today][0] - self._rows[start][0])
            else:
                known = [self._cards[today], "".join(self._results[start:today])]
                pairs = sum(self._pairs[start:today])
            days.append(RaceDay(day, fingerprint(basis, day, *known), pairs, rater=key))
        return days


def row_hashes(runs: pd.DataFrame) -> np.ndarray:
    """A number for each row's values and its columns' names. Of a race's id, only where it changes counts."""
    values = pd.util.hash_pandas_object(runs.assign(race_id=runs["race_id"].duplicated()), index=False).to_numpy()
    return values ^ np.uint64(int(fingerprint(list(runs.columns)), 16))


def table_digest(runs: pd.DataFrame) -> str:
    return digest(row_hashes(runs))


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
