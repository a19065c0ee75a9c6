"""tennis-data.co.uk: a workbook for each year of the ATP or WTA tour, with the winner first."""

from difflib import get_close_matches

import numpy as np
import pandas as pd

from hodgerank.contests.formats.audit import Audit
from hodgerank.contests.formats.entries import Entries, Status
from hodgerank.contests.formats.fields import POOL
from hodgerank.contests.formats.matches import tennis_dates, tennis_names
from hodgerank.contests.formats.matches.bookmakers import WithBookmakers
from hodgerank.contests.formats.matches.fixtures import TIME
from hodgerank.contests.formats.matches.lenient import lenient_numbers
from hodgerank.contests.formats.matches.prices import MatchColumns
from hodgerank.contests.formats.matches.scores import STATUS_OF, MatchResults, winning_margin
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.sport import TENNIS
from hodgerank.io.tables import Table
from hodgerank.io.tables.endings import ENDINGS

MOST_SETS = 5
_TOURS = ("ATP", "WTA")  # each names the column of its tournaments' numbers
_COMMENTS = {word: STATUS_OF[ending] for word, ending in ENDINGS.items()}
_COMMENTS["completed"] = Status.FINISHED
_UNKNOWN_COMMENT = -1


class TennisData(WithBookmakers):
    sport = TENNIS
    signatures = [
        ("Winner", "Loser", "WRank"),
        ("Winner", "Loser", "PSW"),
        ("Winner", "Loser", "B365W"),
        ("Winner", "Loser", "Tournament", "Surface", "Court"),
    ]
    outcomes = "WL"
    text_columns = {
        "Tournament": "tournament",
        "Series": "series",
        "Court": "court",
        "Surface": "surface",
        "Round": "round",
        "Tier": "series",
        "Best of": "best_of",
    }
    count_columns = {"world_rank": ["WRank", "LRank"], "world_points": ["WPts", "LPts"]}
    also_read = r"comment|[wl][1-5]|location|atp|wta"

    def name_keys(self, names: list[str]) -> list[str]:
        return super().name_keys([tennis_names.with_initials_marked(name) for name in names])

    def merge_names(self, entries: Entries) -> pd.Categorical:
        if "world_rank" not in entries:
            return entries["competitor"]
        return tennis_names.merged(entries)

    def further_columns(self, table: Table, source: SourceFile) -> MatchColumns:
        """Add the tour, within which a name is one player, and what tells tournaments apart."""
        further = super().further_columns(table, source)
        if "Round" in table:  # a player may play two on one date
            further.evidence[TIME] = tennis_dates.stages(table.labels("Round")).to_numpy()
        if "Location" in table:
            further.evidence[tennis_dates.LOCATION] = table.labels("Location")
        tours = [tour for tour in _TOURS if tour in table]
        if tours:
            further.evidence[tennis_dates.NUMBER] = table.labels(tours[-1])
        further.columns[POOL] = np.full(len(table), tours[0] if tours else None, dtype=object)
        return further

    def results(self, table: Table, source: SourceFile) -> MatchResults:
        """Count games and sets from each set's score, which also settles an unknown comment."""
        games = _games(table)
        lead_in_set = games - games[:, ::-1]
        won_set = (games >= 6) & (lead_in_set >= np.where(games == 6, 2, 1))
        sets = won_set.sum(axis=2)
        score = np.nansum(games, axis=2)
        started = score.any(axis=1)
        decided = (sets[:, 0] >= 2) & (sets[:, 0] > sets[:, 1])

        status = np.where(started & ~decided, Status.CUT_SHORT, Status.FINISHED)
        if "Comment" in table:
            if "W1" in table:
                status[~started] = Status.NO_RESULT
            comments = table.unchecked("Comment")
            said = np.array([_status_said(text) for text in comments.texts])[comments.codes]
            status = np.where(said == _UNKNOWN_COMMENT, status, said)
        return MatchResults(
            lead=np.ones(len(table)),
            margin=np.where(decided, winning_margin(score), np.nan),
            status=status,
            columns={
                "score": np.where(started[:, None], score, np.nan),
                "sets": np.where(started[:, None], sets, np.nan),
            },
        )

    def screen(self, audit: Audit) -> None:
        """Leave out a match dated far from its tournament, or before a round that led to it."""
        super().screen(audit)
        entries = audit.entries
        if entries.is_card or "tournament" not in entries or "round" not in entries:
            return
        audit.leave_out(
            "{contests} dated when they cannot have been played",
            audit.any_in_contest(tennis_dates.misdated(entries)),
            "the date could leak a result",
        )


def _games(table: Table) -> np.ndarray:
    """Return the games won, by match, side and set. A set needs both sides' scores."""
    sides = []
    for side in "WL":
        columns = [f"{side}{number}" for number in range(1, MOST_SETS + 1)]
        sides.append(lenient_numbers(table, columns))
    games = np.stack(sides, axis=1)
    return np.where(np.isnan(games).any(axis=1, keepdims=True), np.nan, games)


def _status_said(comment: str) -> int:
    """Read a comment, which may be misspelt."""
    words = get_close_matches(comment.lower(), _COMMENTS, n=1, cutoff=0.75)
    return _COMMENTS[words[0]] if words else _UNKNOWN_COMMENT
