"""The history day by day, from which a rater says what each day depends on and what it costs."""

import hashlib
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd

from hodgerank.io.fingerprints import fingerprint

OUTCOMES = [
    "position",
    "won",
    "beaten_lengths",
    "odds",
]  # no rating sees these columns of its own day


class Calendar:
    """The race days of `runs`, which are in the order run. Day `d` has the rows `starts[d]:starts[d + 1]`."""

    def __init__(self, runs: pd.DataFrame) -> None:
        self.runs = runs
        self.days, starts = np.unique(runs["date"].to_numpy("datetime64[D]"), return_index=True)
        self.starts = np.append(starts, len(runs))
        self.rows = [slice(*ends) for ends in pairwise(self.starts)]

    def window_starts(self, window_days: float) -> np.ndarray:
        """Return the index of the first day in each day's window, which ends the day before."""
        number = self.days.astype(float)
        return np.searchsorted(number, number - window_days)

    def window_sums(self, daily: np.ndarray, window_days: float) -> np.ndarray:
        """Sum a value for each day over each day's window."""
        before = np.cumsum(daily) - daily
        return before - before[self.window_starts(window_days)]

    @cached_property
    def card_and_past_digests(self) -> list[str]:
        """For each day, a digest of its card and of every column of every earlier day."""
        cards, whole = row_hashes(self.runs.drop(columns=OUTCOMES)), row_hashes(self.runs)
        earlier = accumulate((digest(whole[rows]) for rows in self.rows), fingerprint, initial="")
        return [past + digest(cards[rows]) for past, rows in zip(earlier, self.rows, strict=False)]


def row_hashes(runs: pd.DataFrame) -> np.ndarray:
    """Hash each row's values and the columns' names. Renaming a race changes no hash."""
    values = pd.util.hash_pandas_object(
        runs.assign(race_id=runs["race_id"].duplicated()), index=False
    ).to_numpy()
    return values ^ np.uint64(int(fingerprint(list(runs.columns)), 16))


def digest(*arrays: np.ndarray) -> str:
    """Hash the arrays' bytes to sixteen hexadecimal digits."""
    return hashlib.blake2b(b"".join(array.tobytes() for array in arrays), digest_size=8).hexdigest()
