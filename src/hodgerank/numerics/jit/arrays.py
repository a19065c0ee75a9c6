"""Compiled array primitives: gather, scatter, counting sort and union-find."""

import numpy as np

from hodgerank.numerics.jit.decorator import compiled

# Unsigned, so that compiled loops need not test for negative indices.
Index = np.uint32


@compiled
def take(values: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return `values[indices]`. NumPy would first copy the indices to a wider type."""
    taken = np.empty(len(indices), values.dtype)
    for each, index in enumerate(indices):
        taken[each] = values[index]
    return taken


@compiled
def put(values: np.ndarray, indices: np.ndarray, new: np.ndarray) -> None:
    """Set `values[indices] = new`, where `new` is as long as `indices`."""
    for each, index in enumerate(indices):
        values[index] = new[each]


@compiled
def group_by(keys: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Sort `keys`, integers below `groups`, by a stable counting sort.

    Returns:
        `starts` (groups + 1,) and `order` (len(keys),). Key `k` is at the positions
            `order[starts[k]:starts[k + 1]]`.
    """
    starts = np.zeros(groups + 2, Index)
    order = np.empty(len(keys), Index)
    for key in keys:
        starts[key + 2] += 1
    for group in range(groups):
        starts[group + 2] += starts[group + 1]
    for position in range(len(keys)):
        order[starts[keys[position] + 1]] = position
        starts[keys[position] + 1] += 1
    return starts[:-1], order


def unique_rows(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct rows of a table of integers, and each row's number among them.

    This is faster than `np.unique` with an `axis`.
    """
    rows_as_bytes = table.ravel().view(f"V{table.shape[1] * table.itemsize}")
    distinct, number = np.unique(rows_as_bytes, return_inverse=True)
    return distinct.view(table.dtype).reshape(-1, table.shape[1]), number.astype(Index)


@compiled
def union(parents: np.ndarray, one: Index, other: Index) -> bool:
    """Merge the sets of `one` and `other` by Rem's algorithm, and return whether they differed.

    `parents` is the union-find forest, in which each set's root is its least member.
    """
    while parents[one] != parents[other]:
        if parents[one] < parents[other]:
            one, other = other, one
        above = parents[one]
        parents[one] = parents[other]
        if above == one:
            return True
        one = above
    return False
