"""Convert a table's columns to names, numbers or dates, with errors that give the cell's place."""

import logging
import re
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.io.tables import spellings
from hodgerank.io.tables.cells import Cells
from hodgerank.io.tables.header import FRAME, column_key, snake_case
from hodgerank.io.tables.named_columns import NamedColumns
from hodgerank.io.tables.options import advise
from hodgerank.io.tables.typed import Values

log = logging.getLogger(__name__)

Readings = dict[str, np.ndarray]  # by convention, the value of each of a column's distinct texts

_DIGITS = re.compile(r"[0-9]+")
_NUMERIC = re.compile(r"[-+−]?[\d.,\uff0e]+(?: \d{3}[\d.,]*)*(?:[eE][-+]\d+)?")
_MAYBE_THOUSANDS = re.compile(r"\.\d{3}$|^\.$")
_DAY_OR_MONTH_FIRST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d\d")
_MAYBE_YEAR_FIRST = re.compile(r"\d\d-\d\d-\d\d\b")
_DOTTED_OR_BLANK = re.compile(r"\d+\. ?\d+\.|$")
_MAY_HAVE_TIMES = re.compile(r":|\d{5}[.,]")
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})?([.,]\d+)?")  # from 2001 on
_CONVERTED = re.compile(r"\d{4}-|\d{5}(?!\d)")  # a workbook's date, or its day number
_SWAPPED = (
    "may have its day and month swapped, since a spreadsheet has converted only the dates that can "
    "be read both ways: import the original's dates as text, or write them all in one way"
)


class Table(NamedColumns):
    """Named columns, and their converters.

    Each converter takes a column's name and returns a value for each row. It raises `InputError` at
    the first cell that it cannot read, or that is empty where `required` is set.
    """

    def text(self, column: str, *, required: bool = True) -> pd.Categorical:
        """Return the text, with sorted categories. Only an empty cell is missing: NA is a name."""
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
            if _are_small_whole_numbers(series):  # which need no hashing
                return series.to_numpy(), pd.RangeIndex(int(series.max()) + 1)
            codes, labels = values.distinct
            if labels.dtype.kind != "O" or not any(isinstance(label, str) for label in labels):
                self.refuse_empty(codes < 0, column)
                return codes, labels
        cells = self[column]
        self.refuse_empty(cells.is_blank(), column)
        return cells.codes, pd.Index(cells.texts, dtype=object, copy=False)

    def labels(self, column: str, *, refuse_ambiguous: bool = False) -> pd.Categorical:
        """Return the text, but give numbers one spelling: `3.0` is `3`, and `2,5` is `2.5`.

        Codes such as 1.2.3 stay as written. So do numbers whose decimal mark is in doubt, unless
        they are refused.
        """
        cells = self[column]
        texts = cells.texts
        is_numeric = all(_NUMERIC.fullmatch(text) or spellings.is_missing(text) for text in texts)
        if not is_numeric or all(map(_DIGITS.fullmatch, texts)):
            return cells.categorical(missing="")
        try:
            by_row = self.with_cells(column, cells).numbers(column, required=False)
        except InputError:
            given = filterfalse(spellings.is_missing, texts)
            readings = map(spellings.possible_numbers, given)
            if refuse_ambiguous and all(len(marks) == 2 for marks in readings):
                raise
            return cells.categorical(missing="")
        values = np.full(len(texts), np.nan)
        values[cells.codes] = by_row
        plain = list(map(_plain_number, texts, values.tolist()))
        return cells.respelled(plain).categorical(missing="")

    def other_labels(self, used: Sequence[str]) -> dict[str, pd.Categorical]:
        """Return `labels` of each column not in `used`, by its snake-case name.

        One that cannot be read is left out, with a warning.
        """
        # Where commas separate the cells, a later reader rightly takes 1,250 for a whole number.
        may_be_ambiguous = self.header.separator != ","
        found = {}
        seen = set(map(column_key, used))
        for name in self:
            if column_key(name) in seen:
                continue
            seen.add(column_key(name))
            try:
                found[snake_case(name)] = self.labels(name, refuse_ambiguous=may_be_ambiguous)
            except InputError as error:
                log.warning(f"{error}. The column is left out.")
        return found

    def parse(
        self, column: str, read: Callable[[str], Any], what: str, *, required: bool = True
    ) -> np.ndarray:
        """Return floats from `read`, which gives None for text that is not `what`, or NaN."""
        cells = self[column]
        values, bad = _read_texts(cells.texts, read, float)
        self.refuse(bad[cells.codes], column, f"is not {what}")
        return self._checked(column, values[cells.codes], required)

    def numbers(self, column: str, *, required: bool = True, what: str = "a number") -> np.ndarray:
        """Return finite floats, NaN where missing. They may share a DataFrame's memory."""
        series = self._typed(column, "biuf")
        if series is not None:
            values = series.to_numpy(np.float64)
            if np.isfinite(values).all():
                return values
            self.refuse(np.isinf(values), column, f"is not {what}")
            return self._checked(column, values, required)

        cells = self[column]
        marks = [self.options.decimal_mark] if self.options.decimal_mark else ["point", "comma"]
        if not _may_have_decimal_commas(cells):
            marks = marks[:1]  # which spares a second reading
        if marks == ["point"] and cells.are_plain_decimals:
            values = np.where(cells.texts == "", "nan", cells.texts).astype(float)
            return self._checked(column, values[cells.codes], required)

        readings = self._readings(column, spellings.number, marks, float, what)
        if _differ(readings).any():
            shown = self._decimal_marks_shown
            if not shown and self.header.separator == "," and "," not in cells.joined:
                shown = {"point"}
            if len(shown) == 1:
                readings = {mark: readings[mark] for mark in shown}
        return self._only_reading(column, readings, "decimal_mark", required)

    def dates(self, column: str, *, required: bool = True) -> np.ndarray:
        """Return days as datetime64[s], NaT where missing. No other column settles their order."""
        series = self._instants(column)
        if series is not None:
            days = series.dt.tz_localize(None).to_numpy().astype("datetime64[D]")
            return self._checked(column, days.astype("datetime64[s]"), required)

        texts = self[column].texts
        orders = ["day-first", "month-first"]
        if self.options.date_order:
            orders = [self.options.date_order]
        elif any(map(_MAYBE_YEAR_FIRST.match, texts)):
            orders.append("year-first")
        readings = self._readings(column, spellings.calendar_day, orders, "datetime64[s]", "a date")
        # No country writes the month first with dots.
        if "day-first" in readings and all(map(_DOTTED_OR_BLANK.match, texts)):
            readings = {"day-first": readings["day-first"]}
        self._refuse_half_converted(column)
        return self._only_reading(column, readings, "date_order", required)

    def times(self, column: str) -> np.ndarray | None:
        """Return the seconds since midnight in a column of dates, or None if it has no times."""
        series = self._instants(column)
        if series is not None:
            seconds = (series - series.dt.normalize()).dt.total_seconds().to_numpy()
        elif _MAY_HAVE_TIMES.search(self[column].joined):
            codes, texts = self[column]
            seconds = np.array(list(map(spellings.time_after_date, texts)), dtype=float)[codes]
        else:
            return None
        return np.nan_to_num(seconds) if (seconds > 0).any() else None

    def holds_text(self, column: str) -> bool:
        """Say whether a column may hold anything but numbers."""
        values = self._by_key[column_key(column)][0][1]
        if isinstance(values, Values) and values.series.dtype.kind in "biuf":
            return False
        return not values.cells.are_plain_decimals

    def _typed(self, column: str, kinds: str) -> pd.Series | None:
        """Return the column's values if their dtype is of these kinds, and needs no parsing."""
        values = self._column(column)
        if isinstance(values, Values) and values.series.dtype.kind in kinds:
            return values.series
        return None

    def _instants(self, column: str) -> pd.Series | None:
        """Return a column of typed times, or of Unix times in seconds or milliseconds."""
        series = self._typed(column, "M")
        if series is not None or not len(self):
            return series
        if not _UNIX_TIME.fullmatch(self._column(column).at(0)):
            return None

        def whole_seconds(text: str) -> int | None:
            return int(text[:10]) if _UNIX_TIME.fullmatch(text) else None

        seconds = self.parse(column, whole_seconds, "a Unix time", required=False)
        return pd.Series(pd.to_datetime(seconds, unit="s"))

    def _refuse_half_converted(self, column: str) -> None:
        """Refuse what a spreadsheet leaves if it expects the other order of day and month.

        It swaps them where it can, and leaves the other dates as text.
        """
        codes, texts = self[column]
        left_as_text = list(filter(None, map(_DAY_OR_MONTH_FIRST.match, texts)))
        larger_parts = [max(int(match[1]), int(match[2])) for match in left_as_text]
        if not larger_parts or min(larger_parts) <= 12:
            return
        swapped = np.zeros(len(texts), dtype=bool)
        for index, text in enumerate(texts):
            day = spellings.calendar_day(text, "year-first") if _CONVERTED.match(text) else None
            if day is None:
                continue
            if day.day > 12:
                return
            swapped[index] = day.day != day.month
        self.refuse(swapped[codes], column, _SWAPPED)

    def _readings(
        self,
        column: str,
        read: Callable[..., Any],
        conventions: Sequence[str],
        dtype: Any,
        what: str,
    ) -> Readings:
        """Read the column under each convention that fits all of it, and raise if none does."""
        codes, texts = self[column]
        readings = {}
        unreadable = {}
        for name in conventions:
            values, unreadable[name] = _read_texts(texts, partial(read, convention=name), dtype)
            if not unreadable[name].any():
                readings[name] = values
        if readings:
            return readings

        bad_rows = {name: bad[codes] for name, bad in unreadable.items()}
        problem = f"is not {what}"
        for key, value in self.options:
            if [value] == conventions:
                problem += f" with {key} set to {value}"
        self.refuse(np.all(list(bad_rows.values()), axis=0), column, problem)
        usual = min(bad_rows, key=lambda name: bad_rows[name].sum())
        problem = f"is not {what} written like the rest of the column ({usual})"
        self.refuse(bad_rows[usual], column, problem)
        return readings

    def _only_reading(
        self, column: str, readings: Readings, option: str, required: bool
    ) -> np.ndarray:
        """Return each row's value, if all the readings agree. `option` would choose one."""
        codes = self[column].codes
        advice = advise(option, list(readings))
        problem = f"can be read in more than one way, and the file does not settle it: {advice}"
        self.refuse(_differ(readings)[codes], column, problem)
        values = next(iter(readings.values()))
        return self._checked(column, values[codes], required)

    def _checked(self, column: str, values: np.ndarray, required: bool) -> np.ndarray:
        if required:
            self.refuse_missing(np.isnan(values), column)
        return values

    @cached_property
    def _decimal_marks_shown(self) -> set[str]:
        """The marks of the numbers in `number_columns` that have only one reading."""
        shown: set[str] = set()
        for column in self.number_columns:
            if column not in self or self._typed(column, "biuf") is not None:
                continue
            for text in self[column].texts:
                marks = spellings.possible_numbers(text)
                if len(marks) == 1:
                    shown.update(marks)
        return shown


def _are_small_whole_numbers(series: pd.Series) -> bool:
    if series.dtype.kind not in "iu" or series.hasnans:
        return False
    return series.min() >= 0 and series.max() < len(series)


def _may_have_decimal_commas(cells: Cells) -> bool:
    """Say whether a column has a comma, or only points that may group thousands."""
    if "," in cells.joined:
        return True
    if "." not in cells.joined and cells.joined.isascii():
        return False
    return all(_MAYBE_THOUSANDS.search(text) for text in cells.texts if "." in text)


def _read_texts(
    texts: np.ndarray, read: Callable[[str], Any], dtype: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Return the value of each text, and whether it is unreadable."""
    values = np.array([read(text) for text in texts], dtype=dtype)
    bad = np.isnan(values)
    bad[bad] = [not spellings.is_missing(text) for text in texts[bad]]
    return values, bad


def _plain_number(text: str, value: float) -> str:
    if _DIGITS.fullmatch(text):  # it may be a code, with leading zeros or too long for a float
        return text
    return "" if np.isnan(value) else str(value).removesuffix(".0")


def _differ(readings: Readings) -> np.ndarray:
    values = np.array(list(readings.values()))
    return (values != values[0]).any(axis=0) & ~np.isnan(values[0])
