"""A history day by day, from which a rater says what each day costs."""

import numpy as np

from hodgerank.contests.history import History


class Calendar:
    """The days on which a history has contests.

    Attributes:
        days: The dates, in ascending order.
        starts: Day `d` has the entries at the positions `starts[d]:starts[d + 1]`.
    """

    def __init__(self, history: History) -> None:
        self.history = history
        dates = history.contests["date"].to_numpy("datetime64[D]")
        self.days, first_contests = np.unique(dates, return_index=True)
        first_entries = np.cumsum(history.sizes) - history.sizes
        self.starts = np.append(first_entries[first_contests], len(history.entries))

    def daily_sums(self, values: np.ndarray) -> np.ndarray:
        """Sum a value for each entry over each day."""
        return np.add.reduceat(values, self.starts[:-1], dtype=float)

    def window_sums(self, daily: np.ndarray, window_days: float) -> np.ndarray:
        """Sum a value for each day over each day's window, which ends the day before."""
        numbers = self.days.astype(float)
        first_in_window = np.searchsorted(numbers, numbers - window_days)
        before = np.cumsum(daily) - daily
        return before - before[first_in_window]
