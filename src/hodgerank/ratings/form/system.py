"""Ridge least squares on the differences within contests, for one problem in each SIMD lane.

An entry's fit is the sum of one unknown from each term: its competitor, and its level of each
factor. The scores minimise the contests' weighted sums of squares of flow less fit, both centred in
the contest, plus each unknown's ridge times its square.

Adding a constant to all the scores of a term changes no fit, so they sum to zero at the minimum,
and only the ridge resists such a shift. That would slow conjugate gradients. Here the ridge acts on
each score less its term's mean, which removes those directions from the problem, and the means are
subtracted at the end. No matrix is formed, unless the unknowns are few.

A problem of sums fits each contest's mean flow by its mean fit. There the terms' means together are
an intercept, which has no ridge, and which the scores likewise come without.
"""

import numpy as np

from hodgerank.errors import ConvergenceError
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.simd import Width, aligned_zeros, full_like, load, store, to_double
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.ratings.form.chebyshev import Chebyshev
from hodgerank.ratings.form.design import ContestShare, Design, Problems
from hodgerank.ratings.form.direct import is_small, solve_directly

TOLERANCE = 1e-4
USUAL_ITERATIONS = 60
MAX_ITERATIONS = 5_000


def solve_ridge(
    design: Design, problems: Problems, solver: Solver, largest: float | None = None
) -> tuple[np.ndarray, float | None]:
    """Solve the problems to within `TOLERANCE` of exact. All MPI ranks call this together.

    Returns:
        The scores, unknowns by lanes, and the preconditioner's largest eigenvalue. Passing that as
        `largest` to a similar solve saves estimating it again.
    """
    if is_small(design):
        return solve_directly(design, problems), None
    system = _NormalEquations(design, problems, solver, largest)
    if not system.has_data:
        return np.zeros((design.offsets[-1], len(problems.column))), None
    try:
        solution, _ = solver.solve(system, system.rhs, USUAL_ITERATIONS)
    except ConvergenceError:  # the estimate of the largest eigenvalue may have been too low
        system.chebyshev.largest = system.chebyshev.bound
        solution, _ = solver.solve(system, system.rhs, MAX_ITERATIONS)
    return system.scores(solution), system.chebyshev.largest


class _NormalEquations:
    """Each rank applies an equal share of the contests, and holds as much of each Krylov vector."""

    def __init__(
        self, design: Design, problems: Problems, solver: Solver, largest: float | None
    ) -> None:
        self._offsets = design.offsets
        self._ridge = problems.ridge
        self._width = problems.width
        self._solver = solver
        self._contests = ContestShare(design, problems, 0, float, solver)

        rows = design.offsets[-1] + len(design.combinations)
        padding = -rows % solver.size
        shape = rows + padding, len(self._width)
        self._x = aligned_zeros(shape, float)
        self._sums = aligned_zeros(shape, float)
        self._diagonal = aligned_zeros(shape, float)

        self._contests.assemble(problems, self._sums, self._diagonal)
        self.rhs = solver.local_part(solver.sum(self._sums)).copy()
        self.has_data = self._sums.any()
        solver.sum(self._diagonal)
        if self.has_data:
            self.chebyshev = Chebyshev(design, problems, self._diagonal, solver, largest)

    def scores(self, solution: np.ndarray) -> np.ndarray:
        """Return the whole solution, centred in each term, and 0 for what a lane has not seen."""
        whole = self._gather(solution)
        _centre(self._offsets, whole, np.ones_like(self._ridge), self._sums, self._width)
        self._sums *= self._diagonal > 0
        return self._sums[: self._offsets[-1]]

    def multiply(self, x: np.ndarray, out: np.ndarray) -> None:
        whole = self._gather(x)
        own_ridge = self._ridge / self._solver.size
        _centre(self._offsets, whole, own_ridge, self._sums, self._width)
        self._contests.add_product(self._x, self._sums)
        out[:] = self._solver.reduce_scatter(self._sums.ravel())

    def check_and_precondition(self, x: np.ndarray, residual: np.ndarray, out: np.ndarray) -> bool:
        self._solver.local_part(self.chebyshev.rhs)[:] = residual
        whole = self._solver.allgather(self.chebyshev.rhs)
        squares = _sums_of_squares(self._offsets, whole, self._width)
        # With R the ridges, A - R is positive semi-definite, so no score is out by more than
        # √(r'R⁻¹r / min R).
        squared_bounds = (squares / self._ridge).sum(axis=0) / self._ridge.min(axis=0)
        if self._solver.max(squared_bounds).max() <= TOLERANCE**2:
            return True
        out[:] = self._solver.local_part(self.chebyshev.solve())
        return False

    def _gather(self, part: np.ndarray) -> np.ndarray:
        self._solver.local_part(self._x)[:] = part
        return self._solver.allgather(self._x)


@compiled
def _centre(
    offsets: np.ndarray, x: np.ndarray, scale: np.ndarray, out: np.ndarray, width: Width
) -> None:
    """Set `out` to `x` less its mean in each term, times that term's `scale`."""
    for term in range(len(scale)):
        factor = load(scale, term, width)
        total = full_like(factor, 0.0)
        for row in range(offsets[term], offsets[term + 1]):
            total = total + load(x, row, width)
        mean = total / full_like(total, offsets[term + 1] - offsets[term])
        for row in range(offsets[term], offsets[term + 1]):
            store(out, row, factor * (load(x, row, width) - mean))


@compiled
def _sums_of_squares(offsets: np.ndarray, x: np.ndarray, width: Width) -> np.ndarray:
    """Return the sums of squares of `x`, terms by lanes."""
    squares = np.zeros((len(offsets) - 1, len(width)))
    for term in range(len(squares)):
        total = load(squares, term, width)
        for row in range(offsets[term], offsets[term + 1]):
            value = to_double(load(x, row, width))
            total = total + value * value
        store(squares, term, total)
    return squares
