"""A table's columns by name, and the place of each cell for messages."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables.cells import Cells
from hodgerank.io.tables.header import FRAME, Header, column_key
from hodgerank.io.tables.options import TableOptions
from hodgerank.io.tables.typed import Values
from hodgerank.io.text import UNDECODED, wrong_encoding

Column: TypeAlias = Cells | Values


@dataclass(frozen=True, eq=False)
class NamedColumns:
    """Columns from any source. Names match whatever their case, spacing and punctuation.

    Attributes:
        path: The file, or `FRAME`.
        options: How to read what is ambiguous.
        columns: Each column with its name, which another may share.
        lines: The line on which each row starts, or its position if the source has none; from 1.
        header: The row that names the columns.
        index: A DataFrame's row labels, by position.
        widths: The cells in each row of a text file, until short rows have been refused.
        number_columns: The columns that may settle another's decimal mark.
        origins: The file and the lines of each joined column, by its key.
    """

    path: Path
    options: TableOptions
    columns: Sequence[tuple[str, Column]]
    lines: np.ndarray
    header: Header
    index: pd.Index | None = None
    widths: np.ndarray | None = None
    number_columns: Sequence[str] = ()
    origins: dict[str, tuple[Path, np.ndarray]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[str]:
        return iter(dict(self.columns))

    def __contains__(self, column: str) -> bool:
        return column_key(column) in self._by_key

    def __getitem__(self, column: str) -> Cells:
        cells = self._column(column).cells
        if UNDECODED in cells.joined:
            undecoded = cells.where(lambda text: UNDECODED in text)
            self.refuse(undecoded, column, wrong_encoding(self.options.encoding))
        return cells

    def unchecked(self, column: str) -> Cells:
        """Return a column's text, even if it does not fit the encoding or shares its name."""
        _, first = self._by_key[column_key(column)][0]
        return first.cells

    @property
    def cells(self) -> dict[str, Cells]:
        """The text of every column, unchecked."""
        return {name: column.cells for name, column in self.columns}

    @cached_property
    def _by_key(self) -> dict[str, list[tuple[str, Column]]]:
        columns: dict[str, list[tuple[str, Column]]] = {}
        for name, column in self.columns:
            columns.setdefault(column_key(name), []).append((name, column))
        return columns

    def _column(self, column: str) -> Column:
        found = self._by_key.get(column_key(column))
        if not found:
            listing = ", ".join(self)[:300]
            raise InputError(f"{self.path} has no column {column}; its columns are {listing}")
        if self.path == FRAME:  # where `date` is often derived from `Date`
            found = [(name, values) for name, values in found if name == column] or found
        first, *twins = [values for _, values in found]
        for twin in twins:
            if (first.cells.spread() != twin.cells.spread()).any():
                names = " and ".join(dict(found))
                raise InputError(f"{self.path}: two different columns are named {names}")
        return first

    def take(self, keep: np.ndarray) -> Self:
        """Return the rows where `keep` is true."""
        if keep.all():
            return self
        columns = [(name, column.take(keep)) for name, column in self.columns]
        origins = {key: (path, lines[keep]) for key, (path, lines) in self.origins.items()}
        return replace(self, columns=columns, lines=self.lines[keep], origins=origins)

    def with_cells(self, column: str, cells: Cells) -> Self:
        """Return the table with one column replaced."""
        key = column_key(column)
        columns = [(name, cells if column_key(name) == key else old) for name, old in self.columns]
        return replace(self, columns=columns)

    def map(self, column: str, change: Callable[[str], str]) -> Self:
        """Return the table with each text of one column changed."""
        return self.with_cells(column, self[column].map(change))

    def renamed(self, names: dict[str, str]) -> Self:
        """Return the table with columns renamed, but for any whose new name is taken."""
        free = {column_key(old): new for old, new in names.items() if new not in self}
        columns = [(free.get(column_key(old), old), column) for old, column in self.columns]
        return replace(self, columns=columns)

    def with_number_columns(self, *columns: str) -> Self:
        """Declare the columns that will be read as numbers, and so may settle a decimal mark."""
        return replace(self, number_columns=columns)

    def join(self, other: "NamedColumns", on: str) -> Self:
        """Add the columns that only `other` has, from its one row with the same text in `on`."""
        other.refuse_empty(other[on].is_blank(), on)
        keys = pd.Index(other[on].spread())
        other.refuse(keys.duplicated(), on, "is on an earlier line too")
        own = self[on]
        rows = keys.get_indexer(own.texts)[own.codes]
        self.refuse(rows < 0, on, f"is not in {other.path}")
        added = [(name, column.take(rows)) for name, column in other.columns if name not in self]
        origin = (other.path, other.lines[rows])
        origins = {column_key(name): origin for name, _ in added}
        return replace(self, columns=[*self.columns, *added], origins=origins)

    def where(self, row: int | np.integer, column: str = "") -> str:
        """Return a row's place for a message, such as `games.csv, line 7`."""
        path, lines = self.origins.get(column_key(column), (self.path, self.lines))
        if self.index is None:
            return f"{path}, line {lines[row]}"
        return f"{path}, row {self.index[lines[row] - 1]}"

    def refuse(self, bad: np.ndarray, column: str, problem: str) -> None:
        """Raise at the first row where `bad` is true, if any.

        `problem` follows the cell's text, as "is negative" would.
        """
        if not bad.any():
            return
        row = int(bad.argmax())
        text = self._column(column).at(row)[:60].replace(UNDECODED, "?")
        cell = repr(text) if text else "the cell"
        raise InputError(f"{self.where(row, column)}, column {column}: {cell} {problem}")

    def refuse_empty(self, empty: np.ndarray, column: str) -> None:
        """Raise at the first row where `empty` is true, if any."""
        problem = "is empty"
        if self.path == FRAME:
            problem += " (to keep the name NA, read with keep_default_na=False)"
        self.refuse(empty, column, problem)

    def refuse_missing(self, missing: np.ndarray, column: str) -> None:
        """Raise at the first row where a number or a date is `missing`, if any."""
        self.refuse(missing, column, "gives no value, and one is needed")
