"""The forecaster of `form`.

The config imports this module, so its methods import pandas and the compiled code themselves.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hodgerank.contests.scorelines import Scorelines
from hodgerank.ratings.forecaster import Forecast, Forecaster, RatedMatches, RatedOutcomes
from hodgerank.ratings.form.parameters import ForecastParameters

if TYPE_CHECKING:
    import pandas as pd


class FormForecaster(Forecaster[ForecastParameters]):
    """Turns the features of `FormRater` into each outcome's chance, and a match's scores."""

    RATING = "form"
    MARKET = "win"
    SETTINGS = ForecastParameters

    def fit(self, data: RatedOutcomes) -> str:
        from hodgerank.ratings.form.fit.model import fit_form

        return fit_form(data, self.settings).model_dump_json()

    def forecast(self, fitted: str, data: RatedOutcomes) -> Forecast:
        from hodgerank.ratings.form.fit.model import FormModel

        return FormModel.model_validate_json(fitted).forecast(data)

    def explain(self, fitted: str, data: RatedOutcomes, beside_odds: bool) -> pd.DataFrame:
        from hodgerank.ratings.form.fit.model import FormModel

        return FormModel.model_validate_json(fitted).explain(data, beside_odds)

    def fit_scores(self, data: RatedMatches) -> str | None:
        from hodgerank.ratings.form.fit.scores import fit_scores

        model = fit_scores(data, self.settings)
        return model.model_dump_json() if model else None

    def forecast_scores(self, fitted: str, data: RatedMatches) -> Iterator[Scorelines]:
        from hodgerank.ratings.form.fit.scores import ScoreModel

        return ScoreModel.model_validate_json(fitted).forecast(data)
