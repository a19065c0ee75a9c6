"""Rows with one entry each: what a format makes of a file, and what the later steps work on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.sport import Sport
from hodgerank.errors import InputError
from hodgerank.io.tables import Cells

MAX_ENTRANTS = 500  # a contest of n gives n²/2 edges and n³/6 triangles

Columns = dict[str, Any]  # each is an array with a value for each entry


class Status(IntEnum):
    """What became of an entry. The three groups must stay in this order."""

    # The entry took part.
    FINISHED = 0
    DISQUALIFIED = auto()
    DID_NOT_FINISH = auto()
    CUT_SHORT = auto()  # its contest ended early, with a winner
    UNKNOWN_CODE = auto()
    NOT_GIVEN = auto()
    UNREADABLE = auto()
    # Its contest was arranged, but not played.
    NO_RESULT = auto()
    WALKOVER = auto()
    # The row stands for nobody in the contest.
    WITHDRAWN = auto()
    VOID = auto()
    VACANT = auto()
    UNDATED = auto()
    NAMELESS = auto()
    REPEATED = auto()
    SECOND_ENTRY = auto()  # as of a driver who took over another car
    COPY = auto()


def took_part(status: Any) -> Any:
    """Say whether a status, or each in an array, is that of an entry to keep."""
    return status < Status.NO_RESULT


def is_entered(status: np.ndarray) -> np.ndarray:
    """Return a mask of the rows that enter a competitor in a contest, played or not."""
    return status < Status.WITHDRAWN


def are_until(dates: np.ndarray, last: date) -> np.ndarray:
    """Return a mask of the dates that are on or before a day."""
    return dates.astype("datetime64[D]") <= np.datetime64(last)


class FileEntries(NamedTuple):
    """What a format makes of one file.

    Attributes:
        columns: The columns of `Results.rows` that the file gives, by their general names. Text is
            `Cells`, categorical, or an array of objects.
        status: Each entry's `Status`.
        line: The line of the file on which each entry is.
        evidence: Columns that only the format's own steps read. They are no part of the results.
    """

    columns: Columns
    status: np.ndarray
    line: np.ndarray
    evidence: Columns


@dataclass
class Entries:
    """The entries of all the files, as in `FileEntries`, but that all text is categorical.

    Attributes:
        known_until: The last day from which anything that holds for all the days may be inferred.
    """

    columns: Columns
    status: np.ndarray
    line: np.ndarray
    evidence: Columns
    file: np.ndarray  # each entry's position in `sources`
    sources: Sequence[SourceFile]
    sport: Sport
    known_until: date = date.max

    def __len__(self) -> int:
        return len(self.status)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def __getitem__(self, column: str) -> Any:
        return self.columns[column]

    def __setitem__(self, column: str, values: np.ndarray | pd.Categorical) -> None:
        self.columns[column] = values

    def codes(self, column: str) -> np.ndarray:
        """Return the number of each entry's text, or -1 for none, wide enough to make keys of."""
        return self.columns[column].codes.astype(np.int64)

    @property
    def is_card(self) -> bool:
        """Whether the contests are still to come. Cards and results are never read together."""
        return self.sources[0].is_card

    @property
    def is_known(self) -> np.ndarray:
        """A mask of the entries up to `known_until`, or of all if none is so early."""
        known = are_until(self.columns["date"], self.known_until)
        return known if known.any() else ~known

    def precedence(self, codes: np.ndarray, count: int) -> np.ndarray:
        """Rank `count` spellings from 0: the commonest in the known entries, and then the earliest.

        `codes` has each entry's spelling, or -1 for none.
        """
        given = (codes >= 0) & ~np.isnat(self.columns["date"])
        uses = np.bincount(codes[given & self.is_known], minlength=count)
        first_day = np.full(count, np.iinfo(np.int64).max)
        np.minimum.at(first_day, codes[given], self.columns["date"][given].view(np.int64))
        return np.argsort(np.lexsort([first_day, -uses]))

    def source(self, row: int | np.integer) -> SourceFile:
        return self.sources[self.file[row]]

    def where(self, row: int | np.integer, field: str) -> str:
        """Return the file, line and column of a cell, for a message."""
        return self.source(row).where(self.line[row], field)

    def keep(self, rows: np.ndarray) -> None:
        """Keep these rows, in this order. A column at a time, so that memory holds one table."""
        for table in (self.columns, self.evidence):
            for name in table:
                table[name] = table[name].take(rows)
        self.status = self.status[rows]
        self.line = self.line[rows]
        self.file = self.file[rows]


class Copies(NamedTuple):
    """The entries of the contests that are in several files."""

    rows: np.ndarray  # their positions among all the entries
    original: np.ndarray  # for each, the position in `rows` of its first listing


def refuse_large_contests(
    ids: Cells, counted: np.ndarray, where: Callable[[int], str], sport: Sport
) -> None:
    """Refuse a contest that has too many of the `counted` rows. `where` gives a row's place."""
    too_large = np.bincount(ids.codes, counted) > MAX_ENTRANTS
    if not too_large.any():
        return
    row = int(too_large[ids.codes].argmax())
    problem = (
        "{where}: {contest} {id!r} has over {limit} {entrants}, the limit; "
        "each {contest} needs an id of its own"
    )
    raise InputError(sport.say(problem, where=where(row), id=ids.at(row), limit=MAX_ENTRANTS))
