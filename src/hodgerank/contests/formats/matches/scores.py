"""Read the results of matches, and give each side its position, share of the win and margin."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.formats.entries import Columns, Status
from hodgerank.contests.formats.ids import read_ids
from hodgerank.contests.formats.source import SourceFile
from hodgerank.io.tables import Cells, Table
from hodgerank.io.tables.spellings import is_missing

NARROW_MARGIN = 0.5  # of a winner who scored no more than the loser
_POSITIONS = np.array(["1", "2", "DNF"], dtype=object)
_LEADS = {
    **dict.fromkeys(["h", "home", "1"], 1),
    **dict.fromkeys(["a", "away", "2"], -1),
    **dict.fromkeys(["d", "x", "draw", "tie"], 0),
}


class MatchResults(NamedTuple):
    """How each match of a file ended."""

    lead: np.ndarray  # above 0 if the first side won, 0 for a draw, and NaN for no result
    margin: np.ndarray  # by which the winner won, or NaN
    status: np.ndarray
    columns: Columns  # any `score`, and other counts, of shape (matches, 2)

    @classmethod
    def of_leads(cls, lead: np.ndarray) -> "MatchResults":
        """Make the results of matches that have no margins, and were finished if played."""
        status = np.where(np.isnan(lead), Status.NO_RESULT, Status.FINISHED)
        return cls(lead, np.full(len(lead), np.nan), status, {})


def from_scores(score: np.ndarray, winner_first: bool) -> MatchResults:
    """Make results from scores of shape (matches, 2). A score counts only beside the other."""
    score = np.where(np.isnan(score).any(axis=1, keepdims=True), np.nan, score)
    if winner_first:
        lead = np.ones(len(score))
        margin = winning_margin(score)
    else:
        lead = score[:, 0] - score[:, 1]
        margin = np.abs(lead)
    return MatchResults.of_leads(lead)._replace(margin=margin, columns={"score": score})


def winning_margin(score: np.ndarray) -> np.ndarray:
    """Return the margin by which the first side won, given both scores."""
    return np.maximum(score[:, 0] - score[:, 1], NARROW_MARGIN)


def from_winners(table: Table, source: SourceFile, sides: tuple[str, str]) -> MatchResults:
    """Make results from a column that names the winner, or holds H, A or D."""
    column = source.column("winner")
    winner = read_ids(table, column, required=False).spread()
    lead = pd.Series(winner).str.lower().map(_LEADS).to_numpy(float, copy=True)
    for side, lead_if_won in zip(sides, (1, -1), strict=True):
        names = read_ids(table, source.column(side), required=False).spread()
        lead[winner == names] = lead_if_won
    given = ~table[column].where(is_missing)
    table.refuse(given & np.isnan(lead), column, "is neither side's name, nor draw")
    return MatchResults.of_leads(lead)


def by_side(results: MatchResults) -> Columns:
    """Return `position`, `won` and `margin`, of shape (matches, 2)."""
    lead = np.column_stack([results.lead, -results.lead])
    lost = lead < 0
    cut_short = (results.status == Status.CUT_SHORT)[:, None]
    position = np.select([lost & cut_short, lost], [2, 1], 0).astype(np.int8)
    margin = np.where(cut_short, np.nan, results.margin[:, None])
    return {
        "position": Cells(position, _POSITIONS),
        "won": (np.sign(lead) + 1) / 2,
        "margin": np.where(lost | np.isnan(margin), margin, 0.0),
    }


def still_to_play(matches: int) -> Columns:
    """Return the columns of `by_side` for a card."""
    return {
        "position": Cells.blank(matches),
        "won": np.zeros(matches),
        "margin": np.full(matches, np.nan),
    }
