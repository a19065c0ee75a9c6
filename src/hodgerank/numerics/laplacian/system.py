"""A batch's normal equations `δ0ᵀ W δ0 s = δ0ᵀ W O` as one system, with its preconditioner.

The operator is matrix-free: each rank applies its own terms, in the precision of the weights.
"""

import math
from collections.abc import Sequence

import numpy as np

from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.prefetch import LOOKAHEAD, peek, prefetch
from hodgerank.numerics.jit.simd import Width, aligned_zeros, load, store, to_double
from hodgerank.numerics.laplacian.batched_graph import BatchedGraph, Edges
from hodgerank.numerics.laplacian.preconditioner.clusters import find_clusters
from hodgerank.numerics.laplacian.preconditioner.groups import find_groups
from hodgerank.numerics.laplacian.preconditioner.hierarchy import build_hierarchy
from hodgerank.numerics.laplacian.preconditioner.relaxation import Relaxation
from hodgerank.numerics.laplacian.product import product_terms
from hodgerank.numerics.solvers.interface import Solver

# In a wide batch, an iteration spends as much on its vectors as on the edges, so nine Chebyshev
# steps do the work of nine iterations for less. The step sizes are the reciprocal roots of the
# polynomial on a range of eigenvalues, in Leja's order, which limits rounding. Nested clusters can
# put an eigenvalue above that range. An odd degree keeps the preconditioner positive definite then,
# but the solve is many times slower until the range is widened.
WIDE_BATCH = 8
LEJA_ANGLES = np.pi * np.array([1, 17, 9, 5, 13, 11, 3, 15, 7]) / 18
RANGE_CENTRE = 1.13
RANGE_RADIUS = 1.07
CHEBYSHEV = tuple(1 / (RANGE_CENTRE + RANGE_RADIUS * np.cos(LEJA_ANGLES)))
WIDENING = 1.4  # each widening multiplies both ends of the range by this


class Laplacian:
    """The system, and its `scores` so far, of shape (vertices, batch_size).

    The other attributes are those of `Hierarchy`.
    """

    def __init__(self, graph: BatchedGraph, solver: Solver) -> None:
        self._graph = graph
        self._solver = solver
        self._vertex_unknowns = graph.vertices * graph.batch_size
        groups = find_groups(graph, solver)
        tree = build_hierarchy(groups, find_clusters(graph, groups, solver))
        self._unknowns = self._vertex_unknowns + len(tree.floating_cut)
        self.component_of = tree.component_of
        self.group_of = tree.group_of
        rows = math.ceil(self._unknowns / graph.batch_size / solver.size) * solver.size
        self._relaxation = Relaxation(tree, rows, graph.width, solver)
        self._terms = product_terms(graph, solver)
        self._work = aligned_zeros((2, rows * graph.batch_size), graph.dtype)
        self._x, self._product = self._work
        self._local_x = solver.local_part(self._x)
        self._steps = CHEBYSHEV if graph.batch_size >= WIDE_BATCH else (1.0,)
        self._negated = aligned_zeros(len(self._local_x), graph.dtype)
        self._total = aligned_zeros(len(self._x), float)
        self.scores = self._by_vertex(self._total)

        mine = slice(solver.rank, None, solver.size)
        grounding = (tree.grounded, tree.grounded, tree.ground_weight)
        self._entries = tuple(values[mine].copy() for values in grounding)
        self._offsets = None
        if self._unknowns > self._vertex_unknowns:
            # This is rarely needed, and SciPy is slow to import.
            from hodgerank.numerics.laplacian.preconditioner.offsets import Offsets

            self._offsets = Offsets(graph, tree)
            coupling = (*self._offsets.coupling.coords, self._offsets.coupling.data)
            self._entries = tuple(map(np.concatenate, zip(self._entries, coupling, strict=True)))

    def right_hand_side(self) -> np.ndarray:
        """Return the first `residual`, while the scores are zero.

        An edge on which the graphs agree then adds the same to them all, so it is summed once.
        """
        no_scores, shared = np.zeros((2, self._graph.vertices, 1))
        varying = []
        for edges in self._graph.blocks:
            if edges.weight.ndim == edges.flow.ndim == 1:
                _add_residual(edges, no_scores, shared, (0,))
            else:
                varying.append(edges)
        return self._residual(shared, varying)

    def residual(self) -> np.ndarray:
        """Return this rank's part of the residual at `scores`, summed in double precision."""
        return self._residual(0.0, self._graph.blocks)

    def _residual(self, start: np.ndarray | float, blocks: Sequence[Edges]) -> np.ndarray:
        total = self._work.ravel().view(float)[: len(self._x)]  # idle between products
        self._by_vertex(total)[:] = start
        total[self._vertex_unknowns :] = 0
        for edges in blocks:
            _add_residual(edges, self.scores, self._by_vertex(total), self._graph.width)
        if self._offsets:
            of_offsets = self._offsets.residual(self.scores.ravel())
            total[self._vertex_unknowns : self._unknowns] = of_offsets
        return self._solver.reduce_scatter(total).copy()

    def add(self, solution: np.ndarray) -> None:
        """Add a correction to `scores`, given this rank's part of it."""
        self._solver.local_part(self._total)[:] += solution
        self._solver.allgather(self._total)
        if self._offsets:
            offsets = self._total[self._vertex_unknowns : self._unknowns]
            self._total[: self._vertex_unknowns] += self._offsets.prolong(offsets)
            self._total[self._vertex_unknowns :] = 0

    def multiply(self, x: np.ndarray, out: np.ndarray) -> None:
        self._local_x[:] = x
        self._solver.local_part(self._product).fill(0)
        out[:] = self._add_product()

    def estimate(self, residual: np.ndarray) -> float:
        """Start to precondition `residual`, and return this rank's largest estimated error."""
        product = self._solver.local_part(self._product)
        _negate(residual, self._negated, product)
        step = self._steps[0]
        return self._relaxation.step(product, self._negated, -step, self._local_x, add=False)

    def precondition(self, out: np.ndarray) -> float:
        """Finish the preconditioning that `estimate` has just started, into `out`.

        Return this rank's largest estimated error at the last further step, or 0 if it took none.
        """
        error = 0.0
        for step in self._steps[1:]:
            product = self._add_product()
            error = self._relaxation.step(product, self._negated, -step, self._local_x, add=True)
        out[:] = self._local_x
        return error

    def widen_range(self) -> None:
        """Let the Chebyshev steps allow for larger eigenvalues. The solve must then restart."""
        self._steps = tuple(step / WIDENING for step in self._steps)

    def _add_product(self) -> np.ndarray:
        """Add the product with all ranks' `_local_x` to our part of `_product`, and return it."""
        x = self._solver.allgather(self._x)
        rank = self._solver.rank
        parts = self._product.reshape(self._solver.size, -1)
        parts[:rank] = parts[rank + 1 :] = 0
        for add_term in self._terms:
            add_term(self._by_vertex(x), self._by_vertex(self._product), self._graph.width)
        _add_entries(self._entries, x, self._product)
        return self._solver.reduce_scatter(self._product)

    def _by_vertex(self, vector: np.ndarray) -> np.ndarray:
        return vector[: self._vertex_unknowns].reshape(self._graph.shape)


@compiled
def _add_residual(edges: Edges, scores: np.ndarray, out: np.ndarray, width: Width) -> None:
    for row, tail in enumerate(edges.tails):
        at_tail = load(scores, tail, width)
        total = load(out, tail, width)
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            prefetch(scores, peek(edges.heads, edge + LOOKAHEAD), width)
            prefetch(out, peek(edges.heads, edge + LOOKAHEAD), width)
            head = edges.heads[edge]
            flow = to_double(load(edges.flow, edge, width))
            residual = flow - (load(scores, head, width) - at_tail)
            flux = to_double(load(edges.weight, edge, width)) * residual
            total = total - flux
            store(out, head, load(out, head, width) + flux)
        store(out, tail, total)


@compiled
def _negate(x: np.ndarray, out: np.ndarray, copy: np.ndarray) -> None:
    for unknown in range(len(x)):
        out[unknown] = copy[unknown] = -x[unknown]


@compiled
def _add_entries(entries: tuple[np.ndarray, ...], x: np.ndarray, out: np.ndarray) -> None:
    rows, columns, values = entries
    for entry in range(len(rows)):
        out[rows[entry]] += values[entry] * x[columns[entry]]
