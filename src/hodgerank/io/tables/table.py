"""Convert a table's columns to names, numbers or dates, with errors that give the row and column."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables import spellings
from hodgerank.io.tables.cells import Cells
from hodgerank.io.tables.header import FRAME, Header, column_key, snake_case
from hodgerank.io.tables.options import TableOptions, advise
from hodgerank.io.tables.typed import Values
from hodgerank.io.text import UNDECODED, wrong_encoding

log = logging.getLogger(__name__)

Column: TypeAlias = Cells | Values

_DIGITS = re.compile(r"[0-9]+")
_NUMERIC = re.compile(r"[-+−]?[\d.,\uff0e]+(?: \d{3}[\d.,]*)*(?:[eE][-+]\d+)?")
_MAYBE_THOUSANDS = re.compile(r"\.\d{3}$|^\.$")
_DAY_OR_MONTH_FIRST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d\d")
_CONVERTED = re.compile(r"\d{4}-|\d{5}(?!\d)")  # a workbook's date, or its day number
_SWAPPED = (
    "may have its day and month swapped, since a spreadsheet has converted only the dates that can be read both ways: "
    "import the original's dates as text, or write them all in one way"
)


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns from any source. Names match whatever their case, spacing and punctuation.

    Each converter takes a column's name and returns a value for each row. It raises `InputError` at the first cell
    that it cannot read, or that is empty where `required` is set.
    """

    path: Path
    options: TableOptions
    columns: Sequence[tuple[str, Column]]
    lines: (
        np.ndarray
    )  # the line on which each row starts, or its position in a source that has no lines; from 1
    header: Header
    index: pd.Index | None = None  # a DataFrame's row labels, by position
    widths: np.ndarray | None = (
        None  # the cells in each row of a text file, until short rows have been refused
    )
    number_columns: Sequence[str] = ()
    origins: dict[str, tuple[Path, np.ndarray]] = field(
        default_factory=dict
    )  # the file and lines of joined columns

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[str]:
        return iter(dict(self.columns))

    def __contains__(self, column: str) -> bool:
        return column_key(column) in self._by_key

    def __getitem__(self, column: str) -> Cells:
        cells = self._column(column).cells
        if UNDECODED in cells.joined:
            self.refuse(
                cells.where(lambda text: UNDECODED in text),
                column,
                wrong_encoding(self.options.encoding),
            )
        return cells

    def unchecked(self, column: str) -> Cells:
        """Return a column's text, even if some bytes do not fit the encoding or another column has its name."""
        return self._by_key[column_key(column)][0][1].cells

    @property
    def cells(self) -> dict[str, Cells]:
        """The text of every column, unchecked."""
        return {name: column.cells for name, column in self.columns}

    @cached_property
    def _by_key(self) -> dict[str, list[tuple[str, Column]]]:
        columns: dict[str, list[tuple[str, Column]]] = {}
        for pair in self.columns:
            columns.setdefault(column_key(pair[0]), []).append(pair)
        return columns

    def _column(self, column: str) -> Column:
        if not (found := self._by_key.get(column_key(column))):
            raise InputError(
                f"{self.path} has no column {column}; its columns are {', '.join(self)[:300]}"
            )
        if self.path == FRAME:  # where `date` is often derived from `Date`
            found = [pair for pair in found if pair[0] == column] or found
        if any((found[0][1].cells.spread() != twin.cells.spread()).any() for _, twin in found[1:]):
            raise InputError(
                f"{self.path}: two different columns are named {' and '.join(dict(found))}"
            )
        return found[0][1]

    def take(self, keep: np.ndarray) -> "Table":
        """Return the rows where `keep` is true."""
        if keep.all():
            return self
        columns = [(name, column.take(keep)) for name, column in self.columns]
        origins = {key: (path, lines[keep]) for key, (path, lines) in self.origins.items()}
        return replace(self, columns=columns, lines=self.lines[keep], origins=origins)

    def with_cells(self, column: str, cells: Cells) -> "Table":
        """Return the table with one column replaced."""
        key = column_key(column)
        return replace(
            self,
            columns=[
                (name, cells if column_key(name) == key else old) for name, old in self.columns
            ],
        )

    def map(self, column: str, change: Callable[[str], str]) -> "Table":
        """Return the table with each text of one column changed."""
        return self.with_cells(column, self[column].map(change))

    def renamed(self, names: dict[str, str]) -> "Table":
        """Return the table with columns renamed, but for any whose new name is taken."""
        free = {column_key(old): new for old, new in names.items() if new not in self}
        return replace(
            self, columns=[(free.get(column_key(old), old), column) for old, column in self.columns]
        )

    def with_number_columns(self, *columns: str) -> "Table":
        """Declare the columns that will be read as numbers. Only these can settle another column's decimal mark."""
        return replace(self, number_columns=columns)

    def join(self, other: "Table", on: str) -> "Table":
        """Add the columns that only `other` has, from its one row with the same text in the column `on`."""
        keys = pd.Index(other.text(on).astype(object))
        other.refuse(keys.duplicated(), on, "is on an earlier line too")
        rows = keys.get_indexer(self[on].texts)[self[on].codes]
        self.refuse(rows < 0, on, f"is not in {other.path}")
        added = [(name, column.take(rows)) for name, column in other.columns if name not in self]
        origin = dict.fromkeys(map(column_key, dict(added)), (other.path, other.lines[rows]))
        return replace(self, columns=[*self.columns, *added], origins=origin)

    def where(self, row: int | np.integer, column: str = "") -> str:
        """Return a row's place for a message, such as `games.csv, line 7`."""
        path, lines = self.origins.get(column_key(column), (self.path, self.lines))
        return (
            f"{path}, line {lines[row]}"
            if self.index is None
            else f"{path}, row {self.index[lines[row] - 1]}"
        )

    def refuse(self, bad: np.ndarray, column: str, problem: str) -> None:
        """Raise at the first row where `bad` is true, if any. `problem` follows the cell's text: "is negative"."""
        if not bad.any():
            return
        row = int(bad.argmax())
        text = self._column(column).at(row)[:60].replace(UNDECODED, "?")
        raise InputError(
            f"{self.where(row, column)}, column {column}: {repr(text) if text else 'the cell'} {problem}"
        )

    def text(self, column: str, *, required: bool = True) -> pd.Categorical:
        """Return the text, with sorted categories. Only an empty cell is missing, since NA can be a name."""
        if required:
            self.refuse_empty(self[column].is_blank(), column)
        return self[column].categorical(missing="")

    def names(self, column: str) -> tuple[np.ndarray, pd.Index]:
        """Return each row's index into the labels, and the labels, which may be unsorted or unused.

        A DataFrame's labels keep their type, unless some of them are text.
        """
        values = self._column(column)
        if isinstance(values, Values) and self.path == FRAME:
            series = values.series
            if (
                series.dtype.kind in "iu"
                and not series.hasnans
                and series.min() >= 0
                and series.max() < len(series)
            ):
                return series.to_numpy(), pd.RangeIndex(
                    int(series.max()) + 1
                )  # small numbers need no hashing
            codes, labels = values.distinct
            if labels.dtype.kind != "O" or not any(isinstance(label, str) for label in labels):
                self.refuse_empty(codes < 0, column)
                return codes, labels
        cells = self[column]
        self.refuse_empty(cells.is_blank(), column)
        return cells.codes, pd.Index(cells.texts, dtype=object, copy=False)

    def refuse_empty(self, empty: np.ndarray, column: str) -> None:
        """Raise at the first row where `empty` is true, if any."""
        hint = (
            " (to keep the name NA, read with keep_default_na=False)" if self.path == FRAME else ""
        )
        self.refuse(empty, column, f"is empty{hint}")

    def refuse_missing(self, missing: np.ndarray, column: str) -> None:
        """Raise at the first row where a number or a date is `missing`, if any."""
        self.refuse(missing, column, "gives no value, and one is needed")

    def labels(self, column: str) -> pd.Categorical:
        """Return the text, but give a column of numbers one spelling: `3.0` is `3`, and `2,5` is `2.5`."""
        codes, texts = self[column]
        numeric = all(_NUMERIC.fullmatch(text) or spellings.is_missing(text) for text in texts)
        if numeric and not all(map(_DIGITS.fullmatch, texts)):
            with suppress(
                InputError
            ):  # codes such as 1.2.3, and ambiguous numbers, stay as written
                values = np.full(len(texts), np.nan)
                values[codes] = self.with_cells(column, self[column]).numbers(
                    column, required=False
                )
                plain = [
                    _plain_number(text, value)
                    for text, value in zip(texts, values.tolist(), strict=True)
                ]
                return self.with_cells(column, self[column].respelled(plain)).text(
                    column, required=False
                )
        return self.text(column, required=False)

    def other_labels(self, used: Sequence[str]) -> dict[str, pd.Categorical]:
        """Return `labels` of each column not in `used`, by its snake-case name. Warn of those that cannot be read."""
        found, seen = {}, set(map(column_key, used))
        for name in self:
            if column_key(name) not in seen:
                seen.add(column_key(name))
                try:
                    found[snake_case(name)] = self.labels(name)
                except InputError as error:
                    log.warning(f"{error}. The column is left out.")
        return found

    def parse(
        self, column: str, read: Callable[[str], Any], what: str, *, required: bool = True
    ) -> np.ndarray:
        """Return floats from `read`, which gives None for text that is not `what`. Missing values are NaN."""
        values, bad = self._read(column, read, float)
        self.refuse(bad[self[column].codes], column, f"is not {what}")
        return self._checked(column, values[self[column].codes], required)

    def numbers(self, column: str, *, required: bool = True, what: str = "a number") -> np.ndarray:
        """Return finite floats, NaN where missing. They may share a DataFrame's memory."""
        if (series := self._typed(column, "biuf")) is not None:
            values = series.to_numpy(np.float64)
            if np.isfinite(values).all():
                return values
            self.refuse(np.isinf(values), column, f"is not {what}")
            return self._checked(column, values, required)
        marks = [self.options.decimal_mark] if self.options.decimal_mark else ["point", "comma"]
        codes, texts = cells = self[column]
        has_commas, pointed = "," in cells.joined, (text for text in texts if "." in text)
        whole = "." not in cells.joined and cells.joined.isascii()
        if not has_commas and (whole or not all(map(_MAYBE_THOUSANDS.search, pointed))):
            marks = marks[:1]  # no point groups thousands, which spares a second reading
        if marks == ["point"] and cells.are_plain_decimals:
            return self._checked(
                column, np.where(texts == "", "nan", texts).astype(float)[codes], required
            )
        readings = self._readings(column, spellings.number, marks, float, what)
        if _differ(readings).any():
            shown = self._decimal_marks_shown
            if not shown and self.header.separator == "," and not has_commas:
                shown = {"point"}
            if len(shown) == 1:
                readings = {mark: readings[mark] for mark in shown}
        return self._only_reading(column, readings, "decimal_mark", required)

    def dates(self, column: str, *, required: bool = True) -> np.ndarray:
        """Return days as datetime64[s], NaT where missing. Only the column itself settles the order of its dates."""
        if (series := self._typed(column, "M")) is not None:
            days = series.dt.tz_localize(None).to_numpy().astype("datetime64[D]")
            return self._checked(column, days.astype("datetime64[s]"), required)
        orders = (
            [self.options.date_order] if self.options.date_order else ["day-first", "month-first"]
        )
        texts = self[column].texts
        if not self.options.date_order and any(
            re.match(r"\d\d-\d\d-\d\d\b", text) for text in texts
        ):
            orders.append("year-first")
        readings = self._readings(column, spellings.calendar_day, orders, "datetime64[s]", "a date")
        if "day-first" in readings and all(re.match(r"\d+\. ?\d+\.|$", text) for text in texts):
            readings = {
                "day-first": readings["day-first"]
            }  # no country writes the month first with dots
        self._refuse_half_converted(column)
        return self._only_reading(column, readings, "date_order", required)

    def _typed(self, column: str, kinds: str) -> pd.Series | None:
        """Return the column's values if their dtype is of one of these kinds, and so needs no parsing."""
        values = self._column(column)
        return (
            values.series
            if isinstance(values, Values) and values.series.dtype.kind in kinds
            else None
        )

    def _refuse_half_converted(self, column: str) -> None:
        """A spreadsheet that expects the other order swaps day and month where it can, and leaves the rest as text."""
        codes, texts = self[column]
        left = [
            max(int(match[1]), int(match[2]))
            for text in texts
            if (match := _DAY_OR_MONTH_FIRST.match(text))
        ]
        if not left or min(left) <= 12:
            return
        days = [
            _CONVERTED.match(text) and spellings.calendar_day(text, "year-first") for text in texts
        ]
        if all(day.day <= 12 for day in days if day):
            self.refuse(
                np.array([bool(day and day.day != day.month) for day in days])[codes],
                column,
                _SWAPPED,
            )

    def _read(
        self, column: str, read: Callable[[str], Any], dtype: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the value of each distinct text, and whether it is unreadable."""
        texts = self[column].texts
        values = np.array([read(text) for text in texts], dtype=dtype)
        bad = np.isnan(values)
        bad[bad] = [not spellings.is_missing(text) for text in texts[bad]]
        return values, bad

    def _readings(
        self,
        column: str,
        read: Callable[..., Any],
        conventions: Sequence[str],
        dtype: Any,
        what: str,
    ) -> dict[str, np.ndarray]:
        """Return the distinct values under each convention that reads the whole column, or raise if none does."""
        tried = {
            name: self._read(column, partial(read, convention=name), dtype) for name in conventions
        }
        if not (
            readings := {name: values for name, (values, bad) in tried.items() if not bad.any()}
        ):
            bad_rows = {name: bad[self[column].codes] for name, (_, bad) in tried.items()}
            forced = "".join(
                f" with {key} set to {value}"
                for key, value in self.options
                if [value] == conventions
            )
            self.refuse(np.all(list(bad_rows.values()), axis=0), column, f"is not {what}{forced}")
            usual = min(bad_rows, key=lambda name: bad_rows[name].sum())
            self.refuse(
                bad_rows[usual],
                column,
                f"is not {what} written like the rest of the column ({usual})",
            )
        return readings

    def _only_reading(
        self, column: str, readings: dict[str, np.ndarray], option: str, required: bool
    ) -> np.ndarray:
        problem = f"can be read in more than one way, and the file does not settle it: {advise(option, [*readings])}"
        self.refuse(_differ(readings)[self[column].codes], column, problem)
        return self._checked(column, next(iter(readings.values()))[self[column].codes], required)

    def _checked(self, column: str, values: np.ndarray, required: bool) -> np.ndarray:
        if required:
            self.refuse_missing(np.isnan(values), column)
        return values

    @cached_property
    def _decimal_marks_shown(self) -> set[str]:
        """The marks of the numbers in `number_columns` that have only one reading."""
        shown: set[str] = set()
        for column in self.number_columns:
            for text in (
                self[column].texts if column in self and self._typed(column, "biuf") is None else ()
            ):
                marks = spellings.possible_numbers(text)
                shown.update(marks if len(marks) == 1 else ())
        return shown


def _plain_number(text: str, value: float) -> str:
    if _DIGITS.fullmatch(text):  # it may be a code, with leading zeros or too long for a float
        return text
    return "" if np.isnan(value) else str(value).removesuffix(".0")


def _differ(readings: dict[str, np.ndarray]) -> np.ndarray:
    values = np.array(list(readings.values()))
    return (values != values[0]).any(axis=0) & ~np.isnan(values[0])
