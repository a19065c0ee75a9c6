"""Read a column that says which of a row's two items won."""

import re

import numpy as np

from hodgerank.io.tables import Table
from hodgerank.io.tables.header import column_key, snake_case
from hodgerank.io.tables.spellings import FLAGS

TIES = re.compile(
    r"(tie[ds]?|draw[ns]?|both_?(bad|good)?)([\W_].*)?|d|neither|equal|same|0?[.,]50*|½|1/2|½-½|1/2-1/2"
)
BATTLES = [
    ("a", "b"),
    ("model_a", "model_b"),
    ("left", "right"),
]  # the usual names of the two items' columns
SIDES = [
    *BATTLES,
    ("first", "second"),
    ("x", "y"),
    ("home", "away"),
    ("h", "a"),
    ("white", "black"),
]
RESULTS = [("1-0", "0-1"), ("win", "loss"), ("w", "l")]
FIRST_WON = [("1", "0"), ("1", "-1"), ("true", "false"), ("yes", "no")]
TIE_COLUMNS = ["winner_tie", "tie", "is_tie", "draw", "is_draw"]


def read_outcomes(table: Table, column: str, names: tuple[str, str], *, flags: bool) -> np.ndarray:
    """Return 1 where the first item won, -1 where the second did, 0 for a tie and NaN for an empty cell.

    The whole column must be written in one way: as the winner's name, or as one pair of words for the two sides.
    `names` are the two items' columns. 1 and 0 say if the first won only with `flags`, as they could number the sides.
    """
    codes, texts = table[column]
    words = [_word(text) for text in texts]
    neither = np.array([0.0 if TIES.fullmatch(word) else np.nan for word in words])
    understood = ~np.isnan(neither) | (texts == "")

    numbered = FIRST_WON if flags else [("1", "2")] if "2" in words else []
    readings = []  # each has the margins, and the rows that it cannot read
    for first, second in [tuple(map(_word, names)), *_sides(names), *RESULTS, *numbered]:
        sign = np.array([(word == first) - (word == second) for word in words])
        readings.append((np.where(sign != 0, sign, neither), (sign == 0) & ~understood))
    counts = np.bincount(codes, minlength=len(texts))
    margins, unread = (
        values[codes] for values in min(readings, key=lambda reading: counts @ reading[1])
    )

    # Items may be named A and B, or 1 and 0, so a column of winners is tried as names even if it reads as sides.
    if unread.any() or not (
        flags or set(texts).isdisjoint([*table[names[0]].texts, *table[names[1]].texts])
    ):
        first_won, second_won = (texts[codes] == table[name].spread() for name in names)
        unnamed = ~(first_won | second_won | understood[codes])
        if unnamed.sum() <= unread.sum():
            margins, unread = (
                np.select([first_won, second_won], [1.0, -1.0], neither[codes]),
                unnamed,
            )
    advice = (
        "1, 0.5 or 0"
        if flags
        else "a tie. If 1 means that the first item won, give the column as outcome"
    )
    table.refuse(
        unread, column, f"is not one of the row's two items, a side such as {names[0]}, or {advice}"
    )
    return margins


def find_tie_flags(table: Table) -> dict[str, np.ndarray]:
    """Return the rows that a column of flags marks as ties, by its name. An outcome of 0 there is no loss."""
    for column in filter(table.__contains__, TIE_COLUMNS):
        if all(_word(text) in ("", *FLAGS) for text in table[column].texts):
            return {column: table[column].where(lambda text: FLAGS.get(_word(text)))}
    return {}


def refuse_sides_as_items(table: Table, winner: str, loser: str) -> None:
    """Refuse to read a table of battles as winners and losers, which would rank `tie` or the first-listed item."""
    for column in dict.fromkeys([winner, "winner"]):
        if column in table and len(labels := table.names(column)[1]) < 10:
            sides = {column_key(name) for name in table} - {column_key(column)}
            words = [str(label) for label in labels if not TIES.fullmatch(_word(str(label)))]
            is_side = column == winner or {column_key(winner), column_key(loser)}.issuperset(
                map(column_key, words)
            )
            if words and is_side and sides.issuperset(map(column_key, words)):
                problem = "names a column, not an item: give the two items' columns as names, with no winner or loser"
                table.refuse(table[column].where(words.__contains__), column, problem)


def _word(text: str) -> str:
    return re.sub(r"(?<=\d)[.,]0+$", "", text.casefold().replace(" ", "_"))


def _sides(names: tuple[str, str]) -> list[tuple[str, str]]:
    """Return the words for the two sides, swapped if the columns are, as in `right_model, left_model`."""
    first, second = (f"_{snake_case(name)}_" for name in names)
    return [
        (two, one) if f"_{two}_" in first and f"_{one}_" in second else (one, two)
        for one, two in SIDES
    ]
