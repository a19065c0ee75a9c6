"""The interface of a forecaster, which learns to turn a rater's features into chances.

Most ratings need none: a model takes the rating as it stands. One that has a forecaster enters the
models as that forecast, made out of sample. A forecaster of who wins a match may also give the
distribution of its two scores, which then prices every line of the handicap and the total.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, Generic, NamedTuple

from hodgerank.contests.history import History
from hodgerank.contests.scorelines import Scorelines
from hodgerank.ratings.interface import OwnSettings
from hodgerank.settings import Settings

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

FIT_THREADS = 2  # the most calls of `Forecaster.fit` that run at once; each takes its own memory


class RatedOutcomes(NamedTuple):
    """Whole books of one market, in time order, with what a rater says of their entries."""

    history: History  # of just their contests
    outcomes: pd.DataFrame
    rated: pd.DataFrame  # the rater's `entries` and `features`, on the index of `history.entries`


class RatedMatches(NamedTuple):
    """Matches in time order, with what a rater says of their sides, and of who wins."""

    history: History  # of just those matches
    rated: pd.DataFrame  # as in `RatedOutcomes`
    chances: np.ndarray  # matches by the first side, the draw (0 if it is no outcome), the second

    def select(self, chosen: np.ndarray) -> RatedMatches:
        """Return some of the matches, given a mask with a value for each."""
        rated = self.rated[chosen.repeat(2)]
        return RatedMatches(self.history.select(chosen), rated, self.chances[chosen])


class Forecast(NamedTuple):
    """A value for each outcome, up to a constant for each book."""

    alone: np.ndarray  # its log chance, without the book's odds
    correction: np.ndarray  # what to add to its log chance by the odds alone, at this very size


class Forecaster(ABC, Generic[OwnSettings]):
    """A subclass sets `RATING`, `MARKET` and `SETTINGS`, and defines the first three methods."""

    RATING: ClassVar[str]  # the rating whose place its forecast takes
    MARKET: ClassVar[str]  # in any other, the models take its scores, or else the rating itself
    SETTINGS: ClassVar[type[Settings]] = Settings  # its fields become keys of the config

    def __init__(self, settings: OwnSettings) -> None:
        self.settings = settings

    @abstractmethod
    def fit(self, data: RatedOutcomes) -> str:
        """Fit on books that have a result, and return the fit as JSON."""

    @abstractmethod
    def forecast(self, fitted: str, data: RatedOutcomes) -> Forecast:
        """Apply the result of `fit` to later books."""

    @abstractmethod
    def explain(self, fitted: str, data: RatedOutcomes, beside_odds: bool) -> pd.DataFrame:
        """Split the forecast into a column for each cause, on the index of the outcomes.

        The columns add up to `correction` if `beside_odds`, and else to `alone`.
        """

    def fit_scores(self, data: RatedMatches) -> str | None:
        """Fit the distribution of a match's two scores. Return it as JSON, or None for none."""
        return None

    def forecast_scores(self, fitted: str, data: RatedMatches) -> Iterator[Scorelines]:
        """Apply the result of `fit_scores` to later matches, as many at a time as memory allows.

        The distributions must agree with the matches' `chances`, and use none of their lines.
        """
        raise NotImplementedError
