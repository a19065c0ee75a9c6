"""Read the lines of the handicap and the total, and their prices, from a table's fields."""

from collections.abc import Collection, Mapping

import numpy as np

from hodgerank.contests.formats.entries import Columns
from hodgerank.contests.formats.fields import (
    FIELDS_OF_LINES,
    KINDS_OF_ODDS,
    SIDES,
    Choice,
)
from hodgerank.contests.formats.matches.prices import half_a_book, plausible_prices, read_odds
from hodgerank.contests.formats.matches.sides import Pair, Sides
from hodgerank.contests.formats.source import SourceFile
from hodgerank.contests.markets import LINE_MARKETS
from hodgerank.contests.markets.interface import CLOSING, CLOSING_LINE, LINE, ODDS
from hodgerank.contests.markets.lines import LineMarket, line_column
from hodgerank.contests.markets.total import OVER, UNDER
from hodgerank.io.tables import Table
from hodgerank.io.tables.header import column_key

_LEVEL = ("pk", "pick", "pick'em", "pickem", "scratch")  # words for a handicap of 0
_SECOND_SIDES = tuple(second for _, second in SIDES)


def line_fields(market: str) -> dict[str, str]:
    """Return the fields of a market's lines, by their columns in the outcomes."""
    return {LINE: market, CLOSING_LINE: f"closing_{market}"}


def _price_fields(market: LineMarket, kind: str, sides: Sides) -> Pair:
    """Return the fields of a kind of odds, for a market's two outcomes."""
    if market.BACKS_ENTRANTS:
        return sides.fields_of(f"{market.NAME}_{kind}")
    first, second = market.PRICED
    return f"{first}_{kind}", f"{second}_{kind}"


def doubtful_lines(fields: Mapping[str, Choice], settled: Collection[str]) -> list[str]:
    """List the fields of lines that have only their own names to go by, and no prices.

    A column called `total` is as often the sum of the scores, and `handicap` a player's standard.
    """
    priced = [field for field in fields if field.endswith(ODDS)]
    doubtful = []
    for name, market in LINE_MARKETS.items():
        has_prices = any(owner in field for owner in market.PRICED for field in priced)
        if name not in fields or name in settled or has_prices:
            continue
        key, column = fields[name]
        if column_key(key) == column_key(column):
            doubtful.append(name)
    return doubtful


def is_of_a_line(field: str) -> bool:
    """Say whether a field holds a line, or a price of the total."""
    return field in FIELDS_OF_LINES or field.startswith((f"{OVER}_", f"{UNDER}_"))


def named_lines(table: Table, source: SourceFile) -> Columns:
    """Return the lines and their prices that the file's fields give, with a row for each match."""
    columns: Columns = {}
    for name, market in LINE_MARKETS.items():
        parts = {}
        for part, field in line_fields(name).items():
            if field in source.fields:
                parts[part] = _read_line(table, source, field)
        for kind in KINDS_OF_ODDS:
            fields = _price_fields(market, kind, Sides.of(source.fields))
            if not source.fields.keys().isdisjoint(fields):
                parts[kind] = _read_prices(table, source, fields, kind)
        # Without its line a price means nothing. A study that needs it says what is lacking.
        if LINE in parts:
            columns |= line_columns(name, parts)
    return columns


def line_columns(name: str, parts: Mapping[str, np.ndarray]) -> Columns:
    """Return the columns of the results for a market's lines and prices.

    `parts` are named as in the outcomes. A line has the shape (matches,), and if it is a handicap
    it is the first side's. Prices have the shape (matches, 2). Closing prices with no line of
    their own are for the same line as the others.
    """
    market = LINE_MARKETS[name]
    if CLOSING in parts:
        parts = {CLOSING_LINE: parts[LINE], **parts}
    columns = {}
    for part, values in parts.items():
        is_line = values.ndim == 1
        if is_line and market.BACKS_ENTRANTS:
            by_side = np.column_stack([values, -values])
            columns[line_column(name, part)] = by_side + 0.0  # no negative zero
        elif is_line or market.BACKS_ENTRANTS:
            columns[line_column(name, part)] = values
        else:
            for selection, prices in zip(market.PRICED, values.T, strict=True):
                columns[line_column(selection, part)] = prices
    return columns


def _read_line(table: Table, source: SourceFile, field: str) -> np.ndarray:
    key, column = source.fields[field]
    table = table.map(column, lambda text: "0" if text.lower() in _LEVEL else text)
    line = source.numbers(table, field)
    return -line if key.startswith(_SECOND_SIDES) else line


def _read_prices(table: Table, source: SourceFile, fields: Pair, kind: str) -> np.ndarray:
    given = [field for field in fields if field in source.fields]
    if kind == ODDS and len(given) < len(fields):
        raise half_a_book(table, given[0], fields)
    odds = dict.fromkeys(fields, np.full(len(table), np.nan)) | read_odds(table, source, given)
    prices = np.column_stack(list(odds.values()))
    if kind not in (ODDS, CLOSING):
        return prices
    is_whole = ~np.isnan(prices).any(axis=1, keepdims=True)
    plausible = plausible_prices(prices, source.dates(table))
    return np.where(is_whole | (kind == ODDS), plausible, prices)
