"""Read the odds of matches, and drop those that were mistyped."""

from typing import NamedTuple

import numpy as np

from hodgerank.contests.formats.entries import Columns
from hodgerank.contests.formats.fields import KINDS_OF_ODDS, SettingNeeded
from hodgerank.contests.formats.racing_spellings import decimal_odds
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.markets.win import DRAW_PRICES
from hodgerank.io.tables import Table

BOOK_TOLERANCE = 0.1  # a book this far from its file's median has a mistyped price
MISTYPED = "mistyped"  # evidence: 1 where a match's odds were given, but dropped


class MatchColumns(NamedTuple):
    """Some of a file's `columns` and `evidence`, as in `FileEntries`, with a row for each match.

    An array has the shape (matches,), or (matches, 2) if each side has its own value.
    """

    columns: Columns
    evidence: Columns

    def update(self, other: "MatchColumns") -> None:
        self.columns.update(other.columns)
        self.evidence.update(other.evidence)


def named_prices(table: Table, source: SourceFile, sides: tuple[str, str]) -> MatchColumns:
    """Return each kind of odds that the file's fields give for both sides."""
    prices = MatchColumns({}, {})
    for kind in KINDS_OF_ODDS:
        of_sides = [f"{side}_{kind}" for side in sides]
        fields = [field for field in [*of_sides, f"draw_{kind}"] if field in source.fields]
        if not fields:
            continue
        if fields[:2] != of_sides:
            raise SettingNeeded(
                f"{table.path} has {fields[0]}, so it needs both {' and '.join(of_sides)} "
                "under `columns`"
            )
        given = np.column_stack([source.numbers(table, field, decimal_odds) for field in fields])
        plausible = plausible_prices(given)
        prices.columns.update(price_columns(kind, plausible))
        if kind == "odds":
            prices.evidence[MISTYPED] = were_dropped(given, plausible)
    return prices


def plausible_prices(prices: np.ndarray) -> np.ndarray:
    """Return odds of shape (matches, outcomes), all NaN in a match where one is missing or odd."""
    book = (1 / np.where(prices >= 1, prices, np.nan)).sum(axis=1)
    if np.isnan(book).all():
        return np.full_like(prices, np.nan)
    usual = np.clip(np.nanmedian(book), 1, 1.2)
    is_plausible = np.abs(book - usual) <= BOOK_TOLERANCE
    return np.where(is_plausible[:, None], prices, np.nan)


def were_dropped(given: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Return a mask of the matches that had some price, and have none left."""
    return np.isnan(kept[:, 0]) & ~np.isnan(given).all(axis=1)


def price_columns(kind: str, prices: np.ndarray) -> Columns:
    """Name the prices of the two sides, and those of the draw if there is a third column."""
    columns = {kind: prices[:, :2]}
    if prices.shape[1] > 2:
        columns[DRAW_PRICES[kind]] = prices[:, 2]
    return columns
