"""Solve the problems of `system.py` by elimination, where few competitors meet often.

In a league that takes a third of the time of conjugate gradients.
"""

import numpy as np

from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.simd import Width, aligned_zeros, full_like, load, store
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.ratings.form.design import Design, Problems
from hodgerank.ratings.form.products import ContestShare

CELLS_PER_ENTRY = 2  # the largest matrix that is worth forming


def is_small(design: Design) -> bool:
    """Say whether the matrix of the normal equations is hardly larger than the results."""
    return 0 < design.offsets[-1] ** 2 <= CELLS_PER_ENTRY * len(design.unknowns)


def solve_directly(design: Design, problems: Problems) -> np.ndarray:
    """Return the scores, as unknowns by lanes. Every MPI rank does the whole of the work."""
    unknowns = design.offsets[-1]
    lanes = len(problems.column)
    rhs = aligned_zeros((design.rows, lanes), float)
    contests = ContestShare(design, problems, 0, float, ScipySolver())
    contests.add_rhs(problems, rhs)

    cells = aligned_zeros((unknowns**2, lanes), float)
    _add_cells(design, problems.weight, problems.of_sums, cells, problems.width)
    matrices = cells.T.reshape(lanes, unknowns, unknowns)
    rhs = rhs[:unknowns].T
    if problems.of_sums:
        matrices, rhs = _without_intercept(matrices, rhs, design.offsets[1])

    diagonal = np.arange(unknowns)
    matrices[:, diagonal, diagonal] += problems.ridge.repeat(np.diff(design.offsets), axis=0).T
    return np.linalg.solve(matrices, rhs[:, :, None])[:, :, 0].T


def _without_intercept(
    matrices: np.ndarray, rhs: np.ndarray, competitors: int
) -> tuple[np.ndarray, np.ndarray]:
    """Eliminate an intercept, whose column of the design is the sum of the competitors'."""
    column = matrices[:, :, :competitors].sum(axis=2)
    corner = column[:, :competitors].sum(axis=1, keepdims=True)
    multipliers = column / np.where(corner > 0, corner, 1)
    own_rhs = rhs[:, :competitors].sum(axis=1, keepdims=True)
    return matrices - multipliers[:, :, None] * column[:, None, :], rhs - multipliers * own_rhs


@compiled
def _add_cells(
    design: Design, weight: np.ndarray, of_sums: bool, cells: np.ndarray, width: Width
) -> None:
    """Add the contests' parts of the matrix to `cells`, which has its rows one after another."""
    start = design.start
    unknowns = design.unknowns
    row_length = design.offsets[-1]
    for contest in range(len(weight)):
        w = load(weight, contest, width)
        share = 1 / (start[contest + 1] - start[contest])
        for entry in range(start[contest], start[contest + 1]):
            for other in range(start[contest], start[contest + 1]):
                part = w * full_like(w, share if of_sums else (entry == other) - share)
                for row in unknowns[entry]:
                    for column in unknowns[other]:
                        cell = row * row_length + column
                        store(cells, cell, load(cells, cell, width) + part)
