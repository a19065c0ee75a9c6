"""Jeff Sackmann's ATP and WTA files, in which a match has its tournament's first day as its date.

A day's results inform the forecasts of every later day. So that no forecast can use a tournament
that is still being played, one that starts during another is given that other's date.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from hodgerank.contests.formats.audit import Audit
from hodgerank.contests.formats.entries import Entries
from hodgerank.contests.formats.fields import Choice
from hodgerank.contests.formats.ids import read_ids
from hodgerank.contests.formats.matches.fixtures import TIME
from hodgerank.contests.formats.matches.lenient import lenient_numbers
from hodgerank.contests.formats.matches.match_format import PublishedMatches
from hodgerank.contests.formats.matches.prices import MatchColumns
from hodgerank.contests.formats.source import FIRST_YEAR, SourceFile
from hodgerank.contests.sport import TENNIS
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import column_key

# A tournament ends on the first Sunday that is at least so many days after its start.
TEAM_TIE_DAYS = 0
USUAL_DAYS = 4
LONG_DAYS = 10  # with a draw of over LARGEST_USUAL_DRAW, as at a Grand Slam
LARGEST_USUAL_DRAW = 64
MOST_DAYS_MOVED = 35  # without a warning

# Evidence.
LEAST_DAYS = "least days"
DAYS_MOVED = "days moved"
PLAYER_ID = "player id"

# In order of play. BR is the match for third place.
_ROUNDS = ["Q1", "Q2", "Q3", "Q4", "ER", "R128", "R64", "R32", "R16", "RR", "QF", "SF", "BR", "F"]
_NEW_NAMES = {"tourney_name": "tournament", "tourney_level": "series"}
_RANKINGS = {"rank": "world_rank", "rank_points": "world_points"}


class Sackmann(PublishedMatches):
    sport = TENNIS
    signatures = [("tourney_date", "winner_name", "loser_name")]
    own_aliases = {"date": ["tourney_date"]}
    other_encoding = "cp1252"
    after_contest = r"minutes|matchnum|[wl](ace|df|svpt|1stin|1stwon|2ndwon|svgms|bpsaved|bpfaced)"
    companions = r"(atp|wta)_(players|rankings_\w+|matches_doubles_\d+)"

    def unwanted(self, names: list[str], used: Collection[str]) -> list[str]:
        """Keep `w_ace` and `l_ace` if `after_race` names `ace`."""
        of_sides = [side + column_key(name) for name in used for side in "wl"]
        return super().unwanted(names, [*used, *of_sides])

    def translate(self, table: Table, fields: dict[str, Choice]) -> Table:
        return table.renamed(_NEW_NAMES)

    def further_columns(self, table: Table, source: SourceFile) -> MatchColumns:
        further = super().further_columns(table, source)
        for name, stored in _RANKINGS.items():
            if further.columns.pop(name, None) is not None:
                of_sides = [f"winner_{name}", f"loser_{name}"]
                further.columns[stored] = lenient_numbers(table, of_sides)
        if further.columns.pop("id", None) is not None:
            ids = [read_ids(table, f"{side}_id", required=False) for side in ("winner", "loser")]
            further.evidence[PLAYER_ID] = np.column_stack([cells.spread() for cells in ids])
        further.evidence[LEAST_DAYS] = _least_days(table)
        further.evidence[TIME] = _order_of_play(table, source)
        return further

    def merge_names(self, entries: Entries) -> pd.Categorical:
        """Add the id to the name of a player who has an earlier namesake."""
        names = entries["competitor"]
        if PLAYER_ID not in entries.evidence:
            return names
        rows = pd.DataFrame({"name": names, "id": entries.evidence[PLAYER_ID]})
        rows = rows[rows["id"] != ""].assign(date=pd.Series(entries["date"])).dropna()
        in_time = rows.sort_values(["date", "id"])
        first_id = in_time.groupby("name", observed=True)["id"].transform("first")
        namesakes = in_time[in_time["id"] != first_id].astype(str)
        if namesakes.empty:
            return names
        texts = np.asarray(names, dtype=object)
        texts[namesakes.index] = namesakes["name"] + " (" + namesakes["id"] + ")"
        return pd.Categorical(pd.Series(texts, dtype="str"))

    def identify(self, entries: Entries) -> None:
        if not entries.is_card:
            dates = _safe_dates(entries["date"], entries.evidence[LEAST_DAYS])
            entries.evidence[DAYS_MOVED] = (entries["date"] - dates) / np.timedelta64(1, "D")
            entries["date"] = dates
        super().identify(entries)

    def check(self, audit: Audit) -> None:
        super().check(audit)
        if DAYS_MOVED not in audit.entries.evidence:
            return
        moved = audit.entries.evidence[DAYS_MOVED]
        audit.note(
            "{contests} of a tournament that starts during another",
            moved > 0,
            "given the other's date, so that neither informs the forecasts of the other",
        )
        audit.warn(
            "{contests} over five weeks into a run of overlapping tournaments",
            moved > MOST_DAYS_MOVED,
            "forecast from the results before the run; fewer tiers of tournaments make it shorter",
        )


def _order_of_play(table: Table, source: SourceFile) -> np.ndarray:
    """Order matches by their tournament's own first day, and then by round."""
    days = (source.dates(table) - np.datetime64(f"{FIRST_YEAR}-01-01")) / np.timedelta64(1, "D")
    rounds = pd.Index(_ROUNDS).get_indexer(table["round"].spread()) if "round" in table else 0
    return days * len(_ROUNDS) + rounds


def _least_days(table: Table) -> np.ndarray:
    """Return the fewest days from the start of each match's tournament to its last Sunday."""

    def has(column: str, text: str) -> np.ndarray:
        return table[column].equals(text) if column in table else np.zeros(len(table), dtype=bool)

    is_large = lenient_numbers(table, ["draw_size"])[:, 0] > LARGEST_USUAL_DRAW
    is_long = is_large | has("series", "G") | has("round", "R128")
    return np.select([is_long, has("series", "D")], [LONG_DAYS, TEAM_TIE_DAYS], USUAL_DAYS)


def _safe_dates(dates: np.ndarray, least_days: np.ndarray) -> np.ndarray:
    """Give each run of overlapping tournaments the first day of the earliest."""
    dated = ~np.isnat(dates)
    starts = dates[dated].astype("datetime64[D]")
    earliest_ends = starts + np.nan_to_num(least_days[dated]).astype(int)
    ends = np.busday_offset(earliest_ends, 0, roll="forward", weekmask="Sun")

    last_days = pd.Series(ends).groupby(starts).max().cummax()
    first_days = last_days.index.to_series()
    overlaps = first_days < last_days.shift()
    safe = dates.copy()
    safe[dated] = first_days.mask(overlaps).ffill().loc[starts]
    return safe
