"""The preconditioner of `form`: single-precision Chebyshev iteration with diagonal scaling."""

import numpy as np

from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.simd import Width, aligned_zeros, full_like, load, store
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.ratings.form.design import ContestShare, Design, Problems

# Odd, because the last step is compared with the one before, and odd polynomials vanish at 1.
POWER_STEPS = 7
MARGIN = 1.2  # those steps estimate the largest eigenvalue from below, usually within a tenth
CONDITIONS = (4.0, 150.0)  # the least and greatest ratio of the ends of the Chebyshev interval
NEGLIGIBLE = 0.05  # a contest's weight, as a share of the ridge


class Chebyshev:
    """Each rank applies its share of the contests, and updates the whole of each vector.

    `largest` is about the largest eigenvalue. It is estimated here if it is None.
    """

    def __init__(
        self,
        design: Design,
        problems: Problems,
        diagonal: np.ndarray,
        solver: Solver,
        largest: float | None,
    ) -> None:
        self._offsets = design.offsets
        self._ridge = problems.ridge.astype(np.float32)
        self._width = problems.width
        self._solver = solver

        # The oldest contests hardly matter where the decay is fast.
        matters = problems.weight > NEGLIGIBLE * problems.ridge.min(axis=0)
        first_contest = int(matters.argmax()) // len(self._width)
        self._contests = ContestShare(design, problems, first_contest, np.float32, solver)

        self.rhs = aligned_zeros(diagonal.shape, np.float32)
        self._inverse = aligned_zeros(diagonal.shape, np.float32)
        self._x = aligned_zeros(diagonal.shape, np.float32)
        self._previous = aligned_zeros(diagonal.shape, np.float32)
        self._sums = aligned_zeros(diagonal.shape, np.float32)
        self._means = np.zeros_like(self._ridge)
        for term, ridge in enumerate(problems.ridge):
            rows = slice(design.offsets[term], design.offsets[term + 1])
            np.divide(1, diagonal[rows] + ridge, out=self._inverse[rows])

        self._lowest = _lowest_eigenvalue(diagonal[: design.offsets[1]], problems.ridge[0])
        # Each term alone has a graph Laplacian, whose scaled eigenvalues are at most 2.
        self.bound = 2.02 * len(self._ridge)
        self.largest = largest or self.bound
        if not largest and len(self._ridge) > 1:
            self.largest = min(MARGIN * self._largest_eigenvalue(), self.bound)

    def solve(self) -> np.ndarray:
        """Solve for `rhs` roughly, given that no scaled eigenvalue is above `largest`."""
        condition = np.clip(self.largest / self._lowest, *CONDITIONS)
        centre = self.largest * (1 + 1 / condition) / 2
        relative_radius = (condition - 1) / (condition + 1)
        self._means.fill(0)
        self._x.fill(0)
        self._update(0, 0, 1 / centre)
        boost = 2.0
        # An odd degree keeps the preconditioner positive definite even if `largest` is too low.
        for _ in range(2 * round(0.85 * condition**0.5)):
            boost = 1 / (1 - boost * (relative_radius / 2) ** 2)
            self._step(boost, 1 - boost, boost / centre)
        return self._x

    def _largest_eigenvalue(self) -> float:
        """Return about the largest eigenvalue of any lane, or 2.

        It iterates the Chebyshev polynomials of [0, 2], which grow only outside that interval.
        """
        noise = np.random.default_rng(0).random(self._x.shape, np.float32) - 0.5
        self._x[:] = noise * np.sqrt(self._inverse)
        self._update(1, 0, 0)
        self._step(-1, 0, -1)
        for _ in range(POWER_STEPS - 1):
            self._step(-2, -1, -2)
        ratios = self._squared_norms(self._x) / self._squared_norms(self._previous)
        growth = max(float(np.sqrt(ratios).max()), 1)
        return 1 + (growth + 1 / growth) / 2

    def _squared_norms(self, x: np.ndarray) -> np.ndarray:
        """Return each lane's sum of squares, weighted by the diagonal."""
        rows = self._offsets[-1]
        return np.einsum("ij,ij->j", x[:rows], x[:rows] / self._inverse[:rows])

    def _step(self, a: float, b: float, c: float) -> None:
        self._contests.add_product(self._x, self._sums)
        self._solver.sum(self._sums)
        self._update(a, b, c)

    def _update(self, a: float, b: float, c: float) -> None:
        _update(
            self._offsets,
            self._ridge,
            self._means,
            self.rhs,
            self._inverse,
            self._sums,
            self._x,
            self._previous,
            float(a),
            float(b),
            float(c),
            self._width,
        )
        self._x, self._previous = self._previous, self._x


def _lowest_eigenvalue(diagonal: np.ndarray, ridge: np.ndarray) -> float:
    """Estimate the lowest scaled eigenvalue that matters, from the competitors' diagonal.

    Only the ridge holds a group of competitors that seldom meet others. Its share of their diagonal
    is about the lowest eigenvalue, and few are below one and a half times that.
    """
    typical = np.einsum("ij,ij->j", diagonal, diagonal) / (diagonal.sum(axis=0) + ridge)
    return 1.5 / (1 + typical / ridge).max()


@compiled
def _update(
    offsets: np.ndarray,
    ridges: np.ndarray,
    means: np.ndarray,
    rhs: np.ndarray,
    inverse: np.ndarray,
    sums: np.ndarray,
    x: np.ndarray,
    previous: np.ndarray,
    a: float,
    b: float,
    c: float,
    width: Width,
) -> None:
    """Set `previous` to `a·x + b·previous + c·inverse·residual`.

    Also set `means` to its mean in each term, and clear `sums`.
    """
    for term in range(len(ridges)):
        ridge = load(ridges, term, width)
        mean = load(means, term, width)
        zero = full_like(ridge, 0.0)
        total = zero
        for row in range(offsets[term], offsets[term + 1]):
            now = load(x, row, width)
            residual = load(rhs, row, width) - load(sums, row, width) - ridge * (now - mean)
            new = full_like(now, a) * now + full_like(now, b) * load(previous, row, width)
            new = new + full_like(now, c) * load(inverse, row, width) * residual
            store(previous, row, new)
            store(sums, row, zero)
            total = total + new
        store(means, term, total / full_like(total, offsets[term + 1] - offsets[term]))
