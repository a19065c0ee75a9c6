"""A history as three tables: contests, their entries, and the outcomes that can be backed.

A job that solves one window must start quickly, so this module does not import pandas.
"""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hodgerank.contests.names import STANDARD, WIN
from hodgerank.contests.sport import Sport

if TYPE_CHECKING:
    import pandas as pd

Dates = tuple[date, date]  # a first and a last day, both of which count


class Span(NamedTuple):
    """The contests of consecutive days. Contest `c` has the entries `start[c]:start[c + 1]`."""

    day: np.ndarray  # of each contest, in days since 1970
    start: np.ndarray
    competitor: np.ndarray  # of each entry, as a position in `History.competitors`
    performance: np.ndarray  # of each entry; NaN for one that is not compared

    def between(self, first: date, last: date) -> Span:
        """Copy out the contests from the first day to the last.

        The entries' arrays are only sliced, so they may be datasets of an open HDF5 file.
        """
        first_day, last_day = np.array([first, last], "datetime64[D]").astype(int)
        low = int(np.searchsorted(self.day, first_day))
        high = max(low, int(np.searchsorted(self.day, last_day, "right")))
        entries = slice(self.start[low], self.start[high])
        return Span(
            day=self.day[low:high],
            start=self.start[low : high + 1] - entries.start,
            competitor=self.competitor[entries].astype(np.int32),
            performance=self.performance[entries].copy(),
        )


class History:
    """Who met whom, when, with what result and at what prices. `build_history` makes one.

    Each table is in time order, and has the rows of a contest next to each other. Its index numbers
    the rows, and a selection keeps those numbers. Text is categorical.

    Attributes:
        contests: A row for each race or match: `date`, `contest_id`, and every further column that
            has one value for the whole contest, such as `off`, `distance` or `surface`.
        entries: A row for each competitor in a contest: `contest` (an index of `contests`),
            `competitor`, `position` (text, such as 2 or DNF), `place` (NaN for none), `won` (its
            share of first place), `margin` (behind the winner), `performance`, and any further
            columns. Where there are two sides, these may include `home` (1 or 0) and `score`.
        outcomes: A row for each thing that can be backed, market by market; see `Market`.
        sport: The words and rules.
    """

    def __init__(
        self, contests: pd.DataFrame, entries: pd.DataFrame, outcomes: pd.DataFrame, sport: Sport
    ) -> None:
        self.contests = contests
        self.entries = entries
        self.outcomes = outcomes
        self.sport = sport

    @property
    def columns(self) -> list[str]:
        """The names that `column` takes."""
        return [*self.contests.columns, *self.entries.columns]

    @property
    def further_columns(self) -> list[str]:
        """Those of the `columns` that only some results have, such as `jockey` or `surface`."""
        return [column for column in self.columns if column not in STANDARD]

    @property
    def competitors(self) -> np.ndarray:
        """The competitors' names."""
        return self.entries["competitor"].cat.categories.to_numpy(object)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of entries in each contest."""
        starts = np.searchsorted(self.entries["contest"].to_numpy(), self.contests.index)
        return np.diff(starts, append=len(self.entries))

    @property
    def has_winner(self) -> np.ndarray:
        """Whether each contest has a winner, or several. One that is still to come has none."""
        contest = np.repeat(np.arange(len(self.contests)), self.sizes)
        return np.bincount(contest, self.entries["won"], len(self.contests)) > 0

    def column(self, name: str) -> pd.Series:
        """Return a column of the entries or of the contests, with a value for each entry."""
        if name in self.entries:
            return self.entries[name]
        return self.contests[name].repeat(self.sizes).set_axis(self.entries.index)

    def by_entry(self, names: Iterable[str] | None = None) -> pd.DataFrame:
        """Return some columns, or all, with a row for each entry."""
        names = self.columns if names is None else names
        return self.entries[[]].assign(**{name: self.column(name) for name in names})

    def market(self, name: str) -> pd.DataFrame:
        """Return the outcomes of one market."""
        return self.outcomes[self.outcomes["market"] == name]

    def select(self, chosen: np.ndarray | pd.Series) -> History:
        """Return the history of some contests, given a mask with a value for each."""
        chosen = np.asarray(chosen)
        if chosen.all():
            return self
        contests = self.contests[chosen]
        entries = self.entries[np.repeat(chosen, self.sizes)]
        outcomes = self.outcomes[np.isin(self.outcomes["contest"], contests.index)]
        return History(contests, entries, outcomes, self.sport)

    def between(self, first: date, last: date) -> History:
        """Return the contests from the first day to the last, inclusive."""
        return self.during((first, last))

    def during(self, *periods: Dates) -> History:
        """Return the contests that are in any of the periods."""
        days = self.contests["date"].to_numpy("datetime64[D]")
        chosen = np.zeros(len(days), bool)
        for first, last in periods:
            chosen |= (days >= np.datetime64(first)) & (days <= np.datetime64(last))
        return self.select(chosen)

    def on_days(self, days: Iterable[date]) -> History:
        """Return the contests of some days."""
        wanted = np.array(list(days), "datetime64[D]")
        return self.select(np.isin(self.contests["date"].to_numpy("datetime64[D]"), wanted))

    def without_odds(self) -> History:
        """Return the same history as if there were no odds on who wins."""
        odds = self.outcomes["odds"].mask(self.outcomes["market"] == WIN)
        return History(self.contests, self.entries, self.outcomes.assign(odds=odds), self.sport)

    def span(self, first: date, last: date) -> Span:
        """Return the contests from the first day to the last as plain arrays, for compiled code."""
        day = self.contests["date"].to_numpy("datetime64[D]").astype(np.int32)
        start = np.append(0, np.cumsum(self.sizes))
        competitor = self.entries["competitor"].array.codes
        performance = self.entries["performance"].to_numpy()
        return Span(day, start, competitor, performance).between(first, last)
