"""Find the further columns that hold a bookmaker's prices, which a function's card must not show.

A heading such as `PSCH` does not say that it is a price. Its values do: the chances that a
contest's odds imply add up to about 1, however much each of them varies. That sum is the *book*.
"""

import re
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.numbers import numbers

PRICE_NAME = re.compile(r"odds|price|moneyline|spread")
MOST_CONTESTS = 2_000  # each pair of columns is tried, so a long history is sampled
FEWEST_CONTESTS = 30
SHARE_ABOVE_ONE = 0.9  # of a column's numbers; the rest may be a 0 for "no price"
LOWEST_BOOK = 0.95
HIGHEST_BOOK = 1.5
LARGEST_VARIANCE_RATIO = 0.25  # of a book to its parts


class _Chances(NamedTuple):
    """What a column adds to each contest's book, if it holds decimal odds."""

    total: np.ndarray
    """For each contest. It is NaN where a price is missing."""
    independent_variance: float
    """Of `total`, if the entrants' chances were independent."""


def price_columns(history: History, columns: Sequence[str]) -> set[str]:
    """Return the columns that are named as prices, or that make a book alone or with one other.

    The other column may be the draw's odds, or the under's beside the over's.
    """
    prices = {column for column in columns if PRICE_NAME.search(column)}

    chances = {}
    for column in columns:
        implied = _implied_chances(history, column)
        if implied is not None:
            chances[column] = implied

    whole_books = {column for column in chances if _is_book_alone(chances[column])}
    prices |= whole_books
    parts = [column for column in chances if column not in whole_books]
    for first, second in combinations(parts, 2):
        if _is_book_together(chances[first], chances[second]):
            prices |= {first, second}
    return prices


def _implied_chances(history: History, column: str) -> _Chances | None:
    """Read a column as decimal odds, or return None if it cannot hold them."""
    odds = numbers(history.column(column))
    is_price = odds > 1
    if is_price.sum() <= SHARE_ABOVE_ONE * np.isfinite(odds).sum():
        return None

    chance = 1 / np.where(is_price, odds, np.nan)
    contests = Groups.of_sizes(history.sizes)
    first = chance[contests.start]
    differs = np.abs(chance - contests.spread(first)) > 0  # unlike `!=`, this is false for NaN
    if differs.any():
        total = contests.sum(chance)
        outcomes = history.sizes.mean()
    else:
        # One price for the whole contest, such as the draw's, counts once.
        total = first
        outcomes = 1
    step = 1 + len(total) // MOST_CONTESTS
    return _Chances(total[::step], float(outcomes * np.nanvar(chance)))


def _is_book_alone(column: _Chances) -> bool:
    return _is_book(column.total, column.independent_variance)


def _is_book_together(first: _Chances, second: _Chances) -> bool:
    """Each must make up for the other's changes, or any steady number could complete a book."""
    both = np.isfinite(first.total + second.total)
    if both.sum() < FEWEST_CONTESTS:
        return False
    first_part = first.total[both]
    second_part = second.total[both]
    smaller_variance = min(_variance(first_part), _variance(second_part))
    return _is_book(first_part + second_part, smaller_variance)


def _is_book(totals: np.ndarray, variance_of_parts: float) -> bool:
    totals = totals[np.isfinite(totals)]
    if len(totals) < FEWEST_CONTESTS:
        return False
    is_about_one = LOWEST_BOOK <= np.median(totals) <= HIGHEST_BOOK
    is_steady = _variance(totals) < LARGEST_VARIANCE_RATIO * variance_of_parts
    return bool(is_about_one and is_steady)


def _variance(values: np.ndarray) -> float:
    """Estimate a variance from the middle two thirds, which mistyped odds do not move."""
    low, high = np.quantile(values, [0.16, 0.84])
    deviation = (high - low) / 2
    return float(deviation**2)
