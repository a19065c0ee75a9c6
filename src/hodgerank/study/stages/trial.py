"""The stage that scores one rater's settings, by walking forward inside the training dates."""

import pandas as pd

from hodgerank.contests.history import History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.names import WIN
from hodgerank.contests.usable import usable_outcomes
from hodgerank.market.names import Models, ratings_in
from hodgerank.market.walk_forward import Sample, book_dates, fold_starts, validate, validation_cuts
from hodgerank.ratings.rated import Ratings
from hodgerank.ratings.registry import make_forecasters, make_raters
from hodgerank.study.model_inputs import feature_table, walk_forward, with_dates
from hodgerank.study.selection import modelled
from hodgerank.study.settings import FitSettings
from hodgerank.study.trust import discounted, find_trust


def score_trial(
    history: History, rated: Ratings, settings: FitSettings, models: Models
) -> pd.DataFrame:
    """Score some models of the market on who wins. Nothing after `train` is read.

    Args:
        history: The results.
        rated: One rater's ratings of every entry on the days of `train`.
        settings: The candidate's settings, with `train` filled in.
        models: The features of each model, which use only that rater's ratings.

    Returns:
        A row for each scored book: its `date`, and its log-likelihood under each model and under
        `uniform`.
    """
    assert settings.train
    everything = history
    history = modelled(history.during(settings.train), settings.only, settings.baseline)
    outcomes = with_dates(history, usable_outcomes(history, WIN))

    names = ratings_in(models)
    forecasters = make_forecasters(names, dict(settings), WIN)
    starts = fold_starts(book_dates(outcomes))
    forecasts, _ = walk_forward(forecasters, history, outcomes, rated, starts)
    features = feature_table(history, outcomes, rated, names, MARKETS[WIN], forecasts)
    trust = find_trust(everything, outcomes, make_raters(names, dict(settings)))
    features = discounted(features, outcomes, trust)

    sample = Sample(outcomes, features, [forecaster.RATING for forecaster in forecasters])
    return validate(sample, validation_cuts(sample, len(outcomes)), models)
