"""The forecaster of `form`.

The config imports this module, so its methods import pandas and the compiled code themselves.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from hodgerank.ratings.forecaster import Forecast, Forecaster, RatedOutcomes
from hodgerank.ratings.form.parameters import ForecastParameters

if TYPE_CHECKING:
    import pandas as pd


class FormForecaster(Forecaster[ForecastParameters]):
    """Turns the features of `FormRater` into each outcome's chance of winning."""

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
