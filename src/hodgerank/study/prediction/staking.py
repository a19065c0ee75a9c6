"""Size the stakes on a card, and find the contests unlike those on which the models were tested."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.markets.interface import has_offered_odds
from hodgerank.contests.slates import with_slates
from hodgerank.errors import InputError
from hodgerank.io.labels import listed
from hodgerank.market.betting import Backing, Bookmaker
from hodgerank.market.names import MARKET, columns_of
from hodgerank.market.parameters import StakingParameters
from hodgerank.market.strategies import KELLY, STRATEGIES
from hodgerank.market.strategies.interface import edge_of
from hodgerank.ratings.factors import find_column
from hodgerank.study.model_inputs import earlier_outcomes
from hodgerank.study.prediction.card import Card
from hodgerank.study.prediction.card_ratings import RatedCard
from hodgerank.study.prediction.finished_study import FinishedStudy
from hodgerank.study.selection import chosen_contests

log = logging.getLogger(__name__)

NO_TIME = pd.Timedelta(0)


class Priced(NamedTuple):
    """A card in one market. Each array has a value for each outcome."""

    card: Card
    models: np.ndarray
    unstaked: np.ndarray
    chance: np.ndarray = np.empty(0)


def kelly_bets(study: FinishedStudy, markets: Sequence[Priced]) -> list[pd.DataFrame]:
    """Return each market's `stake` and `edge`. A book that lacks odds has no stake, but NaN.

    Each slate is staked from the whole bank, which all the markets share.
    """
    backings = [
        Backing(_bookmaker(study, each.card), each.chance, _wanted(study, each)) for each in markets
    ]
    tables = []
    for own in backings:
        bookmaker = own.bookmaker
        others = [each for each in backings if each is not own]
        stakes = bookmaker.stakes(STRATEGIES[KELLY], own.probability, own.wanted, others)
        stakes[bookmaker.books.spread(np.isnan(bookmaker.total))] = np.nan
        edge = edge_of(own.probability, bookmaker.odds, study.config.commission)
        tables.append(pd.DataFrame({"stake": stakes, "edge": edge}))
    if any(table["stake"].sum() for table in tables):
        _describe_stakes(study, backings[0].bookmaker, len(backings))
    return tables


def _bookmaker(study: FinishedStudy, card: Card) -> Bookmaker:
    outcomes = with_slates(card.history, card.outcomes)
    outcomes["contest"] = _without_repeats(card.history).loc[outcomes["contest"]].to_numpy()
    earlier = earlier_outcomes(study.history, card.market.NAME, outcomes)
    bookmaker = Bookmaker(outcomes, card.market, study.config.group(StakingParameters), earlier)
    closed = card.contest_ids(~card.books.spread(card.books.any(bookmaker.open)))
    if closed:
        book = f"{card.market.NAME}'s book" if card.market.SETS_LINES else "book"
        template = "No stake, as the {book} is under `min_book` or impossible: {contest} {ids}."
        log.info(study.history.sport.say(template, book=book, ids=listed(closed)))
    return bookmaker


def _without_repeats(card: History) -> pd.Series:
    """Give one number to a match that is listed again and again, as it may be for each line."""
    numbers = card.contests.index.to_series()
    if not card.sport.two_sided:
        return numbers
    sides = card.entries["competitor"].cat.codes.to_numpy().reshape(-1, 2)
    has_new_sides = (sides != np.roll(sides, 1, axis=0)).any(axis=1)
    is_new_day = card.contests["date"].diff() != NO_TIME
    return numbers.where(has_new_sides | is_new_day).ffill().astype(int)


def _wanted(study: FinishedStudy, market: Priced) -> np.ndarray:
    """Flag the outcomes to bet on. A study that bets at another's prices needs those."""
    outcomes = market.card.outcomes
    if not study.config.offered_by or has_offered_odds(outcomes) or market.unstaked.all():
        return ~market.unstaked
    message = "No stake in the market `%s`, as the card has no price of `offered_by`, %s."
    log.warning(message, market.card.market.NAME, study.config.offered_by)
    return np.zeros(len(outcomes), bool)


def _describe_stakes(study: FinishedStudy, bookmaker: Bookmaker, markets: int) -> None:
    sport = study.history.sport
    template = "Stakes are for a bank of {bank:g} at each {contest}."
    if len(bookmaker.slates) < len(bookmaker.contests):
        template = "Stakes are for a bank of {bank:g}, which {contests} that may overlap share."
    if markets > 1:
        template += " A {contest}'s stakes in all the markets share a limit."
    if sport.final_odds:
        template += " The study tested final odds, which yours are not."
    log.info(sport.say(template, bank=study.config.bank))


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
    flagged |= beyond_training(study, rated, features, models)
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


def beyond_training(
    study: FinishedStudy, card: RatedCard, features: pd.DataFrame, models: np.ndarray
) -> np.ndarray:
    """Flag the outcomes with a feature far outside those that their model was trained on."""
    limits = study.fit.tables["limits"]
    outside = np.zeros(len(features), bool)
    for model in set(models):
        columns = columns_of(study.models[model], limits)
        for name in set(columns) - {MARKET}:
            is_extreme = np.abs(features[name].to_numpy()) > limits[name].item()
            outside |= (models == model) & is_extreme
    if not outside.any():
        return outside
    template = (
        "The ratings of {names} are further from the rest of the {contest} than almost any in "
        "training. Their {contests} get no stake, and by default the market's chances."
    )
    names = card.outcomes["selection"]
    if MARKETS[study.market].SETS_LINES:
        template = (
            "The {market} is further from the forecast than almost any in training, so check the "
            "line. It gets no stake, and by default the market's chances: {contest} {names}."
        )
        names = card.outcomes["contest_id"]
    shown = listed(names[outside].unique())
    log.warning(study.history.sport.say(template, names=shown, market=study.market))
    return outside
