"""football-data.co.uk: files for each season of a main league, each extra league, and fixtures."""

import re

import numpy as np

from hodgerank.contests.formats.audit import Audit
from hodgerank.contests.formats.fields import POOL
from hodgerank.contests.formats.matches.bookmakers import SUBSTITUTE, Quoted, WithBookmakers
from hodgerank.contests.formats.matches.lenient import lenient_numbers
from hodgerank.contests.formats.matches.lines import line_columns
from hodgerank.contests.formats.matches.prices import MatchColumns
from hodgerank.contests.formats.matches.quotes import is_at_close
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.markets.handicap import HANDICAP
from hodgerank.contests.markets.interface import CLOSING, CLOSING_LINE, LINE, ODDS, OFFERED
from hodgerank.contests.markets.lines import line_column
from hodgerank.contests.markets.total import TOTAL
from hodgerank.contests.sport import FOOTBALL
from hodgerank.io.tables import Table

_TIER = re.compile(r"\d+$|(?<=^E)C$")  # follows the country in a main league's code, such as E0
NO_LINE = "lacks its line"  # evidence
GOALS = 2.5  # the one total that the files price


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
    line_endings = {HANDICAP: ("AHH", "AHA"), TOTAL: (f">{GOALS}", f"<{GOALS}")}
    also_read = r"(bb)?ahh|ahch|\w+ah"  # the handicaps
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

    def lines(self, table: Table, source: SourceFile) -> MatchColumns:
        """Return the bookmaker's lines and prices, unless `columns` names others."""
        lines = super().lines(table, source)
        for market, endings in self.line_endings.items():
            if line_column(market, LINE) in lines.columns:
                continue
            quoted = self.quoted(table, source, endings)
            if quoted is not None:
                parts = _with_lines(table, market, quoted)
                lines.columns.update(line_columns(market, parts))
                lines.evidence[line_column(market, SUBSTITUTE)] = quoted.substitute
                is_priced = ~np.isnan(parts[ODDS][:, 0])
                lines.evidence[line_column(market, NO_LINE)] = is_priced & np.isnan(parts[LINE])
            elif market == HANDICAP and "AHh" in table:
                line = lenient_numbers(table, ["AHh"])[:, 0]
                lines.columns.update(line_columns(market, {LINE: line}))
        return lines

    def screen(self, audit: Audit) -> None:
        super().screen(audit)
        lacks_line = audit.entries.evidence.get(line_column(HANDICAP, NO_LINE))
        if lacks_line is not None:
            what = "{contests} whose handicap has odds, but no line that can be read"
            audit.warn(what, lacks_line == 1, "they are left out of that market")
        for market in self.line_endings:
            codes = audit.entries.evidence.get(line_column(market, SUBSTITUTE))
            if codes is None:
                continue
            for code in codes.categories:
                audit.note(
                    "{contests} whose {market} has the odds of {code}",
                    codes == code,
                    "they stand in for the chosen bookmaker's",
                    market=market,
                    code=code,
                )


def _with_lines(table: Table, market: str, quoted: Quoted) -> dict[str, np.ndarray]:
    """Return a market's prices, and the lines that they are for, as `line_columns` takes them."""
    lines = {kind: _lines(table, market, codes) for kind, codes in quoted.codes.items()}
    parts = {LINE: lines[ODDS], **quoted.prices}
    if CLOSING in parts:
        parts[CLOSING_LINE] = lines[CLOSING]
    if OFFERED in parts:
        is_same_bet = lines[OFFERED] == lines[ODDS]
        parts[OFFERED] = np.where(is_same_bet[:, None], parts[OFFERED], np.nan)
    return parts


def _lines(table: Table, market: str, codes: np.ndarray) -> np.ndarray:
    """Return each match's line, given the code of its prices. Without prices it has the usual."""
    if market == TOTAL:
        return np.full(len(table), GOALS)
    lines = np.full(len(table), np.nan)
    for code in set(codes):
        in_column = lenient_numbers(table, [_handicap_column(table, code or "")])[:, 0]
        lines = np.where(codes == code, in_column, lines)
    return lines


def _handicap_column(table: Table, code: str) -> str:
    if is_at_close(code):
        return "AHCh"
    if f"{code}AH" in table and code:  # in early years each bookmaker had a line of its own
        return f"{code}AH"
    return "BbAHh" if "BbAHh" in table else "AHh"
