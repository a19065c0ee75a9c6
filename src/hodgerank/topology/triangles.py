"""Sums over the triangles of a complex, which are found on the way and never stored.

An edge's circulation is `δ1ᵀ δ1 O`: the flow round each of its triangles, walked in the edge's direction, summed.
An edge whose flow is NaN is absent.
"""

import numpy as np

from hodgerank.compiled import compiled
from hodgerank.solvers.seam import Solver
from hodgerank.topology.complex import Index

NO_EDGE = np.iinfo(Index).max


def circulations(starts: np.ndarray, heads: np.ndarray, flow: np.ndarray, solver: Solver) -> tuple[np.ndarray, int]:
    """The circulation of every edge, and the number of triangles. The ranks share the work."""
    circulation = np.zeros(len(heads))
    triangles = _add_circulations(starts, heads, flow, circulation, solver.rank, solver.size)
    return solver.sum(circulation), int(solver.sum(np.array([triangles]))[0])


@compiled
def _add_circulations(
    starts: np.ndarray, heads: np.ndarray, flow: np.ndarray, circulation: np.ndarray, first: int, step: int
) -> int:
    """Visit each triangle u < v < w whose u is in `first::step`."""
    vertices, triangles = len(starts) - 1, 0
    edge_to, closing = np.full(vertices, NO_EDGE, Index), np.empty(vertices, Index)
    for u in range(first, vertices, step):
        for uw in range(starts[u], starts[u + 1]):
            if not np.isnan(flow[uw]):
                edge_to[heads[uw]] = uw
        for uv in range(starts[u], starts[u + 1]):
            if np.isnan(flow[uv]):
                continue
            # Whether an edge closes a triangle is unpredictable, so collect those that do without a branch.
            v, found = heads[uv], np.uint64(0)
            for vw in range(starts[v], starts[v + 1]):
                closing[found] = vw
                found += np.uint64(edge_to[heads[vw]] != NO_EDGE)
            total = 0.0
            for each in range(found):
                vw = closing[each]
                uw = edge_to[heads[vw]]
                round_trip = flow[uv] + flow[vw] - flow[uw]
                if not np.isnan(round_trip):
                    total += round_trip
                    circulation[vw] += round_trip
                    circulation[uw] -= round_trip
                    triangles += 1
            circulation[uv] += total
        for uw in range(starts[u], starts[u + 1]):
            edge_to[heads[uw]] = NO_EDGE
    return triangles
