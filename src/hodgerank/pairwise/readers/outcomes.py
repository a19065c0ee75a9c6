"""Read the columns that say which of a row's two items won, or that neither did."""

import numpy as np

from hodgerank.io.tables import Table
from hodgerank.io.tables.endings import Ending, read_endings
from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.winners import is_tie_word, read_winners
from hodgerank.pairwise.readers.layouts import Layout

MAX_SIDE_LABELS = 10  # a column with more different values names items, not sides


def read_outcomes(table: Table, column: str, sides: tuple[str, str], *, flags: bool) -> np.ndarray:
    """Return the leads that `read_winners` gives, and refuse a cell that it cannot read."""
    lead, unread = read_winners(table, column, sides, flags=flags)
    advice = "a tie. If 1 means that the first item won, give the column as outcome"
    expected = f"a side such as {sides[0]}, or {'1, 0.5 or 0' if flags else advice}"
    table.refuse(unread, column, f"is not one of the row's two items, {expected}")
    return lead


def with_remarks(
    table: Table, columns: list[str], margin: np.ndarray, layout: Layout
) -> np.ndarray:
    """Take the result from a row that a remark says was not played, and mark the draws."""
    ending = read_endings(table, columns)
    if not ending.any():
        return margin
    if layout.kind == "vote":
        margin = np.where(ending == Ending.DRAWN, 0.0, margin)
    # A side may retire while it leads, so then the scores alone do not tell the winner.
    by_scores = layout.kind in ("margin", "scores") and not layout.winner_first
    return np.where(ending >= (Ending.CUT_SHORT if by_scores else Ending.WALKOVER), np.nan, margin)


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
    words = [str(label) for label in labels if not is_tie_word(str(label))]
    if all(column_key(word) in keys for word in words):
        problem = (
            "names a column, not an item: give the two items' columns as names, with no winner or "
            "loser"
        )
        table.refuse(table[column].where(lambda text: text in words), column, problem)
