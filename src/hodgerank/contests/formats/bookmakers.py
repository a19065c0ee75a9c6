"""Files that give several bookmakers' odds, each in columns named by its code and the outcome, such as `PSH`."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from hodgerank.contests.formats.matches import Columns, Matches, plausible_prices, price_columns
from hodgerank.contests.reading.audit import Audit
from hodgerank.contests.reading.interface import Choice, Format, SourceFile
from hodgerank.contests.reading.options import PINNACLE, ReadOptions, SettingNeeded
from hodgerank.errors import InputError
from hodgerank.io.labels import fold_names
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import column_key
from hodgerank.io.tables.spellings import number

SUBSTITUTES = [
    "Avg",
    "BbAv",
    "B365",
    "PS",
    "WH",
    "BW",
    "EX",
    "IW",
    "LB",
    "GB",
    "CB",
    "SB",
]  # the best first
MAX_DISAGREEMENT = 0.25  # two bookmakers' chances that differ by more have been mistyped or swapped


class WithBookmakers(Matches):
    """What the files of tennis-data.co.uk and football-data.co.uk have in common."""

    outcomes = ""  # the letter that ends the column of each side's odds, then the draw's
    text_columns: dict[str, str] = {}  # the stored name of each column of text, by the file's name
    count_columns: dict[str, list[str]] = {}  # the two sides' columns, by the stored name
    also_read = ""  # a pattern for the other columns that are needed
    day_first = True
    other_encoding = "cp1252"
    fits = Format.fits  # by `signatures`, not by having two sides

    def name_keys(self, names: list[str]) -> list[str]:
        return fold_names(names, loosely=True)

    def unwanted(self, names: list[str], used: Collection[str], options: ReadOptions) -> list[str]:
        """Skip most of the bookmakers, and all else that is not read. A user's own `home_x` and `away_x` are kept."""
        books = [book for found in self._books(names, options.bookmaker) for book in found]
        read = [
            *used,
            *self.text_columns,
            *(name for pair in self.count_columns.values() for name in pair),
        ]
        keys = {
            *map(
                column_key,
                [*read, *(book + outcome for book in books for outcome in self.outcomes)],
            )
        }
        unread = [name for name in names if column_key(name) not in keys and "_" not in name]
        return [name for name in unread if not re.fullmatch(self.also_read, column_key(name))]

    def translate(self, table: Table, fields: dict[str, Choice]) -> Table:
        """Let the odds settle the decimal mark of the other columns."""
        books = [book for found in self._books(list(table), PINNACLE) for book in found]
        return table.with_number_columns(*(book + end for book in books for end in self.outcomes))

    def further_columns(self, table: Table, source: SourceFile) -> Columns:
        own = [(name, column) for name, column in table.columns if "_" in name]
        columns = super().further_columns(replace(table, columns=own), source) if own else {}
        for name, stored in self.text_columns.items():
            if name in table:
                columns[stored] = np.asarray(table.labels(name), dtype=object)
        for stored, pair in self.count_columns.items():
            if all(name in table for name in pair):
                columns[stored] = lenient_numbers(table, pair)
        return columns

    def _books(self, names: list[str], bookmaker: str) -> tuple[list[str], list[str]]:
        """Return the codes under which a header has odds, the best first: before the close, and at it."""
        keys = set(map(column_key, names))
        others = (
            ["P", *SUBSTITUTES] if bookmaker.upper() == PINNACLE else SUBSTITUTES
        )  # P in older files
        codes = [bookmaker, *(code for code in others if column_key(code) != column_key(bookmaker))]
        early, closing = (
            [
                c + mark
                for c in codes
                if all(column_key(c + mark + end) in keys for end in self.outcomes)
            ]
            for mark in ["", "C"]
        )
        return early[:3], closing[:2]

    def prices(self, table: Table, source: SourceFile, options: ReadOptions) -> Columns:
        """Return the bookmaker's odds, unless `columns` names others. A month that mostly lacks them gets another's."""
        early, closing = self._books(list(table), options.bookmaker)
        named = super().prices(table, source, options)
        if "odds" in named or not early + closing:
            return named
        given = {
            book: lenient_numbers(table, [book + end for end in self.outcomes])
            for book in early + closing
        }
        plausible = {book: plausible_prices(prices) for book, prices in given.items()}
        first, *others = early or closing
        if others:
            inverse = 1 / np.array([plausible[book] for book in (first, *others)])
            chances = inverse / inverse.sum(axis=2, keepdims=True)
            plausible[first][
                np.fmin.reduce(np.abs(chances[1:] - chances[0]).max(axis=2)) > MAX_DISAGREEMENT
            ] = np.nan
        month = pd.factorize(source.dates(table).astype("datetime64[M]").view(np.int64))[0]
        odds, book = _first_to_price(plausible, early + closing, month)
        own = np.isin(book, [options.bookmaker, "P"])
        columns = price_columns("odds", odds) | {"_substitute": np.where(own, np.nan, book)}
        columns["_mistyped"] = np.isnan(odds[:, 0]) & ~np.isnan(given[first]).all(axis=1)
        columns["_has_bookmaker"] = np.full(
            len(table), bool({options.bookmaker, f"{options.bookmaker}C"} & {*given})
        )
        if early and closing:
            at_close = _first_to_price(plausible, closing, month)[0]
            columns |= price_columns(
                "closing_odds", np.where(np.isin(book, closing)[:, None], np.nan, at_close)
            )
        return columns | named

    def check_matches(self, audit: Audit, options: ReadOptions) -> None:
        found = "_has_bookmaker" in audit.rows and (audit["_has_bookmaker"] == 1).any()
        if options.bookmaker != PINNACLE and not found:
            columns = ", ".join(options.bookmaker + end for end in self.outcomes)
            raise SettingNeeded(
                f"`bookmaker` is {options.bookmaker}, but no file has the columns {columns}"
            )
        if "_substitute" in audit.rows:
            for book in audit.rows["_substitute"].cat.categories:
                what = f"contests with the odds of {book}, for lack of those of {options.bookmaker}"
                audit.warn(
                    what, audit["_substitute"] == book, "rated, modelled and bet on at those odds"
                )


def lenient_numbers(table: Table, columns: list[str]) -> np.ndarray:
    """Return a publisher's columns as numbers, shape (matches, columns), with NaN for any text or absent column."""

    def read(column: str) -> np.ndarray:
        if column not in table:
            return np.full(len(table), np.nan)
        with suppress(InputError):
            return table.numbers(column, required=False)
        codes, texts = cells = table.unchecked(column)
        unread = [
            np.array([number(text, mark) is None for text in texts]) for mark in ["point", "comma"]
        ]
        odd = min(unread, key=lambda odd: odd[codes].sum())
        return table.with_cells(column, cells.respelled(np.where(odd, "", texts))).numbers(
            column, required=False
        )

    return np.column_stack([*map(read, columns)])


def _first_to_price(
    prices: dict[str, np.ndarray], books: list[str], month: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each match's odds and their bookmaker. The next is tried in the months that are still mostly unpriced."""
    odds, used = np.full_like(prices[books[0]], np.nan), np.full(len(month), None)
    for book in books:
        lacking = np.isnan(odds[:, 0])
        fill = (
            lacking
            & (2 * np.bincount(month, lacking) > np.bincount(month))[month]
            & ~np.isnan(prices[book][:, 0])
        )
        odds[fill], used[fill] = prices[book][fill], book
    return odds, used
