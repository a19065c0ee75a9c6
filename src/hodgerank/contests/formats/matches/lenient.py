"""Read a publisher's columns of numbers, in which a stray word counts as an empty cell."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from hodgerank.errors import InputError
from hodgerank.io.tables import Table
from hodgerank.io.tables.spellings import number


def lenient_numbers(table: Table, columns: Sequence[str]) -> np.ndarray:
    """Return a publisher's columns as numbers, side by side, with NaN for text or a lacking one."""
    return np.column_stack([_lenient_column(table, column) for column in columns])


def _lenient_column(table: Table, column: str) -> np.ndarray:
    if column not in table:
        return np.full(len(table), np.nan)
    with suppress(InputError):
        return table.numbers(column, required=False)

    cells = table.unchecked(column)
    unread_by_mark = []
    for decimal_mark in ("point", "comma"):
        unread = [number(text, decimal_mark) is None for text in cells.texts]
        unread_by_mark.append(np.array(unread))
    is_odd = min(unread_by_mark, key=lambda unread: unread[cells.codes].sum())
    blanked = cells.respelled(np.where(is_odd, "", cells.texts))
    return table.with_cells(column, blanked).numbers(column, required=False)
