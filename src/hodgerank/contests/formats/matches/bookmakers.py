"""Files with several bookmakers' odds, in columns named by a code and an outcome, such as `PSH`."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hodgerank.contests.formats.audit import Audit
from hodgerank.contests.formats.entries import Columns
from hodgerank.contests.formats.fields import PINNACLE, Choice
from hodgerank.contests.formats.matches.lenient import lenient_numbers
from hodgerank.contests.formats.matches.match_format import PublishedMatches
from hodgerank.contests.formats.matches.prices import (
    MISTYPED,
    MatchColumns,
    price_columns,
    were_dropped,
)
from hodgerank.contests.formats.matches.quotes import (
    AT_CLOSE,
    AVERAGE,
    SUBSTITUTES,
    Codes,
    Quotes,
    first_to_price,
    is_at_close,
    odds_columns,
    spellings,
)
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.markets.interface import CLOSING, ODDS, OFFERED
from hodgerank.errors import InputError
from hodgerank.io.labels import fold_names
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import column_key

# Evidence.
SUBSTITUTE = "substitute"  # the code of the bookmaker whose odds stand in for the chosen one's
DISOWNED = "disowned"  # 1 where the average takes the place of Pinnacle's odds
HAS_BOOKMAKER = "has bookmaker"  # 1 where the file has the chosen bookmaker's columns


class Quoted(NamedTuple):
    """The prices that were chosen in one market, with a row for each match."""

    prices: dict[str, np.ndarray]  # by kind, such as `closing_odds`
    codes: dict[str, np.ndarray]  # by kind: whose prices they are, or None
    substitute: np.ndarray  # the code of the `odds`, or NaN if they are the chosen bookmaker's
    mistyped: np.ndarray


class WithBookmakers(PublishedMatches):
    """What the files of tennis-data.co.uk and football-data.co.uk have in common.

    Attributes:
        outcomes: The letters that end the columns of each side's odds, and then of the draw's.
        line_endings: For each market with lines, what ends the columns of its two prices.
        text_columns: The name in the results of each column of text, by the file's name.
        count_columns: The two sides' columns of numbers, by their name in the results.
        also_read: A pattern for the other columns that are needed.
        pinnacle_disowned: The day from which the publisher says that Pinnacle's odds are stale.
    """

    outcomes = ""
    line_endings: Mapping[str, Sequence[str]] = {}
    text_columns: Mapping[str, str] = {}
    count_columns: Mapping[str, Sequence[str]] = {}
    also_read = ""
    pinnacle_disowned = np.datetime64("NaT", "D")
    day_first = True
    other_encoding = "cp1252"

    def name_keys(self, names: list[str]) -> list[str]:
        return fold_names(names, loosely=True)

    def unwanted(self, names: list[str], used: Collection[str]) -> list[str]:
        """Skip most bookmakers, and all else that is not read, but keep a user's own `home_x`."""
        read = [*used, *self.text_columns]
        for pair in self.count_columns.values():
            read += pair
        for endings in (self.outcomes, *self.line_endings.values()):
            read += self.columns_read(names, endings)
        keys = set(map(column_key, read))
        unread = [name for name in names if column_key(name) not in keys and "_" not in name]
        return [name for name in unread if not re.fullmatch(self.also_read, column_key(name))]

    def translate(self, table: Table, fields: dict[str, Choice]) -> Table:
        """Let the odds settle the decimal mark of the other columns."""
        codes = self._codes(list(table), PINNACLE, self.outcomes)
        columns = odds_columns(self.outcomes, *codes.early[:3], *codes.closing[:2])
        return table.with_number_columns(*columns)

    def further_columns(self, table: Table, source: SourceFile) -> MatchColumns:
        further = MatchColumns({}, {})
        users_own = [(name, column) for name, column in table.columns if "_" in name]
        if users_own:
            further = super().further_columns(replace(table, columns=users_own), source)
        for name, stored in self.text_columns.items():
            if name in table:
                further.columns[stored] = table.labels(name)
        for stored, pair in self.count_columns.items():
            if all(name in table for name in pair):
                further.columns[stored] = lenient_numbers(table, pair)
        return further

    def prices(self, table: Table, source: SourceFile) -> MatchColumns:
        """Return the bookmaker's odds, unless `columns` names others.

        While most matches lack them, they get another bookmaker's.
        """
        named = super().prices(table, source)
        quoted = None if "odds" in named.columns else self.quoted(table, source, self.outcomes)
        if quoted is None:
            return named

        columns: Columns = {}
        for kind, prices in quoted.prices.items():
            columns |= price_columns(kind, prices)
        chosen = self.bookmaker or PINNACLE
        codes = self._codes(list(table), chosen, self.outcomes)
        has_bookmaker = chosen in codes.early or chosen + AT_CLOSE in codes.closing
        evidence = {
            SUBSTITUTE: quoted.substitute,
            DISOWNED: self._is_disowned(source.dates(table)),
            MISTYPED: quoted.mistyped,
            HAS_BOOKMAKER: np.full(len(table), has_bookmaker),
        }
        return MatchColumns(columns | named.columns, evidence | named.evidence)

    def quoted(self, table: Table, source: SourceFile, endings: Sequence[str]) -> Quoted | None:
        """Choose each match's prices in the market whose columns have these endings, if any do."""
        chosen = self.bookmaker or PINNACLE
        codes = self._codes(list(table), chosen, endings)
        if not codes.both:
            return None

        dates = source.dates(table)
        is_disowned = self._is_disowned(dates)
        quotes = Quotes(table, dates, codes, endings, ~is_disowned)
        orders = [(~is_disowned, codes), (is_disowned, codes.with_pinnacle_last())]
        early = [(rows, order.both) for rows, order in orders]
        odds, code_used = first_to_price(quotes.checked, early, dates)
        prices = {ODDS: odds}
        codes_used = {ODDS: code_used}
        is_late = np.isin(code_used, [code for code in codes.both if is_at_close(code)])
        if codes.early and codes.closing:
            closing = [(rows, order.closing) for rows, order in orders]
            prices[CLOSING], codes_used[CLOSING] = first_to_price(quotes.plausible, closing, dates)
            prices[CLOSING][is_late] = np.nan
        if self.offered_by:
            prices[OFFERED], codes_used[OFFERED] = self._offered(quotes, is_late, dates)

        is_chosen = np.isin(code_used, spellings(chosen))
        is_usual = np.where(is_disowned, code_used == AVERAGE, is_chosen)
        mistyped = [were_dropped(quotes.given(order[0]), odds) & rows for rows, order in early]
        substitute = np.where(is_usual, np.nan, code_used)
        return Quoted(prices, codes_used, substitute, np.any(mistyped, axis=0))

    def _is_disowned(self, dates: np.ndarray) -> np.ndarray:
        return (dates >= self.pinnacle_disowned) & (self.bookmaker is None)

    def _offered(
        self, quotes: Quotes, is_late: np.ndarray, dates: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the prices of `offered_by` and their codes. No other bookmaker stands in.

        A model that has seen closing odds cannot bet at earlier ones.
        """
        early, closing = self._offered_codes()
        return first_to_price(quotes.plausible, [(~is_late, early), (is_late, closing)], dates)

    def _offered_codes(self) -> Codes:
        if not self.offered_by:
            return Codes([], [])
        codes = spellings(self.offered_by)
        return Codes(codes, [code if is_at_close(code) else code + AT_CLOSE for code in codes])

    def screen(self, audit: Audit) -> None:
        """Refuse a bookmaker that no file has, and count the odds that are another's."""
        evidence = audit.entries.evidence
        chosen = self.bookmaker or PINNACLE
        is_found = HAS_BOOKMAKER in evidence and (evidence[HAS_BOOKMAKER] == 1).any()
        if chosen != PINNACLE and not is_found:
            columns = ", ".join(odds_columns(self.outcomes, chosen))
            raise InputError(f"`bookmaker` is {chosen}, but no file has the columns {columns}")
        if SUBSTITUTE not in evidence:
            return

        is_disowned = evidence[DISOWNED] == 1
        audit.note(
            "{contests} from {day}, since when the publisher disowns Pinnacle's odds",
            is_disowned,
            "the market's average serves, unless `bookmaker` is set",
            day=self.pinnacle_disowned,
        )
        for rows, usual in [(~is_disowned, chosen), (is_disowned, AVERAGE)]:
            for code in evidence[SUBSTITUTE].categories:
                audit.warn(
                    "{contests} with the odds of {code}, for lack of those of {usual}",
                    rows & (evidence[SUBSTITUTE] == code),
                    "rated, modelled and bet on at those odds",
                    code=code,
                    usual=usual,
                )

    def columns_read(self, names: list[str], endings: Sequence[str]) -> list[str]:
        """List the columns from which a market's prices may be taken."""
        codes = self._codes(names, self.bookmaker or PINNACLE, endings)
        return odds_columns(endings, *codes.both, *self._offered_codes().both)

    def _codes(self, names: list[str], bookmaker: str, endings: Sequence[str]) -> Codes:
        """Find the codes in a header, starting with the bookmaker's."""
        early = spellings(bookmaker)
        early += [code for code in SUBSTITUTES if column_key(code) not in map(column_key, early)]
        closing = [code + AT_CLOSE for code in early]
        keys = set(map(column_key, names))

        def is_in_header(code: str) -> bool:
            return all(column_key(column) in keys for column in odds_columns(endings, code))

        return Codes(list(filter(is_in_header, early)), list(filter(is_in_header, closing)))
