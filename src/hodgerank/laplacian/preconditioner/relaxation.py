"""Multilevel Jacobi relaxation: correct each unknown, and each weak cluster, by its residual over its degree."""

import numpy as np

from hodgerank.jit.decorator import compiled
from hodgerank.jit.simd import (
    Width,
    aligned_zeros,
    full_like,
    load,
    reduce_max,
    store,
    to_double,
    where_equal,
    where_greater,
)
from hodgerank.laplacian.preconditioner.hierarchy import Hierarchy
from hodgerank.solvers.interface import Solver


class Relaxation:
    """Relaxation on this rank's part of the unknowns, which have shape (rows, batch_size) over all ranks."""

    def __init__(self, tree: Hierarchy, rows: int, width: Width, solver: Solver) -> None:
        self._parent, self._scale, self._width, self._solver = tree.term_parent, tree.term_scale, width, solver
        padding = np.zeros(rows * len(width) - len(tree.degree) - len(tree.floating_cut))
        diagonal = solver.local_part(np.concatenate([tree.degree, tree.floating_cut, padding], dtype=tree.degree.dtype))
        self._inverse = self._rows(1 / np.where(diagonal > 0, diagonal, np.inf))
        # Past the vertices, each row is a group of its own.
        spare = np.arange(rows - len(tree.group_of), dtype=tree.group_of.dtype) + tree.groups
        self._group_of = solver.local_part(np.append(tree.group_of, spare))
        self._coarse = aligned_zeros((tree.groups + len(spare), len(width)), float)
        self._term_of = np.pad(tree.term_of, (0, self._coarse.size - len(tree.term_of)))

    def step(
        self,
        residual: np.ndarray,
        size: float,
        x: np.ndarray,
        start: np.ndarray | None = None,
        refill: np.ndarray | None = None,
    ) -> float:
        """Set `x` to `size` times the corrections, and return this rank's largest correction. Collective.

        The same pass adds `start` to `x`, and copies `refill` into `residual` for the next step, if they are given.
        """
        coarse, sums = self._coarse, np.zeros(len(self._scale))
        coarse.fill(0)
        _restrict(self._rows(residual), self._group_of, coarse, self._width)
        _sum_by_term(coarse.ravel(), self._term_of, sums)
        _solve_terms(self._solver.sum(sums), self._parent, self._scale, self._term_of, coarse.ravel())
        rows, x = self._rows(residual), self._rows(x)
        start, refill = (None if each is None else self._rows(each) for each in (start, refill))
        return _correct(rows, self._inverse, self._group_of, coarse, size, x, start, refill, self._width)

    def _rows(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(-1, len(self._width))


@compiled
def _restrict(residual: np.ndarray, group_of: np.ndarray, coarse: np.ndarray, width: Width) -> None:
    for row, group in enumerate(group_of):
        store(coarse, group, load(coarse, group, width) + to_double(load(residual, row, width)))


@compiled
def _sum_by_term(residual: np.ndarray, term_of: np.ndarray, sums: np.ndarray) -> None:
    for node in range(len(residual)):
        sums[term_of[node]] += residual[node]


@compiled
def _solve_terms(
    sums: np.ndarray, parent: np.ndarray, scale: np.ndarray, term_of: np.ndarray, corrections: np.ndarray
) -> None:
    """Sum the residuals up the tree of terms, and then the corrections down it to each group."""
    for term in range(1, len(sums)):
        sums[parent[term]] += sums[term]
    sums[0] = 0
    for term in range(len(sums) - 1, 0, -1):
        sums[term] = sums[term] * scale[term] + sums[parent[term]]
    for node in range(len(corrections)):
        corrections[node] = sums[term_of[node]]


@compiled
def _correct(
    residual: np.ndarray,
    inverse: np.ndarray,
    group_of: np.ndarray,
    corrections: np.ndarray,
    size: float,
    x: np.ndarray,
    start: np.ndarray | None,
    refill: np.ndarray | None,
    width: Width,
) -> float:
    zero = largest = undefined = load(np.zeros(1), 0, width)
    for row, group in enumerate(group_of):
        correction = to_double(load(residual, row, width)) * to_double(load(inverse, row, width)) + load(
            corrections, group, width
        )
        if start is None:
            store(x, row, full_like(correction, size) * correction)
        else:
            store(x, row, to_double(load(start, row, width)) + full_like(correction, size) * correction)
        if refill is not None:
            store(residual, row, load(refill, row, width))
        magnitude = where_greater(correction, zero, correction, zero - correction)
        # A comparison ignores NaN, so `undefined` records it, and the result is then infinite.
        largest, undefined = where_greater(magnitude, largest, magnitude, largest), undefined + zero * correction
    return reduce_max(where_equal(undefined, zero, largest, full_like(zero, np.inf)))
