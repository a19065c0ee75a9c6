"""football-data.co.uk: a CSV file for each season of a main league, one for each extra league, and their fixtures."""

import re

import numpy as np

from hodgerank.contests.formats.bookmakers import WithBookmakers
from hodgerank.contests.formats.matches import Columns
from hodgerank.contests.reading.interface import SourceFile
from hodgerank.contests.sport import FOOTBALL
from hodgerank.io.tables import Table


class FootballData(WithBookmakers):
    sport = FOOTBALL
    signatures = (
        *(f"HomeTeam AwayTeam {mark}" for mark in ["Div", "FTHG", "PSH", "B365H"]),
        "HT AT Div",
        "Home Away Country League",
    )
    own_aliases = "home=HomeTeam away=AwayTeam home=HT away=AT home_score=FTHG away_score=FTAG home_score=HG away_score=AG"
    has_fixtures = True
    outcomes = "HAD"
    text_columns = {"Div": "division", "League": "division", "Country": "country"}
    count_columns = {
        "shots": ["HS", "AS"],
        "shots_on_target": ["HST", "AST"],
        "corners": ["HC", "AC"],
    }

    def further_columns(self, table: Table, source: SourceFile) -> Columns:
        """Add `_pool`, the country, within which a name is one club. The main leagues' codes start with it."""
        columns = super().further_columns(table, source)
        if "country" in columns:
            columns["_pool"] = columns.pop("country")
            pairs = zip(columns["_pool"], columns.get("division", columns["_pool"]), strict=True)
            columns["division"] = np.array(
                [f"{country} {league}" for country, league in pairs], dtype=object
            )
        elif "Div" in table:
            codes, divisions = table["Div"]
            columns["_pool"] = np.array(
                [re.sub(r"\d+$|(?<=^E)C$", "", text) for text in divisions], "O"
            )[codes]
        return columns
