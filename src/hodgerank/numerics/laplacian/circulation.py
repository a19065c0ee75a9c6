"""Compute circulations in parallel, and update them as flows change, storing no triangle.

An edge's circulation is `δ1ᵀ δ1 O`: the sum of the flows round its triangles, each taken in the
edge's direction.
"""

import numpy as np

from hodgerank.numerics.jit.arrays import Index
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.prefetch import peek, prefetch
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.numerics.topology.complex import Neighbours

NO_EDGE = np.iinfo(Index).max


def circulations(
    starts: np.ndarray, heads: np.ndarray, flow: np.ndarray, solver: Solver
) -> tuple[np.ndarray, int]:
    """Compute every edge's circulation. Collective.

    Args:
        starts, heads: The edges, as in `Complex`.
        flow: Shape (edges,), with NaN on an edge that is absent.
        solver: Its ranks share the work.

    Returns:
        The circulations, of shape (edges,), and the number of triangles.
    """
    circulation = np.zeros(len(heads))
    triangles = _add_circulations(starts, heads, flow, circulation, solver.rank, solver.size)
    return solver.sum(circulation), int(solver.sum(np.array([triangles]))[0])


@compiled
def _add_circulations(
    starts: np.ndarray,
    heads: np.ndarray,
    flow: np.ndarray,
    circulation: np.ndarray,
    first: int,
    step: int,
) -> int:
    """Visit each triangle u < v < w whose u is in `first::step`."""
    vertices = len(starts) - 1
    triangles = 0
    edge_to = np.empty(vertices, Index)
    closing = np.empty(vertices, Index)
    meets_u = np.zeros(vertices, np.uint8)
    for u in range(first, vertices, step):
        for uw in range(starts[u], starts[u + 1]):
            edge_to[heads[uw]] = uw
            meets_u[heads[uw]] = not np.isnan(flow[uw])
        for uv in range(starts[u], starts[u + 1]):
            later = starts[peek(heads, uv + 4)]
            prefetch(heads, later, (0,))
            prefetch(flow, later, (0,))
            prefetch(circulation, later, (0,))
            if np.isnan(flow[uv]):
                continue
            # Whether an edge closes a triangle is unpredictable, so collect those that do without a
            # branch.
            v = heads[uv]
            found = np.uint64(0)
            for vw in range(starts[v], starts[v + 1]):
                closing[found] = vw
                found += np.uint64(meets_u[heads[vw]])
            total = 0.0
            for each in range(found):
                vw = closing[each]
                uw = edge_to[heads[vw]]
                curl = flow[uv] + flow[vw] - flow[uw]
                if not np.isnan(curl):
                    total += curl
                    circulation[vw] += curl
                    circulation[uw] -= curl
                    triangles += 1
            circulation[uv] += total
        for uw in range(starts[u], starts[u + 1]):
            meets_u[heads[uw]] = 0
    return triangles


@compiled
def update_flows(
    neighbours: Neighbours,
    tails: np.ndarray,
    heads: np.ndarray,
    changed: np.ndarray,
    new_flow: np.ndarray,
    flow: np.ndarray,
    circulation: np.ndarray,
    affected: np.ndarray,
) -> int:
    """Give the `changed` edges uv their new flows, one at a time.

    Return the net number of triangles uvw gained. The changes are added to `circulation`, and their
    edges are marked in `affected`.
    """
    starts, vertex, edge = neighbours
    edge_to = np.full(len(starts) - 1, NO_EDGE, Index)
    closing = np.empty(len(starts), Index)
    gained = 0
    for each, uv in enumerate(changed):
        u = tails[each]
        v = heads[each]
        if each == 0 or tails[each - 1] != u:
            for at in range(starts[u], starts[u + 1]):
                edge_to[vertex[at]] = edge[at]
        found = np.uint64(0)
        for at in range(starts[v], starts[v + 1]):
            closing[found] = at
            found += np.uint64(edge_to[vertex[at]] != NO_EDGE)
        old = flow[uv]
        new = new_flow[each]
        total = 0.0
        appears = int(np.isnan(old)) - int(np.isnan(new))
        jump = (0.0 if np.isnan(new) else new) - (0.0 if np.isnan(old) else old)
        for at in closing[:found]:
            w = vertex[at]
            vw = edge[at]
            uw = edge_to[w]
            along_vw = 1.0 if v < w else -1.0
            along_uw = -1.0 if u < w else 1.0
            rest = along_vw * flow[vw] + along_uw * flow[uw]
            if not np.isnan(rest):
                difference = jump + appears * rest
                total = total + difference
                gained = gained + appears
                circulation[vw] += along_vw * difference
                circulation[uw] += along_uw * difference
                affected[vw] = affected[uw] = True
        flow[uv] = new
        affected[uv] = True
        circulation[uv] += total
        if each == len(tails) - 1 or tails[each + 1] != u:
            for at in range(starts[u], starts[u + 1]):
                edge_to[vertex[at]] = NO_EDGE
    return gained
