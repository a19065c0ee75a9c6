"""nflverse's schedule of American football games, with closing moneylines, spreads and totals."""

from collections.abc import Collection

import pandas as pd

from hodgerank.contests.formats.entries import Entries
from hodgerank.contests.formats.fields import Choice
from hodgerank.contests.formats.matches.match_format import PublishedMatches
from hodgerank.io.tables import Cells, Table

_MOVED = {"OAK": "LV", "SD": "LAC", "STL": "LA"}
_RAMS = "LAR"  # in copies that do not call them LA


class Nflverse(PublishedMatches):
    signatures = [
        ("game_id", "gameday", "home_team", "away_team"),
        ("spread_line", "gameday", "home_team", "away_team"),
    ]
    own_aliases = {
        "away_handicap": ["spread_line"],  # the home side's expected lead
        "home_handicap_moneyline": ["home_spread_odds"],
        "away_handicap_moneyline": ["away_spread_odds"],
        "total": ["total_line"],
        "over_moneyline": ["over_odds"],
        "under_moneyline": ["under_odds"],
    }
    # What is known only afterwards, lines that `columns` sets aside, and other sites' ids.
    after_contest = (
        r"result|total|overtime|temp|wind|(spread|total)line|(home|away)spreadodds|(over|under)odds"
        r"|oldgameid|gsis|nfldetailid|pfr|pff|espn|ftn"
    )

    def final_fields(
        self, table: Table, fields: dict[str, Choice], settled: Collection[str]
    ) -> dict[str, Choice]:
        """Never take `total`, the sum of the scores, for a line."""
        fields = super().final_fields(table, fields, settled)
        if fields.get("total") == Choice("total", "total") and "total" not in settled:
            del fields["total"]
        return fields

    def merge_names(self, entries: Entries) -> pd.Categorical:
        """Give a team that has moved its latest code."""
        teams = entries["competitor"]
        codes = [_MOVED.get(code, code) for code in teams.categories]
        if _RAMS in codes:
            codes = [_RAMS if code == "LA" else code for code in codes]
        return Cells.of(codes).categorical().take(teams.codes, allow_fill=True)
