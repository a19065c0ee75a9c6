"""Multilevel Jacobi relaxation.

Each unknown, and each weak cluster, is corrected by its residual over its degree.
"""

import numpy as np

from hodgerank.numerics.jit.arrays import Index, unique_rows
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.simd import (
    Width,
    aligned_zeros,
    full_like,
    load,
    reduce_max,
    store,
    where_equal,
    where_greater,
)
from hodgerank.numerics.laplacian.preconditioner.hierarchy import Hierarchy
from hodgerank.numerics.solvers.interface import Solver


class Relaxation:
    """Relaxation on this rank's part of the unknowns, whose whole shape is (rows, batch_size).

    Residuals are summed from rows to groups, and then to families: groups that lie in the same
    terms in every graph. Those two levels take all the lanes at once, which leaves little for the
    terms, where each graph has its own tree.
    """

    def __init__(self, tree: Hierarchy, rows: int, width: Width, solver: Solver) -> None:
        self._parent = tree.term_parent
        self._scale = tree.term_scale
        self._width = width
        self._solver = solver
        lanes = len(width)
        dtype = tree.degree.dtype
        groups = len(tree.group_scale)
        self._inverse = aligned_zeros((rows // solver.size, lanes), dtype)
        own = solver.rank * self._inverse.size + np.array([0, self._inverse.size])
        own_offsets = (own - len(tree.degree)).clip(0)
        diagonal = np.append(tree.degree[slice(*own)], tree.floating_cut[slice(*own_offsets)])
        np.divide(1, diagonal, out=self._inverse.ravel()[: len(diagonal)], where=diagonal > 0)
        # Past the vertices, each row is a group of its own.
        spare = np.arange(rows - len(tree.group_of), dtype=Index) + groups
        self._group_of = solver.local_part(np.append(tree.group_of, spare)).copy()
        self._by_group, self._group_scale = aligned_zeros((2, groups + len(spare), lanes), dtype)
        self._group_scale[:groups] = tree.group_scale
        term_of = np.pad(tree.term_of, (0, self._by_group.size - len(tree.term_of)))
        self._term_of, self._family_of = unique_rows(term_of.reshape(-1, lanes))
        self._by_family = aligned_zeros(self._term_of.shape, dtype)

    def step(
        self, residual: np.ndarray, refill: np.ndarray, size: float, x: np.ndarray, *, add: bool
    ) -> float:
        """Set `x` to `size` times the corrections, or `add` that to it.

        Return this rank's largest correction. The same pass copies `refill` into `residual`, for
        the next step. Collective.
        """
        by_group = self._by_group
        by_family = self._by_family
        width = self._width
        residual, refill, x = (each.reshape(self._inverse.shape) for each in (residual, refill, x))
        _restrict(residual, self._group_of, by_group, width)
        _restrict(self._solver.sum(by_group), self._family_of, by_family, width)
        _solve_terms(by_family.ravel(), self._term_of.ravel(), self._parent, self._scale)
        # The groups' corrections take the place of their residuals.
        _correct(
            by_group,
            by_group,
            self._group_scale,
            self._family_of,
            by_family,
            1.0,
            by_group,
            False,
            width,
        )
        return _correct(
            residual, refill, self._inverse, self._group_of, by_group, size, x, add, width
        )


@compiled
def _restrict(residual: np.ndarray, group_of: np.ndarray, coarse: np.ndarray, width: Width) -> None:
    coarse.fill(0)
    for row, group in enumerate(group_of):
        store(coarse, group, load(coarse, group, width) + load(residual, row, width))


@compiled
def _solve_terms(
    values: np.ndarray, term_of: np.ndarray, parent: np.ndarray, scale: np.ndarray
) -> None:
    """Sum the residuals `values` up the tree of terms, and replace them by the corrections."""
    sums = np.zeros(len(scale))
    for node, term in enumerate(term_of):
        sums[term] += values[node]
    for term in range(1, len(sums)):
        sums[parent[term]] += sums[term]
    sums[0] = 0
    for term in range(len(sums) - 1, 0, -1):
        sums[term] = sums[term] * scale[term] + sums[parent[term]]
    for node, term in enumerate(term_of):
        values[node] = sums[term]


@compiled
def _correct(
    residual: np.ndarray,
    refill: np.ndarray,
    inverse: np.ndarray,
    group_of: np.ndarray,
    coarse: np.ndarray,
    size: float,
    x: np.ndarray,
    add: bool,
    width: Width,
) -> float:
    zero = largest = undefined = load(np.zeros(1, x.dtype), 0, width)
    for row, group in enumerate(group_of):
        own = load(residual, row, width) * load(inverse, row, width)
        correction = own + load(coarse, group, width)
        store(residual, row, load(refill, row, width))
        before = load(x, row, width) if add else zero
        store(x, row, before + full_like(zero, size) * correction)
        magnitude = where_greater(correction, zero, correction, zero - correction)
        # A comparison ignores NaN, so `undefined` records it, and the result is then infinite.
        largest = where_greater(magnitude, largest, magnitude, largest)
        undefined = undefined + zero * correction
    return reduce_max(where_equal(undefined, zero, largest, full_like(zero, np.inf)))
