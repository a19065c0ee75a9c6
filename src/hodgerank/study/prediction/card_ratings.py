"""Rate a card as the study rates any day, and make the models' features as the fit makes them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.building import with_card
from hodgerank.contests.history import History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.names import WIN
from hodgerank.progress import progress
from hodgerank.ratings.forecaster import Forecaster, RatedOutcomes
from hodgerank.ratings.interface import Rater
from hodgerank.ratings.rated import Ratings, rate_here
from hodgerank.ratings.registry import make_forecasters
from hodgerank.study.model_inputs import (
    feature_table,
    forecast_features,
    forecaster_inputs,
    latest_fit,
    stored_fit,
    with_dates,
)
from hodgerank.study.prediction.card import Card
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

    def in_books(self, card: Card) -> "RatedCard":
        """Return the same contests with the outcomes that a card has in another market."""
        position = card.history.contests.index.get_indexer(card.outcomes["contest"])
        outcomes = self.history.market(card.market.NAME)
        outcomes = outcomes[outcomes["contest"].isin(self.history.contests.index[position])]
        rows = self.outcomes["contest"].searchsorted(outcomes["contest"])
        trust = Trust(*(table.take(rows).set_axis(outcomes.index) for table in self.trust))
        return RatedCard(self.history, with_dates(self.history, outcomes), self.rated, trust)


def rate_card(recent: History, card: History, raters: Sequence[Rater]) -> RatedCard:
    """Add the card to the `recent` results, as contests without a result, and rate its days."""
    joined, coming = with_card(recent, card)
    days = sorted(set(card.contests["date"].dt.date))
    with progress("Rating the card"):
        rated = rate_here(joined, days, raters)
    outcomes = with_dates(coming, coming.market(WIN))
    return RatedCard(coming, outcomes, rated, find_trust(joined, outcomes, raters))


def card_features(
    study: FinishedStudy,
    card: RatedCard,
    names: Sequence[str],
    of_lines: Sequence[pd.DataFrame] = (),
) -> pd.DataFrame:
    """Return the table of features of the card's outcomes, for some ratings and ranks.

    `of_lines` has the tables of `line_forecasts`.
    """
    forecasts = [_forecasts(study, card, each) for each in forecasters_of(study, names)]
    market = MARKETS[study.market]
    table = feature_table(
        card.history, card.outcomes, card.rated, names, market, [*forecasts, *of_lines]
    )
    return discounted(table, card.outcomes, card.trust)


def _forecasts(study: FinishedStudy, card: RatedCard, forecaster: Forecaster) -> pd.DataFrame:
    parts = []
    for before, outcomes in by_fit(study, card.outcomes):
        fitted = stored_fit(forecaster, study.fit.tables["first_stage"], before)
        parts.append(forecast_features(forecaster, fitted, card.inputs(forecaster, outcomes)))
    return pd.concat(parts)


def forecasters_of(study: FinishedStudy, names: Sequence[str]) -> list[Forecaster]:
    """Create the forecasters of some ratings, with the study's settings."""
    return make_forecasters(names, dict(study.config), study.market)


def by_fit(
    study: FinishedStudy, outcomes: pd.DataFrame
) -> Iterator[tuple[pd.Timestamp, pd.DataFrame]]:
    """Yield each fit's day with the outcomes for which it is the latest that has no hindsight."""
    days = np.unique(study.fit.tables["fits"]["before"])
    latest = latest_fit(days, outcomes["date"])
    for number in np.unique(latest):
        yield pd.Timestamp(days[number]), outcomes[latest == number]
