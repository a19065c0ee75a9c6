"""nflverse's schedule of American football games, with closing moneylines."""

import pandas as pd

from hodgerank.contests.formats.entries import Entries
from hodgerank.contests.formats.matches.match_format import PublishedMatches
from hodgerank.io.tables import Cells

_MOVED = {"OAK": "LV", "SD": "LAC", "STL": "LA"}
_RAMS = "LAR"  # in copies that do not call them LA


class Nflverse(PublishedMatches):
    signatures = [
        ("game_id", "gameday", "home_team", "away_team"),
        ("spread_line", "gameday", "home_team", "away_team"),
    ]
    # What is known only afterwards, the other markets, and other sites' ids.
    after_contest = (
        r"result|total|overtime|temp|wind|(spread|total)line|(home|away)spreadodds|(over|under)odds"
        r"|oldgameid|gsis|nfldetailid|pfr|pff|espn|ftn"
    )

    def merge_names(self, entries: Entries) -> pd.Categorical:
        """Give a team that has moved its latest code."""
        teams = entries["competitor"]
        codes = [_MOVED.get(code, code) for code in teams.categories]
        if _RAMS in codes:
            codes = [_RAMS if code == "LA" else code for code in codes]
        return Cells.of(codes).categorical().take(teams.codes, allow_fill=True)
