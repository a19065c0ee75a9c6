"""American odds, or moneylines: +136 wins 136 for a stake of 100, and -200 wins 100 for 200."""

import numpy as np

EVENS = 100


def are_possible(values: np.ndarray) -> bool:
    """Say whether most of some numbers are as large as moneylines are."""
    large = np.abs(values) >= EVENS
    given = ~np.isnan(values)
    return bool(large.sum() > given.sum() / 2)


def are_evident(values: np.ndarray) -> bool:
    """Say whether some odds must be moneylines, since no other kind can be -100 or less."""
    return are_possible(values) and bool((values <= -EVENS).any())


def as_decimal(lines: np.ndarray) -> np.ndarray:
    """Convert moneylines. A word for evens has already been read as 2, and the rest is void.

    >>> as_decimal(np.array([136, -200, 2, 50])).tolist()
    [2.36, 1.5, 2.0, 0.0]
    """
    size = np.maximum(np.abs(lines), EVENS)
    stake = np.where(lines > 0, EVENS, size)
    odds = (size + EVENS) / stake
    return np.where((np.abs(lines) < EVENS) & (lines != 2), 0.0, odds)
