"""Estimating each unknown's error: its own residual over its degree, plus each weak cluster's over its cut."""

import numpy as np

from hodgerank.jit.decorator import compiled
from hodgerank.jit.simd import Width, aligned_zeros, filled, if_above, load, store, widened
from hodgerank.laplacian.preconditioner.hierarchy import Hierarchy
from hodgerank.solvers.interface import Solver


class Relaxation:
    """It works on this rank's part of `rows` rows of unknowns, which are as wide as the layers are many."""

    def __init__(self, tree: Hierarchy, rows: int, width: Width, solver: Solver) -> None:
        self._tree, self._width, self._solver = tree, width, solver
        diagonal = solver.part(np.pad(tree.diagonal, (0, rows * len(width) - len(tree.diagonal))))
        self._inverse = self._rows(1 / np.where(diagonal > 0, diagonal, np.inf))
        # Past the vertices, each row is a group of its own.
        spare = np.arange(rows - len(tree.group_of), dtype=tree.group_of.dtype) + tree.groups
        self._group_of = solver.part(np.append(tree.group_of, spare))
        self._pooled = aligned_zeros((tree.groups + len(spare), len(width)), float)
        self._term_of = np.pad(tree.term_of, (0, self._pooled.size - len(tree.term_of)))

    def step(self, residual: np.ndarray, size: float, x: np.ndarray, *, add: bool) -> float:
        """Set `x` to `size` times the moves, or add that. Gives the size of this rank's largest move. Collective."""
        tree, pooled, sums = self._tree, self._pooled, np.zeros(len(self._tree.term_scale))
        pooled.fill(0)
        _pool(self._rows(residual), self._group_of, pooled, self._width)
        _sum_by_term(pooled.ravel(), self._term_of, sums)
        _solve_terms(self._solver.sum(sums), tree.term_parent, tree.term_scale, self._term_of, pooled.ravel())
        return _move(self._rows(residual), self._inverse, self._group_of, pooled, size, add, self._rows(x), self._width)

    def _rows(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(-1, len(self._width))


@compiled
def _pool(residual: np.ndarray, group_of: np.ndarray, pooled: np.ndarray, width: Width) -> None:
    for row, group in enumerate(group_of):
        store(pooled, group, load(pooled, group, width) + widened(load(residual, row, width)))


@compiled
def _sum_by_term(residual: np.ndarray, term_of: np.ndarray, sums: np.ndarray) -> None:
    for node in range(len(residual)):
        sums[term_of[node]] += residual[node]


@compiled
def _solve_terms(
    sums: np.ndarray, parent: np.ndarray, scale: np.ndarray, term_of: np.ndarray, moves: np.ndarray
) -> None:
    """From each term's own residual, the total move of each group."""
    for term in range(1, len(sums)):
        sums[parent[term]] += sums[term]
    sums[0] = 0
    for term in range(len(sums) - 1, 0, -1):
        sums[term] = sums[term] * scale[term] + sums[parent[term]]
    for node in range(len(moves)):
        moves[node] = sums[term_of[node]]


@compiled
def _move(
    residual: np.ndarray,
    inverse: np.ndarray,
    group_of: np.ndarray,
    moves: np.ndarray,
    size: float,
    add: bool,
    x: np.ndarray,
    width: Width,
) -> float:
    extremes = np.zeros((2, len(width)))
    zero = largest = undefined = load(extremes, 0, width)
    for row, group in enumerate(group_of):
        move = widened(load(residual, row, width)) * widened(load(inverse, row, width)) + load(moves, group, width)
        store(x, row, (widened(load(x, row, width)) if add else zero) + filled(move, size) * move)
        extent = if_above(move, zero, move, zero - move)
        largest, undefined = if_above(extent, largest, extent, largest), undefined + zero * move  # NaN is above nothing
    store(extremes, 0, largest + undefined)
    return extremes[0].max()
