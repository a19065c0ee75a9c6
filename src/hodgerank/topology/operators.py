"""The triangles as a list, and δ0 and δ1 as sparse matrices."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from hodgerank.errors import InputError
from hodgerank.jit.decorator import compiled
from hodgerank.topology.complex import Complex, Index

MOST_TRIANGLES = 50_000_000
BLOCK = 1 << 18
SIGNS = np.array([1.0, 1.0, -1.0])


def triangle_blocks(whole: Complex) -> Iterator[np.ndarray]:
    """Every triangle u < v < w once, a block at a time, as a row of its edges uv, vw and uw."""
    edge = 0
    while edge < len(whole.heads):
        block = np.empty((BLOCK + whole.vertices, 3), Index)
        edge, found = _fill(whole.starts, whole.heads, edge, block)
        yield block[:found]


def list_triangles(whole: Complex) -> np.ndarray:
    blocks, count = [np.empty((0, 3), Index)], 0
    for block in triangle_blocks(whole):
        blocks.append(block)
        if (count := count + len(block)) > MOST_TRIANGLES:
            raise InputError(f"the comparisons form over {MOST_TRIANGLES:,} triangles, which is too many to list")
    return np.concatenate(blocks)


def corners(whole: Complex, triangles: np.ndarray) -> np.ndarray:
    """Each triangle's vertices, ascending."""
    return np.column_stack([whole.tails[triangles[:, 0]], whole.heads[triangles[:, :2]]])


def gradient_matrix(whole: Complex) -> sp.csr_array:
    """δ0: from scores to `s[head] - s[tail]` on each edge."""
    return _signed_rows(np.column_stack([whole.tails, whole.heads]), np.array([-1.0, 1.0]), whole.vertices)


def curl_matrix(triangles: np.ndarray, edges: int) -> sp.csr_array:
    """δ1: from a flow to its sum round each triangle."""
    return _signed_rows(triangles, SIGNS, edges)


def _signed_rows(columns: np.ndarray, signs: np.ndarray, width: int) -> sp.csr_array:
    starts = np.arange(0, columns.size + 1, len(signs), dtype=np.int32)
    entries = np.tile(signs, len(columns)), columns.ravel().astype(np.int32), starts
    return sp.csr_array(entries, (len(columns), width))


@compiled
def _fill(starts: np.ndarray, heads: np.ndarray, first: int, block: np.ndarray) -> tuple[int, int]:
    """List the triangles whose edge uv is `first` or later until the block is full. Gives the next edge and a count."""
    edge_to, found = np.full(len(starts), -1, np.int32), 0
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
                    block[found, 0], block[found, 1], block[found, 2] = uv, vw, edge_to[heads[vw]]
                    found += 1
        for uw in range(starts[u], starts[u + 1]):
            edge_to[heads[uw]] = -1
    return len(heads), found
