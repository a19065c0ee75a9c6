"""The normal equations `δ0ᵀ W δ0 s = δ0ᵀ W O` of all layers as one system, with its preconditioner.

The matrix is never assembled: each rank applies its own edges, in the precision of their weights.
"""

import numpy as np

from hodgerank.compiled import compiled
from hodgerank.lanes import Width, aligned_zeros, load, store, widened
from hodgerank.prefetch import AHEAD, prefetch, upcoming
from hodgerank.solvers.seam import Solver
from hodgerank.topology.clusters import find_clusters
from hodgerank.topology.hierarchy import build_hierarchy
from hodgerank.topology.layers import Edges, Layers


class Laplacian:
    def __init__(self, layers: Layers, solver: Solver) -> None:
        self._layers, self._solver = layers, solver
        self._leaves = layers.vertices * layers.count
        self.hierarchy = tree = build_hierarchy(find_clusters(layers, solver), self._leaves)
        self._unknowns = len(tree.diagonal)
        padding = (0, -self._unknowns % solver.size)
        diagonal = solver.part(np.pad(tree.diagonal, padding))
        self._inverse = (1 / np.where(diagonal > 0, diagonal, np.inf)).astype(layers.precision)
        self._term_of = solver.part(np.pad(tree.term_of, padding))
        self._x, self._product = (aligned_zeros(len(diagonal) * solver.size, layers.precision) for _ in range(2))

        mine = slice(solver.rank, None, solver.size)
        self._entries = tuple(values[mine].copy() for values in (tree.grounded, tree.grounded, tree.ground_weight))
        self._offsets = None
        if self._unknowns > self._leaves:
            from hodgerank.topology.offsets import Offsets  # rarely needed, and SciPy is slow to import

            self._offsets = Offsets(layers, tree)
            coupling = (*self._offsets.coupling.coords, self._offsets.coupling.data)
            self._entries = tuple(map(np.concatenate, zip(self._entries, coupling, strict=True)))

    def forces(self, scores: np.ndarray) -> np.ndarray:
        """This rank's part of the residual at `scores`, edge by edge in double precision."""
        layers, total = self._layers, aligned_zeros(len(self._x), float)
        for edges in layers.parts:
            _add_forces(edges, scores, self._by_vertex(total), layers.width)
        if self._offsets:
            total[self._leaves : self._unknowns] = self._offsets.forces(scores.ravel())
        return self._solver.sum_part(total)

    def change_of_scores(self, solution: np.ndarray) -> np.ndarray:
        """What a solution, of which each rank has its part, adds to the scores."""
        whole = np.empty(len(self._x))
        self._solver.part(whole)[:] = solution
        change = self._solver.gather(whole)[: self._leaves]
        if self._offsets:
            change += self._offsets.spread(whole[self._leaves : self._unknowns])
        return change.reshape(self._layers.shape)

    def multiply(self, x: np.ndarray, out: np.ndarray) -> None:
        layers, solver = self._layers, self._solver
        solver.part(self._x)[:] = x
        self._product.fill(0)
        solver.gather(self._x)
        for edges in layers.parts:
            _add_product(edges, self._by_vertex(self._x), self._by_vertex(self._product), layers.width)
        _add_entries(self._entries, self._x, self._product)
        out[:] = solver.sum_part(self._product)

    def precondition(self, residual: np.ndarray, out: np.ndarray) -> float:
        """Estimate the error of each unknown: its own residual over its degree, plus each cluster's over its cut.

        Gives the largest on this rank, in absolute value.
        """
        sums = np.zeros(len(self.hierarchy.term_scale))
        _sum_by_term(residual, self._term_of, sums)
        _solve_terms(self._solver.sum(sums), self.hierarchy.term_parent, self.hierarchy.term_scale)
        return _combine(residual, self._inverse, self._term_of, sums, out)

    def _by_vertex(self, whole: np.ndarray) -> np.ndarray:
        return whole[: self._leaves].reshape(self._layers.shape)


@compiled
def _add_product(edges: Edges, x: np.ndarray, out: np.ndarray, width: Width) -> None:
    for row, tail in enumerate(edges.tails):
        own, total = load(x, tail, width), load(out, tail, width)
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            if len(width) > 4:  # narrower vectors stay in the cache
                prefetch(x, upcoming(edges.heads, edge + AHEAD), width)
                prefetch(out, upcoming(edges.heads, edge + AHEAD), width)
            head = edges.heads[edge]
            pull = load(edges.weight, edge, width) * (own - load(x, head, width))
            total = total + pull
            store(out, head, load(out, head, width) - pull)
        store(out, tail, total)


@compiled
def _add_forces(edges: Edges, scores: np.ndarray, out: np.ndarray, width: Width) -> None:
    for row, tail in enumerate(edges.tails):
        own, total = load(scores, tail, width), load(out, tail, width)
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            prefetch(scores, upcoming(edges.heads, edge + AHEAD), width)
            prefetch(out, upcoming(edges.heads, edge + AHEAD), width)
            head = edges.heads[edge]
            residual = widened(load(edges.flow, edge, width)) - (load(scores, head, width) - own)
            force = widened(load(edges.weight, edge, width)) * residual
            total = total - force
            store(out, head, load(out, head, width) + force)
        store(out, tail, total)


@compiled
def _add_entries(entries: tuple[np.ndarray, ...], x: np.ndarray, out: np.ndarray) -> None:
    rows, columns, values = entries
    for entry in range(len(rows)):
        out[rows[entry]] += values[entry] * x[columns[entry]]


@compiled
def _sum_by_term(residual: np.ndarray, term_of: np.ndarray, sums: np.ndarray) -> None:
    for unknown in range(len(residual)):
        sums[term_of[unknown]] += residual[unknown]


@compiled
def _solve_terms(sums: np.ndarray, parent: np.ndarray, scale: np.ndarray) -> None:
    """Turn each term's own residual into the total move of its unknowns."""
    for term in range(1, len(sums)):
        sums[parent[term]] += sums[term]
    sums[0] = 0
    for term in range(len(sums) - 1, 0, -1):
        sums[term] = sums[term] * scale[term] + sums[parent[term]]


@compiled
def _combine(
    residual: np.ndarray, inverse: np.ndarray, term_of: np.ndarray, moves: np.ndarray, out: np.ndarray
) -> float:
    largest = np.int64(0)  # as bits, which order as the numbers do but put NaN on top
    for unknown in range(len(residual)):
        error = np.float64(residual[unknown] * inverse[unknown] + moves[term_of[unknown]])
        out[unknown], largest = error, max(largest, np.float64(abs(error)).view(np.int64))
    return np.int64(largest).view(np.float64)
