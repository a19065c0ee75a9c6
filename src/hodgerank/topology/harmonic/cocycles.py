"""A basis of the flows that sum to zero round every triangle, found exactly, in integers.

Such a flow is a gradient plus a harmonic part, and is fixed by its values on a few *free* edges. The heaviest edge not
yet known is made free, and each triangle with two known edges then gives its third. The free edges of the spanning
forest are zero, as gradients stand for them, and the others are generators. A triangle whose three known edges do not
cancel eliminates a generator. Those that remain are the holes of the complex.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from hodgerank.jit.decorator import compiled
from hodgerank.topology.complex import Complex, Index, Neighbours, neighbours_of, unite
from hodgerank.topology.harmonic.integer_elimination import FAILED, Forms, add_generator, impose

UNKNOWN, QUEUED, SPREAD = range(3)


class Cocycles(NamedTuple):
    basis: sp.csr_array
    """A row an edge and a column a hole. It is zero on the edges of `forest` and the identity on `generators`."""
    generators: np.ndarray
    forest: np.ndarray


def find_cocycles(whole: Complex) -> Cocycles | None:
    """None if the basis is far from sparse, as on a large random graph with two to four triangles an edge."""
    edges = len(whole.heads)
    forms, in_forest = Forms.zeros(edges, room=2_000_000 + 20 * edges), np.zeros(edges, bool)
    _spread(
        whole.tails,
        whole.heads,
        neighbours_of(whole.starts, whole.heads),
        np.argsort(-whole.weight, kind="stable"),
        in_forest,
        forms,
    )
    basis = forms.matrix()
    if basis is None or np.square(np.diff(basis.indptr), dtype=float).sum() > 10 * len(forms.factor):
        return None  # that sum is the cost of the basis's normal equations
    return Cocycles(basis, np.flatnonzero(forms.birth), np.flatnonzero(in_forest))


@compiled
def _spread(
    tails: np.ndarray, heads: np.ndarray, near: Neighbours, order: np.ndarray, in_forest: np.ndarray, forms: Forms
) -> None:
    starts, vertex, edge = near
    leaders = np.arange(len(starts)).astype(Index)
    state, is_zero = np.zeros(len(heads), np.int8), np.ones(len(heads), np.bool_)
    queue, read, written = np.empty(len(heads), np.int64), 0, 0
    edge_to, marked, shared = np.full(len(starts), -1, np.int32), np.int64(-1), np.empty(len(starts), np.uint32)
    for free in order:
        if state[free] == UNKNOWN:
            in_forest[free] = unite(leaders, tails[free], heads[free])
            state[free], queue[written], is_zero[free] = QUEUED, free, in_forest[free]
            written += 1
            if not in_forest[free]:
                add_generator(forms, free)
        while read < written:
            uv = queue[read]
            state[uv], read = SPREAD, read + 1
            u, v = np.int64(tails[uv]), np.int64(heads[uv])
            if v == marked or (u != marked and starts[u + 1] - starts[u] < starts[v + 1] - starts[v]):
                u, v = v, u
            if u != marked:
                _mark(near, edge_to, marked, u)
                marked = u
            found = np.uint64(0)
            for at in range(starts[v], starts[v + 1]):
                shared[found] = at
                found += np.uint64(edge_to[vertex[at]] >= 0)
            for each in range(found):
                w = vertex[shared[each]]
                vw, wu = np.int64(edge[shared[each]]), np.int64(edge_to[w])
                if state[vw] == state[wu] == SPREAD:
                    new = -1
                elif state[vw] + state[wu] == SPREAD and state[vw] != QUEUED:
                    new = 1 if state[vw] == UNKNOWN else 2
                else:
                    continue  # its turn comes with a later edge
                sides = (uv, vw, wu)
                if not (is_zero[uv] and is_zero[vw] and is_zero[wu]):
                    impose(forms, sides, (1 if u < v else -1, 1 if v < w else -1, 1 if w < u else -1), new)
                    if forms.counts[FAILED]:
                        return
                    for side in sides:
                        is_zero[side] = forms.span[side, 0] == forms.span[side, 1]
                if new >= 0:
                    state[sides[new]], queue[written] = QUEUED, sides[new]
                    written += 1


@compiled
def _mark(near: Neighbours, edge_to: np.ndarray, old: np.int64, new: np.int64) -> None:
    """Turn `edge_to` from the edges of one vertex, or of none, to those of another."""
    if old >= 0:
        for at in range(near.starts[old], near.starts[old + 1]):
            edge_to[near.vertex[at]] = -1
    for at in range(near.starts[new], near.starts[new + 1]):
        edge_to[near.vertex[at]] = near.edge[at]
