"""A table of text whose columns are read as names, numbers or dates, with errors that say where."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables import spellings
from hodgerank.io.tables.cells import Cells, categorical, sorting_order
from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.options import TableOptions, setting

_DIGITS = re.compile(r"[0-9]+")
_NUMERIC = re.compile(r"[-+−]?[\d.,\uff0e]+(?: \d{3}[\d.,]*)*(?:[eE][-+]\d+)?")
_DAY_OR_MONTH_FIRST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d\d")
_CONVERTED = re.compile(r"\d{4}-|\d{5}(?!\d)")  # a workbook's date, or its day number
_SWAPPED = (
    "may have its day and month swapped, since a spreadsheet has converted only the dates that can be read both ways: "
    "import the original's dates as text, or write them all in one way"
)


@dataclass(frozen=True)
class Table:
    path: Path
    options: TableOptions
    separator: str
    cells: dict[str, Cells]
    lines: np.ndarray  # the line of the file on which each row starts, from 1
    joined: dict[str, tuple[Path, np.ndarray]] = field(default_factory=dict)  # the file and lines of borrowed columns

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, column: str) -> bool:
        return column_key(column) in map(column_key, self.cells)

    def __getitem__(self, column: str) -> Cells:
        for name, cells in self.cells.items():
            if column_key(name) == column_key(column):
                return cells
        raise InputError(f"{self.path} has no column {column}; its columns are {', '.join(self.cells)}")

    def take(self, keep: np.ndarray) -> "Table":
        """The rows where `keep` is true."""
        if keep.all():
            return self
        cells = {name: column.take(keep) for name, column in self.cells.items()}
        joined = {key: (path, lines[keep]) for key, (path, lines) in self.joined.items()}
        return replace(self, cells=cells, lines=self.lines[keep], joined=joined)

    def with_cells(self, column: str, cells: Cells) -> "Table":
        """With other cells in one column."""
        same = column_key(column)
        return replace(
            self, cells={name: cells if column_key(name) == same else old for name, old in self.cells.items()}
        )

    def join(self, other: "Table", on: str) -> "Table":
        """With the columns that only `other` has, from its one row that has the same text under `on`."""
        keys = pd.Index(other.text(on).astype(object))
        other.refuse(keys.duplicated(), on, "is on an earlier line too")
        rows = keys.get_indexer(self[on].texts)[self[on].codes]
        self.refuse(rows < 0, on, f"is not in {other.path}")
        borrowed = {name: cells.take(rows) for name, cells in other.cells.items() if name not in self}
        origin = dict.fromkeys(map(column_key, borrowed), (other.path, other.lines[rows]))
        return replace(self, cells=self.cells | borrowed, joined=origin)

    def refuse(self, bad: np.ndarray, column: str, problem: str) -> None:
        """Raise at the first row where `bad` is true, if any. `problem` follows the cell's text: "is negative"."""
        if bad.any():
            self._fail(bad, column, problem)

    def _fail(self, bad: np.ndarray, column: str, problem: str) -> NoReturn:
        row, cells = bad.argmax(), self[column]
        text = cells.texts[cells.codes[row]]
        shown = repr(text[:60]) if text else "the cell"
        path, lines = self.joined.get(column_key(column), (self.path, self.lines))
        raise InputError(f"{path}, line {lines[row]}, column {column}: {shown} {problem}")

    def text(self, column: str, *, required: bool = True) -> pd.Categorical:
        """Names exactly as written, with sorted categories. Only an empty cell is missing: NA is a name."""
        codes, texts = self[column]
        if required:
            self.refuse(self[column].is_blank(), column, "is empty")
        order = sorting_order(texts)
        named = order[texts[order] != ""]
        rank = np.full(len(texts), -1, dtype=codes.dtype)
        rank[named] = np.arange(len(named))
        return categorical(rank[codes], texts[named])

    def labels(self, column: str) -> pd.Categorical:
        """Like `text`, but a column of numbers has one spelling however it was saved: `3.0` is `3`, `2,5` is `2.5`."""
        codes, texts = self[column]
        numeric = all(_NUMERIC.fullmatch(text) or text.lower() in spellings.MISSING for text in texts)
        if numeric and not all(map(_DIGITS.fullmatch, texts)):
            with suppress(InputError):  # codes such as 1.2.3, and numbers that are ambiguous, stay as written
                values = np.full(len(texts), np.nan)
                values[codes] = self.numbers(column, required=False)
                plain = [_plain_number(text, value) for text, value in zip(texts, values.tolist(), strict=True)]
                return self.with_cells(column, self[column].respelled(plain)).text(column, required=False)
        return self.text(column, required=False)

    def parse(self, column: str, read: Callable[[str], Any], what: str, *, required: bool = True) -> np.ndarray:
        """Floats from `read`, which gives None for text that is not `what`. NaN where missing."""
        values, bad = self._read(column, read, float)
        self.refuse(bad[self[column].codes], column, f"is not {what}")
        return self._spread(column, values, required)

    def numbers(self, column: str, *, required: bool = True, what: str = "a number") -> np.ndarray:
        """Finite floats, NaN where missing."""
        marks = [self.options.decimal_mark] if self.options.decimal_mark else ["point", "comma"]
        texts = self[column].texts
        has_commas = "," in "".join(texts.tolist())
        if not has_commas and not self._may_group_with_points(column):
            marks = marks[:1]
        if marks == ["point"] and self[column].are_plain_decimals():
            return self._spread(column, np.where(texts == "", "nan", texts).astype(float), required)
        readings = self._readings(column, spellings.number, marks, float, what)
        if _differ(readings).any():
            shown = self._decimal_marks_shown()
            if not shown and self.separator == "," and not has_commas:
                shown = {"point"}
            if len(shown) == 1:
                readings = {mark: readings[mark] for mark in shown}
        return self._settled(column, readings, "decimal_mark", required)

    def dates(self, column: str, *, required: bool = True) -> np.ndarray:
        """Days, as datetime64[s], NaT where missing."""
        orders = [self.options.date_order] if self.options.date_order else ["day-first", "month-first"]
        if not self.options.date_order and any(re.match(r"\d\d-\d\d-\d\d\b", text) for text in self[column].texts):
            orders.append("year-first")
        readings = self._readings(column, spellings.calendar_day, orders, "datetime64[s]", "a date")
        if "day-first" in readings and all(re.match(r"\d+\. ?\d+\.|$", text) for text in self[column].texts):
            readings = {"day-first": readings["day-first"]}  # no country writes the month first with dots
        self._refuse_half_converted(column)
        return self._settled(column, readings, "date_order", required)

    def _refuse_half_converted(self, column: str) -> None:
        """A spreadsheet that expects the other order swaps day and month where it can, and leaves the rest as text."""
        codes, texts = self[column]
        left = [max(int(match[1]), int(match[2])) for text in texts if (match := _DAY_OR_MONTH_FIRST.match(text))]
        if not left or min(left) <= 12:
            return
        days = [_CONVERTED.match(text) and spellings.calendar_day(text, "year-first") for text in texts]
        if all(day.day <= 12 for day in days if day):
            self.refuse(np.array([bool(day and day.day != day.month) for day in days])[codes], column, _SWAPPED)

    def _read(self, column: str, read: Callable[[str], Any], dtype: Any) -> tuple[np.ndarray, np.ndarray]:
        """The value of each distinct text, and whether it is unreadable."""
        texts = self[column].texts
        values = np.array([read(text) for text in texts], dtype=dtype)
        bad = np.isnan(values)
        bad[bad] = [text.lower() not in spellings.MISSING for text in texts[bad]]
        return values, bad

    def _readings(
        self, column: str, read: Callable[[str, str], Any], conventions: Sequence[str], dtype: Any, what: str
    ) -> dict[str, np.ndarray]:
        """The distinct values under each convention that reads the whole column. There is at least one."""
        tried = {name: self._read(column, lambda text, name=name: read(text, name), dtype) for name in conventions}  # type: ignore[misc]
        readings = {name: values for name, (values, bad) in tried.items() if not bad.any()}
        if readings:
            return readings
        bad_rows = {name: bad[self[column].codes] for name, (_, bad) in tried.items()}
        self.refuse(
            np.all(list(bad_rows.values()), axis=0), column, f"is not {what}{_under(conventions, self.options)}"
        )
        usual = min(bad_rows, key=lambda name: bad_rows[name].sum())
        self._fail(bad_rows[usual], column, f"is not {what} written like the rest of the column ({usual})")

    def _settled(self, column: str, readings: dict[str, np.ndarray], option: str, required: bool) -> np.ndarray:
        problem = f"can be read in more than one way, and the file does not settle it: {setting(option, [*readings])}"
        self.refuse(_differ(readings)[self[column].codes], column, problem)
        return self._spread(column, next(iter(readings.values())), required)

    def _spread(self, column: str, values: np.ndarray, required: bool) -> np.ndarray:
        rows = values[self[column].codes]
        if required:
            self.refuse(np.isnan(rows), column, "gives no value, and one is needed")
        return rows

    def _may_group_with_points(self, column: str) -> bool:
        """Whether each point in the column has three digits after it. It spares most columns a second reading."""
        return all(re.search(r"\.\d{3}$|^\.$", text) for text in self[column].texts if "." in text)

    def _decimal_marks_shown(self) -> set[str]:
        """The marks of the columns whose numbers can be read in one way only."""
        shown = set()
        for _, texts in self.cells.values():
            given = [text for text in texts if text.lower() not in spellings.MISSING]
            marks = [mark for mark in ["point", "comma"] if all(spellings.number(t, mark) is not None for t in given)]
            if len(marks) == 1:
                shown.add(marks[0])
        return shown


def _plain_number(text: str, value: float) -> str:
    if _DIGITS.fullmatch(text):  # it may be a code, with zeros in front or too long for a float
        return text
    return "" if np.isnan(value) else str(value).removesuffix(".0")


def _differ(readings: dict[str, np.ndarray]) -> np.ndarray:
    values = np.array(list(readings.values()))
    return (values != values[0]).any(axis=0) & ~np.isnan(values[0])


def _under(conventions: Sequence[str], options: TableOptions) -> str:
    """Name the setting that ruled out the other conventions, if one did."""
    return "".join(f" with {name} set to {value}" for name, value in options if [value] == conventions)
