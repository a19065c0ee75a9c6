"""Find an exact integer basis of the cocycles, the flows that sum to zero round every triangle.

Such a flow is a gradient plus a harmonic part, and is fixed by its values on a few *free* edges.
The heaviest edge not yet known is made free, and each triangle with two known edges then gives its
third. The free edges of the spanning forest are zero, as gradients stand for them, and the others
are generators. A triangle whose three known edges do not cancel eliminates a generator. Those that
remain are the holes of the complex.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from hodgerank.numerics.jit.arrays import Index, union
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.topology.complex import Complex, Neighbours, neighbours_of
from hodgerank.numerics.topology.harmonic.integer_elimination import (
    FAILED,
    LinearForms,
    add_generator,
    impose,
)

UNKNOWN, QUEUED, DONE = range(3)


class Cocycles(NamedTuple):
    basis: sp.csr_array
    """Shape (edges, holes): zero on the edges of `forest`, and the identity on `generators`."""
    generators: np.ndarray
    forest: np.ndarray


def find_cocycles(complex_: Complex) -> Cocycles | None:
    """Return the basis, or None if it is far from sparse.

    It is so on a large random graph with 2 to 4 triangles an edge.
    """
    edges = len(complex_.heads)
    forms = LinearForms.zeros(edges, capacity=2_000_000 + 20 * edges)
    in_forest = np.zeros(edges, bool)
    neighbours = neighbours_of(complex_.starts, complex_.heads)
    order = np.argsort(-complex_.weight, kind="stable")
    _propagate(complex_.tails, complex_.heads, neighbours, order, in_forest, forms)
    basis = forms.matrix()
    if basis is None:
        return None
    cost_of_normal_equations = np.square(np.diff(basis.indptr), dtype=float).sum()
    if cost_of_normal_equations > 10 * len(forms.factor):
        return None
    return Cocycles(basis, np.flatnonzero(forms.birth), np.flatnonzero(in_forest))


@compiled
def _propagate(
    tails: np.ndarray,
    heads: np.ndarray,
    neighbours: Neighbours,
    order: np.ndarray,
    in_forest: np.ndarray,
    forms: LinearForms,
) -> None:
    starts, vertex, edge = neighbours
    parents = np.arange(len(starts)).astype(Index)
    state = np.zeros(len(heads), np.int8)
    is_zero = np.ones(len(heads), np.bool_)
    queue = np.empty(len(heads), np.int64)
    read = 0
    written = 0
    edge_to = np.full(len(starts), -1, np.int32)
    marked = np.int64(-1)
    shared = np.empty(len(starts), np.uint32)
    for free in order:
        if state[free] == UNKNOWN:
            in_forest[free] = union(parents, tails[free], heads[free])
            state[free] = QUEUED
            queue[written] = free
            is_zero[free] = in_forest[free]
            written += 1
            if not in_forest[free]:
                add_generator(forms, free)
        while read < written:
            uv = queue[read]
            state[uv] = DONE
            read = read + 1
            u = np.int64(tails[uv])
            v = np.int64(heads[uv])
            if v == marked or (
                u != marked and starts[u + 1] - starts[u] < starts[v + 1] - starts[v]
            ):
                u, v = v, u
            if u != marked:
                _mark(neighbours, edge_to, marked, u)
                marked = u
            found = np.uint64(0)
            for at in range(starts[v], starts[v + 1]):
                shared[found] = at
                found += np.uint64(edge_to[vertex[at]] >= 0)
            for each in range(found):
                w = vertex[shared[each]]
                vw = np.int64(edge[shared[each]])
                wu = np.int64(edge_to[w])
                if state[vw] == state[wu] == DONE:
                    new = -1
                elif state[vw] + state[wu] == DONE and state[vw] != QUEUED:
                    new = 1 if state[vw] == UNKNOWN else 2
                else:
                    continue  # a later edge will reach this triangle
                sides = (uv, vw, wu)
                if not (is_zero[uv] and is_zero[vw] and is_zero[wu]):
                    signs = (1 if u < v else -1, 1 if v < w else -1, 1 if w < u else -1)
                    impose(forms, sides, signs, new)
                    if forms.counts[FAILED]:
                        return
                    for side in sides:
                        is_zero[side] = forms.span[side, 0] == forms.span[side, 1]
                if new >= 0:
                    state[sides[new]] = QUEUED
                    queue[written] = sides[new]
                    written += 1


@compiled
def _mark(neighbours: Neighbours, edge_to: np.ndarray, old: np.int64, new: np.int64) -> None:
    """Clear the edges of vertex `old` (-1 for none) from `edge_to`, and enter those of `new`."""
    if old >= 0:
        for at in range(neighbours.starts[old], neighbours.starts[old + 1]):
            edge_to[neighbours.vertex[at]] = -1
    for at in range(neighbours.starts[new], neighbours.starts[new + 1]):
        edge_to[neighbours.vertex[at]] = neighbours.edge[at]
