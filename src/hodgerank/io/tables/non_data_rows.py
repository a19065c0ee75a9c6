"""Drop the rows that are not data: empty rows, repeated headers, units, totals and notes."""

import logging
import re
from collections.abc import Callable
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
    keep = np.ones(len(table), dtype=bool)
    keep[_rows_equal_to(table, lambda name: "")] = False
    keep[_rows_equal_to(table, lambda name: name)] = False
    annotations = _footer_rows(table, keep)
    if len(table) > 1 and keep[0] and _starts_with_units(table):
        annotations.append(0)
    for row in annotations:
        log.warning(f"{table.where(row)} is left out, as a row of units, totals or notes.")
        keep[row] = False
    _refuse_short_rows(table, keep)
    return replace(table, widths=None).take(keep)


def is_total(heading: str) -> bool:
    return bool(_TOTAL.fullmatch(heading))


def _refuse_short_rows(table: Table, keep: np.ndarray) -> None:
    """The missing cell may be any of the row's, or the file may have been cut off."""
    if table.widths is None:
        return
    header = table.header
    is_short = keep & (table.widths <= max(header.required))
    if is_short.any():
        row = is_short.argmax()
        raise InputError(
            f"{table.where(row)} has {table.widths[row]} of the header's {len(header.names)} "
            f"cells; an empty cell still needs its {header.separator!r}"
        )


def _rows_equal_to(table: Table, text: Callable[[str], str]) -> np.ndarray:
    """Return the rows in which each cell is `text` of its column's name."""
    # One required column rules out nearly all rows, so it goes first.
    required = table.header.names[table.header.required[0]]
    (name, column), *others = sorted(table.columns, key=lambda pair: pair[0] != required)
    rows = np.flatnonzero(column.equals(text(name)))
    for name, column in others:
        if not len(rows):
            break
        rows = rows[column.take(rows).equals(text(name))]
    return rows


def _footer_rows(table: Table, keep: np.ndarray) -> list[int]:
    """List the rows of totals and notes at the foot, from the last."""
    rows = []
    for row in reversed(range(max(len(table) - MAX_FOOTER_ROWS, 1), len(table))):
        if not keep[row]:
            continue
        if not _is_footer(table, row):
            break
        rows.append(row)
    return rows


def _is_footer(table: Table, row: int) -> bool:
    """A footer has an empty cell, so an item named Total is kept."""
    cells = _filled_cells(table, row)
    if not 0 < len(cells) < len(table.columns):
        return False
    first, *rest = cells
    if is_total(first):
        return all(map(possible_numbers, rest))
    return bool(_NOTE.fullmatch(first)) and not rest


def _starts_with_units(table: Table) -> bool:
    _, first_column = table.columns[0]
    return not first_column.at(0) and all(map(_UNIT.fullmatch, _filled_cells(table, 0)))


def _filled_cells(table: Table, row: int) -> list[str]:
    cells = [column.at(row) for _, column in table.columns]
    return [cell for cell in cells if cell]
