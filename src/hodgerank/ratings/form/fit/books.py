"""The books that the forecast is fitted on or made for, in the shape that all sports share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.markets.interface import ODDS
from hodgerank.contests.names import WIN, shown_name
from hodgerank.contests.numbers import level_names
from hodgerank.market.features import market_feature
from hodgerank.market.names import MARKET
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.ratings.forecaster import RatedOutcomes
from hodgerank.ratings.form.fit.network import Network
from hodgerank.ratings.form.names import OF_TOTAL, RATING

Inputs = Iterator[tuple[str, np.ndarray]]  # each name, with a value for each outcome
Levels = Mapping[str, Sequence[str]]  # for some columns, the values that each get an indicator


class Books(ABC):
    """Whole books of the market on who wins. There is a subclass for matches, and one for fields.

    Attributes:
        groups: The outcomes of each book.
        won: Each outcome's share of the win.
        is_draw: Whether each outcome has no entry.
    """

    def __init__(self, data: RatedOutcomes) -> None:
        self.history = data.history
        self.outcomes = data.outcomes
        self.rated = data.rated
        self.groups = Groups.of(data.outcomes["book"])
        self.won = data.outcomes["won"].to_numpy(float)
        self._entry = data.history.entries.index.get_indexer(data.outcomes["entry"])
        self.is_draw = self._entry < 0

    @abstractmethod
    def inputs(self, levels: Levels) -> Inputs:
        """Yield the inputs of the network. The seeded fit depends on their order."""

    @abstractmethod
    def credit(self) -> np.ndarray:
        """Return each outcome's share of the credit for the result, which sums to 1 in a book."""

    @abstractmethod
    def fit_network(self, x: np.ndarray, target: np.ndarray, market_share: float) -> Network:
        """Fit the standardised inputs `x` to the chances that `target` gave at `market_share`."""

    def market_chances(self) -> np.ndarray:
        """Return the chances by the best odds to learn from, or NaN in a book without any."""
        return np.exp(self.market)

    def without_factors(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Take each factor in turn out of the features that mix it with others.

        Yields:
            The factor's name, and `rated` without it and the factors before it.
        """
        return iter(())

    @cached_property
    def market(self) -> np.ndarray:
        """Each outcome's log chance by the odds, or NaN in a book that has no possible odds."""
        odds = MARKETS[WIN].offered_odds(self.outcomes[ODDS].to_numpy(float), self.groups)
        return market_feature(odds, self.groups)

    @cached_property
    def baseline(self) -> pd.DataFrame:
        """The features of the model `odds`, which a correction must leave to it."""
        terms = MARKETS[WIN].terms(self.history, self.outcomes)
        return pd.DataFrame({MARKET: self.market, **terms}, self.outcomes.index)

    def target(self, market_share: float) -> np.ndarray:
        """Return the chances that the fit aims at. Who won is noisy, so the odds count too."""
        credit = self.credit()
        market = self.market_chances()
        mixed = market_share * market + (1 - market_share) * credit
        return np.where(np.isnan(market), credit, mixed)

    def by_outcome(self, column: pd.Series) -> np.ndarray:
        """Give each outcome its entry's number in a column, and a draw NaN."""
        values = column.to_numpy(float)[self._entry]
        values[self.is_draw] = np.nan
        return values

    def centred_features(self) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """Yield each feature's name, its values less their book's mean, and the books' means.

        A missing value counts as average, and gets 0.
        """
        names = self.rated.columns.drop(RATING)
        for name in names[~names.str.startswith(OF_TOTAL)]:
            values = self.rated[name].to_numpy(np.float32)
            centred, means = _centred(values, self._entry, self.groups.start, self.groups.size)
            yield name, centred, means

    def seen_levels(self, column: str) -> list[str]:
        """List the values that the outcomes have in a column of the results."""
        values = self._column(column).dropna().unique()
        return sorted(set(level_names(values)))

    def indicators(self, levels: Levels) -> Inputs:
        """Yield an input for each of the levels, which is 1 for the outcomes that have it."""
        for column, known in levels.items():
            name = shown_name(column, self.history.sport)
            codes, values = pd.factorize(self._column(column))
            positions = pd.Index(known, dtype=str).get_indexer(level_names(values))
            level = np.append(positions, -1)[codes]
            for position, value in enumerate(known):
                yield f"{name}={value}", (level == position).astype(np.float32)

    def _column(self, name: str) -> pd.Series:
        """Return a column by outcome. A draw has no value."""
        return self.history.column(name).iloc[self._entry].mask(self.is_draw)


@compiled
def _centred(
    by_entry: np.ndarray, entry: np.ndarray, start: np.ndarray, size: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each outcome's value less its book's mean, and those means. A draw has no value."""
    centred = np.empty(len(entry), by_entry.dtype)
    means = np.empty(len(start))
    for book in range(len(start)):
        outcomes = range(np.uint64(start[book]), np.uint64(start[book] + size[book]))
        total = 0.0
        given = 0
        for outcome in outcomes:
            value = by_entry[entry[outcome]] if entry[outcome] >= 0 else np.nan
            centred[outcome] = value
            if not np.isnan(value):
                total += value
                given += 1
        mean = total / given if given else np.nan
        means[book] = mean
        for outcome in outcomes:
            centred[outcome] = 0 if np.isnan(centred[outcome]) else centred[outcome] - mean
    return centred, means
