"""One file of results: which column gives each field, and which cells could not be read."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from hodgerank.contests.formats.fields import Choice, key_of
from hodgerank.errors import InputError
from hodgerank.io.tables import Table
from hodgerank.io.tables.spellings import calendar_day, is_missing, possible_numbers

T = TypeVar("T")
FIRST_YEAR, LAST_YEAR = 1700, 2200
DATE_ORDERS = ("day-first", "month-first", "year-first")


class Unreadable(NamedTuple):
    """The cells of one column that were taken as missing."""

    error: str  # the message about the first, which is raised if they prove to be common
    texts: Counter[str]
    rows: int  # in the column
    lines: np.ndarray


class SourceFile(NamedTuple):
    """How one file is read."""

    path: Path
    is_card: bool  # its contests are still to come, so any results in it are ignored
    fields: dict[str, Choice]
    unreadable: dict[str, Unreadable]  # by field

    def column(self, field: str) -> str:
        """Return the file's name for a field, or the field's usual name if the file lacks it."""
        return self.fields[field].column if field in self.fields else key_of(field)

    def where(self, line: int, field: str) -> str:
        return f"{self.path}, line {line}, column {self.column(field)}"

    def record_unreadable(self, table: Table, field: str, odd: np.ndarray, error: str) -> None:
        """Record the rows in which a field cannot be read."""
        cells = table[self.column(field)]
        texts = Counter(cells.texts[cells.codes[odd]])
        self.unreadable[field] = Unreadable(error, texts, len(table), table.lines[odd])

    def leniently(
        self,
        table: Table,
        field: str,
        read: Callable[[Table], T],
        is_readable: Callable[[str], object],
    ) -> T:
        """Return `read(table)`. If it fails, take the field's unreadable cells as missing."""
        column = self.column(field)
        try:
            return read(table)
        except InputError as error:
            cells = table[column]
            good = np.array([is_missing(text) or bool(is_readable(text)) for text in cells.texts])
            if good.all():
                raise
            self.record_unreadable(table, field, ~good[cells.codes], str(error))
        blanked = cells.respelled(np.where(good, cells.texts, ""))
        return read(table.with_cells(column, blanked))

    def numbers(
        self, table: Table, field: str, spelling: Callable[[str], float | None] = lambda _: None
    ) -> np.ndarray:
        """Read a field's numbers leniently. `spelling` reads any other form, in lower case."""
        column = self.column(field)
        cells = table[column]
        spelled = np.array([spelling(text.lower()) for text in cells.texts], dtype=float)
        plain = table.with_cells(column, cells.respelled(np.where(spelled > 0, "", cells.texts)))
        read = partial(Table.numbers, column=column, required=False)
        values = self.leniently(plain, field, read, possible_numbers)
        return np.fmax(values, spelled[cells.codes])

    def dates(self, table: Table) -> np.ndarray:
        """Read the dates leniently, with NaT for none."""
        column = self.column("date")
        read = partial(Table.dates, column=column, required=False)
        dates = self.leniently(table, "date", read, _is_date)
        too_early = dates < np.datetime64(f"{FIRST_YEAR}-01-01")
        too_late = dates > np.datetime64(f"{LAST_YEAR}-12-31")
        problem = f"is not in the years {FIRST_YEAR} to {LAST_YEAR}"
        table.refuse(too_early | too_late, column, problem)
        return dates


def _is_date(text: str) -> bool:
    return any(calendar_day(text, order) for order in DATE_ORDERS)
