"""Finding the row that names a table's columns."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from hodgerank.errors import InputError
from hodgerank.io.tables.cells import Cells

HEADER_WITHIN_LINES = 100
MAX_COLUMNS = 2_000

Layout: TypeAlias = Sequence[str | tuple[str, ...]]
"""The columns that a table must have. A tuple lists the names that one of them may go by, the best first."""


class MissingColumns(InputError):
    """No row names the columns that are needed."""

    def __init__(self, message: str, found: int = 0) -> None:
        super().__init__(message)
        self.found = found  # the most that any row names; -1 if there is no row


class Header(NamedTuple):
    names: list[str]
    lines_above: int = 0
    separator: str = ","


class _Miss(NamedTuple):
    found: int
    missing: list[str]
    header: Header

    def distance(self) -> tuple[int, ...]:
        return not self.found, len(self.missing), self.header.lines_above, -len(self.header.names)


class Grid(NamedTuple):
    """A file's tidied cells, from its header down."""

    header: Header
    columns: list[Cells]
    lines: np.ndarray  # on which each row starts, from 1


@lru_cache(maxsize=1 << 12)
def column_key(name: str) -> str:
    """What is left of a column's name without case, spacing and punctuation: `Race ID` is `race_id`."""
    return snake_case(name.casefold()).replace("_", "") or name.strip()


def snake_case(name: str) -> str:
    """Two signs are words, since `Horse #` is not the horse, nor `Odds %` the odds.

    >>> [snake_case(name) for name in ["Kempton (AW)", "Horse #", "Win %", "# date", "#"]]
    ['kempton_aw', 'horse_no', 'win_pct', 'date', '#']
    """
    worded = re.sub(r"(?<=\w) ?#$", " no", re.sub(r"(?<=\w)\W*%", " pct ", name.lower()))
    return re.sub(r"[\W_]+", "_", worded).strip("_") or name


def find_header(path: Path, candidates: Iterable[Header], layouts: Sequence[Layout]) -> tuple[Header, int]:
    """The first candidate that names the columns of a layout, and how many cells a row needs to reach them all."""
    misses = []
    for header in candidates:
        keys = list(map(column_key, header.names))
        for layout in map(_spelled_out, layouts):
            places = [next((keys.index(key) for key in map(column_key, need) if key in keys), None) for need in layout]
            missing = [need[0] for need, place in zip(layout, places, strict=True) if place is None]
            if not missing:
                _check_width(path, len(keys))
                return header, 1 + max(place or 0 for place in places)
            if any(keys):
                misses.append(_Miss(len(layout) - len(missing), missing, header))
    if not misses:
        raise MissingColumns(f"{path} is empty", -1)
    found, missing, header = min(misses, key=_Miss.distance)
    listing = ", ".join(filter(None, header.names))[:300]
    if found:
        where = f"{path}, line {header.lines_above + 1}"
        raise MissingColumns(f"{where}: no column {', '.join(missing)} among {listing}", found)
    wanted = "; or ".join(", ".join(need[0] for need in _spelled_out(layout)) for layout in layouts)
    raise MissingColumns(f"{path} has no header that names the columns {wanted}. It begins {listing!r}")


def _check_width(path: Path, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{path} has {columns:,} columns; the limit is {MAX_COLUMNS:,}")


def _spelled_out(layout: Layout) -> list[tuple[str, ...]]:
    return [(need,) if isinstance(need, str) else need for need in layout]
