"""football-data.co.uk: files for each season of a main league, each extra league, and fixtures."""

import re

import numpy as np

from hodgerank.contests.formats.fields import POOL
from hodgerank.contests.formats.matches.bookmakers import WithBookmakers
from hodgerank.contests.formats.matches.prices import MatchColumns
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.sport import FOOTBALL
from hodgerank.io.tables import Table

_TIER = re.compile(r"\d+$|(?<=^E)C$")  # follows the country in a main league's code, such as E0


class FootballData(WithBookmakers):
    sport = FOOTBALL
    signatures = [
        ("HomeTeam", "AwayTeam", "Div"),
        ("HomeTeam", "AwayTeam", "FTHG"),
        ("HomeTeam", "AwayTeam", "PSH"),
        ("HomeTeam", "AwayTeam", "B365H"),
        ("HT", "AT", "Div"),
        ("Home", "Away", "Country", "League"),
    ]
    own_aliases = {
        "home": ["HomeTeam", "HT"],
        "away": ["AwayTeam", "AT"],
        "home_score": ["FTHG", "HG"],
        "away_score": ["FTAG", "AG"],
    }
    has_fixtures = True
    outcomes = "HAD"
    pinnacle_disowned = np.datetime64("2025-07-23")
    text_columns = {"Div": "division", "League": "division", "Country": "country"}
    count_columns = {
        "shots": ["HS", "AS"],
        "shots_on_target": ["HST", "AST"],
        "corners": ["HC", "AC"],
    }

    def further_columns(self, table: Table, source: SourceFile) -> MatchColumns:
        """Add the country, within which a name is one club."""
        further = super().further_columns(table, source)
        columns = further.columns
        if "country" in columns:
            countries = np.asarray(columns.pop("country"), dtype=object)
            leagues = np.asarray(columns.get("division", countries), dtype=object)
            pairs = zip(countries, leagues, strict=True)
            divisions = [f"{country} {league}" for country, league in pairs]
            columns[POOL] = countries
            columns["division"] = np.array(divisions, dtype=object)
        elif "Div" in table:
            columns[POOL] = table["Div"].map(lambda code: _TIER.sub("", code))
        return further
