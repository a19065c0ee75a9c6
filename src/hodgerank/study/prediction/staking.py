"""Size the stakes on a card, and find the contests unlike those on which the models were tested."""

import logging

import numpy as np
import pandas as pd

from hodgerank.contests.slates import with_slates
from hodgerank.errors import InputError
from hodgerank.market.betting import Bookmaker
from hodgerank.market.names import MARKET, columns_of
from hodgerank.market.parameters import StakingParameters
from hodgerank.market.strategies import KELLY, STRATEGIES
from hodgerank.ratings.factors import find_column
from hodgerank.study.prediction.card import CARD_MARKET, Card
from hodgerank.study.prediction.card_names import listed
from hodgerank.study.prediction.card_ratings import RatedCard
from hodgerank.study.prediction.finished_study import FinishedStudy
from hodgerank.study.selection import chosen_contests

log = logging.getLogger(__name__)


def kelly_stakes(
    study: FinishedStudy, card: Card, chance: np.ndarray, unstaked: np.ndarray
) -> np.ndarray:
    """Return Kelly's stakes, from the whole bank in each slate. A book that lacks odds has NaN."""
    sport = study.history.sport
    outcomes = with_slates(card.history, card.outcomes)
    bookmaker = Bookmaker(outcomes, CARD_MARKET, study.config.group(StakingParameters))
    closed = card.contest_ids(~bookmaker.open)
    if closed:
        template = "No stake, as the book is under `min_book` or impossible: {contest} {ids}."
        log.info(sport.say(template, ids=listed(closed)))

    stakes = bookmaker.stakes(STRATEGIES[KELLY], chance, wanted=~unstaked)
    stakes[card.books.spread(np.isnan(bookmaker.total))] = np.nan
    if np.nansum(stakes):
        template = "Stakes are for a bank of {bank:g} at each {contest}."
        if len(bookmaker.slates) < len(bookmaker.contests):
            template = "Stakes are for a bank of {bank:g}, which {contests} that may overlap share."
        if sport.final_odds:
            template += " The study tested final odds, which yours are not."
        log.info(sport.say(template, bank=study.config.bank))
    return stakes


def untested_outcomes(
    study: FinishedStudy,
    card: Card,
    rated: RatedCard,
    features: pd.DataFrame,
    models: np.ndarray,
) -> np.ndarray:
    """Flag the outcomes of each contest that gets no stake, and warn of why.

    Args:
        study: The study.
        card: The card.
        rated: The card as it was rated.
        features: Its table of features.
        models: The model of each outcome.
    """
    flagged = _outside_filter(study, card)
    flagged |= _beyond_training(study, rated, features, models)
    return card.whole_contests(flagged)


def _outside_filter(study: FinishedStudy, card: Card) -> np.ndarray:
    """Flag the outcomes of contests that the study's `only` would leave out of the models."""
    for name in study.config.only or ():
        try:
            find_column(card.history, name, "only")
        except InputError:
            message = f"`only` names `{name}`, which is not a column of the card: add it"
            raise InputError(message) from None

    left_out = card.history.contests.index[~chosen_contests(card.history, study.config.only)]
    outside = np.isin(card.outcomes["contest"], left_out)
    if outside.any():
        message = study.history.sport.say(
            "The models were tested on other {contests} than these (`only`), so they get no stake: "
            "{contest} {ids}.",
            ids=listed(card.contest_ids(outside)),
        )
        log.warning(message)
    return outside


def _beyond_training(
    study: FinishedStudy, card: RatedCard, features: pd.DataFrame, models: np.ndarray
) -> np.ndarray:
    """Flag the outcomes with a feature far outside those that their model was trained on."""
    limits = study.fit.tables["limits"]
    outside = np.zeros(len(features), bool)
    for model in set(models):
        columns = columns_of(study.config.model_features[model], limits)
        for name in set(columns) - {MARKET}:
            is_extreme = np.abs(features[name].to_numpy()) > limits[name].item()
            outside |= (models == model) & is_extreme
    if outside.any():
        message = study.history.sport.say(
            "The ratings of {names} are further from the rest of the {contest} than almost any in "
            "training. Their {contests} get no stake, and by default the market's chances.",
            names=listed(card.outcomes["selection"][outside].unique()),
        )
        log.warning(message)
    return outside
