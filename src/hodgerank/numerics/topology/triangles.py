"""List the triangles (3-cliques) of a complex."""

from collections.abc import Iterator

import numpy as np

from hodgerank.errors import InputError
from hodgerank.numerics.jit.arrays import Index
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.topology.complex import Complex

MAX_TRIANGLES = 50_000_000
BLOCK = 1 << 18


def triangle_blocks(complex_: Complex) -> Iterator[np.ndarray]:
    """Yield every triangle u < v < w once, in arrays (n, 3) of the edges uv, vw and uw."""
    edge = 0
    while edge < len(complex_.heads):
        block = np.empty((BLOCK + complex_.vertices, 3), Index)
        edge, found = _fill(complex_.starts, complex_.heads, edge, block)
        yield block[:found]


def list_triangles(complex_: Complex) -> np.ndarray:
    """Return all of `triangle_blocks` as one array, or raise `InputError` if there are too many."""
    blocks = [np.empty((0, 3), Index)]
    count = 0
    for block in triangle_blocks(complex_):
        blocks.append(block)
        count += len(block)
        if count > MAX_TRIANGLES:
            raise InputError(
                f"the comparisons form over {MAX_TRIANGLES:,} triangles, which is too many to list"
            )
    return np.concatenate(blocks)


def corners(complex_: Complex, triangles: np.ndarray) -> np.ndarray:
    """Return the ascending vertices (n, 3) of `triangles` (n, 3) that are given by their edges."""
    return np.column_stack([complex_.tails[triangles[:, 0]], complex_.heads[triangles[:, :2]]])


@compiled
def _fill(starts: np.ndarray, heads: np.ndarray, first: int, block: np.ndarray) -> tuple[int, int]:
    """List triangles from the edge uv = `first` until the block is full.

    Return the next edge and the number found.
    """
    edge_to = np.full(len(starts), -1, np.int32)
    found = 0
    for u in range(len(starts) - 1):
        if starts[u + 1] <= first:
            continue
        for uw in range(starts[u], starts[u + 1]):
            edge_to[heads[uw]] = uw
        for uv in range(max(first, starts[u]), starts[u + 1]):
            if found >= BLOCK:
                return uv, found
            for vw in range(starts[heads[uv]], starts[heads[uv] + 1]):
                if edge_to[heads[vw]] >= 0:
                    block[found, 0] = uv
                    block[found, 1] = vw
                    block[found, 2] = edge_to[heads[vw]]
                    found += 1
        for uw in range(starts[u], starts[u + 1]):
            edge_to[heads[uw]] = -1
    return len(heads), found
