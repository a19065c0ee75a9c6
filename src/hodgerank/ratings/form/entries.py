"""A history's entries in the order in which `form` reads them, and their factors."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups, dense_ranks
from hodgerank.contests.history import History
from hodgerank.contests.markets.win import entry_prices
from hodgerank.contests.names import shown_name
from hodgerank.contests.numbers import numbers
from hodgerank.ratings.factors import CROSS, factor_columns, levels

ID = r"(_|constructor|circuit|team)id$"  # a column whose numbers measure nothing


class Factor(NamedTuple):
    """One of the factors, with arrays that have a value for each of the `SortedEntries`."""

    name: str  # as users know it, since it names its features and so their cause
    columns: list[str]  # those that it crosses
    level: np.ndarray  # -1 where it is missing
    value: np.ndarray  # NaN where the level is not a number
    banded: bool = False  # whether its levels are bands of its values

    @property
    def is_crossed(self) -> bool:
        return len(self.columns) > 1


class SortedEntries:
    """The entries, sorted by name within each contest.

    Most files list a contest in its finishing order, which would otherwise leak the result.

    Attributes:
        order: The position of each in `history.entries`.
        contests: Their contests.
        competitor: The competitor of each, as a position in `history.competitors`.
        finished: Whether each has a place or a margin.
        has_result: For each contest, whether it has rivals, and one of them finished.
    """

    def __init__(self, history: History) -> None:
        self.history = history
        self.contests = Groups.of_sizes(history.sizes)

        competitor = history.entries["competitor"].array.codes
        name_rank = dense_ranks(history.competitors.astype(str))
        key = self.contests.numbers() * len(name_rank) + name_rank[competitor]
        self.order = np.argsort(key, kind="stable")
        self.competitor = competitor[self.order].astype(np.int64)

        self.finished = ~np.isnan(self.numbers("place")) | ~np.isnan(self.numbers("margin"))
        self.has_result = self.contests.any(self.finished) & (self.contests.size > 1)

    def numbers(self, name: str) -> np.ndarray:
        """Return the numbers in a column, or NaN if the history has no such column."""
        if name not in self.history.columns:
            return np.full(len(self.order), np.nan)
        column = self.history.column(name)
        values = column.to_numpy() if column.dtype == float else numbers(column)
        return values[self.order]

    def prices(self, kind: str) -> np.ndarray:
        """Return the prices to win, of a kind such as `closing_odds`."""
        return entry_prices(self.history, kind)[self.order]

    def of_past_contests(self, names: Sequence[str]) -> pd.DataFrame:
        """Return some columns with a row for each contest that has a result: its first entry's."""
        first_entries = self.order[self.contests.start[self.has_result]]
        return self.history.by_entry(names).iloc[first_entries]

    def factors(self, names: Sequence[str]) -> list[Factor]:
        """Read the factors, which are named as in the setting `factors`."""
        found = []
        for columns in factor_columns(self.history, names).values():
            name = CROSS.join(shown_name(column, self.history.sport) for column in columns)
            level = levels(self.history, columns)[self.order]
            found.append(Factor(name, columns, level, self._factor_values(columns)))
        return found

    def _factor_values(self, columns: Sequence[str]) -> np.ndarray:
        is_id = self.history.sport.factors_in_rating and re.search(ID, columns[0])
        if len(columns) > 1 or is_id:
            return np.full(len(self.order), np.nan)
        return numbers(self.history.column(columns[0]))[self.order]
