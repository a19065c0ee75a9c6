"""Choose the model for each book of a card, using nothing from its day or later."""

import logging
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.labels import listed
from hodgerank.market.gains import book_logliks, compare_models
from hodgerank.market.longshots import with_twins_gains
from hodgerank.market.names import MARKET, ODDS, features_of, ratings_in, tested_pairs
from hodgerank.market.parameters import BootstrapParameters
from hodgerank.market.verdicts import BETTER, LEAK, NEGLIGIBLE, SMALLEST_GAIN, judged
from hodgerank.ratings.registry import with_forecaster
from hodgerank.study.prediction.card import Card
from hodgerank.study.prediction.finished_study import FinishedStudy

log = logging.getLogger(__name__)

UNPROVEN = (
    "No rating added more than chance to the odds in the holdout's {contests} before the card, so "
    "these are the market's own chances, less any bias that it had in training, and nothing is "
    "staked. To use a model regardless, name it."
)
TOO_SMALL = (
    "The gain of {ratings} over the odds in the holdout's {contests} before the card is "
    "negligible, so these are the market's own chances, less any bias that it had in training, and "
    "nothing is staked. To use a model regardless, name it."
)
LEAKING = (
    "The gain of {ratings} over the odds is so large that it is likely a leak, which a card would "
    "not have, so no model that uses it is staked. Read the report; to use such a model "
    "regardless, name it."
)


class Choice(NamedTuple):
    model: str
    warning: str = ""  # says why it is `odds`, or a lesser model


def named_model(study: FinishedStudy, card: Card, model: str) -> np.ndarray:
    """Return `model` for each outcome, if the study has it and the card has what it needs."""
    models = study.models
    if model not in models:
        raise InputError(f"the study has no model `{model}`: it has {', '.join(models)}")
    uses_odds = MARKET in models[model]
    if uses_odds and not card.priced.all():
        message = study.history.sport.say(
            "the model `{model}` needs every {entrant}'s odds, which {contest} {id} lacks, "
            "or has in an impossible book",
            model=model,
            id=card.contest_ids(~card.priced)[0],
        )
        raise InputError(message)
    if not uses_odds and card.priced.any():
        message = (
            "`%s` ignores the odds, so it sees an edge wherever it knows less than the market."
        )
        log.warning(message, model)
    return np.full(len(card.outcomes), model, object)


def default_models(study: FinishedStudy, card: Card) -> np.ndarray:
    """Return each outcome's model: the `proven_model` if it is priced, else the `best_rating`."""
    models = np.full(len(card.outcomes), best_rating(study), object)
    if study.config.baseline != ODDS:
        return models

    models = np.where(card.priced, proven_models(study, card), models)
    _report_unpriced(card)
    return models


def proven_models(study: FinishedStudy, card: Card) -> np.ndarray:
    """Return each priced outcome's `proven_model`, and warn of why it is no better one."""
    models = np.full(len(card.outcomes), ODDS, object)
    # Days that follow the same part of the holdout share one choice.
    earlier_rows = study.fit.tables["holdout"]["date"].searchsorted(card.outcomes["date"])
    warnings = []
    for rows in np.unique(earlier_rows[card.priced]):
        choice = proven_model(study, rows)
        models[earlier_rows == rows] = choice.model
        if choice.warning and choice.warning not in warnings:
            warnings.append(choice.warning)
    where = f"{study.market.capitalize()}: " if len(study.fits) > 1 else ""
    for warning in warnings:
        log.warning("%s%s", where, warning)
    return models


def ratings_used(models: np.ndarray) -> list[str]:
    """List the ratings and ranks in some of the study's models."""
    return ratings_in({model: features_of(model) for model in sorted(set(models))})


def _report_unpriced(card: Card) -> None:
    if not card.priced.any():
        log.info(
            "Forecast without odds, as the card has no usable ones. "
            "If it has, name their column under `columns`."
        )
    elif not card.priced.all():
        message = card.history.sport.say(
            "Forecast without odds, as a {entrant} has none or the book is impossible: "
            "{contest} {ids}.",
            ids=listed(card.contest_ids(~card.priced)),
        )
        log.info(message)


def best_rating(study: FinishedStudy) -> str:
    """Return the rating that fits the training dates best. One with a forecaster comes first."""
    loglik = study.fit.tables["models"].set_index("model")["train_loglik"]
    candidates = with_forecaster(study.config.ratings) or study.config.ratings
    return max(candidates, key=lambda name: loglik[name])


def proven_model(study: FinishedStudy, rows: int) -> Choice:
    """Choose the model that gained most over the odds in the holdout's first `rows` outcomes.

    Its last term's verdict must be "better", and it must beat the odds by more than a negligible
    gain. No model may use a rating whose gain is likely a leak. If none passes, the choice is
    `odds`.
    """
    sport = study.history.sport
    if not rows or not tested_pairs(study.models):
        return Choice(ODDS, sport.say(UNPROVEN))
    gains = _judged_gains(study, rows)
    leaks = gains["term"][gains["verdict"] == LEAK].unique().tolist()

    models = study.models
    proven = {}
    for model, baseline in tested_pairs(models):
        if MARKET not in models[model] or set(leaks) & set(models[model]):
            continue
        over_odds = gains.loc[(model, ODDS)]
        beats_odds = over_odds["delta_r2_low"] > 0 and over_odds["delta_loglik"] >= SMALLEST_GAIN
        if gains.loc[(model, baseline), "verdict"] == BETTER and beats_odds:
            proven[model] = over_odds["delta_r2"]

    best = max(proven, key=lambda model: proven[model], default=ODDS)
    if leaks:
        return Choice(best, sport.say(LEAKING, ratings=listed(leaks)))
    if proven:
        return Choice(best)
    is_slight = (gains["verdict"] == NEGLIGIBLE) & (gains["delta_r2"] > 0) & gains["with_odds"]
    if is_slight.any():
        return Choice(best, sport.say(TOO_SMALL, ratings=listed(gains["term"][is_slight].unique())))
    return Choice(best, sport.say(UNPROVEN))


def _judged_gains(study: FinishedStudy, rows: int) -> pd.DataFrame:
    """Judge each model against its baseline and the odds, on the holdout's first `rows`."""
    tables = study.fit.tables
    models = study.models
    tested = tested_pairs(models)
    over_odds = [(model, ODDS) for model, _ in tested if (model, ODDS) not in tested]
    holdout = tables["holdout"][:rows]
    bootstrap = study.config.group(BootstrapParameters)
    logliks = book_logliks(holdout, tables["probabilities"][:rows])
    gains = compare_models(tested + over_odds, logliks, bootstrap)
    gains = with_twins_gains(gains, holdout, tables["twins"][:rows], bootstrap)

    periods = tables["periods"].set_index("period")[["contests", "days"]]
    periods.loc["holdout"] = [len(logliks), logliks["date"].nunique()]
    markets = len(study.config.markets)
    table = judged(gains, models, periods, tested, simulated=study.simulated, markets=markets)
    return table.set_index(["model", "baseline"])
