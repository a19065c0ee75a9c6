"""A rater's results for the entries of a history, and rating in this process."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.numerics.solvers import SolverName, open_solver
from hodgerank.ratings.interface import COMPONENT, Columns, RatedDays, Rater, RatingJob
from hodgerank.ratings.registry import kind_of

# One process needs no MPI, and PETSc would take over the caller's signals.
SOLVER: SolverName = "scipy"


class Rated(NamedTuple):
    """What one rater says of some entries. All three are on the index of `History.entries`."""

    entries: pd.DataFrame  # each rating, and any further columns
    features: pd.DataFrame
    unrated: pd.Series  # whether nothing was known of the entry

    @property
    def table(self) -> pd.DataFrame:
        """The entries' columns and the features, side by side."""
        return pd.concat([self.entries, self.features], axis=1)


Ratings = dict[str, Rated]  # by the raters' kinds


def joined(rater: Rater, batches: Sequence[RatedDays], index: pd.Index) -> Rated:
    """Join a rater's results for consecutive batches of days, whose entries have that index."""
    sizes = [len(batch.entries[rater.ratings[0]]) for batch in batches]
    entries = stacked([batch.entries for batch in batches], sizes, index)
    features = stacked([batch.features for batch in batches], sizes, index)
    unrated = rater.unrated(pd.concat([entries, features], axis=1))
    return Rated(entries, features, pd.Series(unrated, index))


def stacked(tables: Sequence[Columns], sizes: Sequence[int], index: pd.Index) -> pd.DataFrame:
    """Put tables of some sizes one under the other. A column is empty in those that lack it."""
    examples = {name: np.asarray(table[name]) for table in tables for name in table}
    columns = {}
    for name, example in examples.items():
        empty = "" if example.dtype.kind in "OU" else np.nan
        parts = []
        for table, size in zip(tables, sizes, strict=True):
            parts.append(table[name] if name in table else np.full(size, empty))
        columns[name] = np.concatenate(parts)
    return pd.DataFrame(columns, index, copy=False)


def rate_here(history: History, days: Sequence[date], raters: Sequence[Rater]) -> Ratings:
    """Rate the entries of some days, in ascending order, in this process."""
    index = history.on_days(days).entries.index
    ratings = {}
    with open_solver(SOLVER) as solver:
        for rater in raters:
            rated = rater.rate(RatingJob(history, days, solver))
            ratings[rater.KIND] = joined(rater, [rated], index)
    return ratings


def side_by_side(tables: dict[str, pd.DataFrame], ratings: Sequence[str]) -> pd.DataFrame:
    """Join the raters' tables of entries, which are given by kind, into the table that users see.

    The `ratings` come first, in that order, and then the further columns. One whose name is taken
    gets its rater's kind in front, as in `mine_sd`.
    """
    kinds = {name: kind_of(name, tables) for name in ratings}
    columns = {name: tables[kind][name] for name, kind in kinds.items() if kind in tables}
    for kind, table in tables.items():
        for name in [name for name in table if kinds.get(name) != kind]:
            values = table[name]
            if name == COMPONENT:
                values = values.astype("Int64").mask(values < 0)
            columns[f"{kind}_{name}" if name in columns else name] = values
    return pd.DataFrame(columns)
