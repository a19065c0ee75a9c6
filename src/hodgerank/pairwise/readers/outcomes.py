"""Read a column that says which of a row's two items won."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from hodgerank.io.tables import Table
from hodgerank.io.tables.header import column_key, snake_case
from hodgerank.io.tables.spellings import FLAGS
from hodgerank.pairwise.readers.layouts import SIDES

TIES = re.compile(
    r"(tie[ds]?|draw[ns]?|both_?(bad|good)?)([\W_].*)?"
    r"|d|neither|equal|same|0?[.,]50*|½|1/2|½-½|1/2-1/2"
)
SIDE_WORDS = [
    *SIDES,
    ("first", "second"),
    ("x", "y"),
    ("home", "away"),
    ("h", "a"),
    ("white", "black"),
]
RESULTS = [("1-0", "0-1"), ("win", "loss"), ("w", "l")]
FIRST_WON = [("1", "0"), ("1", "-1"), ("true", "false"), ("yes", "no")]
TIE_COLUMNS = ["winner_tie", "tie", "is_tie", "draw", "is_draw"]
MAX_SIDE_LABELS = 10  # a column with more different values names items, not sides


def read_outcomes(table: Table, column: str, sides: tuple[str, str], *, flags: bool) -> np.ndarray:
    """Return 1 where the first item won, -1 where the second did, 0 for a tie and NaN if empty.

    The whole column must be written in one way: as the winner's name, or as one pair of words for
    the two sides.

    Args:
        table: The table.
        column: The column of results.
        sides: The two items' columns.
        flags: Whether 1 and 0 say if the first item won. Otherwise they could number the sides.
    """
    codes, texts = table[column]
    words = np.array([_word(text) for text in texts], object)
    is_tie = np.array([bool(TIES.fullmatch(word)) for word in words])
    names_no_winner = is_tie | (texts == "")
    no_winner = np.where(is_tie, 0.0, np.nan)

    def by_name() -> np.ndarray:
        first, second = (_has_same_text(table, column, side) for side in sides)
        return np.select([first, second], [1, -1])

    def by_words() -> np.ndarray:
        counts = np.bincount(codes, minlength=len(texts))
        readings = (
            (words == first).astype(int) - (words == second)
            for first, second in _pairs_of_words(sides, flags, "2" in words)
        )
        return max(readings, key=lambda sign: counts @ np.abs(sign))[codes]

    # Items may be named A and B, so a column of winners is first tried as names.
    may_be_names = not flags and any(set(texts) & set(table[side].texts) for side in sides)
    misses = []
    for read in (by_name, by_words) if may_be_names else (by_words, by_name):
        sign = read()
        unread = (sign == 0) & ~names_no_winner[codes]
        if not unread.any():
            break
        misses.append(unread)
    else:
        advice = "a tie. If 1 means that the first item won, give the column as outcome"
        expected = f"a side such as {sides[0]}, or {'1, 0.5 or 0' if flags else advice}"
        problem = f"is not one of the row's two items, {expected}"
        table.refuse(min(misses, key=np.count_nonzero), column, problem)
    return np.where(sign != 0, sign, no_winner[codes])


def find_tie_column(table: Table) -> str | None:
    """Return the first of `TIE_COLUMNS` that holds only true and false."""
    for column in TIE_COLUMNS:
        if column in table and all(_word(text) in ("", *FLAGS) for text in table[column].texts):
            return column
    return None


def read_tie_flags(table: Table, column: str) -> np.ndarray:
    return table[column].where(lambda text: FLAGS.get(_word(text)))


def refuse_sides_as_items(table: Table, winner: str, loser: str) -> None:
    """Refuse to read battles as winners and losers, which would rank `tie` or the first side."""
    other_columns = {column_key(name) for name in table} - {column_key(winner)}
    _refuse_column_names(table, winner, other_columns)
    if winner != "winner" and "winner" in table:
        _refuse_column_names(table, "winner", {column_key(winner), column_key(loser)})


def _refuse_column_names(table: Table, column: str, keys: set[str]) -> None:
    """Refuse a column that holds nothing but ties and the names of these columns."""
    _, labels = table.names(column)
    if len(labels) >= MAX_SIDE_LABELS:
        return
    words = [str(label) for label in labels if not TIES.fullmatch(_word(str(label)))]
    if all(column_key(word) in keys for word in words):
        problem = (
            "names a column, not an item: give the two items' columns as names, with no winner or "
            "loser"
        )
        table.refuse(table[column].where(lambda text: text in words), column, problem)


def _has_same_text(table: Table, column: str, other: str) -> np.ndarray:
    codes, texts = table[column]
    other_codes, other_texts = table[other]
    numbers, _ = pd.factorize(np.append(texts, other_texts))
    return numbers[codes] == numbers[len(texts) :][other_codes]


def _word(text: str) -> str:
    return re.sub(r"(?<=\d)[.,]0+$", "", text.casefold().replace(" ", "_"))


def _pairs_of_words(
    sides: tuple[str, str], flags: bool, has_two: bool
) -> Iterator[tuple[str, str]]:
    """Yield the pairs of words that may stand for a win by the first item and by the second."""
    yield _word(sides[0]), _word(sides[1])
    first = snake_case(sides[0]).split("_")
    second = snake_case(sides[1]).split("_")
    for one, two in SIDE_WORDS:
        is_swapped = two.split("_")[-1] in first and one.split("_")[-1] in second
        yield (two, one) if is_swapped else (one, two)  # as for `right_model, left_model`
    yield from RESULTS
    if flags:
        yield from FIRST_WON
    elif has_two:
        yield "1", "2"
