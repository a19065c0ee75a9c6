"""Which of a study's models forecasts each race of a card. Nothing from the race's day or later has a say."""

import logging

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.market.models import compare
from hodgerank.market.names import MARKET, ODDS, UNIFORM, beside_odds, ratings_in
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.races import Races
from hodgerank.prediction.card_names import listed
from hodgerank.prediction.finished_study import FinishedStudy
from hodgerank.ratings.registry import rater_of
from hodgerank.report.findings import BETTER, judged, likely_leaks

log = logging.getLogger(__name__)


def best_rating(study: FinishedStudy) -> str:
    """Return a rating that fits a forecast if the study has one, else the one that fits the training races best."""
    loglik = study.tables["models"].set_index("model")["train_loglik"]
    return max(study.config.ratings, key=lambda name: (rater_of(name).FITS_FORECAST, loglik[name]))


def proven_model(study: FinishedStudy, day: pd.Timestamp) -> str:
    """Return the model that gained most over the odds in the holdout's races before `day`, or else `odds`.

    A gain counts only if the report would call it more than chance, which allows for the number of ratings tried.
    """
    earlier = study.tables["holdout"]["date"] < day
    if not earlier.any():
        return ODDS
    runs, probabilities = study.tables["holdout"][earlier], study.tables["probabilities"][earlier]
    races, won, ratings = Races.of(runs), runs["won"].to_numpy(), ratings_in(study.config.model_features)
    logliks = {model: races.sum(won * np.log(p.to_numpy().clip(1e-300))) for model, p in probabilities.items()}
    logliks[UNIFORM] = -np.log(races.size)
    pairs, days = [(beside_odds(rating), ODDS) for rating in ratings], runs["date"].to_numpy()[races.start]
    periods = study.tables["periods"].set_index("period")[["races", "days"]]
    periods.loc["holdout"] = [len(races), len(set(days))]
    gains = judged(compare(pairs, logliks, days, study.config.group(BootstrapParameters)), ratings, periods)
    proven = gains[gains["verdict"] == BETTER]
    if not study.simulated and likely_leaks(proven).any():
        log.warning("The model's gain over the odds is so large that it is likely a leak: read the report first.")
    return proven["delta_r2"].idxmax()[0] if len(proven) else ODDS


def default_models(study: FinishedStudy, card: pd.DataFrame, priced: np.ndarray) -> np.ndarray:
    """Return each runner's model: a proven one or the odds where its race is `priced`, else the best rating alone."""
    proven = {day: proven_model(study, day) for day in card["date"][priced].unique()}
    if ODDS in proven.values():
        log.warning(
            "No rating added more than chance to the odds in the holdout's races before the card, so these are the "
            "market's own chances and nothing is staked. To use a model regardless, name it."
        )
    if card["odds"].isna().all():
        log.info("Forecast without odds, as the card has none. If it has, name their column under `columns`.")
    elif not priced.all():
        log.info("Forecast without odds, as a runner has none: race %s.", listed(card["race_id"][~priced].unique()))
    return np.where(priced, card["date"].map(proven).astype(object), best_rating(study))


def named_model(study: FinishedStudy, card: pd.DataFrame, priced: np.ndarray, model: str) -> np.ndarray:
    """Return `model` for each runner, after checking that the study has it and that the card has what it needs."""
    models = study.config.model_features
    if model not in models:
        raise InputError(f"the study has no model `{model}`: it has {', '.join(models)}")
    if MARKET in models[model] and not priced.all():
        unpriced = card["race_id"][~priced].iloc[0]
        raise InputError(f"the model `{model}` needs every runner's odds, which race {unpriced} lacks")
    if MARKET not in models[model] and priced.any():
        log.warning("`%s` ignores the odds, so it sees an edge wherever it knows less than the market.", model)
    return np.full(len(card), model, object)


def beyond_training(study: FinishedStudy, rows: pd.DataFrame, models: np.ndarray) -> np.ndarray:
    """Say for each runner whether its race's model meets a rating far outside those that it was trained on."""
    races, features, limits = Races.of(rows), study.config.model_features, study.tables["limits"]
    outside = np.zeros(len(rows), bool)
    for model in set(models):
        for name in set(features[model]) - {MARKET}:
            outside |= (models == model) & (rows[name].abs() > limits[name].item()).to_numpy()
    if outside.any():
        log.warning(
            "The models were trained on next to no ratings as far from the rest of the race as those of %s. Their "
            "races get no stake, and by default the market's chances.",
            listed(rows["horse"][outside].unique()),
        )
    return races.spread(races.sum(outside) > 0)
