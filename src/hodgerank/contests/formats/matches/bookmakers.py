"""Files with several bookmakers' odds, in columns named by a code and an outcome, such as `PSH`."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from hodgerank.contests.formats.audit import Audit
from hodgerank.contests.formats.entries import Columns
from hodgerank.contests.formats.fields import PINNACLE, Choice, SettingNeeded
from hodgerank.contests.formats.matches.match_format import PublishedMatches
from hodgerank.contests.formats.matches.prices import (
    MISTYPED,
    MatchColumns,
    plausible_prices,
    price_columns,
    were_dropped,
)
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.markets.interface import CLOSING, ODDS, OFFERED
from hodgerank.errors import InputError
from hodgerank.io.labels import fold_names
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.spellings import number

AVERAGE = "Avg"  # of the whole market
# The bookmakers whose odds stand in for missing ones, the best first.
SUBSTITUTES = [AVERAGE, "BbAv", "B365", PINNACLE, "WH", "BW", "EX", "IW", "LB", "GB", "CB", "SB"]
RECENT = np.timedelta64(7, "D")  # the days by which odds are judged to be lacking
OLD_PINNACLE = "P"  # its code in older files, and in handicaps and totals
AT_CLOSE = "C"  # ends the code of a bookmaker's closing odds
PINNACLES = [PINNACLE, OLD_PINNACLE, PINNACLE + AT_CLOSE, OLD_PINNACLE + AT_CLOSE]
OTHER_CODES = {PINNACLE: OLD_PINNACLE, "PSC": "PC", "AVG": "BbAv", "MAX": "BbMx"}
MAX_DISAGREEMENT = 0.25  # two bookmakers' chances that differ by more have been mistyped or swapped

# Evidence.
SUBSTITUTE = "substitute"  # the code of the bookmaker whose odds stand in for the chosen one's
DISOWNED = "disowned"  # 1 where the average takes the place of Pinnacle's odds
HAS_BOOKMAKER = "has bookmaker"  # 1 where the file has the chosen bookmaker's columns


class Codes(NamedTuple):
    """The codes under which a header has odds, the best first."""

    early: list[str]
    closing: list[str]

    @property
    def both(self) -> list[str]:
        return self.early + self.closing

    def with_pinnacle_last(self) -> "Codes":
        early, closing = [sorted(codes, key=lambda code: code in PINNACLES) for codes in self]
        return Codes(early, closing)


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
        columns = _odds_columns(self.outcomes, *codes.early[:3], *codes.closing[:2])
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
        quotes = _Quotes(table, dates, codes, endings, ~is_disowned)
        orders = [(~is_disowned, codes), (is_disowned, codes.with_pinnacle_last())]
        early = [(rows, order.both) for rows, order in orders]
        odds, code_used = _first_to_price(quotes.checked, early, dates)
        prices = {ODDS: odds}
        codes_used = {ODDS: code_used}
        is_late = np.isin(code_used, [code for code in codes.both if is_at_close(code)])
        if codes.early and codes.closing:
            closing = [(rows, order.closing) for rows, order in orders]
            prices[CLOSING], codes_used[CLOSING] = _first_to_price(quotes.plausible, closing, dates)
            prices[CLOSING][is_late] = np.nan
        if self.offered_by:
            prices[OFFERED], codes_used[OFFERED] = self._offered(quotes, is_late, dates)

        is_chosen = np.isin(code_used, _spellings(chosen))
        is_usual = np.where(is_disowned, code_used == AVERAGE, is_chosen)
        mistyped = [were_dropped(quotes.given(order[0]), odds) & rows for rows, order in early]
        substitute = np.where(is_usual, np.nan, code_used)
        return Quoted(prices, codes_used, substitute, np.any(mistyped, axis=0))

    def _is_disowned(self, dates: np.ndarray) -> np.ndarray:
        return (dates >= self.pinnacle_disowned) & (self.bookmaker is None)

    def _offered(
        self, quotes: "_Quotes", is_late: np.ndarray, dates: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the prices of `offered_by` and their codes. No other bookmaker stands in.

        A model that has seen closing odds cannot bet at earlier ones.
        """
        early, closing = self._offered_codes()
        return _first_to_price(quotes.plausible, [(~is_late, early), (is_late, closing)], dates)

    def _offered_codes(self) -> Codes:
        if not self.offered_by:
            return Codes([], [])
        codes = _spellings(self.offered_by)
        return Codes(codes, [code if is_at_close(code) else code + AT_CLOSE for code in codes])

    def screen(self, audit: Audit) -> None:
        """Refuse a bookmaker that no file has, and count the odds that are another's."""
        evidence = audit.entries.evidence
        chosen = self.bookmaker or PINNACLE
        is_found = HAS_BOOKMAKER in evidence and (evidence[HAS_BOOKMAKER] == 1).any()
        if chosen != PINNACLE and not is_found:
            columns = ", ".join(_odds_columns(self.outcomes, chosen))
            raise SettingNeeded(f"`bookmaker` is {chosen}, but no file has the columns {columns}")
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
        return _odds_columns(endings, *codes.both, *self._offered_codes().both)

    def _codes(self, names: list[str], bookmaker: str, endings: Sequence[str]) -> Codes:
        """Find the codes in a header, starting with the bookmaker's."""
        early = _spellings(bookmaker)
        early += [code for code in SUBSTITUTES if column_key(code) not in map(column_key, early)]
        closing = [code + AT_CLOSE for code in early]
        keys = set(map(column_key, names))

        def is_in_header(code: str) -> bool:
            return all(column_key(column) in keys for column in _odds_columns(endings, code))

        return Codes(list(filter(is_in_header, early)), list(filter(is_in_header, closing)))


def _odds_columns(endings: Sequence[str], *codes: str) -> list[str]:
    return [code + ending for code in codes for ending in endings]


def _spellings(code: str) -> list[str]:
    """List a bookmaker's code, and any other that it has in some years or markets."""
    other = OTHER_CODES.get(code.upper())
    return [code, other] if other else [code]


def is_at_close(code: str) -> bool:
    """Say whether a code is that of closing odds. VC is a bookmaker, and VCC its closing odds."""
    return code.upper().endswith(AT_CLOSE) and code.upper() != "VC"


class _Quotes:
    """A file's odds by their code, each of shape (matches, outcomes). They are read when asked for.

    `trusted` is a mask of the matches in which Pinnacle's odds can judge another's.
    """

    def __init__(
        self,
        table: Table,
        dates: np.ndarray,
        codes: Codes,
        endings: Sequence[str],
        trusted: np.ndarray,
    ) -> None:
        self._codes = codes
        self._trusted = trusted
        self.given = cache(lambda code: lenient_numbers(table, _odds_columns(endings, code)))
        self.plausible = cache(lambda code: plausible_prices(self.given(code), dates))

    def checked(self, code: str) -> np.ndarray:
        """Return the plausible odds, less those whose chances are far from all the others'."""
        prices = self.plausible(code)
        is_priced = ~np.isnan(prices[:, 0])
        peers = self._codes.early if code in self._codes.early else self._codes.closing
        nearest = np.full(len(prices), np.nan)
        for peer in peers:
            if (nearest[is_priced] <= MAX_DISAGREEMENT).all():
                break
            if peer != code:
                distance = np.abs(_chances(self.plausible(peer)) - _chances(prices)).max(axis=1)
                can_judge = self._trusted | (peer not in PINNACLES)
                nearest = np.fmin(nearest, np.where(can_judge, distance, np.nan))
        return np.where(nearest[:, None] > MAX_DISAGREEMENT, np.nan, prices)


def lenient_numbers(table: Table, columns: Sequence[str]) -> np.ndarray:
    """Return a publisher's columns as numbers, side by side, with NaN for text or a lacking one."""
    return np.column_stack([_lenient_column(table, column) for column in columns])


def _lenient_column(table: Table, column: str) -> np.ndarray:
    if column not in table:
        return np.full(len(table), np.nan)
    with suppress(InputError):
        return table.numbers(column, required=False)

    cells = table.unchecked(column)
    unread_by_mark = []
    for decimal_mark in ("point", "comma"):
        unread = [number(text, decimal_mark) is None for text in cells.texts]
        unread_by_mark.append(np.array(unread))
    is_odd = min(unread_by_mark, key=lambda unread: unread[cells.codes].sum())
    blanked = cells.respelled(np.where(is_odd, "", cells.texts))
    return table.with_cells(column, blanked).numbers(column, required=False)


def _chances(prices: np.ndarray) -> np.ndarray:
    inverse = 1 / prices
    return inverse / inverse.sum(axis=1, keepdims=True)


def _first_to_price(
    prices_of: Callable[[str], np.ndarray],
    orders: Sequence[tuple[np.ndarray, list[str]]],
    dates: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each match's odds and their code.

    Args:
        prices_of: Gives the odds of a code.
        orders: Masks of matches, each with the codes to try for them. A code is tried on a day if
            most of those matches of the last `RECENT` days are still unpriced.
        dates: The matches' dates.
    """
    found: list[np.ndarray] = []
    code_used = np.full(len(dates), None)
    for rows, codes in orders:
        lacking = rows.copy()
        recent_matches = _count_recent(dates, rows)
        for code in codes:
            wanted = lacking & (2 * _count_recent(dates, lacking) > recent_matches)
            if found and not wanted.any():
                break
            prices = prices_of(code)
            fill = wanted & ~np.isnan(prices[:, 0])
            found.append(np.where(fill[:, None], prices, np.nan))
            code_used[fill] = code
            lacking &= ~fill
    return np.fmax.reduce(found), code_used


def _count_recent(dates: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Count for each match the `chosen` ones of the `RECENT` days that end with its own."""
    days = np.sort(dates[chosen])
    return np.searchsorted(days, dates, "right") - np.searchsorted(days, dates - RECENT, "right")
