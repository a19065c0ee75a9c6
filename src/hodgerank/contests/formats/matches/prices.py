"""Read the odds of matches, and drop those that were mistyped."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.formats import moneylines
from hodgerank.contests.formats.entries import Columns
from hodgerank.contests.formats.fields import KINDS_OF_ODDS, MONEYLINE, SettingNeeded
from hodgerank.contests.formats.racing_spellings import decimal_odds
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.markets.interface import CLOSING, ODDS
from hodgerank.contests.markets.win import DRAW_PRICES
from hodgerank.io.tables import Table

BOOK_TOLERANCE = 0.1  # a book this far from its file's median so far has a mistyped price
MISTYPED = "mistyped"  # evidence: 1 where a match's odds were given, but dropped
MISTYPED_AT_CLOSE = "mistyped at the close"  # the same of its closing odds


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
    """Return each kind of odds that the file's fields give. Only `odds` must make a whole book."""
    prices = MatchColumns({}, {})
    for kind in KINDS_OF_ODDS:
        of_sides = [f"{side}_{kind}" for side in sides]
        fields = [field for field in [*of_sides, f"draw_{kind}"] if field in source.fields]
        if not fields:
            continue
        if kind == ODDS and fields[:2] != of_sides:
            raise half_a_book(table, fields[0], of_sides)
        columns = dict.fromkeys(of_sides, np.full(len(table), np.nan))
        columns |= read_odds(table, source, fields)
        given = np.column_stack(list(columns.values()))

        if kind == ODDS:
            plausible = _plausible_in_either_kind(given, source.dates(table))
            prices.evidence[MISTYPED] = were_dropped(given, plausible)
            given = plausible
        elif kind == CLOSING and len(fields) == _outcomes_priced(source):
            is_whole = ~np.isnan(given).any(axis=1)
            mistyped = is_whole & were_dropped(given, plausible_prices(given, source.dates(table)))
            prices.evidence[MISTYPED_AT_CLOSE] = mistyped
            given[mistyped] = np.nan
        prices.columns.update(price_columns(kind, given))
    return prices


def half_a_book(table: Table, given: str, needed: Sequence[str]) -> SettingNeeded:
    """Make the error for a table that has one field of odds without the two that it needs."""
    both = " and ".join(needed)
    return SettingNeeded(f"{table.path} has {given}, so it needs both {both} under `columns`")


def _plausible_in_either_kind(prices: np.ndarray, dates: np.ndarray) -> np.ndarray:
    """Apply `plausible_prices`, where a match may lack a draw's price if its sides make a book."""
    is_two_way = np.isnan(prices) & (np.arange(prices.shape[1]) == 2)
    plausible = plausible_prices(np.where(is_two_way, np.inf, prices), dates)
    return np.where(is_two_way, np.nan, plausible)


def read_odds(table: Table, source: SourceFile, fields: list[str]) -> dict[str, np.ndarray]:
    """Return the decimal odds in some fields, which may be given as moneylines."""
    odds = {field: source.numbers(table, field, decimal_odds) for field in fields}
    given = np.column_stack(list(odds.values()))
    is_named = any(source.fields[field].key.endswith(MONEYLINE) for field in fields)
    if moneylines.are_evident(given) or (is_named and moneylines.are_possible(given)):
        return {field: moneylines.as_decimal(values) for field, values in odds.items()}
    return odds


def _outcomes_priced(source: SourceFile) -> int:
    has_draw = any(f"draw_{kind}" in source.fields for kind in KINDS_OF_ODDS)
    return 3 if has_draw else 2


def plausible_prices(prices: np.ndarray, dates: np.ndarray) -> np.ndarray:
    """Return odds of shape (matches, outcomes), all NaN in a match where one is missing or odd.

    The usual book is that of the matches up to the same day.
    """
    book = (1 / np.where(prices >= 1, prices, np.nan)).sum(axis=1)
    usual = np.clip(quantile_so_far(book, dates, 0.5), 1, 1.2)
    is_plausible = np.abs(book - usual) <= BOOK_TOLERANCE
    return np.where(is_plausible[:, None], prices, np.nan)


def quantile_so_far(
    values: np.ndarray, dates: np.ndarray, share: float, fewest: int = 1
) -> np.ndarray:
    """Give each row a quantile of the values up to its own day, or NaN if there are too few."""
    in_time = np.argsort(dates)
    quantiles = pd.Series(values[in_time]).expanding(fewest).quantile(share).to_numpy()
    last_of_day = np.searchsorted(dates[in_time], dates, "right") - 1
    return quantiles[last_of_day]


def were_dropped(given: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Return a mask of the matches that had some price, and have none left."""
    return np.isnan(kept[:, 0]) & ~np.isnan(given).all(axis=1)


def price_columns(kind: str, prices: np.ndarray) -> Columns:
    """Name the prices of the two sides, and those of the draw if there is a third column."""
    columns = {kind: prices[:, :2]}
    if prices.shape[1] > 2:
        columns[DRAW_PRICES[kind]] = prices[:, 2]
    return columns
