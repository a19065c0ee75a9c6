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

# The required columns. A tuple has one column's names, the best first.
Layout: TypeAlias = Sequence[str | tuple[str, ...]]


class MissingColumns(InputError):
    """No row names all the required columns.

    The closest row names `found` of them, which is -1 if the file is empty.
    """

    def __init__(self, message: str, found: int = 0, missing: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.found = found
        self.missing = missing


class Header(NamedTuple):
    """A row that may name the columns, and where it is."""

    names: list[str]
    lines_above: int = 0
    separator: str = ","
    required: Sequence[int] = ()  # the positions of the layout's columns


class _Miss(NamedTuple):
    """A row that lacks some columns of a layout."""

    header: Header
    found: int
    missing: list[str]

    @property
    def distance(self) -> tuple[int, ...]:
        """The least is that of the row most likely to be the header."""
        return self.found == 0, len(self.missing), self.header.lines_above, -len(self.header.names)


class Request(NamedTuple):
    """The arguments of `read_table`, as the reader of each kind of file gets them."""

    layouts: Sequence[Layout]
    options: TableOptions
    unwanted: Callable[[list[str]], Collection[str]]
    guess_header: Callable[[Path, list[Header]], Header] | None = None

    def find_header(self, path: Path, candidates: Iterable[Header]) -> Header:
        """Return the first candidate with all of a layout's columns, or raise `MissingColumns`."""
        if self.guess_header:
            guess = self.guess_header(path, list(candidates))
            guessed = [guess.names[place] for place in guess.required]
            return self._replace(layouts=[guessed], guess_header=None).find_header(path, [guess])

        layouts = [_names_of_each(layout) for layout in self.layouts]
        misses = []
        for header in candidates:
            keys = list(map(column_key, header.names))
            if path != FRAME and any(keys[MAX_COLUMNS:]):
                raise InputError(f"{path} has over {MAX_COLUMNS:,} columns, which is the limit")
            if not any(keys):
                continue
            for layout in layouts:
                found = []
                missing = []
                for names in layout:
                    position = _position(names, keys)
                    if position is None:
                        missing.append(names[0])
                    else:
                        found.append(position)
                if not missing:
                    return header._replace(required=found)
                misses.append(_Miss(header, len(found), missing))
        if not misses:
            raise MissingColumns(f"{path} is empty", -1)
        raise _no_header(path, min(misses, key=lambda miss: miss.distance), layouts)

    def wanted(self, header: Header) -> dict[int, str]:
        """Return the position and name of each column to read."""
        unwanted = self.unwanted(header.names)
        return {
            index: name for index, name in enumerate(header.names) if name and name not in unwanted
        }


def _names_of_each(layout: Layout) -> list[tuple[str, ...]]:
    return [(need,) if isinstance(need, str) else need for need in layout]


def _position(names: tuple[str, ...], keys: list[str]) -> int | None:
    """Return where a header has the first of a column's names that it has at all."""
    for key in map(column_key, names):
        if key in keys:
            return keys.index(key)
    return None


def _no_header(path: Path, closest: _Miss, layouts: list[list[tuple[str, ...]]]) -> MissingColumns:
    header = closest.header
    listing = ", ".join(filter(None, header.names))[:300]
    if closest.found:
        where = path if path == FRAME else f"{path}, line {header.lines_above + 1}"
        message = f"{where}: no column {', '.join(closest.missing)} among {listing}"
        return MissingColumns(message, closest.found, closest.missing)
    ways = [", ".join(names[0] for names in layout) for layout in layouts[:6]]
    wanted = "; or ".join(dict.fromkeys(ways))
    return MissingColumns(
        f"{path} has no header that names the columns {wanted}. It begins {listing!r}"
    )


@lru_cache(maxsize=1 << 12)
def column_key(name: str) -> str:
    """Return a name without case, spacing and punctuation, so that `Home ID` matches `home_id`."""
    return snake_case(name.casefold()).replace("_", "") or name.strip()


@lru_cache(maxsize=1 << 12)
def snake_case(name: str) -> str:
    """Return a column's name in lower snake case. Signs that change its meaning become words.

    >>> [snake_case(name) for name in ["Kempton (AW)", "Shirt #", "Win %", "# date", "#"]]
    ['kempton_aw', 'shirt_no', 'win_pct', 'date', '#']
    >>> snake_case("P>2.5"), snake_case("P<2.5")
    ('p_over_2_5', 'p_under_2_5')
    """
    worded = name.lower()
    for sign, word in _SIGNS.items():
        worded = re.sub(rf"(?<=\w){sign}", f" {word} ", worded)
    return re.sub(r"[\W_]+", "_", worded).strip("_") or name
