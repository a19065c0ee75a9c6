"""The rule on prices: find a column of odds by its values, whatever its heading.

Odds taken later than a study's own, such as those at the close, would beat them. The gain would
pass for an edge, at prices that were no longer on offer. Odds show in two ways:

- The chances that they imply add up to about 1 in each contest, however much each of them varies.
  That sum is the *book*. In a field, they are also uneven.
- They stay close to the odds of the results, even where part of the book is missing.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.formats import moneylines
from hodgerank.contests.formats.racing_spellings import decimal_odds
from hodgerank.contests.groups import Groups
from hodgerank.contests.history import History
from hodgerank.contests.markets import MARKETS
from hodgerank.contests.numbers import numbers

MOST_CONTESTS = 2_000  # each pair of columns may be tried, so a long history is sampled
FEWEST_CONTESTS = 30
SHARE_ABOVE_ONE = 0.9  # of a column's numbers; the rest may be a 0 for "no price"
MISTYPED_SHARE = 0.02  # at each end
LOWEST_BOOK = 0.95
HIGHEST_BOOK = 1.5
LARGEST_VARIANCE_RATIO = 0.25  # of a book to its parts, or of a gap between prices to the prices
LARGEST_PRICE_RATIO = 1.5  # the usual one between two prices of the same outcome
LEAST_UNEVENNESS = 0.3  # in a field: the chances' standard deviation, over their mean
OUTCOMES_COMPARED = 3  # of each book: all of a match's, and enough of a race's


class _BookPart(NamedTuple):
    """What a column of odds adds to each contest's book."""

    total: np.ndarray  # for each contest; NaN where a price is missing
    independent_variance: float  # of `total`, if the entrants' chances were independent


class PriceFinder:
    """Tells which columns of a history hold odds."""

    def __init__(self, history: History) -> None:
        contests = len(history.contests)
        step = 1 + contests // MOST_CONTESTS
        self._history = history.select(np.arange(contests) % step == 0)
        self._odds = cache(lambda column: _as_odds(self._history.column(column)))

    def holds_odds(self, column: str) -> bool:
        """Say whether a column makes a book, alone or with one other, or follows the known odds.

        The other column may be the draw's odds, or the under's beside the over's.
        """
        odds = self._odds(column)
        if odds is None:
            return False
        part = self._book_part(odds)
        if _is_book_alone(part) or self._follows_known_odds(odds):
            return True
        return any(_is_book_together(part, other) for other in self._partners(column))

    def _partners(self, column: str) -> list[_BookPart]:
        """List what the other columns could add to a book, if they are not a whole one."""
        others = [self._odds(name) for name in self._history.further_columns if name != column]
        parts = [self._book_part(odds) for odds in others if odds is not None]
        return [part for part in parts if not _is_book_alone(part)]

    def _book_part(self, odds: np.ndarray) -> _BookPart:
        chance = 1 / odds
        # A few mistyped values would make any steady column, such as a height, seem to vary.
        low, high = np.nanquantile(chance, [MISTYPED_SHARE, 1 - MISTYPED_SHARE])
        variance = float(np.nanvar(np.clip(chance, low, high)))
        contests = Groups.of_sizes(self._history.sizes)
        first = chance[contests.start]
        differs = np.abs(chance - contests.spread(first)) > 0  # unlike `!=`, this is false for NaN
        if differs.any():
            # Where the same entrants always meet, as in Formula One, any rating has a steady sum.
            is_even = np.sqrt(variance) < LEAST_UNEVENNESS * np.nanmean(chance)
            if is_even and np.median(contests.size) > 2:
                return _BookPart(np.full(len(contests), np.nan), np.nan)
            return _BookPart(contests.sum(chance), contests.size.mean() * variance)
        # One price for the whole contest, such as the draw's, counts once.
        return _BookPart(first, variance)

    def _follows_known_odds(self, odds: np.ndarray) -> bool:
        """Compare a column with the first outcome of each book, then the second, and so on.

        So a column that has one value for a whole match is found too, such as the away side's odds.
        """
        history = self._history
        first_entries = Groups.of_sizes(history.sizes).start
        for market in MARKETS:
            outcomes = history.market(market)
            entry = history.entries.index.get_indexer(outcomes["entry"])
            contest = history.contests.index.get_indexer(outcomes["contest"])
            given = odds[np.where(entry >= 0, entry, first_entries[contest])]
            known = outcomes["odds"].to_numpy(float)
            position = outcomes.groupby("book").cumcount().to_numpy()
            for number in range(OUTCOMES_COMPARED):
                if _are_close(given[position == number], known[position == number]):
                    return True
        return False


def _as_odds(column: pd.Series) -> np.ndarray | None:
    """Read a column as decimal, fractional or American odds. Return None if it cannot hold them."""
    values = numbers(column)
    if moneylines.are_possible(values):  # those of a draw are all positive
        values = moneylines.as_decimal(values)
    elif column.dtype == "category":
        codes, texts = pd.factorize(column)
        fractional = np.array([decimal_odds(str(text).lower()) for text in texts], float)
        values = np.fmax(values, np.append(fractional, np.nan)[codes])

    is_price = values > 1
    if is_price.sum() <= SHARE_ABOVE_ONE * np.isfinite(values).sum():
        return None
    if not (values[is_price] % 1).any():  # whole numbers alone are counts, ranks or stalls
        return None
    return np.where(is_price, values, np.nan)


def _are_close(odds: np.ndarray, known: np.ndarray) -> bool:
    """Say whether two sets of odds are of about one size, and rise and fall together."""
    both = (odds > 1) & (known > 1)
    if both.sum() < FEWEST_CONTESTS:
        return False
    log_known = np.log(known[both])
    gap = np.log(odds[both]) - log_known
    is_same_size = abs(np.median(gap)) < np.log(LARGEST_PRICE_RATIO)
    is_steady = _variance(gap) < LARGEST_VARIANCE_RATIO * _variance(log_known)
    return bool(is_same_size and is_steady)


def _is_book_alone(part: _BookPart) -> bool:
    return _is_book(part.total, part.independent_variance)


def _is_book_together(first: _BookPart, second: _BookPart) -> bool:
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
