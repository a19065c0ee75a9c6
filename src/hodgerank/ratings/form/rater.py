"""The rater of `form`.

The config imports this module, so its methods import pandas and the compiled code themselves.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from hodgerank.contests.history import Dates, History
from hodgerank.contests.names import result_name
from hodgerank.errors import InputError
from hodgerank.ratings.form.parameters import FormParameters
from hodgerank.ratings.interface import RatedDays, Rater, RatingJob

if TYPE_CHECKING:
    import pandas as pd

    from hodgerank.ratings.calendar import Calendar

CARD_COLUMNS = ("weight", "distance", "best_of")  # each is read where the results have it
PAIRS_PER_ENTRY = 7  # an entry in a day's window costs as much as so many of HodgeRank's pairs


class FormRater(Rater[FormParameters]):
    """Gives each entry a score, and many features that `FormForecaster` turns into a forecast."""

    KIND = "form"
    RATINGS: ClassVar = {
        "form": "a forecast from margins, past odds and any factors, "
        "made without the odds of the {contest} itself"
    }
    SETTINGS = FormParameters
    NEEDS_LINKS = True

    def rate(self, job: RatingJob) -> RatedDays:
        from hodgerank.ratings.form.daily import rate_form

        return rate_form(job.history, job.days, self.settings, job.solver)

    @property
    def window_days(self) -> float:
        return self.settings.form_window_days

    @property
    def decay_days(self) -> float:
        return self.settings.form_decay_days

    def card_columns(self, history: History) -> list[str]:
        from hodgerank.ratings.factors import named_columns

        own = [name for name in CARD_COLUMNS if name in history.columns]
        of_factors = named_columns(history, self.settings.factors)
        return own + [name for name in of_factors if name not in own]

    def result_columns(self, history: History) -> list[str]:
        from hodgerank.ratings.factors import find_columns

        return find_columns(history, self.settings.after_race, "after_race")

    def daily_pairs(self, calendar: Calendar) -> np.ndarray:
        entries = calendar.window_sums(np.diff(calendar.starts), self.window_days)
        return PAIRS_PER_ENTRY * entries

    def check(self, history: History, periods: Sequence[Dates]) -> None:
        from hodgerank.ratings.factors import checked_numbers
        from hodgerank.ratings.leaks import check_factors

        for column in self.result_columns(history):
            values = checked_numbers(history, column, "after_race")
            if np.isnan(values).all():
                raise InputError(f"`after_race` names `{result_name(column)}`, which is empty")
        for period in periods:
            check_factors(history, self.settings.factors, period)

    def unrated(self, rated: pd.DataFrame) -> np.ndarray:
        return rated["newcomer"].to_numpy(bool)

    def standings(self, history: History, day: date) -> dict[str, pd.DataFrame]:
        from hodgerank.ratings.form.standings import all_scores

        return all_scores(history, day, self.settings)

    def measurements(self, history: History, day: date) -> dict[str, pd.Series]:
        from hodgerank.ratings.form.standings import all_measurements

        return all_measurements(history, day, self.settings)
