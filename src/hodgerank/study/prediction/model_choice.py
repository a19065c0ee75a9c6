"""Choose the model that forecasts each race of a card, using nothing from the race's day or later."""

import logging
from functools import cache, partial

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.market.gains import compare_models, race_logliks
from hodgerank.market.names import MARKET, ODDS, tested_pairs
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.study.prediction.card_names import listed
from hodgerank.study.prediction.finished_study import FinishedStudy
from hodgerank.ratings.registry import rater_of
from hodgerank.study.report.verdicts import BETTER, judged, likely_leaks

log = logging.getLogger(__name__)


def best_rating(study: FinishedStudy) -> str:
    """Return a rating that fits a forecast if the study has one, else the one that fits the training races best."""
    loglik = study.tables["models"].set_index("model")["train_loglik"]
    return max(study.config.ratings, key=lambda name: (rater_of(name).FITS_FORECAST, loglik[name]))


def proven_model(study: FinishedStudy, rows: int) -> tuple[str, str]:
    """Return the model that gained most over the odds in the holdout's first `rows` runs, or else `odds`.

    It must beat the odds, and the report must call its last term's gain more than chance, which allows for the number
    of models tried. On real results, no model may use a rating whose gain is likely a leak. The second result is a
    warning that says why `odds`, or a lesser model, was chosen.
    """
    unproven = (
        "No rating added more than chance to the odds in the holdout's races before the card, so these are the "
        "market's own chances and nothing is staked. To use a model regardless, name it."
    )
    if not rows:
        return ODDS, unproven
    models, tested = study.config.model_features, tested_pairs(study.config.model_features)
    logliks = race_logliks(study.tables["holdout"][:rows], study.tables["probabilities"][:rows])
    pairs = list(dict.fromkeys([*tested, *((model, ODDS) for model, _ in tested)]))
    periods = study.tables["periods"].set_index("period")[["races", "days"]]
    periods.loc["holdout"] = [len(logliks), logliks["date"].nunique()]
    gains = judged(
        compare_models(pairs, logliks, study.config.group(BootstrapParameters)), models, periods
    )
    leaks = [] if study.simulated else gains["term"][likely_leaks(gains)].unique().tolist()
    proven = {
        model: gains.loc[(model, ODDS), "delta_r2"]
        for model, baseline in tested
        if MARKET in models[model] and not set(leaks) & set(models[model])
        if gains.loc[(model, baseline), "verdict"] == BETTER
        and gains.loc[(model, ODDS), "delta_r2_low"] > 0
    }
    warning = "" if proven else unproven
    if leaks:
        warning = (
            f"The gain of {listed(leaks)} over the odds is so large that it is likely a leak, which a card would not "
            "have, so no model that uses it is staked. Read the report; to use such a model regardless, name it."
        )
    return max(proven, key=proven.__getitem__, default=ODDS), warning


def default_models(study: FinishedStudy, card: pd.DataFrame) -> np.ndarray:
    """Return each runner's model: a proven one or the odds where its race has odds, else the best rating alone."""
    if study.config.baseline != ODDS:
        return np.full(len(card), best_rating(study), object)
    priced, choice_after = card["odds"].notna(), cache(partial(proven_model, study))
    held_out = study.tables["holdout"]["date"]
    choices = {day: choice_after((held_out < day).sum()) for day in card["date"][priced].unique()}
    proven = {day: model for day, (model, _) in choices.items()}
    for warning in dict.fromkeys(warning for _, warning in choices.values() if warning):
        log.warning("%s", study.sport.say(warning))
    if not priced.any():
        log.info(
            "Forecast without odds, as the card has no usable ones. If it has, name their column under `columns`."
        )
    elif not priced.all():
        note = "Forecast without odds, as a runner has none or the book is impossible: race %s."
        log.info(note, listed(card["race_id"][~priced].unique()))
    return np.where(priced, card["date"].map(proven).astype(object), best_rating(study))


def named_model(study: FinishedStudy, card: pd.DataFrame, model: str) -> np.ndarray:
    """Return `model` for each runner, after checking that the study has it and that the card has what it needs."""
    models, priced = study.config.model_features, card["odds"].notna()
    if model not in models:
        raise InputError(f"the study has no model `{model}`: it has {', '.join(models)}")
    if MARKET in models[model] and not priced.all():
        unpriced = card["race_id"][~priced].iloc[0]
        raise InputError(
            f"the model `{model}` needs every runner's odds, which race {unpriced} lacks, or has in an impossible book"
        )
    if MARKET not in models[model] and priced.any():
        log.warning(
            "`%s` ignores the odds, so it sees an edge wherever it knows less than the market.",
            model,
        )
    return np.full(len(card), model, object)
