"""Read the columns that say which side of a match was at home, or that neither was."""

import numpy as np

from hodgerank.contests.formats.matches.sides import Sides
from hodgerank.contests.formats.source import SourceFile
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.neutral import GROUND_COLUMNS, read_neutral
from hodgerank.io.tables.spellings import FLAGS

HOME, AWAY, NEUTRAL = 1, 0, 0.5
AT_HOME_COLUMNS = ("vh", "home_away", "is_home", "home")
_WORDS: dict[str, float] = {
    **dict.fromkeys(["h", "home"], HOME),
    **dict.fromkeys(["a", "away", "v", "visitor", "@"], AWAY),
    **dict.fromkeys(["n", "neutral"], NEUTRAL),
}


def read_grounds(table: Table, column: str) -> np.ndarray:
    """Return `HOME`, `AWAY` or `NEUTRAL` for each row. Beside Y, N stands for no."""
    has_yes = "y" in map(str.lower, table[column].texts)
    meanings = _WORDS | FLAGS if has_yes else FLAGS | _WORDS
    return table.parse(column, lambda text: meanings.get(text.lower()), "home, away or neutral")


def find_ground_column(table: Table, columns: list[str]) -> str | None:
    """Return the first of some columns whose name and values say where a side played."""
    for column in columns:
        key = column_key(column)
        if key in map(column_key, AT_HOME_COLUMNS):
            known = {*_WORDS, *FLAGS}
        elif key in GROUND_COLUMNS:
            known = set(_WORDS)
        else:
            continue
        if known.issuperset(map(str.lower, table.unchecked(column).texts)):
            return column
    return None


def has_home_side(source: SourceFile) -> bool:
    return Sides.of(source.fields).first_is_home or "at_home" in source.fields


def at_home(table: Table, source: SourceFile) -> np.ndarray:
    """Return 1 for each side that was at home and else 0, in the shape (matches, 2)."""
    ground = np.full(len(table), HOME, float)
    if "at_home" in source.fields:
        ground = read_grounds(table, source.column("at_home"))
    is_home = np.column_stack([ground == HOME, ground == AWAY]).astype(float)
    if "neutral" in source.fields:
        is_home[read_neutral(table, source.column("neutral"))] = 0
    return is_home
