"""Rate a card as the study rates any day, and make the models' features as the fit makes them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.building import with_card
from hodgerank.contests.history import History
from hodgerank.progress import progress
from hodgerank.ratings.forecaster import Forecaster, RatedOutcomes
from hodgerank.ratings.interface import Rater
from hodgerank.ratings.rated import Ratings, rate_here
from hodgerank.ratings.registry import make_forecasters
from hodgerank.study.model_inputs import (
    feature_table,
    forecast_features,
    forecaster_inputs,
    stored_fit,
    with_dates,
)
from hodgerank.study.prediction.card import CARD_MARKET
from hodgerank.study.prediction.finished_study import FinishedStudy
from hodgerank.study.trust import Trust, discounted, find_trust


class RatedCard(NamedTuple):
    """A card as the models see it. Its entries and outcomes are in the same order as the card's."""

    history: History
    outcomes: pd.DataFrame  # with their dates
    rated: Ratings  # of at least its entries
    trust: Trust

    def inputs(self, forecaster: Forecaster, outcomes: pd.DataFrame) -> RatedOutcomes:
        """Return what a forecaster takes of some of the card's books."""
        return forecaster_inputs(forecaster, self.history, outcomes, self.rated)


def rate_card(recent: History, card: History, raters: Sequence[Rater]) -> RatedCard:
    """Add the card to the `recent` results, as contests without a result, and rate its days."""
    joined, coming = with_card(recent, card)
    days = sorted(set(card.contests["date"].dt.date))
    with progress("Rating the card"):
        rated = rate_here(joined, days, raters)
    outcomes = with_dates(coming, coming.market(CARD_MARKET.NAME))
    return RatedCard(coming, outcomes, rated, find_trust(joined, outcomes, raters))


def card_features(study: FinishedStudy, card: RatedCard, names: Sequence[str]) -> pd.DataFrame:
    """Return the table of features of the card's outcomes, for some ratings and ranks."""
    forecasts = [_forecasts(study, card, each) for each in forecasters_of(study, names)]
    table = feature_table(card.history, card.outcomes, card.rated, names, CARD_MARKET, forecasts)
    return discounted(table, card.outcomes, card.trust)


def _forecasts(study: FinishedStudy, card: RatedCard, forecaster: Forecaster) -> pd.DataFrame:
    parts = []
    for before, outcomes in by_fit(study, card.outcomes):
        fitted = stored_fit(forecaster, study.fit.tables["first_stage"], before)
        parts.append(forecast_features(forecaster, fitted, card.inputs(forecaster, outcomes)))
    return pd.concat(parts)


def forecasters_of(study: FinishedStudy, names: Sequence[str]) -> list[Forecaster]:
    """Create the forecasters of some ratings, with the study's settings."""
    return make_forecasters(names, dict(study.config), CARD_MARKET.NAME)


def by_fit(
    study: FinishedStudy, outcomes: pd.DataFrame
) -> Iterator[tuple[pd.Timestamp, pd.DataFrame]]:
    """Yield each fit's day with the outcomes for which it is the latest that has no hindsight."""
    days = np.unique(study.fit.tables["fits"]["before"])
    latest = np.searchsorted(days, outcomes["date"], "right") - 1
    for number in np.unique(latest):
        yield pd.Timestamp(days[number]), outcomes[latest == number]
