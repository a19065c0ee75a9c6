"""Read a table with a row for each voter and item, which gives a place or a rating."""

import logging
import re
from dataclasses import dataclass, replace
from typing import TypedDict

import numpy as np
import pandas as pd
from scipy import sparse

from hodgerank.errors import InputError
from hodgerank.io.tables import Table, TableOptions
from hodgerank.io.tables.spellings import place, possible_numbers
from hodgerank.pairwise.readers.ballots.rankings import MAX_PAIRS, Ballots, Unranked
from hodgerank.pairwise.readers.labels import note_unused, number_items, read_groups
from hodgerank.pairwise.readers.pairs import Pairs, PairsSource, read_with_progress

log = logging.getLogger(__name__)

SHARED_FIRSTS = 1.5  # with more zeros for each voter, they are not first places
_HAS_DIGIT = re.compile(r"\d")


class EntryOptions(TypedDict, total=False):
    """The columns of a table with a row for each voter and item."""

    voter: str
    """The voter, judge or race."""
    item: str
    """The item that was placed or rated."""
    place: str
    """Lower is better, and only the order counts."""
    rating: str
    """Higher is better, and the size counts."""


@dataclass(frozen=True)
class Entries:
    """Voters' places or ratings for items. Every item and every voter is in some row."""

    items: pd.Index
    voter: np.ndarray
    item: np.ndarray
    value: np.ndarray
    rated: bool
    """Whether the values are ratings, and not places."""
    unranked: Unranked
    date: np.ndarray | None = None
    """Each voter's date."""
    by: pd.Categorical | None = None

    @property
    def voters(self) -> int:
        return int(self.voter.max()) + 1

    def take(self, rows: np.ndarray) -> "Entries":
        """Return some of the rows, with only their own items and voters."""
        items, item = np.unique(self.item[rows], return_inverse=True)
        voters, voter = np.unique(self.voter[rows], return_inverse=True)
        date = None if self.date is None else self.date[voters]
        value = self.value[rows]
        return replace(
            self, items=self.items[items], voter=voter, item=item, value=value, date=date, by=None
        )

    def _matrix(self, values: np.ndarray) -> sparse.csr_array:
        """Return shape (voters, items). The values of repeated entries are summed."""
        return sparse.csr_array((values, (self.voter, self.item)), (self.voters, len(self.items)))

    def to_ballots(self) -> Ballots:
        """Return each voter's order of the items. Repeated ratings are averaged."""
        places = self._matrix(-self.value if self.rated else self.value)
        means = places.data / self._matrix(np.ones(len(self.value))).data
        places.data = pd.factorize(means, sort=True)[0] + 1
        return Ballots(self.items, places, np.ones(self.voters), self.unranked)

    def mean_differences(self, weight: np.ndarray) -> Pairs:
        """Return each pair's mean difference of ratings, given each voter's weight.

        Each pair of a voter's n ratings has 1/n of that weight.
        """
        lengths = np.bincount(self.voter)
        most = min(int(lengths @ (lengths - 1)), len(self.items) * (len(self.items) - 1)) // 2
        if not 0 < most <= MAX_PAIRS:
            raise InputError(
                f"the ratings link {most:,} pairs, and 1 to {MAX_PAIRS:,} can be listed"
            )
        shares = self._matrix((weight / lengths)[self.voter]).T
        links = sparse.triu(shares @ self._matrix(np.ones(len(self.value))), 1, "csr").tocoo()
        second_ratings = (shares @ self._matrix(self.value)).tocsr()
        second_ratings.sort_indices()
        a = links.row.astype(np.int32)
        b = links.col.astype(np.int32)
        margin = (second_ratings[b, a] - second_ratings[a, b]) / links.data
        return Pairs(self.items, a, b, margin, links.data, votes=False)


def read_entries(
    source: PairsSource,
    columns: EntryOptions,
    *,
    unranked: Unranked | None = None,
    date: str | None = None,
    by: str | None = None,
    table: TableOptions | None = None,
) -> Entries:
    """Read and check the rows. One with no rating, or a place such as DNF, is left out.

    Args:
        source: A file or a DataFrame.
        columns: The voter, the item, and either the place or the rating.
        unranked: What it means that a voter has no place for an item. The default is `unseen`.
        date: A column to read, in which each voter has one date.
        by: A column of groups to read.
        table: How to read an ambiguous file.
    """
    rated = "rating" in columns
    if columns.keys() not in ({"voter", "item", "place"}, {"voter", "item", "rating"}):
        raise InputError("give `voter` and `item` together, with either `place` or `rating`")
    if rated and unranked:
        raise InputError("unranked has no effect on ratings")
    voter_column = str(columns["voter"])
    item_column = str(columns["item"])
    value_column = str(columns["rating"] if rated else columns["place"])
    needs = (voter_column, item_column, value_column)
    rows = read_with_progress(source, [needs], table).with_number_columns(value_column)
    note_unused(rows, [*needs, *filter(None, [date, by])])

    rows, value = _with_values(rows, value_column, rated, voter_column)
    items, (item,) = number_items(rows, item_column)
    voter, _ = pd.factorize(rows.names(voter_column)[0])
    groups = None if by is None else read_groups(rows, by)
    if groups is not None:  # each group may have its own race 1
        voter, _ = pd.factorize(voter * len(groups.categories) + groups.codes)
    if not rated:
        again = pd.Index(voter * len(items) + item).duplicated()
        rows.refuse(again, item_column, f"has a place already with this {voter_column}")
    days = None if date is None else _voters_dates(rows, date, voter, voter_column)
    return Entries(items, voter, item, value, rated, unranked or "unseen", days, groups)


def _with_values(
    table: Table, column: str, rated: bool, voter_column: str
) -> tuple[Table, np.ndarray]:
    """Return the rows that have a place or a rating, and those values."""
    if rated:
        values = table.numbers(column, required=False)
    else:
        values = _places(table, column, voter_column)
    missing = np.isnan(values)
    if not missing.any():
        return table, values
    what = "rating" if rated else "place"
    if missing.all():
        table.refuse(missing, column, f"is not a {what}, and no other row has one")
    share = f"{missing.sum():,} of {len(missing):,}"
    log.warning(f"{table.where(missing.argmax())}: left out {share} rows, which have no {what}")
    return table.take(~missing), values[~missing]


def _places(table: Table, column: str, voter_column: str) -> np.ndarray:
    """Read the places. A code such as DNF gives NaN, and so does 0 unless places start there."""

    def as_number(text: str) -> str:
        if not _HAS_DIGIT.search(text):
            return ""
        return text if possible_numbers(text) or place(text) is None else str(place(text))

    places = table.map(column, as_number).numbers(column, required=False)
    if (places == 0).any() and not (places < 0).any():
        voter = table.names(voter_column)[0]
        with_zero, with_one = (np.unique(voter[places == number]).size for number in (0, 1))
        is_shared = (places == 0).sum() > SHARED_FIRSTS * with_zero
        if with_zero < with_one or is_shared:
            return np.where(places == 0, np.nan, places)
    return places


def _voters_dates(table: Table, column: str, voter: np.ndarray, voter_column: str) -> np.ndarray:
    days = table.dates(column)
    _, first_rows = np.unique(voter, return_index=True)
    problem = (
        f"is not the date of the first row with this {voter_column}. Decay weighs all of one "
        "voter's rows alike, so make a voter of each person and day, or leave out the decay"
    )
    table.refuse(days != days[first_rows][voter], column, problem)
    return days[first_rows]
