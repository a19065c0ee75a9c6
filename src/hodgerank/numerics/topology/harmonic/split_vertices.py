"""Split each vertex of a complex into one vertex for each connected component of its link.

The edges and triangles stay, and so do the curls. But most holes open up, which turns their
harmonic flows into gradients that are quick to solve for.
"""

import numpy as np

from hodgerank.numerics.jit.arrays import Index, group_by, union
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.topology.complex import Complex
from hodgerank.numerics.topology.triangles import triangle_blocks


def split_vertices(complex_: Complex) -> tuple[Complex, np.ndarray]:
    """Return the split complex, and each edge's index in `complex_`. The orientations agree."""
    # Edge e has the ends 2e and 2e + 1.
    vertex = np.column_stack([complex_.tails, complex_.heads]).ravel()
    parents = np.arange(len(vertex), dtype=Index)
    for block in triangle_blocks(complex_):
        _union_corners(block, parents)
    above = parents[parents]
    while not np.array_equal(parents, above):
        parents = above
        above = parents[parents]
    roots = np.flatnonzero(parents == np.arange(len(parents)))
    number = np.empty(len(parents), Index)
    _, by_vertex = group_by(vertex[roots], complex_.vertices)
    number[roots[by_vertex]] = np.arange(len(roots))
    starts, order = group_by(number[parents[::2]], len(roots))
    heads = number[parents[1::2]][order]
    return Complex(starts, heads, complex_.weight[order], complex_.flow[order]), order


@compiled
def _union_corners(triangles: np.ndarray, parents: np.ndarray) -> None:
    for each in range(len(triangles)):
        uv = 2 * triangles[each, 0]
        vw = 2 * triangles[each, 1]
        uw = 2 * triangles[each, 2]
        union(parents, Index(uv), Index(uw))
        union(parents, Index(uv + 1), Index(vw))
        union(parents, Index(vw + 1), Index(uw + 1))
