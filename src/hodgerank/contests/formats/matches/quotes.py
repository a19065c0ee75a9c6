"""Bookmakers' codes, and the choice among their odds for each match."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from hodgerank.contests.formats.fields import PINNACLE
from hodgerank.contests.formats.matches.lenient import lenient_numbers
from hodgerank.contests.formats.matches.prices import plausible_prices
from hodgerank.io.tables import Table

AVERAGE = "Avg"  # of the whole market
# The bookmakers whose odds stand in for missing ones, the best first.
SUBSTITUTES = [AVERAGE, "BbAv", "B365", PINNACLE, "WH", "BW", "EX", "IW", "LB", "GB", "CB", "SB"]
RECENT = np.timedelta64(7, "D")  # the days by which odds are judged to be lacking
OLD_PINNACLE = "P"  # its code in older files, and in handicaps and totals
AT_CLOSE = "C"  # ends the code of a bookmaker's closing odds
PINNACLES = [PINNACLE, OLD_PINNACLE, PINNACLE + AT_CLOSE, OLD_PINNACLE + AT_CLOSE]
OTHER_CODES = {PINNACLE: OLD_PINNACLE, "PSC": "PC", "AVG": "BbAv", "MAX": "BbMx"}
MAX_DISAGREEMENT = 0.25  # two bookmakers' chances that differ by more have been mistyped or swapped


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


def odds_columns(endings: Sequence[str], *codes: str) -> list[str]:
    return [code + ending for code in codes for ending in endings]


def spellings(code: str) -> list[str]:
    """List a bookmaker's code, and any other that it has in some years or markets."""
    other = OTHER_CODES.get(code.upper())
    return [code, other] if other else [code]


def is_at_close(code: str) -> bool:
    """Say whether a code is that of closing odds. VC is a bookmaker, and VCC its closing odds."""
    return code.upper().endswith(AT_CLOSE) and code.upper() != "VC"


class Quotes:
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
        self.given = cache(lambda code: lenient_numbers(table, odds_columns(endings, code)))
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


def _chances(prices: np.ndarray) -> np.ndarray:
    inverse = 1 / prices
    return inverse / inverse.sum(axis=1, keepdims=True)


def first_to_price(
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
