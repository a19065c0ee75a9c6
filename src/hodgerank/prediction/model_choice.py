"""Which of a study's models forecasts each race of a card. Nothing from the race's day or later has a say."""

import logging

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.market.models import compare
from hodgerank.market.names import MARKET, ODDS, UNIFORM, columns_of, tested_pairs
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.races import Races
from hodgerank.prediction.card_names import listed
from hodgerank.prediction.finished_study import FinishedStudy
from hodgerank.ratings.registry import rater_of
from hodgerank.report.findings import BETTER, judged, likely_leaks
from hodgerank.study.planning.selection import chosen_runs

log = logging.getLogger(__name__)


def best_rating(study: FinishedStudy) -> str:
    """Return a rating that fits a forecast if the study has one, else the one that fits the training races best."""
    loglik = study.tables["models"].set_index("model")["train_loglik"]
    return max(study.config.ratings, key=lambda name: (rater_of(name).FITS_FORECAST, loglik[name]))


def proven_model(study: FinishedStudy, day: pd.Timestamp) -> tuple[str, str]:
    """Return the model that gained most over the odds in the holdout's races before `day`, or else `odds`.

    It must beat the odds, and the report must call its last term's gain more than chance, which allows for the number
    of models tried. On real results, no model may use a rating whose gain is likely a leak. The second result is a
    warning that says why `odds`, or a lesser model, was chosen.
    """
    unproven = (
        "No rating added more than chance to the odds in the holdout's races before the card, so these are the "
        "market's own chances and nothing is staked. To use a model regardless, name it."
    )
    earlier, models = study.tables["holdout"]["date"] < day, study.config.model_features
    if not earlier.any():
        return ODDS, unproven
    runs, probabilities = study.tables["holdout"][earlier], study.tables["probabilities"][earlier]
    races, won, tested = Races.of(runs), runs["won"].to_numpy(), tested_pairs(models)
    logliks = {model: races.sum(won * np.log(p.to_numpy().clip(1e-300))) for model, p in probabilities.items()}
    logliks[UNIFORM] = -np.log(races.size)
    pairs = list(dict.fromkeys([*tested, *((model, ODDS) for model, _ in tested)]))
    days, periods = runs["date"].to_numpy()[races.start], study.tables["periods"].set_index("period")[["races", "days"]]
    periods.loc["holdout"] = [len(races), len(set(days))]
    gains = judged(compare(pairs, logliks, days, study.config.group(BootstrapParameters)), models, periods)
    leaks = [] if study.simulated else gains["term"][likely_leaks(gains)].unique().tolist()
    proven = {
        model: gains.loc[(model, ODDS), "delta_r2"]
        for model, baseline in tested
        if MARKET in models[model] and not set(leaks) & set(models[model])
        if gains.loc[(model, baseline), "verdict"] == BETTER and gains.loc[(model, ODDS), "delta_r2_low"] > 0
    }
    warning = "" if proven else unproven
    if leaks:
        warning = (
            f"The gain of {listed(leaks)} over the odds is so large that it is likely a leak, which a card would not "
            "have, so no model that uses it is staked. Read the report; to use such a model regardless, name it."
        )
    return max(proven, key=proven.__getitem__, default=ODDS), warning


def default_models(study: FinishedStudy, card: pd.DataFrame, priced: np.ndarray) -> np.ndarray:
    """Return each runner's model: a proven one or the odds where its race is `priced`, else the best rating alone."""
    if study.config.baseline != ODDS:
        return np.full(len(card), best_rating(study), object)
    choices = {day: proven_model(study, day) for day in card["date"][priced].unique()}
    proven = {day: model for day, (model, _) in choices.items()}
    for warning in dict.fromkeys(warning for _, warning in choices.values() if warning):
        log.warning("%s", study.sport.say(warning))
    if card["odds"].isna().all():
        log.info("Forecast without odds, as the card has no usable ones. If it has, name their column under `columns`.")
    elif not priced.all():
        note = "Forecast without odds, as a runner has none or the book is impossible: race %s."
        log.info(note, listed(card["race_id"][~priced].unique()))
    return np.where(priced, card["date"].map(proven).astype(object), best_rating(study))


def named_model(study: FinishedStudy, card: pd.DataFrame, priced: np.ndarray, model: str) -> np.ndarray:
    """Return `model` for each runner, after checking that the study has it and that the card has what it needs."""
    models = study.config.model_features
    if model not in models:
        raise InputError(f"the study has no model `{model}`: it has {', '.join(models)}")
    if MARKET in models[model] and not priced.all():
        unpriced = card["race_id"][~priced].iloc[0]
        raise InputError(
            f"the model `{model}` needs every runner's odds, which race {unpriced} lacks, or has in an impossible book"
        )
    if MARKET not in models[model] and priced.any():
        log.warning("`%s` ignores the odds, so it sees an edge wherever it knows less than the market.", model)
    return np.full(len(card), model, object)


def outside_filter(study: FinishedStudy, card: pd.DataFrame) -> np.ndarray:
    """Say for each runner whether its race is of a kind that the study's `only` left out of the models."""
    try:
        outside = ~chosen_runs(card, study.config.only)
    except InputError as error:
        raise InputError(str(error).replace("the results", "the card")) from None
    if outside.any():
        note = "The models were tested on other races than these (`only`), so they get no stake: race %s."
        log.warning(note, listed(card["race_id"][outside].unique()))
    return outside


def between_strangers(recent: pd.DataFrame, card: pd.DataFrame) -> np.ndarray:
    """Say for each outcome whether neither side of its match has a recent result, as in a league never studied."""
    races = Races.of(card)
    strangers = races.spread(races.sum(card["horse"].isin(recent["horse"].unique()).to_numpy()) == 0)
    if count := int(strangers[races.start].sum()):
        log.warning("Neither side is known in %d of the matches, which get no stake.", count)
    return strangers


def beyond_training(study: FinishedStudy, rows: pd.DataFrame, models: np.ndarray) -> np.ndarray:
    """Say for each runner whether its race's model meets a rating far outside those that it was trained on."""
    races, features, limits = Races.of(rows), study.config.model_features, study.tables["limits"]
    outside = np.zeros(len(rows), bool)
    for model in set(models):
        for name in set(columns_of(features[model], limits)) - {MARKET}:
            outside |= (models == model) & (rows[name].abs() > limits[name].item()).to_numpy()
    if outside.any():
        log.warning(
            "The models were trained on next to no ratings as far from the rest of the race as those of %s. Their "
            "races get no stake, and by default the market's chances.",
            listed(rows["horse"][outside].unique()),
        )
    return races.spread(races.sum(outside) > 0)
