"""Compute within the races of a table of runs."""

from dataclasses import dataclass
from datetime import date
from typing import Literal, Self

import numpy as np
import pandas as pd

Dates = tuple[date, date]

ROUNDING = 1e-12  # a difference this small is an artefact of the arithmetic
LOWEST_BOOK = (
    1 / 3
)  # after the late withdrawal of a favourite, British books as low as 0.42 are on record
HIGHEST_BOOK = 1.95


@dataclass(frozen=True)
class Races:
    """The races of a table of runs in which each race's rows are adjacent.

    Methods take an array with one row per runner, except for `spread`, which takes one row per race.
    """

    start: np.ndarray  # each race's first row
    size: np.ndarray

    @classmethod
    def of(cls, runs: pd.DataFrame) -> Self:
        return cls.of_sizes(np.bincount(pd.factorize(runs["race_id"])[0]))

    @classmethod
    def of_sizes(cls, size: np.ndarray) -> Self:
        return cls(np.cumsum(size) - size, size)

    def __len__(self) -> int:
        return len(self.size)

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.start, dtype=float)

    def max(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.start)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Repeat each race's value for all its runners."""
        return np.repeat(values, self.size, axis=0)

    def numbers(self) -> np.ndarray:
        """Return the index of each runner's race."""
        return self.spread(np.arange(len(self)))

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Subtract each race's mean from a vector, or from each column."""
        return values - self.spread((self.sum(values).T / self.size).T)

    def ranks(self, values: np.ndarray, ties: Literal["average", "min"] = "average") -> np.ndarray:
        """Rank the values within each race, from 1 for the lowest. NaN stays NaN."""
        return pd.Series(values).groupby(self.numbers()).rank(method=ties).to_numpy()


def dense_ranks(values: np.ndarray) -> np.ndarray:
    """Number the distinct values from 0, in order. Sorting on a key made of these is far quicker than `np.lexsort`."""
    return np.unique(values, return_inverse=True)[1]


def impossible_books(odds: np.ndarray, races: Races) -> np.ndarray:
    """Flag the races whose book, the sum of 1/odds, no market could have offered.

    The upper limit allows a tote's take of 30% in any field, and a bookmaker's margin that grows with the field. Only
    a tote prices a runner at 1.0, so a race with such a price gets no allowance for its field. The result has shape
    (races,), and is False where odds are missing.
    """
    with np.errstate(divide="ignore"):
        book = races.sum(1 / odds)
    field = np.where(races.sum(odds <= 1) > 0, 2, races.size)
    return (book < LOWEST_BOOK) | (book > np.minimum(1.35 + 0.02 * field, HIGHEST_BOOK))


def offered_odds(runs: pd.DataFrame, races: Races) -> np.ndarray:
    """Return the odds, shape (runners,), with NaN throughout each race whose book is impossible."""
    odds = runs["odds"].to_numpy(float)
    return np.where(races.spread(impossible_books(odds, races)), np.nan, odds)


def dated(runs: pd.DataFrame, dates: Dates) -> pd.DataFrame:
    """Return the rows from the first date to the last, inclusive."""
    first, last = (np.datetime64(day, "s") for day in dates)
    return runs[runs["date"].between(first, last)]
