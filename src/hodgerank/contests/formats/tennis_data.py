"""tennis-data.co.uk: a workbook for each year of the ATP or the WTA tour, with the winner always listed first."""

import re
from collections import defaultdict
from difflib import get_close_matches

import numpy as np
import pandas as pd

from hodgerank.contests.formats.bookmakers import WithBookmakers, lenient_numbers
from hodgerank.contests.formats.matches import Columns, Status, margin_of
from hodgerank.contests.reading.audit import Audit
from hodgerank.contests.reading.copies import day_numbers
from hodgerank.contests.reading.interface import SourceFile
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.sport import TENNIS
from hodgerank.io.tables import Table

FURTHEST_DAYS = 21  # of a match from the middle of its tournament
BETWEEN_EDITIONS_DAYS = 120
RANKING_DAYS, RANKING_RATIO = (
    70,
    1.25,
)  # within so many days a ranking seldom changes by a greater factor
_COMMENTS = {
    "completed": Status.COMPLETED,
    **dict.fromkeys(["retired", "ret", "disqualified", "awarded", "default"], Status.UNFINISHED),
    **dict.fromkeys(["walkover", "w/o", "cancelled"], Status.NOT_PLAYED),
}
_ROUNDS = [
    "0th",
    "1st",
    "2nd",
    "3rd",
    "4th",
    "rou",
    "qua",
    "sem",
    "the",
]  # as they start, in order of play


class TennisData(WithBookmakers):
    sport = TENNIS
    signatures = tuple(
        f"Winner Loser {marks}" for marks in ["WRank", "PSW", "B365W", "Tournament Surface Court"]
    )
    own_aliases = ""
    outcomes = "WL"
    text_columns = {
        name: name.lower() for name in ["Tournament", "Series", "Court", "Surface", "Round"]
    }
    text_columns |= {"Tier": "series", "Best of": "best_of"}
    text_columns |= {"Location": "_location", "ATP": "_number", "WTA": "_number"}
    count_columns = {"world_rank": ["WRank", "LRank"], "world_points": ["WPts", "LPts"]}
    also_read = r"comment|[wl][1-5]"

    def name_keys(self, names: list[str]) -> list[str]:
        """Mark where the initials start, so that `Li Na` is not `Lin A.`."""
        parts = (name.replace(". ", ".").replace("-", "").rpartition(" ") for name in names)
        return super().name_keys([f"{surname}|{initials}" for surname, _, initials in parts])

    def merge_names(self, rows: pd.DataFrame) -> pd.Categorical:
        """Merge `Bautista R.` with `Bautista Agut R.`, if their rankings agree wherever one follows the other."""
        names = rows["horse"].array
        if "world_rank" not in rows:
            return names
        parts = [
            re.split(r"[ -]", key.lower().replace(".", ""))
            for key in names.categories.str.replace(". ", ".")
        ]
        alike = defaultdict(list)
        for code, (*surname, initials) in enumerate(parts):
            alike[*surname[:1], initials[:1]].append(code)
        codes, uses = np.append(np.arange(len(parts)), -1), np.bincount(names.codes + 1)[1:]
        ranked = rows.loc[rows["world_rank"] > 0, ["date", "horse", "world_rank"]].sort_values(
            "date", kind="stable"
        )
        rows_of = defaultdict(list, ranked.groupby(ranked["horse"].array.codes).indices)
        for group in alike.values():
            for short in group:
                longer = [code for code in group if _extends(parts[code], parts[short])]
                same = [
                    c
                    for c in longer
                    if _rankings_agree(ranked.take(sorted([*rows_of[short], *rows_of[c]])))
                ]
                if len(same) == 1:
                    pair = codes[[short, *same]]
                    codes[np.isin(codes, pair)] = pair[uses[pair].argmax()]
        return pd.Categorical.from_codes(codes[names.codes], dtype=names.dtype)

    def further_columns(self, table: Table, source: SourceFile) -> Columns:
        """Add `_pool`, the tour, within which a name is one player."""
        tour = next((tour for tour in ["ATP", "WTA"] if tour in table), None)
        return super().further_columns(table, source) | {
            "_pool": np.full(len(table), tour, dtype=object)
        }

    def result(self, table: Table, source: SourceFile) -> Columns:
        """Count games and sets from each set's score. A comment that is no known word is settled by the score."""
        games = np.stack(
            [lenient_numbers(table, [f"{side}{n}" for n in range(1, 6)]) for side in "WL"], axis=1
        )
        games[:, 0][np.isnan(games[:, 1])] = games[:, 1][np.isnan(games[:, 0])] = np.nan
        lead = games - games[:, ::-1]
        sets = ((games >= 6) & (lead >= np.where(games == 6, 2, 1))).sum(axis=2)
        score = np.nansum(games, axis=2)
        started, decided = score.any(axis=1), (sets[:, 0] >= 2) & (sets[:, 0] > sets[:, 1])
        status = np.where(started & ~decided, Status.UNFINISHED, Status.COMPLETED)
        if "Comment" in table:
            codes, texts = table.unchecked("Comment")
            close = [get_close_matches(text.lower(), _COMMENTS, n=1, cutoff=0.75) for text in texts]
            said = np.array([_COMMENTS[words[0]] if words else -1 for words in close])[codes]
            status = np.select(
                [said >= 0, ~started & ("W1" in table)], [said, Status.NO_RESULT], status
            )
        return {
            "score": np.where(started[:, None], score, np.nan),
            "sets": np.where(started[:, None], sets, np.nan),
            "_margin": np.where(decided, margin_of(score), np.nan),
            "_lead": np.ones(len(table)),
            "_status": status,
        }

    def check_matches(self, audit: Audit, options: ReadOptions) -> None:
        """Leave out a match that is dated far from its tournament, or before a round that led to it."""
        super().check_matches(audit, options)
        if "_status" not in audit.rows or not {"tournament", "round"} <= {*audit.rows}:
            return
        rows = audit.rows
        day = pd.Series(day_numbers(audit["date"]))
        starts = rows["round"].cat.categories.str.lower().str[:3]
        stages = [_ROUNDS.index(start) if start in _ROUNDS else np.nan for start in starts]
        stage = pd.Series(np.append(stages, np.nan)[rows["round"].cat.codes])
        event = rows.groupby(
            [*rows.filter(["_file", "_location", "tournament"])], observed=True, dropna=False
        ).ngroup()
        # Two tournaments may share a name, and a file may hold several years. The rows are in time order.
        several = (stage == len(_ROUNDS) - 1).groupby(event).transform("sum") > 2
        if "_number" in rows:
            event = event.groupby([event, rows["_number"].cat.codes * several]).ngroup()
        edition = [
            event,
            (several & (day.groupby(event).diff() > BETWEEN_EDITIONS_DAYS)).groupby(event).cumsum(),
        ]
        stray = (day - day.groupby(edition).transform("median")).abs() > FURTHEST_DAYS
        stray |= several & (day.groupby(edition).transform("size") == 2)
        by_round = stage[~stray].dropna().sort_values(kind="stable").index
        early = day[by_round] < day[by_round].groupby([*edition, rows["horse"].cat.codes]).cummax()
        misdated = audit.any_in_contest(
            (stray | early.reindex(day.index, fill_value=False)).to_numpy()
        )
        audit.leave_out(
            "contests dated when they cannot have been played",
            misdated,
            "the date could leak a result",
        )


def _extends(long: list[str], short: list[str]) -> bool:
    """Tell whether one name, as its surnames and then its initials, is the other with more of either."""
    return (
        long != short
        and long[:-1][: len(short) - 1] == short[:-1]
        and long[-1].startswith(short[-1])
    )


def _rankings_agree(rows: pd.DataFrame) -> bool:
    """Tell whether two names' rows, in time order, look like one player's. On one day their rankings must be equal."""
    days, change = rows["date"].diff().dt.days, np.log(rows["world_rank"]).diff().abs()
    switch = (rows["horse"].cat.codes.diff() != 0) & (days <= RANKING_DAYS)
    return bool(switch.any() and (change <= np.log(RANKING_RATIO) * (days > 0))[switch].all())
