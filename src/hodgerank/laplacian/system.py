"""The normal equations `δ0ᵀ W δ0 s = δ0ᵀ W O` of all layers as one system, with its preconditioner.

The matrix is never assembled: each rank applies its own edges, in the precision of their weights.
"""

import math

import numpy as np

from hodgerank.jit.decorator import compiled
from hodgerank.jit.prefetch import AHEAD, prefetch, upcoming
from hodgerank.jit.simd import Width, aligned_zeros, load, store, widened
from hodgerank.laplacian.batched_graph import Edges, Layers
from hodgerank.laplacian.preconditioner.clusters import find_clusters
from hodgerank.laplacian.preconditioner.groups import find_groups
from hodgerank.laplacian.preconditioner.hierarchy import build_hierarchy
from hodgerank.laplacian.preconditioner.relaxation import Relaxation
from hodgerank.solvers.interface import Solver

# With many layers, an iteration spends more on its vectors than on the edges. If loose clusters also make convergence
# slow, three steps of relaxation do the work of three iterations for less. Their sizes are the reciprocal roots of
# Chebyshev's cubic on [0.1, 2.2]. Being odd, it keeps the preconditioner definite for eigenvalues past that range.
MANY_LAYERS, MANY_LOOSE = 8, 10
CHEBYSHEV = tuple(1 / (1.15 + 1.05 * np.cos(np.pi * np.array([1, 5, 3]) / 6)))


class Laplacian:
    def __init__(self, layers: Layers, solver: Solver) -> None:
        self._layers, self._solver = layers, solver
        self._leaves = layers.vertices * layers.count
        groups = find_groups(layers, solver)
        self.hierarchy = tree = build_hierarchy(groups, find_clusters(layers, groups, solver))
        self._unknowns = len(tree.diagonal)
        rows = math.ceil(self._unknowns / layers.count / solver.size) * solver.size
        self._relaxation = Relaxation(tree, rows, layers.width, solver)
        self._x, self._product = (aligned_zeros(rows * layers.count, layers.precision) for _ in range(2))
        self._own_x = solver.part(self._x)
        self._steps = CHEBYSHEV if layers.count >= MANY_LAYERS and tree.loose >= MANY_LOOSE else (1.0,)
        self._total = aligned_zeros(len(self._x), float)
        self.scores = self._by_vertex(self._total)

        mine = slice(solver.rank, None, solver.size)
        self._entries = tuple(values[mine].copy() for values in (tree.grounded, tree.grounded, tree.ground_weight))
        self._offsets = None
        if self._unknowns > self._leaves:
            from hodgerank.laplacian.preconditioner.offsets import Offsets  # rarely needed, and SciPy is slow to import

            self._offsets = Offsets(layers, tree)
            coupling = (*self._offsets.coupling.coords, self._offsets.coupling.data)
            self._entries = tuple(map(np.concatenate, zip(self._entries, coupling, strict=True)))

    def forces(self) -> np.ndarray:
        """This rank's part of the residual at `scores`, edge by edge in double precision."""
        layers, total = self._layers, aligned_zeros(len(self._x), float)
        for edges in layers.parts:
            _add_forces(edges, self.scores, self._by_vertex(total), layers.width)
        if self._offsets:
            total[self._leaves : self._unknowns] = self._offsets.forces(self.scores.ravel())
        return self._solver.sum_part(total)

    def add(self, solution: np.ndarray) -> None:
        """Add to `scores` a solution, of which each rank has its part."""
        self._solver.part(self._total)[:] += solution
        self._solver.gather(self._total)
        if self._offsets:
            self._total[: self._leaves] += self._offsets.spread(self._total[self._leaves : self._unknowns])
            self._total[self._leaves :] = 0

    def multiply(self, x: np.ndarray, out: np.ndarray) -> None:
        self._own_x[:] = x
        self._clear_other_parts().fill(0)
        out[:] = self._add_product()

    def estimate(self, residual: np.ndarray, out: np.ndarray) -> float:
        """Start to precondition `residual` into `out`. Gives the largest estimate of an error on this rank."""
        return self._relaxation.step(residual, self._steps[0], self._own_x if self._steps[1:] else out, add=False)

    def precondition(self, residual: np.ndarray, out: np.ndarray) -> None:
        """Finish what `estimate` has just started."""
        for step in self._steps[1:]:
            _negate(residual, self._clear_other_parts())
            self._relaxation.step(self._add_product(), -step, self._own_x, add=True)
        if self._steps[1:]:
            out[:] = self._own_x

    def _clear_other_parts(self) -> np.ndarray:
        parts, rank = self._product.reshape(self._solver.size, -1), self._solver.rank
        parts[:rank] = parts[rank + 1 :] = 0
        return parts[rank]

    def _add_product(self) -> np.ndarray:
        layers, x = self._layers, self._solver.gather(self._x)
        for edges in layers.parts:
            _add_product(edges, self._by_vertex(x), self._by_vertex(self._product), layers.width)
        _add_entries(self._entries, x, self._product)
        return self._solver.sum_part(self._product)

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
def _negate(x: np.ndarray, out: np.ndarray) -> None:
    for unknown in range(len(x)):
        out[unknown] = -x[unknown]


@compiled
def _add_entries(entries: tuple[np.ndarray, ...], x: np.ndarray, out: np.ndarray) -> None:
    rows, columns, values = entries
    for entry in range(len(rows)):
        out[rows[entry]] += values[entry] * x[columns[entry]]
