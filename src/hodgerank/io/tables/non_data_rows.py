"""Drop the rows of a table that are not data: empty rows, repeated headers, units, totals and notes."""

import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from hodgerank.errors import InputError
from hodgerank.io.tables.spellings import possible_numbers
from hodgerank.io.tables.table import Table

log = logging.getLogger(__name__)

MAX_FOOTER_ROWS = 10
_UNIT = re.compile(
    r"[(\[].*[)\]]|-|%|m|km|f|yds?|kg|lbs?|st|s|metres|meters|furlongs|lengths|decimal|points|pts",
    re.I,
)
_TOTAL = re.compile(r"((grand )?totals?|sum|average|mean):?", re.I)
_NOTE = re.compile(r"(sources?|notes?):.*|\(\d+ rows?( affected)?\)|```", re.I)


def without_non_data_rows(table: Table) -> Table:
    """Return the rows that are data, and refuse one that stops before a required column."""
    header, keep = table.header, np.ones(len(table), dtype=bool)
    keep[_rows_equal_to(table, lambda name: "")] = keep[
        _rows_equal_to(table, lambda name: name)
    ] = False
    for row in _annotations(table, keep):
        log.warning(f"{table.where(row)} is left out, as a row of units, totals or notes.")
        keep[row] = False
    # The missing cell may be any of the row's, or the file may have been cut off.
    if table.widths is not None and (short := keep & (table.widths <= max(header.required))).any():
        raise InputError(
            f"{table.where(short.argmax())} has {table.widths[short.argmax()]} of the header's {len(header.names)} "
            f"cells; an empty cell still needs its {header.separator!r}"
        )
    return replace(table, widths=None).take(keep)


def _rows_equal_to(table: Table, text: Callable[[str], str]) -> np.ndarray:
    """Return the rows in which each cell is `text` of its column's name. One required column rules out nearly all."""
    required = table.header.names[table.header.required[0]]
    (name, column), *others = sorted(table.columns, key=lambda pair: pair[0] != required)
    rows = np.flatnonzero(column.equals(text(name)))
    for name, column in others if len(rows) else []:
        rows = rows[column.take(rows).equals(text(name))]
    return rows


def _annotations(table: Table, keep: np.ndarray) -> Iterator[int]:
    """Yield the rows of totals, notes and units. Each has an empty cell, so an item named Total is kept."""

    def filled(row: int) -> Iterator[str]:
        return filter(None, (column.at(row) for _, column in table.columns))

    for row in range(len(table) - 1, max(len(table) - 1 - MAX_FOOTER_ROWS, 0), -1):
        if keep[row]:
            first, *rest = [*filled(row)] or [""]
            if _TOTAL.fullmatch(first):
                is_footer = all(map(possible_numbers, rest))
            else:
                is_footer = bool(_NOTE.fullmatch(first)) and not rest
            if not is_footer or 1 + len(rest) == len(table.columns):
                break
            yield row
    if (
        len(table) > 1
        and keep[0]
        and not table.columns[0][1].at(0)
        and all(map(_UNIT.fullmatch, filled(0)))
    ):
        yield 0
