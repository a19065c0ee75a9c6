"""The preconditioner of `form`: Chebyshev iteration on the diagonally scaled equations, in single precision."""

import numpy as np

from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.simd import Width, aligned_zeros, full_like, load, store
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.ratings.form.design import Design, Problems, RaceShare

POWER_STEPS = (
    7  # odd, because the last step is compared with the one before, and odd polynomials vanish at 1
)
MARGIN = 1.2  # those steps estimate the largest eigenvalue from below, usually within a tenth
CONDITIONS = (4.0, 150.0)  # the least and greatest ratio of the ends of the Chebyshev interval
NEGLIGIBLE = 0.05  # a race's weight, as a share of the ridge


class Chebyshev:
    """Each rank applies its share of the races, and updates the whole of each vector.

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
        self._offsets, self._ridge, self._solver = (
            design.offsets,
            problems.ridge.astype(np.float32),
            solver,
        )
        self._width = (0,) * len(problems.column)
        # The oldest races hardly matter where the decay is fast.
        matters = problems.weight > NEGLIGIBLE * problems.ridge.min(axis=0)
        self._races = RaceShare(
            design, problems.weight, int(matters.argmax()) // len(self._width), np.float32, solver
        )
        self.rhs, self._inverse, self._x, self._previous, self._sums = (
            aligned_zeros(diagonal.shape, np.float32) for _ in range(5)
        )
        self._means = np.zeros_like(self._ridge)
        for low, high, ridge in zip(
            design.offsets, design.offsets[1:], problems.ridge, strict=False
        ):
            np.divide(1, diagonal[low:high] + ridge, out=self._inverse[low:high])
        # Only the ridge holds a group of horses that seldom meet others. Its share of their diagonal is about the
        # lowest eigenvalue, and few are below one and a half times that.
        horses, ridge = diagonal[: design.offsets[1]], problems.ridge[0]
        typical = np.einsum("ij,ij->j", horses, horses) / (horses.sum(axis=0) + ridge)
        self._lowest = 1.5 / (1 + typical / ridge).max()
        # Each term alone has a graph Laplacian, whose scaled eigenvalues are at most 2.
        self.bound = 2.02 * len(self._ridge)
        self.largest = largest or self.bound
        if not largest and len(self._ridge) > 1:
            self.largest = min(MARGIN * self._largest_eigenvalue(), self.bound)

    def solve(self) -> np.ndarray:
        """Return an approximate solution for `rhs`, given that no scaled eigenvalue is above `largest`."""
        condition = np.clip(self.largest / self._lowest, *CONDITIONS)
        centre, relative_radius = (
            self.largest * (1 + 1 / condition) / 2,
            (condition - 1) / (condition + 1),
        )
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
        """Return about the largest eigenvalue of any lane, or 2, by iterating the Chebyshev polynomials of [0, 2]."""
        self._x[:] = (np.random.default_rng(0).random(self._x.shape, np.float32) - 0.5) * np.sqrt(
            self._inverse
        )
        self._update(1, 0, 0)
        self._step(-1, 0, -1)
        for _ in range(POWER_STEPS - 1):
            self._step(-2, -1, -2)
        rows = self._offsets[-1]
        now, before = (
            np.einsum("ij,ij->j", x[:rows], x[:rows] / self._inverse[:rows])
            for x in (self._x, self._previous)
        )
        growth = max(float(np.sqrt(now / before).max()), 1)
        return 1 + (growth + 1 / growth) / 2

    def _step(self, a: float, b: float, c: float) -> None:
        self._races.add_product(self._x, self._sums)
        self._solver.sum(self._sums)
        self._update(a, b, c)

    def _update(self, a: float, b: float, c: float) -> None:
        vectors = self.rhs, self._inverse, self._sums, self._x, self._previous
        _update(
            self._offsets,
            self._ridge,
            self._means,
            *vectors,
            float(a),
            float(b),
            float(c),
            self._width,
        )
        self._x, self._previous = self._previous, self._x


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
    """Set `previous` to `a·x + b·previous + c·inverse·residual` and `means` to its means, and clear `sums`."""
    for term in range(len(ridges)):
        ridge, mean = load(ridges, term, width), load(means, term, width)
        total = zero = full_like(ridge, 0.0)
        for row in range(offsets[term], offsets[term + 1]):
            now = load(x, row, width)
            residual = load(rhs, row, width) - load(sums, row, width) - ridge * (now - mean)
            new = full_like(now, a) * now + full_like(now, b) * load(previous, row, width)
            new = new + full_like(now, c) * load(inverse, row, width) * residual
            store(previous, row, new)
            store(sums, row, zero)
            total = total + new
        store(means, term, total / full_like(total, offsets[term + 1] - offsets[term]))
