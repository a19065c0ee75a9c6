"""Divide millions of rows: into groups of equal ones, or into runs that fit the cache."""

import numpy as np
import pandas as pd

CACHED_ROWS = 2**13


def cached_slices(rows: int) -> list[slice]:
    """Return runs of rows that stay in the cache through several steps of arithmetic."""
    return [slice(start, start + CACHED_ROWS) for start in range(0, rows, CACHED_ROWS)]


def starts_of_pairs(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return where each run of equal pairs starts."""
    changes = np.diff(a) | np.diff(b)
    return np.flatnonzero(np.append(True, changes))


def group_rows(key: np.ndarray, *columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct rows in order of `key`, which holds integers from 0.

    Returns:
        Each row's group, and a row of each group.

    >>> group_rows(np.array([7, 3, 7, 7]), np.array([0.5, 0.5, 1.5, 0.5]))[0]
    array([1, 0, 2, 1], dtype=int32)
    """
    if key.max() < 4 * len(key):  # counting is quicker than sorting
        numbers = np.cumsum(np.bincount(key) > 0, dtype=np.int32) - 1
        group = numbers[key]
    else:
        is_new = np.diff(np.sort(key), prepend=-1) > 0
        group = np.empty(len(key), np.int32)
        group[np.argsort(key)] = np.cumsum(is_new, dtype=np.int32) - 1
    if columns:
        codes, values = pd.factorize(columns[0], sort=True)
        return group_rows(group.astype(np.int64) * len(values) + codes, *columns[1:])
    sample = np.empty(group.max() + 1, np.int32)
    sample[group] = np.arange(len(key), dtype=np.int32)
    return group, sample
