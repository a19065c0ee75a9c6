"""Exact answers for few items, by dynamic programming: each subset's orders are split by who comes
first.
"""

import numpy as np

from hodgerank.numerics.jit.decorator import compiled

MAX_SUBSET_ITEMS = 22
NEGLIGIBLE = -40.0
"""A term this far below the largest, in logs, does not change a sum of floats."""


def exact_first(evidence: np.ndarray) -> np.ndarray:
    """Return each item's chance of being first, given the log odds `evidence[i, j]` that i is
    before j.
    """
    _, logs = _solve(np.minimum(evidence, 0), add_up=True)
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def best_orders(margins: np.ndarray) -> list[np.ndarray]:
    """Return the best order and the second best."""
    against = np.minimum(margins, 0)
    values, _ = _solve(against, add_up=False)

    def scores_by_first(rest: np.ndarray) -> np.ndarray:
        return values[(1 << rest).sum() ^ (1 << rest)] + against[np.ix_(rest, rest)].sum(axis=1)

    def completed(start: list[int]) -> np.ndarray:
        while len(start) < len(margins):
            rest = np.setdiff1d(np.arange(len(margins)), start)
            start = [*start, rest[scores_by_first(rest).argmax()]]
        return np.array(start)

    best = completed([])
    # Any other order first leaves the best at some place, by putting a later item there.
    departures = [(scores_by_first(best[place:]), place) for place in range(len(best) - 1)]
    options, place = max(departures, key=lambda each: each[0][1:].max() - each[0][0])
    return [best, completed([*best[:place], best[place + 1 + options[1:].argmax()]])]


def _solve(against: np.ndarray, add_up: bool) -> tuple[np.ndarray, np.ndarray]:
    """Count only the reversed majorities, so that good orders score near zero, where floats are
    most precise.
    """
    half = len(against) // 2
    low = _subset_sums(against[:, :half])
    high = _subset_sums(against[:, half:])
    return _fill(low, high, half, len(against), add_up)


def _subset_sums(columns: np.ndarray) -> np.ndarray:
    """Return a matrix whose row `s` sums the columns whose bits are set in `s`."""
    sums = np.zeros((1, len(columns)))
    for column in columns.T:
        sums = np.concatenate([sums, sums + column])
    return sums


@compiled
def _fill(
    low: np.ndarray, high: np.ndarray, half: int, size: int, add_up: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return each subset's best score (or log-sum-exp, if `add_up`), and the whole set's for each
    first item.
    """
    values, by_first = np.zeros(1 << size), np.empty(size)
    for subset in range(1, 1 << size):
        lower, upper = subset & ((1 << half) - 1), subset >> half
        count, largest = 0, -np.inf
        for item in range(size):
            if subset >> item & 1:
                by_first[count] = (
                    values[subset ^ (1 << item)] + low[lower, item] + high[upper, item]
                )
                largest = max(largest, by_first[count])
                count += 1
        values[subset] = largest
        if add_up:
            total = 0.0
            for member in range(count):
                if by_first[member] - largest > NEGLIGIBLE:
                    total += np.exp(by_first[member] - largest)
            values[subset] += np.log(total)
    return values, by_first
