"""A user's own rating: any column of numbers in the results that is known before the race."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from hodgerank.contests.history import read_runs
from hodgerank.errors import InputError
from hodgerank.ratings.interface import DayInputs, RatedDays, Rater, RatingJob
from hodgerank.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from hodgerank.contests.sport import Sport
    from hodgerank.ratings.calendar import Calendar


class ColumnSettings(Settings):
    """A column has none."""


class ColumnRater(Rater[ColumnSettings]):
    """Takes each name in `ratings` that no other rater has. An empty cell leaves the runner unrated."""

    KIND = "column"
    RATINGS: ClassVar = {}
    SETTINGS = ColumnSettings

    @classmethod
    def describe(cls, rating: str) -> str:
        return "a column of the results, taken to be known before the race"

    def card_columns(self, runs: "pd.DataFrame") -> list[str]:
        from hodgerank.ratings.factors import find_column

        return [find_column(runs, name, "ratings") for name in self.ratings]

    def check(self, runs: "pd.DataFrame", periods: Sequence[tuple[date, date]]) -> None:
        from hodgerank.ratings.leaks import check_columns

        self._values(runs)  # refuses a column of text
        for period in periods:
            check_columns(runs, self.card_columns(runs), period, "ratings")

    def check_modelled(self, runs: "pd.DataFrame", period: str) -> None:
        for name, values in self._values(runs).items():
            if not (values.groupby(runs["race_id"], observed=True).nunique() > 1).any():
                raise InputError(
                    f"`ratings` names `{name}`, but no race of `{period}` has two runners that differ in it"
                )

    def day_inputs(self, calendar: "Calendar") -> list[DayInputs]:
        from hodgerank.ratings.calendar import digest, row_hashes

        hashes = row_hashes(calendar.runs[["race_id", "horse"]].join(self._values(calendar.runs)))
        return [DayInputs(digest(hashes[rows]), 0) for rows in calendar.rows]

    def rate(self, job: RatingJob) -> RatedDays:
        runs = read_runs(job.history)
        wanted = np.isin(
            runs["date"].to_numpy("datetime64[D]"), np.array(job.days, "datetime64[D]")
        )
        return RatedDays(
            {name: values.to_numpy()[wanted] for name, values in self._values(runs).items()}
        )

    def standings(
        self, runs: "pd.DataFrame", day: "pd.Timestamp", sport: "Sport"
    ) -> dict[str, "pd.DataFrame"]:
        """Give each horse its latest value."""
        return {"horse": self._values(runs).groupby(runs["horse"].astype(str)).last()}

    def _values(self, runs: "pd.DataFrame") -> "pd.DataFrame":
        from hodgerank.ratings.factors import checked_numbers

        columns = zip(self.ratings, self.card_columns(runs), strict=True)
        return runs[[]].assign(
            **{name: checked_numbers(runs, column, "ratings") for name, column in columns}
        )
