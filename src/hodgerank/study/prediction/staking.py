"""Size the stakes on a card, and find the races that are unlike those on which the models were tested."""

import logging

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.market.betting import Market
from hodgerank.market.names import MARKET, columns_of
from hodgerank.market.parameters import StakingParameters
from hodgerank.market.races import Races
from hodgerank.market.strategies import KELLY, STRATEGIES
from hodgerank.study.prediction.card_names import listed
from hodgerank.study.prediction.finished_study import FinishedStudy
from hodgerank.study.selection import chosen_runs

log = logging.getLogger(__name__)


def kelly_stakes(
    study: FinishedStudy, card: pd.DataFrame, chance: np.ndarray, unstaked: np.ndarray
) -> np.ndarray:
    """Return Kelly's stakes, from the same bank in each race. They are NaN in a race where a runner lacks odds."""
    market = Market(card, study.config.group(StakingParameters))
    if closed := card["race_id"][~market.open].unique().tolist():
        log.info(
            "No stake, as the book is under `min_book` or impossible: race %s.", listed(closed)
        )
    stakes = market.stakes(STRATEGIES[KELLY], chance) * ~unstaked
    stakes[market.races.spread(np.isnan(market.book))] = np.nan
    if np.nansum(stakes):
        caveat = " The study tested final odds, which yours are not." * study.sport.is_racing
        log.info("Stakes are for a bank of %g at each race.%s", study.config.bank, caveat)
    return stakes


def untested_races(
    study: FinishedStudy,
    recent: pd.DataFrame,
    card: pd.DataFrame,
    rows: pd.DataFrame,
    models: np.ndarray,
) -> np.ndarray:
    """Flag each row of the card whose race gets no stake, and warn of why. `rows` has its models' features."""
    races, flagged = (
        Races.of(card),
        outside_filter(study, card) | beyond_training(study, rows, models),
    )
    if study.sport.matches:
        strangers = races.sum(rows["horse"].isin(recent["horse"].unique()).to_numpy()) == 0
        if strangers.any():
            log.warning(
                "Neither side is known in %d of the matches, which get no stake.", strangers.sum()
            )
        flagged |= races.spread(strangers)
    return races.spread(races.sum(flagged) > 0)


def outside_filter(study: FinishedStudy, card: pd.DataFrame) -> np.ndarray:
    """Flag the runners in races that the study's `only` would leave out of the models."""
    try:
        outside = ~chosen_runs(card, study.config.only)
    except InputError as error:
        raise InputError(str(error).replace("the results", "the card")) from None
    if outside.any():
        note = "The models were tested on other races than these (`only`), so they get no stake: race %s."
        log.warning(note, listed(card["race_id"][outside].unique()))
    return outside


def beyond_training(study: FinishedStudy, rows: pd.DataFrame, models: np.ndarray) -> np.ndarray:
    """Flag the runners with a feature far outside those that their model was trained on."""
    features, limits = study.config.model_features, study.tables["limits"]
    outside = np.zeros(len(rows), bool)
    for model in set(models):
        for name in set(columns_of(features[model], limits)) - {MARKET}:
            outside |= (models == model) & (rows[name].abs() > limits[name].item()).to_numpy()
    if outside.any():
        log.warning(
            "The ratings of %s are further from the rest of the race than almost any in training. Their races get no "
            "stake, and by default the market's chances.",
            listed(rows["horse"][outside].unique()),
        )
    return outside
