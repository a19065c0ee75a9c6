"""The flows and features of contests with any number of entrants."""

from functools import cached_property

import numpy as np

from hodgerank.contests.groups import Groups
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.markets.interface import ODDS
from hodgerank.contests.names import WIN
from hodgerank.market.features import centred_rating
from hodgerank.ratings.form.entries import Factor
from hodgerank.ratings.form.expectation import Expectation
from hodgerank.ratings.form.features import (
    MAIN_FLOWS,
    Batch,
    Features,
    career_features,
    factor_features,
    score_features,
)
from hodgerank.ratings.form.figures import Figures, figures_of
from hodgerank.ratings.form.method import Method

CLOSE_FINISH = 0.02  # added to the variance of a contest's margins, so that none is blown up
WEIGHT_UNIT = 10.0  # of the flow of the weights carried
SIMILAR_DISTANCE = 0.1  # a difference in the log of the distance


class FieldMethod(Method):
    def factors(self) -> list[Factor]:
        return self.entries.factors(self.parameters.factors)

    def flows(self) -> dict[str, np.ndarray]:
        entries = self.entries
        contests = entries.contests
        odds = MARKETS[WIN].offered_odds(entries.prices(ODDS), contests)
        flows = {
            "margin": _margin_flow(
                entries.numbers("margin"), contests, self.parameters.margin_scale
            ),
            "place": _place_flow(entries.numbers("place"), contests),
            "market": contests.centred(-np.log(odds)),
            "weight": contests.centred(entries.numbers("weight") / WEIGHT_UNIT),
        }
        for name, values in self.after_contest.items():
            flows[name] = _standard_scores(values, contests)
        return flows

    def features(self, batch: Batch) -> Features:
        yield from score_features(batch)
        yield from career_features(batch)
        yield from _card_features(batch)
        yield from factor_features(batch)
        for figures in self._figures:
            yield from figures.features(batch)
        yield from self._expectation.features(batch)

    @cached_property
    def _figures(self) -> list[Figures]:
        return figures_of(self.after_contest, self.entries, self.windows)

    @cached_property
    def _expectation(self) -> Expectation:
        return Expectation(self.windows)


def _margin_flow(margin: np.ndarray, contests: Groups, margin_scale: float) -> np.ndarray:
    """Standardise the damped margins in each contest. An entry that has none gets the largest."""
    margin = np.where(np.isnan(margin), contests.spread(_largest(margin, contests)), margin)
    damped = contests.centred(-np.log1p(margin / margin_scale))
    variance = contests.spread(contests.sum(damped**2) / contests.size)
    return np.where(variance > 1e-20, damped / np.sqrt(variance + CLOSE_FINISH), np.nan)


def _place_flow(place: np.ndarray, contests: Groups) -> np.ndarray:
    """Centre the logs of the places. An entry that has none comes last."""
    last_place = np.fmax(_largest(place, contests), contests.size)
    place = np.where(np.isnan(place), contests.spread(last_place), place)
    return contests.centred(-np.log(place))


def _standard_scores(values: np.ndarray, contests: Groups) -> np.ndarray:
    """Return z-scores within contests, with 0 for a missing value, and NaN if no two differ."""
    centred = centred_rating(values, contests)
    deviation = np.sqrt(contests.sum(centred**2) / contests.size)
    differ = _largest(values, contests) > -_largest(-values, contests)
    return centred / contests.spread(np.where(differ, deviation, np.nan))


def _largest(values: np.ndarray, contests: Groups) -> np.ndarray:
    """Return each contest's largest value that is not NaN."""
    return np.fmax.reduceat(values, contests.start)


def _card_features(batch: Batch) -> Features:
    """Yield the weight carried, the field's size and the distance, and how they have changed."""
    cards = batch.cards
    careers = batch.careers
    past = batch.record.past
    yield "weight", cards.weight
    yield "weight_change", cards.weight - careers.of(past.weight)[:, 0]

    smaller = np.log(careers.of(past.field) / cards.field[:, None])
    yield "field", np.log(cards.field)
    yield "last_field", smaller[:, 0]
    yield "recent_field", careers.recent(smaller)

    further = cards.log_distance[:, None] - careers.of(past.log_distance)
    yield "distance", cards.log_distance
    yield "distance_change", further[:, 0]
    yield "recent_distance_change", careers.recent(further)
    yield "distance_novelty", careers.recent(np.abs(further))
    similarity = np.exp(-((further / SIMILAR_DISTANCE) ** 2))
    for name in MAIN_FLOWS:
        yield f"distance_affinity_{name}", careers.lasting(careers.residual[name], similarity)
