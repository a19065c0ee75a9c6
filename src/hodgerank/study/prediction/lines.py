"""Price the lines on a card: its handicaps and its totals."""

import logging

import numpy as np

from hodgerank.contests.markets import MARKETS
from hodgerank.market.logit import log_softmax
from hodgerank.market.names import MARKET, ODDS
from hodgerank.ratings.forecaster import Forecaster
from hodgerank.study.prediction.card import Card
from hodgerank.study.prediction.card_ratings import RatedCard, card_features
from hodgerank.study.prediction.chances import chances_of_winning, model_effects
from hodgerank.study.prediction.finished_study import FinishedStudy
from hodgerank.study.prediction.model_choice import proven_models, ratings_used
from hodgerank.study.prediction.scores import CardScores
from hodgerank.study.prediction.staking import Priced, beyond_training
from hodgerank.study.scores import line_forecasts

log = logging.getLogger(__name__)


def line_cards(study: FinishedStudy, card: Card, scorer: Forecaster | None) -> list[Card]:
    """Return the card in each market that has lines on it which the study can price."""
    cards = []
    for name, market in MARKETS.items():
        if not market.SETS_LINES or card.history.market(name).empty:
            continue
        own = card.in_market(market)
        if name in study.fits:
            cards.append(own if scorer else card.in_market(market, only_priced=True))
        elif not study.history.market(name).empty:
            # Files of fixtures bring the lines of every market, wanted or not.
            log.info(
                "The card's %s is not priced, as the study's `markets` does not list it.", name
            )
        elif scorer:
            cards.append(own)
        else:
            log.warning("The card's %s is not priced, as no rating forecasts the scores.", name)
    return [each for each in cards if len(each.outcomes)]


def line_models(
    study: FinishedStudy, card: Card, scorer: Forecaster | None, model: str | None
) -> np.ndarray:
    """Return each outcome's model: the one named if the market has it, or else the default."""
    alone = np.full(len(card.outcomes), scorer.RATING if scorer else ODDS, object)
    if card.market.NAME not in study.fits:
        return alone
    study = study.in_market(card.market.NAME)
    if model not in study.models:
        return np.where(card.priced, proven_models(study, card), alone)
    return np.where(card.priced | (MARKET not in study.models[model]), model, alone)


def price_lines(
    study: FinishedStudy,
    rated: RatedCard,
    scores: CardScores | None,
    asked: Priced,
    model: str | None,
) -> Priced:
    """Fill in the chances of a market's outcomes, given their models and which get no stake.

    Unless the user named a `model` that the market has, only a proven one is staked, and an
    outcome that gets no stake has the market's chance.
    """
    card, models, unstaked = asked.card, asked.models, asked.unstaked
    market = card.market.NAME
    rated = rated.in_books(card)
    of_lines = line_forecasts(scores.summaries, rated.outcomes, market) if scores else {}
    if market not in study.fits:
        ((rating, features),) = of_lines.items()
        chance = np.exp(log_softmax(features[rating].to_numpy(), card.books))
        return Priced(card, models, np.ones(len(models), bool), chance)

    study = study.in_market(market)
    features = card_features(study, rated, ratings_used(models), list(of_lines.values()))
    unstaked = unstaked | card.whole_contests(beyond_training(study, rated, features, models))
    if model not in study.models:
        models = np.where(unstaked & card.priced, ODDS, models)
        unstaked = models == ODDS
    effects = model_effects(study, rated, features, models)
    return Priced(card, models, unstaked, chances_of_winning(effects, card.books))
