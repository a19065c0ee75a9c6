"""Read the columns that say which of a row's two sides won, or that they drew."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.io.tables.endings import Ending, read_ending
from hodgerank.io.tables.header import snake_case
from hodgerank.io.tables.spellings import FLAGS, is_missing
from hodgerank.io.tables.table import Table

TIE_COLUMNS = ("winner_tie", "tie", "is_tie", "tied", "draw", "is_draw", "drawn")

_TIES = re.compile(
    r"(tie[ds]?|draw[ns]?|both_?(bad|good)?)([\W_].*)?"
    r"|d|neither|equal|same|0?[.,]50*|½|1/2|½-½|1/2-1/2|0?[.,]5-0?[.,]5"
)
_HOME_AND_AWAY = [("home", "away"), ("h", "a"), ("home_team", "away_team")]
_SIDE_WORDS = [
    ("a", "b"),
    ("model_a", "model_b"),
    ("left", "right"),
    ("first", "second"),
    *_HOME_AND_AWAY,
    ("white", "black"),
]
_RESULTS = [("1-0", "0-1"), ("win", "loss"), ("w", "l")]
_FIRST_WON = [("1", "0"), ("1", "-1"), ("true", "false"), ("yes", "no"), ("y", "n"), ("t", "f")]


class Winners(NamedTuple):
    """What a column says of each row."""

    lead: np.ndarray  # 1 if the first side won, -1 if the second did, 0 for a tie, or NaN
    unread: np.ndarray  # whether the cell means nothing that is known


def read_winners(
    table: Table, column: str, sides: tuple[str, str], *, flags: bool = False, home: bool = False
) -> Winners:
    """Read a column of results.

    The whole column must be written in one way: as the winner's name, or as one pair of words for
    the two sides, such as H and A, or 1-0 and 0-1.

    Args:
        table: The table.
        column: The column of results.
        sides: The two sides' columns.
        flags: Whether 1 and 0 say if the first side won. Otherwise they could number the sides.
        home: Whether the first side is at home, so that A stands for the second.
    """
    codes, texts = table[column]
    words = np.array([_word(text) for text in texts], object)
    is_tie = np.array([is_tie_word(text) for text in texts])
    if "y" not in words:  # then X is a tie, as beside 1 and 2
        is_tie |= words == "x"
    is_unplayed = np.array([text == "" or read_ending(text) >= Ending.WALKOVER for text in texts])
    names_no_winner = (is_tie | is_unplayed)[codes]
    no_winner = np.where(is_tie, 0.0, np.nan)[codes]

    def signs(pair: tuple[str, str]) -> np.ndarray:
        return (words == pair[0]).astype(int) - (words == pair[1])

    def by_name() -> np.ndarray:
        first, second = (_has_same_text(table, column, side) for side in sides)
        return np.select([first, second], [1, -1])

    def by_words() -> np.ndarray:
        counts = np.bincount(codes, minlength=len(texts))
        readings = map(signs, _pairs_of_words(sides, flags, home, words))
        return max(readings, key=lambda sign: counts @ np.abs(sign))[codes]

    # Sides may be named A and B, so a column of winners is first tried as names.
    may_be_names = not flags and any(set(texts) & set(table[side].texts) for side in sides)
    attempts = []
    for read in (by_name, by_words) if may_be_names else (by_words, by_name):
        sign = read()
        unread = (sign == 0) & ~names_no_winner
        attempts.append(Winners(np.where(sign != 0, sign, no_winner), unread))
        if not unread.any():
            break
    return min(attempts, key=lambda attempt: attempt.unread.sum())


def is_tie_word(text: str) -> bool:
    return bool(_TIES.fullmatch(_word(text)))


def holds_flags(table: Table, column: str) -> bool:
    """Say whether a column holds only true and false, where it holds anything."""
    return all(is_missing(text) or _word(text) in FLAGS for text in table.unchecked(column).texts)


def find_tie_column(table: Table) -> str | None:
    """Return the first of `TIE_COLUMNS` that holds only true and false."""
    for column in TIE_COLUMNS:
        if column in table and holds_flags(table, column):
            return column
    return None


def read_flags(table: Table, column: str) -> np.ndarray:
    """Return a mask of the rows in which a column is true. A missing value is false."""

    def flag(text: str) -> int | None:
        return 0 if is_missing(text) else FLAGS.get(_word(text))

    return table.parse(column, flag, "true or false") == 1


def differing_parts(sides: tuple[str, str]) -> tuple[str, str]:
    """Return what tells two columns' names apart.

    >>> differing_parts(("Team 1", "Team 2")), differing_parts(("RedFighter", "BlueFighter"))
    (('1', '2'), ('red', 'blue'))
    """
    names = [snake_case(side) for side in sides]
    start = _shared_start(*names)
    names = [name[start:] for name in names]
    end = _shared_start(*(name[::-1] for name in names))
    first, second = (name[: len(name) - end] for name in names)
    return first, second


def _shared_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _has_same_text(table: Table, column: str, other: str) -> np.ndarray:
    codes, texts = table[column]
    other_codes, other_texts = table[other]
    numbers, _ = pd.factorize(np.append(texts, other_texts))
    is_same = numbers[codes] == numbers[len(texts) :][other_codes]
    return is_same & (texts != "")[codes]


def _word(text: str) -> str:
    word = re.sub(r" ?[-–] ?", "-", text.casefold()).replace(" ", "_")
    return re.sub(r"(?<=\d)[.,]0+$", "", word)


def _pairs_of_words(
    sides: tuple[str, str], flags: bool, home: bool, words: np.ndarray
) -> Iterator[tuple[str, str]]:
    """Yield the pairs of words that may stand for a win by each side, the likeliest first."""
    yield _word(sides[0]), _word(sides[1])
    first = snake_case(sides[0]).split("_")
    second = snake_case(sides[1]).split("_")
    at_home = _HOME_AND_AWAY if home or "home" in first + second else []
    axes = [("x", "y")] if "y" in words else []
    for one, two in [*at_home, *_SIDE_WORDS, *axes]:
        long_one, long_two = ("home", "away") if (one, two) in _HOME_AND_AWAY else (one, two)
        is_swapped = long_two.split("_")[-1] in first and long_one.split("_")[-1] in second
        yield (two, one) if is_swapped else (one, two)  # as for `right_model, left_model`
    yield from _RESULTS
    if flags:
        yield from _FIRST_WON
        return
    parts = differing_parts(sides)
    if all(map(str.isalpha, parts)) or parts == ("2", "1"):
        yield parts
    if "2" in words:
        yield "1", "2"
