"""A user's own rating: any column of numbers in the results that is known before the contest.

The config imports every rater and must load quickly, so the modules that need pandas are imported
inside the methods.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, ClassVar

from hodgerank.contests.history import Dates, History
from hodgerank.errors import InputError
from hodgerank.ratings.interface import RatedDays, Rater, RatingJob
from hodgerank.settings import Settings

if TYPE_CHECKING:
    import pandas as pd


class ColumnRater(Rater[Settings]):
    """Takes each name in `ratings` that no other rater has. An empty cell is an unrated entry."""

    KIND = "column"
    RATINGS: ClassVar = {}

    @classmethod
    def describe(cls, rating: str) -> str:
        return "a column of the results, taken to be known before the {contest}"

    def rate(self, job: RatingJob) -> RatedDays:
        wanted = job.history.on_days(job.days).entries.index
        values = self._values(job.history).loc[wanted]
        return RatedDays({name: values[name].to_numpy() for name in self.ratings})

    def card_columns(self, history: History) -> list[str]:
        from hodgerank.ratings.factors import find_column

        return [find_column(history, name, "ratings") for name in self.ratings]

    def inputs(self, history: History) -> pd.DataFrame:
        return self._values(history)

    def check(self, history: History, periods: Sequence[Dates]) -> None:
        from hodgerank.ratings.leaks import check_columns

        self._values(history)  # refuses a column of text
        for period in periods:
            check_columns(history, self.card_columns(history), period, "ratings")

    def check_modelled(self, history: History, period: str) -> None:
        distinct = self._values(history).groupby(history.entries["contest"]).nunique()
        for name in self.ratings:
            if not (distinct[name] > 1).any():
                template = (
                    "`ratings` names `{name}`, but no {contest} of `{period}` has two {entrants} "
                    "that differ in it"
                )
                raise InputError(history.sport.say(template, name=name, period=period))

    def standings(self, history: History, day: date) -> dict[str, pd.DataFrame]:
        """Give each competitor its latest value."""
        competitor = history.entries["competitor"].astype(str)
        return {"competitor": self._values(history).groupby(competitor).last()}

    def _values(self, history: History) -> pd.DataFrame:
        """Return a column for each rating, on the index of the entries."""
        from hodgerank.ratings.factors import checked_numbers

        values = history.entries[[]].copy()
        for name, column in zip(self.ratings, self.card_columns(history), strict=True):
            values[name] = checked_numbers(history, column, "ratings")
        return values
