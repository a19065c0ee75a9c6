"""Pulling a complex apart where it is only pinched together at a vertex.

Edges at a vertex that no fan of triangles links get a vertex each. The edges and triangles stay, and so do the curls,
but most holes open up, which turns their harmonic flows into gradients that are quick to solve for.
"""

import numpy as np

from hodgerank.jit.decorator import compiled
from hodgerank.topology.complex import Complex, Index, group_by, unite
from hodgerank.topology.operators import triangle_blocks


def unpinched(whole: Complex) -> tuple[Complex, np.ndarray]:
    """The new complex, and for each of its edges the one of `whole`, which runs the same way."""
    vertex = np.column_stack([whole.tails, whole.heads]).ravel()  # edge e has the ends 2e and 2e + 1
    leaders = np.arange(len(vertex), dtype=Index)
    for block in triangle_blocks(whole):
        _unite_corners(block, leaders)
    while not np.array_equal(leaders, above := leaders[leaders]):
        leaders = above
    pieces = np.flatnonzero(leaders == np.arange(len(leaders)))
    number = np.empty(len(leaders), Index)
    number[pieces[group_by(vertex[pieces], whole.vertices)[1]]] = np.arange(len(pieces))
    starts, order = group_by(number[leaders[::2]], len(pieces))
    return Complex(starts, number[leaders[1::2]][order], whole.weight[order], whole.flow[order]), order


@compiled
def _unite_corners(triangles: np.ndarray, leaders: np.ndarray) -> None:
    for each in range(len(triangles)):
        uv, vw, uw = 2 * triangles[each, 0], 2 * triangles[each, 1], 2 * triangles[each, 2]
        unite(leaders, Index(uv), Index(uw))
        unite(leaders, Index(uv + 1), Index(vw))
        unite(leaders, Index(vw + 1), Index(uw + 1))
