"""Find and read the column that says which matches were on neutral ground."""

from collections.abc import Iterable

import numpy as np

from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.table import Table
from hodgerank.io.tables.winners import holds_flags, read_flags

GROUND_COLUMNS = ("location", "venue", "site", "ground", "wloc")  # which may name a place instead


def find_neutral_column(table: Table, columns: Iterable[str]) -> str | None:
    """Return the first of some columns that is such a flag, or that calls some ground neutral."""
    for column in columns:
        key = column_key(column)
        is_flag = "neutral" in key and holds_flags(table, column)
        grounds = _neutral_grounds(table, column) if key in GROUND_COLUMNS else None
        if is_flag or (grounds is not None and grounds.any()):
            return column
    return None


def read_neutral(table: Table, column: str) -> np.ndarray:
    """Return a mask of the matches on neutral ground, from a column of flags or of grounds."""
    grounds = _neutral_grounds(table, column)
    return read_flags(table, column) if grounds is None else grounds


def _neutral_grounds(table: Table, column: str) -> np.ndarray | None:
    """Return where a column says `Neutral`, or `N` beside `H`; None if it names no such ground."""
    grounds = table.unchecked(column).map(str.lower)
    words = set(grounds.texts) - {""}
    if "h" in words and words <= {"h", "n"}:
        return grounds.equals("n")
    return grounds.equals("neutral") if words & {"neutral", "home"} else None
