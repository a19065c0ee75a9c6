"""Forecast the holdout's books whose stakes came back, which no model is fitted or scored on.

Nobody knew beforehand which they would be, so they are bet on like any others.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.usable import void_outcomes
from hodgerank.market.features import book_features
from hodgerank.market.logit import log_softmax
from hodgerank.market.names import columns_of, ratings_in
from hodgerank.ratings.forecaster import Forecaster
from hodgerank.ratings.rated import Ratings
from hodgerank.study.model_inputs import (
    feature_table,
    forecast_features,
    forecaster_inputs,
    latest_fit,
    stored_fit,
    with_dates,
)
from hodgerank.study.settings import FitSettings
from hodgerank.study.trust import Trust, discounted


def void_chances(
    holdout: History,
    rated: Ratings,
    trust: Trust,
    settings: FitSettings,
    market: str,
    fits: pd.DataFrame,
    first_stage: pd.DataFrame,
    of_lines: Sequence[pd.DataFrame],
) -> pd.DataFrame:
    """Return a column of chances for each model, on the index of the void outcomes.

    Each book is forecast by the latest fit that has no hindsight. `fits` and `first_stage` are the
    tables of those names that `fit_models` describes, as it does the other arguments. `trust` is
    that of `find_trust`, and `of_lines` has the tables of `line_forecasts`.
    """
    models = {model: settings.model_features[model] for model in fits["model"].unique()}
    void = with_dates(holdout, void_outcomes(holdout, market))
    chances = pd.DataFrame(np.nan, void.index, list(models))

    days = np.unique(fits["before"])
    latest = days[latest_fit(days, void["date"])]
    for before, outcomes in void.groupby(latest):
        forecasters = settings.forecasters(market)
        stored = [stored_fit(each, first_stage, before) for each in forecasters]
        forecasts = [*_forecasts(forecasters, stored, holdout, outcomes, rated), *of_lines]
        names = ratings_in(models)
        features = feature_table(holdout, outcomes, rated, names, MARKETS[market], forecasts)
        known = book_features(outcomes, discounted(features, outcomes, trust))
        books = Groups.of(outcomes["book"])
        for model, fit in fits[fits["before"] == before].groupby("model"):
            columns = columns_of(fit["feature"].tolist(), known)
            strength = known[columns].to_numpy() @ fit["estimate"].to_numpy()
            chances.loc[outcomes.index, model] = np.exp(log_softmax(strength, books))
    return chances


def _forecasts(
    forecasters: Sequence[Forecaster],
    stored: Sequence[str],
    history: History,
    outcomes: pd.DataFrame,
    rated: Ratings,
) -> list[pd.DataFrame]:
    forecasts = []
    for forecaster, fitted in zip(forecasters, stored, strict=True):
        data = forecaster_inputs(forecaster, history, outcomes, rated)
        forecasts.append(forecast_features(forecaster, fitted, data))
    return forecasts
