"""The `form` rating: ridge least squares on the differences within races, and a forecast fitted on it."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from hodgerank.contests.history import read_runs, read_sport
from hodgerank.errors import InputError
from hodgerank.market.names import CORRECTION
from hodgerank.ratings.form.parameters import FEATURE, FormParameters
from hodgerank.ratings.interface import Columns, RatedDays, Rater, RatingJob

if TYPE_CHECKING:
    import pandas as pd

    from hodgerank.contests.sport import Sport


class FormRater(Rater[FormParameters]):
    """Gives each runner a score and many features, which `fit` turns into one forecast."""

    KIND = "form"
    RATINGS: ClassVar = {
        "form": "a forecast from margins, past odds and any factors, made without the odds of the race itself"
    }
    SETTINGS = FormParameters
    FIT_SETTINGS = ("market_share",)
    FITS_FORECAST = True
    PAIRS_PER_RUN = 7

    @property
    def window_days(self) -> float:
        return self.settings.form_window_days

    @property
    def decay_days(self) -> float:
        return self.settings.form_decay_days

    def card_columns(self, runs: "pd.DataFrame") -> list[str]:
        from hodgerank.ratings.factors import named_columns

        own = [name for name in ("weight_lb", "distance_m", "best_of") if name in runs]
        return list(dict.fromkeys([*own, *named_columns(runs, self.settings.factors)]))

    def result_columns(self, runs: "pd.DataFrame") -> list[str]:
        from hodgerank.ratings.factors import find_columns

        return find_columns(runs, self.settings.after_race, "after_race")

    def check(self, runs: "pd.DataFrame", periods: Sequence[tuple[date, date]]) -> None:
        from hodgerank.ratings.factors import checked_numbers
        from hodgerank.ratings.leaks import check_factors

        for column in self.result_columns(runs):
            if np.isnan(checked_numbers(runs, column, "after_race")).all():
                raise InputError(f"`after_race` names `{column}`, which is empty")
        for period in periods:
            check_factors(runs, self.settings.factors, period)

    def rate(self, job: RatingJob) -> RatedDays:
        from hodgerank.ratings.form.daily import rate_form

        runs = read_runs(job.history)
        runs = runs[runs["date"] <= np.datetime64(job.days[-1])]
        rated = rate_form(runs, job.days, self.settings, job.solver, read_sport(job.history))
        return RatedDays({name: rated[name].to_numpy() for name in rated})

    def standings(
        self, runs: "pd.DataFrame", day: "pd.Timestamp", sport: "Sport"
    ) -> dict[str, "pd.DataFrame"]:
        from hodgerank.ratings.form.standings import all_scores

        return all_scores(runs, day, self.settings, sport)

    def unrated(self, rows: "pd.DataFrame") -> np.ndarray:
        return rows[f"{FEATURE}newcomer"].to_numpy(bool)

    def fit(self, rows: "pd.DataFrame") -> str:
        from hodgerank.ratings.form.model import fit_form

        return fit_form(rows, self.settings).model_dump_json()

    def forecast(self, fitted: str, rows: "pd.DataFrame") -> Columns:
        from hodgerank.ratings.form.model import FormModel

        alone, correction = FormModel.model_validate_json(fitted).strengths(rows)
        return {"form": alone, "form" + CORRECTION: correction}

    def explain(self, fitted: str, rows: "pd.DataFrame", column: str) -> "pd.DataFrame":
        from hodgerank.ratings.form.model import FormModel

        return FormModel.model_validate_json(fitted).parts(
            rows, beside_odds=column.endswith(CORRECTION)
        )
