"""Find the row that names a table's columns."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from hodgerank.errors import InputError
from hodgerank.io.tables.options import TableOptions

HEADER_WITHIN_LINES = 100
MAX_COLUMNS = 2_000
FRAME = Path("the table")  # stands for a DataFrame in messages
_SIGNS = {
    r"\W*%": "pct",
    " ?#$": "no",
    r"\++(?![\w+/])": "plus",
    r" ?>(?= ?\d)": "over",
    r" ?<(?= ?\d)": "under",
}

Layout: TypeAlias = Sequence[
    str | tuple[str, ...]
]  # required columns; a tuple has one column's names, the best first


class MissingColumns(InputError):
    """No row names all the required columns. The closest names `found` of them (-1 if the file is empty)."""

    def __init__(self, message: str, found: int = 0, missing: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.found, self.missing = found, missing


class Header(NamedTuple):
    """A row that may name the columns, and where it is."""

    names: list[str]
    lines_above: int = 0
    separator: str = ","
    required: Sequence[int] = ()  # the positions of the layout's columns


class Request(NamedTuple):
    """The arguments of `read_table`, as the reader of each kind of file gets them."""

    layouts: Sequence[Layout]
    options: TableOptions
    unwanted: Callable[[list[str]], Collection[str]]
    guess_header: Callable[[Path, list[Header]], Header] | None = None

    def find_header(self, path: Path, candidates: Iterable[Header]) -> Header:
        """Return the first candidate that has all the columns of a layout, or raise `MissingColumns`."""
        if self.guess_header:
            guess = self.guess_header(path, list(candidates))
            layout = [guess.names[place] for place in guess.required]
            return self._replace(layouts=[layout], guess_header=None).find_header(path, [guess])
        layouts = [
            [(need,) if isinstance(need, str) else need for need in layout]
            for layout in self.layouts
        ]
        misses: list[tuple[tuple[int, ...], int, list[str], Header]] = []
        for header in candidates:
            keys = list(map(column_key, header.names))
            if len(keys) > MAX_COLUMNS and path != FRAME and any(keys[MAX_COLUMNS:]):
                raise InputError(f"{path} has over {MAX_COLUMNS:,} columns, which is the limit")
            for needs in layouts if any(keys) else []:
                places = [
                    [keys.index(key) for key in map(column_key, need) if key in keys]
                    for need in needs
                ]
                if all(places):
                    return header._replace(required=[found[0] for found in places])
                missing = [need[0] for need, found in zip(needs, places, strict=True) if not found]
                distance = (
                    not any(places),
                    len(missing),
                    header.lines_above,
                    -len(keys),
                    len(misses),
                )
                misses.append((distance, len(needs) - len(missing), missing, header))
        if not misses:
            raise MissingColumns(f"{path} is empty", -1)
        _, count, missing, header = min(misses)
        listing = ", ".join(filter(None, header.names))[:300]
        if count:
            where = path if path == FRAME else f"{path}, line {header.lines_above + 1}"
            raise MissingColumns(
                f"{where}: no column {', '.join(missing)} among {listing}", count, missing
            )
        wanted = "; or ".join(
            dict.fromkeys(", ".join(need[0] for need in layout) for layout in layouts[:6])
        )
        raise MissingColumns(
            f"{path} has no header that names the columns {wanted}. It begins {listing!r}"
        )

    def wanted(self, header: Header) -> dict[int, str]:
        """Return the position and name of each column to read."""
        unwanted = self.unwanted(header.names)
        return {
            index: name for index, name in enumerate(header.names) if name and name not in unwanted
        }


@lru_cache(maxsize=1 << 12)
def column_key(name: str) -> str:
    """Return a column's name without case, spacing and punctuation, so that `Race ID` matches `race_id`."""
    return snake_case(name.casefold()).replace("_", "") or name.strip()


def snake_case(name: str) -> str:
    """Return a column's name in lower snake case. Signs that change its meaning become words.

    >>> [snake_case(name) for name in ["Kempton (AW)", "Horse #", "Win %", "# date", "#", "P>2.5", "P<2.5"]]
    ['kempton_aw', 'horse_no', 'win_pct', 'date', '#', 'p_over_2_5', 'p_under_2_5']
    """
    worded = name.lower()
    for sign, word in _SIGNS.items():
        worded = re.sub(rf"(?<=\w){sign}", f" {word} ", worded)
    return re.sub(r"[\W_]+", "_", worded).strip("_") or name
