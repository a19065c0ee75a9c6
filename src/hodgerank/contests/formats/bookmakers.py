"""Files that give several bookmakers' odds, each in columns named by its code and the outcome, such as `PSH`."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from hodgerank.contests.formats.matches import Columns, Matches, lenient_numbers, price_columns, sound_prices
from hodgerank.contests.reading.interface import Source
from hodgerank.contests.reading.options import PINNACLE, ReadOptions, SettingNeeded
from hodgerank.contests.reading.tally import Tally
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import column_key

SUBSTITUTES = ["Avg", "BbAv", "B365", "PS", "WH", "BW", "EX", "IW", "LB", "GB", "CB", "SB"]  # the best first
MOST_APART = 0.25  # two bookmakers' chances that differ by more have been mistyped or swapped


class WithBookmakers(Matches):
    outcomes = ""  # the letter that ends the column of each side's odds, then the draw's
    texts: dict[str, str] = {}  # noqa: RUF012  # the stored name of each column of text, by the file's name
    counts: dict[str, list[str]] = {}  # noqa: RUF012  # the two sides' columns, by the stored name
    also_read = ""  # a pattern for the keys of the other columns that are needed

    def unwanted(self, names: list[str], used: Collection[str], options: ReadOptions) -> list[str]:
        """Skip most of the bookmakers, and all else that is not read. A user's own `home_x` and `away_x` are kept."""
        books = [book for found in self._books(names, options.bookmaker) for book in found]
        read = [*used, *self.texts, *(name for pair in self.counts.values() for name in pair)]
        keys = {*map(column_key, [*read, *(book + outcome for book in books for outcome in self.outcomes)])}
        return [
            n for n in names if not (column_key(n) in keys or re.fullmatch(self.also_read, column_key(n)) or "_" in n)
        ]

    def reshape(self, table: Table) -> Table:
        """Let the odds settle the decimal mark of the other columns."""
        books = [book for found in self._books(list(table), PINNACLE) for book in found]
        return table.with_number_columns(*(book + end for book in books for end in self.outcomes))

    def further(self, table: Table, source: Source) -> Columns:
        own = [name for name in table if "_" in name]
        columns = super().further(table.select(own), source) if own else {}
        for name, stored in self.texts.items():
            if name in table:
                columns[stored] = np.asarray(table.labels(name), dtype=object)
        for stored, pair in self.counts.items():
            if all(name in table for name in pair):
                columns[stored] = lenient_numbers(table, pair)
        return columns

    def _books(self, names: list[str], bookmaker: str) -> tuple[list[str], list[str]]:
        """Return the codes under which a header has odds, the best first: before the close, and at it."""
        keys = set(map(column_key, names))
        codes = [bookmaker, *(["P"] if bookmaker.upper() == PINNACLE else []), *SUBSTITUTES]  # P in older files
        early, closing = (
            [c + mark for c in dict.fromkeys(codes) if all(column_key(c + mark + end) in keys for end in self.outcomes)]
            for mark in ["", "C"]
        )
        return early[:3], closing[:2]

    def prices(self, table: Table, source: Source, options: ReadOptions) -> Columns:
        """Return the bookmaker's odds, unless `columns` names others. A month that mostly lacks them gets another's."""
        early, closing = self._books(list(table), options.bookmaker)
        named = super().prices(table, source, options)
        if "odds" in named or not early + closing:
            return named
        given = {book: lenient_numbers(table, [book + end for end in self.outcomes]) for book in early + closing}
        sound = {book: sound_prices(prices) for book, prices in given.items()}
        first, *others = early or closing
        if others:
            chances = [1 / sound[book] / (1 / sound[book]).sum(axis=1, keepdims=True) for book in (first, *others)]
            sound[first][np.fmin.reduce(np.abs(chances[1:] - chances[0]).max(axis=2)) > MOST_APART] = np.nan
        month = pd.factorize(source.dates(table).astype("datetime64[M]").view(np.int64))[0]
        odds, book = _first_to_price(sound, early + closing, month)
        own = np.isin(book, [options.bookmaker, "P"])
        columns = price_columns("odds", odds) | {"_substitute": np.where(own, np.nan, book)}
        columns["_mistyped"] = np.isnan(odds[:, 0]) & ~np.isnan(given[first]).all(axis=1)
        columns["_has_bookmaker"] = np.full(len(table), bool({options.bookmaker, f"{options.bookmaker}C"} & {*given}))
        if early and closing:
            at_close = _first_to_price(sound, closing, month)[0]
            columns |= price_columns("closing_odds", np.where(np.isin(book, closing)[:, None], np.nan, at_close))
        return columns | named

    def review_matches(self, tally: Tally, options: ReadOptions) -> None:
        found = "_has_bookmaker" in tally.rows and (tally["_has_bookmaker"] == 1).any()
        if options.bookmaker != PINNACLE and not found:
            columns = ", ".join(options.bookmaker + end for end in self.outcomes)
            raise SettingNeeded(f"`bookmaker` is {options.bookmaker}, but no file has the columns {columns}")
        if "_substitute" in tally.rows:
            for book in tally.rows["_substitute"].cat.categories:
                what = f"contests with the odds of {book}, for lack of those of {options.bookmaker}"
                tally.warn(what, tally["_substitute"] == book, "rated, modelled and bet on at those odds")


def _first_to_price(
    prices: dict[str, np.ndarray], books: list[str], month: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each match's odds and their bookmaker. The next is tried in the months that are still mostly unpriced."""
    odds, used = np.full_like(prices[books[0]], np.nan), np.full(len(month), None)
    for book in books:
        lacking = np.isnan(odds[:, 0])
        fill = lacking & (2 * np.bincount(month, lacking) > np.bincount(month))[month] & ~np.isnan(prices[book][:, 0])
        odds[fill], used[fill] = prices[book][fill], book
    return odds, used
