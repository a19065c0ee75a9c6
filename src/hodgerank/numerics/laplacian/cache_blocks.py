"""Split a large set of edges so that each block's heads lie in a range that fits the cache."""

import itertools

import numpy as np

from hodgerank.numerics.jit.arrays import Index, group_by, take
from hodgerank.numerics.jit.decorator import compiled

BLOCK_SIZE = 800_000  # vertices times batch size


def split_into_blocks(
    chosen: np.ndarray, heads: np.ndarray, vertices: int, batch_size: int
) -> tuple[np.ndarray, list[slice]]:
    """Return the `chosen` edges sorted by block, and each block's slice of them."""
    blocks = vertices * batch_size // BLOCK_SIZE + 1
    if blocks == 1:
        return chosen, [slice(0, len(chosen))]
    block_of = take(heads, chosen) // Index(vertices // blocks + 1)
    starts, order = group_by(block_of, blocks)
    slices = [slice(first, last) for first, last in itertools.pairwise(starts)]
    return take(chosen, order), slices


@compiled
def sparsity_pattern(
    chosen: np.ndarray, starts: np.ndarray, heads: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the `tails`, `starts` and `heads` of `Edges` for the ascending edges `chosen`."""
    tails = np.empty(len(starts), Index)
    row_starts = np.empty(len(starts), Index)
    rows = 0
    tail = -1
    for each, edge in enumerate(chosen):
        if edge >= starts[tail + 1]:
            while edge >= starts[tail + 1]:
                tail += 1
            tails[rows] = tail
            row_starts[rows] = each
            rows += 1
    row_starts[rows] = len(chosen)
    return tails[:rows].copy(), row_starts[: rows + 1].copy(), take(heads, chosen)
