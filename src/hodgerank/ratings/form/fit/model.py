"""From `form`'s features, a forecast without the book's odds, and a correction to those odds."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from pydantic import BaseModel

from hodgerank.contests.groups import Groups
from hodgerank.contests.markets.interface import ODDS
from hodgerank.contests.slates import SLATE, with_slates
from hodgerank.market.edge import Edge, fit_edge
from hodgerank.market.names import MARKET
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.ratings.factors import named_columns
from hodgerank.ratings.forecaster import Forecast, RatedOutcomes
from hodgerank.ratings.form.fit.books import Books
from hodgerank.ratings.form.fit.causes import cause_of
from hodgerank.ratings.form.fit.fields import FieldBooks
from hodgerank.ratings.form.fit.matches import MatchBooks
from hodgerank.ratings.form.fit.network import Network
from hodgerank.ratings.form.parameters import ForecastParameters

FEW_LEVELS = 8  # a column with no more than these also enters as an indicator for each
FLAT = 1e-9  # an input that varies less than this is left out
FLAT_MEAN = 1e-3  # the same for a feature's mean, as a share of its deviation within books
FURTHEST = 6.0  # standard deviations

Scales = dict[str, tuple[float, float]]  # the mean and standard deviation of each input in use


class FormModel(BaseModel):
    """Stored by `model_dump_json` and read by `model_validate_json`."""

    levels: dict[str, list[str]]
    scales: Scales
    # The parts of the `Network`.
    linear: list[float]
    inner: list[list[float]]
    bias: list[float]
    outer: list[float]
    # Those of the `Edge`.
    edge: list[float]
    baseline_weights: dict[str, float]

    def forecast(self, data: RatedOutcomes) -> Forecast:
        """Forecast whole books. The correction is NaN in a book that lacks odds."""
        books = books_of(data)
        x = self._standardised(books)
        alone = self._network().strength(x)
        correction = x @ self.edge + self._baseline_parts(books).to_numpy().sum(axis=1)
        return Forecast(alone, correction)

    def explain(self, data: RatedOutcomes, beside_odds: bool) -> pd.DataFrame:
        """Split a forecast, less that of the book's average outcome, into its causes."""
        books = books_of(data)
        parts = self._parts(books, beside_odds)
        factor_parts = []
        for factor, rated in books.without_factors():
            without = self._parts(books_of(data._replace(rated=rated)), beside_odds)
            lost = (parts - without).sum(axis=1)
            factor_parts.append(lost.rename(cause_of(f"{factor}.")))
            parts = without

        named = pd.concat([parts.rename(columns=cause_of), *factor_parts], axis=1)
        causes = named.T.groupby(level=0).sum().T
        if beside_odds:
            of_baseline = self._baseline_parts(books).rename(columns={MARKET: ODDS})
            causes = causes.add(of_baseline, fill_value=0)
        return causes

    def _baseline_parts(self, books: Books) -> pd.DataFrame:
        """Return the correction's part for the odds, and for each of the market's terms."""
        weights = pd.Series(self.baseline_weights)
        return books.baseline.reindex(columns=weights.index, fill_value=0.0) * weights

    def _parts(self, books: Books, beside_odds: bool) -> pd.DataFrame:
        """Return each input's part of a forecast."""
        x = self._standardised(books)
        apart = books.groups.centred(x)
        slopes = self.edge if beside_odds else self._network().mean_slopes(x - apart, x)
        return pd.DataFrame(apart * slopes, books.outcomes.index, list(self.scales))

    def _network(self) -> Network:
        inner = np.reshape(self.inner, (len(self.linear), len(self.bias)))
        return Network(np.array(self.linear), inner, np.array(self.bias), np.array(self.outer))

    def _standardised(self, books: Books) -> np.ndarray:
        inputs = dict(books.inputs(self.levels))
        for name in self.scales:
            if name not in inputs:
                raise ValueError(f"the model was fitted with `{name}`, which these entries lack")
        return _standardised(inputs, self.scales, len(books.outcomes), np.float64)


def books_of(data: RatedOutcomes) -> Books:
    """Read the outcomes in the way that suits their sport."""
    kind = MatchBooks if data.history.sport.two_sided else FieldBooks
    return kind(data)


def fit_form(data: RatedOutcomes, parameters: ForecastParameters) -> FormModel:
    """Fit on whole books that have a winner, in time order."""
    books = books_of(data)
    levels = {}
    for column in named_columns(data.history, parameters.factors):
        seen = books.seen_levels(column)
        if len(seen) <= FEW_LEVELS:
            levels[column] = seen

    inputs = dict(books.inputs(levels))
    scales = _scales(inputs)
    x = _standardised(inputs, scales, len(books.outcomes), np.float32)
    network = books.fit_network(x, books.target(parameters.market_share), parameters.market_share)
    edge = _fit_edge(x, books)
    return FormModel(
        levels=levels,
        scales=scales,
        linear=network.linear.tolist(),
        inner=network.inner.tolist(),
        bias=network.bias.tolist(),
        outer=network.outer.tolist(),
        edge=edge.weights.tolist(),
        baseline_weights=dict(zip(books.baseline, edge.known_weights.tolist(), strict=True)),
    )


def _fit_edge(x: np.ndarray, books: Books) -> Edge:
    """Fit the correction to the odds, on the books that have them."""
    priced = ~np.isnan(books.market)
    known = books.baseline.to_numpy()
    if not priced.any():
        return Edge(np.zeros(x.shape[1]), np.zeros(known.shape[1]))
    groups = Groups.of_sizes(books.groups.size[priced[books.groups.start]])
    credit = books.credit()
    slates = with_slates(books.history, books.outcomes)[SLATE].to_numpy()[priced][groups.start]
    rows = slice(None) if priced.all() else priced  # a slice makes no copy
    return fit_edge(x[rows], known[rows], books.won[rows], credit[rows], groups, slates)


def _scales(inputs: Mapping[str, np.ndarray]) -> Scales:
    """Return the mean and standard deviation of each input that varies."""
    moments = {name: _moments(values) for name, values in inputs.items()}

    # Where every contest has the same levels, as with starting positions, the mean of their scores
    # is only the solver's error.
    least = {f"mean {name}": FLAT_MEAN * deviation for name, (_, deviation) in moments.items()}
    scales = {}
    for name, (mean, deviation) in moments.items():
        if deviation > max(FLAT, least.get(name, 0)):
            scales[name] = mean, deviation
    return scales


def _standardised(
    inputs: dict[str, np.ndarray], scales: Scales, outcomes: int, dtype: type
) -> np.ndarray:
    """Move the `inputs` into an array of outcomes by inputs. A missing value counts as average."""
    x: np.ndarray = np.empty((outcomes, len(scales)), dtype, order="F")
    for column, (name, (mean, deviation)) in zip(x.T, scales.items(), strict=True):
        _standardise(inputs.pop(name), mean, deviation, column)
    return x


@compiled
def _moments(values: np.ndarray) -> tuple[float, float]:
    """Return the mean and the standard deviation of the values that are not NaN, or else zeros."""
    count = 0
    total = 0.0
    for value in values:
        if not np.isnan(value):
            count += 1
            total += value
    mean = total / max(count, 1)
    squares = 0.0
    for value in values:
        if not np.isnan(value):
            squares += (value - mean) ** 2
    return mean, np.sqrt(squares / max(count, 1))


@compiled
def _standardise(values: np.ndarray, mean: float, deviation: float, out: np.ndarray) -> None:
    for row in range(len(values)):
        score = (values[row] - mean) / deviation
        out[row] = 0 if np.isnan(score) else min(max(score, -FURTHEST), FURTHEST)
