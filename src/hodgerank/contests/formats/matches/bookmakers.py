"""Files with several bookmakers' odds, in columns named by a code and an outcome, such as `PSH`."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.formats.audit import Audit
from hodgerank.contests.formats.fields import PINNACLE, Choice, SettingNeeded
from hodgerank.contests.formats.interface import Format
from hodgerank.contests.formats.matches.match_format import MatchFormat
from hodgerank.contests.formats.matches.prices import (
    MISTYPED,
    MatchColumns,
    plausible_prices,
    price_columns,
    were_dropped,
)
from hodgerank.contests.formats.source import SourceFile
from hodgerank.errors import InputError
from hodgerank.io.labels import fold_names
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.spellings import number

# The bookmakers whose odds stand in for missing ones, the best first.
SUBSTITUTES = ["Avg", "BbAv", "B365", "PS", "WH", "BW", "EX", "IW", "LB", "GB", "CB", "SB"]
OLD_PINNACLE = "P"  # its code in older files
AT_CLOSE = "C"  # ends the code of a bookmaker's closing odds
MAX_DISAGREEMENT = 0.25  # two bookmakers' chances that differ by more have been mistyped or swapped

# Evidence.
SUBSTITUTE = "substitute"  # the code of the bookmaker whose odds stand in for the chosen one's
HAS_BOOKMAKER = "has bookmaker"  # 1 where the file has the chosen bookmaker's columns


class Codes(NamedTuple):
    """The codes under which a header has odds, the best first."""

    early: list[str]
    closing: list[str]

    @property
    def both(self) -> list[str]:
        return self.early + self.closing


class WithBookmakers(MatchFormat):
    """What the files of tennis-data.co.uk and football-data.co.uk have in common.

    Attributes:
        outcomes: The letters that end the columns of each side's odds, and then of the draw's.
        text_columns: The name in the results of each column of text, by the file's name.
        count_columns: The two sides' columns of numbers, by their name in the results.
        also_read: A pattern for the other columns that are needed.
    """

    outcomes = ""
    text_columns: Mapping[str, str] = {}
    count_columns: Mapping[str, Sequence[str]] = {}
    also_read = ""
    day_first = True
    other_encoding = "cp1252"

    def fits(self, keys: Collection[str], fields: Collection[str]) -> bool:
        """Go by `signatures`, and not by having two sides."""
        return Format.fits(self, keys, fields)

    def name_keys(self, names: list[str]) -> list[str]:
        return fold_names(names, loosely=True)

    def unwanted(self, names: list[str], used: Collection[str]) -> list[str]:
        """Skip most bookmakers, and all else that is not read, but keep a user's own `home_x`."""
        read = [*used, *self.text_columns]
        for pair in self.count_columns.values():
            read += pair
        read += self._odds_columns(*self._codes(names, self.bookmaker).both)
        keys = set(map(column_key, read))
        unread = [name for name in names if column_key(name) not in keys and "_" not in name]
        return [name for name in unread if not re.fullmatch(self.also_read, column_key(name))]

    def translate(self, table: Table, fields: dict[str, Choice]) -> Table:
        """Let the odds settle the decimal mark of the other columns."""
        codes = self._codes(list(table), PINNACLE)
        return table.with_number_columns(*self._odds_columns(*codes.both))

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

        A month that mostly lacks them gets another bookmaker's.
        """
        codes = self._codes(list(table), self.bookmaker)
        named = super().prices(table, source)
        if "odds" in named.columns or not codes.both:
            return named
        given = {code: lenient_numbers(table, self._odds_columns(code)) for code in codes.both}
        plausible = {code: plausible_prices(prices) for code, prices in given.items()}
        best, *others = codes.early or codes.closing
        if others:
            stands_alone = _disagrees(plausible[best], [plausible[code] for code in others])
            plausible[best][stands_alone] = np.nan

        month, _ = pd.factorize(source.dates(table).astype("datetime64[M]").view(np.int64))
        odds, code_used = _first_to_price(plausible, codes.both, month)
        columns = price_columns("odds", odds)
        if codes.early and codes.closing:
            at_close, _ = _first_to_price(plausible, codes.closing, month)
            at_close[np.isin(code_used, codes.closing)] = np.nan
            columns |= price_columns("closing_odds", at_close)

        is_chosen = np.isin(code_used, [self.bookmaker, OLD_PINNACLE])
        has_bookmaker = self.bookmaker in given or self.bookmaker + AT_CLOSE in given
        evidence = {
            SUBSTITUTE: np.where(is_chosen, np.nan, code_used),
            MISTYPED: were_dropped(given[best], odds),
            HAS_BOOKMAKER: np.full(len(table), has_bookmaker),
        }
        return MatchColumns(columns | named.columns, evidence)

    def screen(self, audit: Audit) -> None:
        """Refuse a bookmaker that no file has, and count the odds that are another's."""
        evidence = audit.entries.evidence
        is_found = HAS_BOOKMAKER in evidence and (evidence[HAS_BOOKMAKER] == 1).any()
        if self.bookmaker != PINNACLE and not is_found:
            columns = ", ".join(self._odds_columns(self.bookmaker))
            raise SettingNeeded(
                f"`bookmaker` is {self.bookmaker}, but no file has the columns {columns}"
            )
        if SUBSTITUTE not in evidence:
            return
        for code in evidence[SUBSTITUTE].categories:
            audit.warn(
                "{contests} with the odds of {code}, for lack of those of {chosen}",
                evidence[SUBSTITUTE] == code,
                "rated, modelled and bet on at those odds",
                code=code,
                chosen=self.bookmaker,
            )

    def _odds_columns(self, *codes: str) -> list[str]:
        return [code + outcome for code in codes for outcome in self.outcomes]

    def _codes(self, names: list[str], bookmaker: str) -> Codes:
        """Find the best few codes in a header, starting with the bookmaker's."""
        others = [OLD_PINNACLE, *SUBSTITUTES] if bookmaker.upper() == PINNACLE else SUBSTITUTES
        others = [code for code in others if column_key(code) != column_key(bookmaker)]
        early = [bookmaker, *others]
        closing = [code + AT_CLOSE for code in early]
        keys = set(map(column_key, names))

        def is_in_header(code: str) -> bool:
            return all(column_key(code + outcome) in keys for outcome in self.outcomes)

        return Codes(list(filter(is_in_header, early))[:3], list(filter(is_in_header, closing))[:2])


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


def _disagrees(prices: np.ndarray, others: list[np.ndarray]) -> np.ndarray:
    """Return a mask of the matches in which the chances are far from every other bookmaker's."""
    inverse = 1 / np.array([prices, *others])
    chances = inverse / inverse.sum(axis=2, keepdims=True)
    distance = np.abs(chances[1:] - chances[0]).max(axis=2)
    return np.fmin.reduce(distance) > MAX_DISAGREEMENT


def _first_to_price(
    prices: dict[str, np.ndarray], codes: list[str], month: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each match's odds and their code. A code is tried in months still mostly unpriced."""
    odds = np.full_like(prices[codes[0]], np.nan)
    code_used = np.full(len(month), None)
    for code in codes:
        lacking = np.isnan(odds[:, 0])
        mostly_lacking = 2 * np.bincount(month, lacking) > np.bincount(month)
        fill = lacking & mostly_lacking[month] & ~np.isnan(prices[code][:, 0])
        odds[fill] = prices[code][fill]
        code_used[fill] = code
    return odds, code_used
