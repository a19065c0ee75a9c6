"""Ridge least squares on the differences within contests, for one problem in each SIMD lane.

An entry's fit is the sum of one unknown from each term: its competitor, and its level of each
factor. The scores minimise the contests' weighted sums of squares of flow less fit, both centred in
the contest, plus each unknown's ridge times its square.

Adding a constant to all the scores of a term changes no fit, so they sum to zero at the minimum,
and only the ridge resists such a shift. That would slow conjugate gradients. Here the ridge acts on
each score less its term's mean, which removes those directions from the problem, and the means are
subtracted at the end. No matrix is formed, unless the unknowns are few.

A problem of sums fits each contest's mean flow by its mean fit. It has an intercept, with no ridge.
That is eliminated, since after a long break so little weight holds it that a small residual could
hide a large error. A constant added to a term then changes nothing there either.
"""

import numpy as np

from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.simd import Width, aligned_zeros, full_like, load, store
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.ratings.form.design import Design, Problems
from hodgerank.ratings.form.direct import is_small, solve_directly
from hodgerank.ratings.form.preconditioner import Preconditioner
from hodgerank.ratings.form.products import ContestShare

TOLERANCE = 1e-4
# The most that any residual may be, over its ridge. With no factors, each row's diagonal exceeds
# the rest of it by the ridge, so no score is out by more than this (Varah 1975). With factors, or
# for sums, that is not proved, hence the margin. `benchmarks/form_speed.py` measures the errors.
LARGEST_RESIDUAL = TOLERANCE / 2
AIM = 0.8  # the preconditioner aims at this share of it, since its own residual is rough
MAX_ITERATIONS = 200


def solve_ridge(design: Design, problems: Problems, solver: Solver) -> np.ndarray:
    """Return the scores, unknowns by lanes, within `TOLERANCE` of exact.

    All MPI ranks call this together.
    """
    if is_small(design):
        return solve_directly(design, problems)
    system = _NormalEquations(design, problems, solver)
    if not system.has_data:
        return np.zeros((design.offsets[-1], len(problems.column)))
    solution, _ = solver.solve(system, system.rhs, MAX_ITERATIONS)
    return system.scores(solution)


class _NormalEquations:
    """Each rank applies an equal share of the contests, and holds as much of each Krylov vector."""

    def __init__(self, design: Design, problems: Problems, solver: Solver) -> None:
        self._offsets = design.offsets
        self._ridge = problems.ridge
        self._width = problems.width
        self._solver = solver
        self._contests = ContestShare(design, problems, 0, float, solver)

        padding = -design.rows % solver.size
        shape = design.rows + padding, len(self._width)
        self._x = aligned_zeros(shape, float)
        self._sums = aligned_zeros(shape, float)

        self._multipliers = self._intercept_multipliers() if problems.of_sums else None

        self._contests.add_rhs(problems, self._sums)
        self._eliminate_intercept()
        self.rhs = solver.local_part(solver.sum(self._sums)).copy()
        self.has_data = self._sums.any()
        if self.has_data:
            self._preconditioner = Preconditioner(design, problems, shape, solver)

    def scores(self, solution: np.ndarray) -> np.ndarray:
        """Return the whole solution, centred in each term, and 0 for what a lane has not seen."""
        whole = self._gather(solution)
        _centre(self._offsets, whole, np.ones_like(self._ridge), self._sums, self._width)
        self._sums *= self._preconditioner.is_seen
        return self._sums[: self._offsets[-1]]

    def multiply(self, x: np.ndarray, out: np.ndarray) -> None:
        whole = self._gather(x)
        own_ridge = self._ridge / self._solver.size
        _centre(self._offsets, whole, own_ridge, self._sums, self._width)
        self._contests.add_product(self._x, self._sums)
        self._eliminate_intercept()
        out[:] = self._solver.reduce_scatter(self._sums.ravel())

    def check_and_precondition(self, x: np.ndarray, residual: np.ndarray, out: np.ndarray) -> bool:
        if (self._preconditioner.load(residual) <= LARGEST_RESIDUAL).all():
            return True
        rough = self._preconditioner.solve(AIM * LARGEST_RESIDUAL)
        out[:] = self._solver.local_part(rough)
        return False

    def _intercept_multipliers(self) -> np.ndarray:
        """Return the intercept's column of the matrix, over its diagonal element."""
        competitors = self._offsets[1]
        ones = aligned_zeros(self._x.shape, float)
        ones[:competitors] = 1
        column = aligned_zeros(self._x.shape, float)
        self._contests.add_product(ones, column)
        self._solver.sum(column)
        corner = column[:competitors].sum(axis=0)
        return column / np.where(corner > 0, corner, 1)

    def _eliminate_intercept(self) -> None:
        """Subtract multiples of the intercept's equation, which is the sum of the competitors'."""
        if self._multipliers is not None:
            self._sums -= self._multipliers * self._sums[: self._offsets[1]].sum(axis=0)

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
