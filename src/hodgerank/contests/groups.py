"""Compute within groups of adjacent rows: each contest's entries, or each book's outcomes."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

ROUNDING = 1e-12  # a difference this small is an artefact of the arithmetic


@dataclass(frozen=True)
class Groups:
    """The groups of a table in which each group's rows are adjacent.

    Methods take an array with a value for each row, except for `spread`, which takes one for each
    group.

    >>> groups = Groups.of(np.array([4, 4, 7, 7, 7]))
    >>> groups.sum(np.array([1, 2, 3, 4, 5])).tolist()
    [3.0, 12.0]
    """

    start: np.ndarray  # each group's first row
    size: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray | pd.Series) -> Self:
        """Group the rows by a label, such as the column `contest` or `book`."""
        codes, _ = pd.factorize(labels)
        return cls.of_sizes(np.bincount(codes))

    @classmethod
    def of_sizes(cls, size: np.ndarray) -> Self:
        return cls(np.cumsum(size) - size, size)

    def __len__(self) -> int:
        return len(self.size)

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.start, dtype=float)

    def max(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.start)

    def any(self, holds: np.ndarray) -> np.ndarray:
        return np.logical_or.reduceat(holds, self.start)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Repeat each group's value for all its rows."""
        return np.repeat(values, self.size, axis=0)

    def numbers(self) -> np.ndarray:
        """Return the position of each row's group, from 0."""
        return self.spread(np.arange(len(self)))

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Subtract each group's mean from a vector, or from each column."""
        means = (self.sum(values).T / self.size).T
        return values - self.spread(means)

    def ranks(self, values: np.ndarray, ties: Literal["average", "min"] = "average") -> np.ndarray:
        """Rank the values within each group, from 1 for the lowest. NaN stays NaN."""
        return pd.Series(values).groupby(self.numbers()).rank(method=ties).to_numpy()


def dense_ranks(values: np.ndarray) -> np.ndarray:
    """Number the distinct values from 0. Sorting on such numbers is far quicker than `lexsort`."""
    return np.unique(values, return_inverse=True)[1]
