"""Ridge least squares on the differences within races, for several flows and decay times in step.

A run's fitted value is the sum of its unknowns: its horse's, and one for each factor. Lane by lane, the scores minimise
the races' weighted sums of squares of flow less fit, both centred in the race, plus each unknown's ridge times its
square. The matrix is never formed.
"""

from typing import NamedTuple

import numpy as np

from hodgerank.compiled import compiled
from hodgerank.lanes import aligned_zeros, filled, load, store
from hodgerank.solvers.seam import Solver

LANES = 8
WIDTH = (0,) * LANES
TOLERANCE = 5e-5  # half the promised 1e-4, so that any two ways of running a study also agree within that
MAX_ITERATIONS = 20_000


class Problem(NamedTuple):
    start: np.ndarray  # race `r` has the runs `start[r]:start[r + 1]`
    unknowns: np.ndarray  # runs by terms
    weight: np.ndarray  # races by lanes
    flow: np.ndarray  # runs by lanes, centred in each race
    ridge: np.ndarray  # of each unknown


def solve_ridge(problem: Problem, solver: Solver) -> np.ndarray:
    """The scores, unknowns by lanes, each within `TOLERANCE` of exact. Collective."""
    system = _NormalEquations(problem, solver)
    solution, _ = solver.solve(system, system.rhs, MAX_ITERATIONS)
    return system.whole(solution)[: len(problem.ridge)]


class _NormalEquations:
    """Each rank applies an equal share of the races, and holds an equal part of each vector."""

    def __init__(self, problem: Problem, solver: Solver) -> None:
        self._solver = solver
        low, high = (len(problem.weight) * rank // solver.size for rank in (solver.rank, solver.rank + 1))
        self._races = (problem.start[low : high + 1], problem.unknowns, problem.weight[low:high])
        ridge = np.pad(problem.ridge, (0, -len(problem.ridge) % solver.size), constant_values=1)
        self._ridge = solver.part(ridge)
        self._x, self._sums, rhs, diagonal = (aligned_zeros((len(ridge), LANES), float) for _ in range(4))
        _assemble(*self._races, problem.flow, rhs, diagonal)
        self.rhs = solver.sum_part(rhs.ravel())
        self._inverse = 1 / (solver.sum_part(diagonal.ravel()).reshape(-1, LANES) + self._ridge[:, None])
        # With R the ridges, A - R is positive semi-definite, so no score is out by more than √(r'R⁻¹r / min R).
        self._enough = TOLERANCE**2 * problem.ridge.min()
        self._squares = np.full((1, LANES), np.inf)

    def whole(self, part: np.ndarray) -> np.ndarray:
        if self._solver.size == 1:
            return part.reshape(-1, LANES)
        self._solver.part(self._x)[:] = part
        return self._solver.gather(self._x)

    def multiply(self, x: np.ndarray, out: np.ndarray) -> None:
        self._sums.fill(0)
        _apply_races(*self._races, _frozen(self.whole(x)), self._sums)
        sums = self._solver.sum_part(self._sums.ravel())
        _add_ridge(sums.reshape(-1, LANES), self._ridge, _frozen(x), out.reshape(-1, LANES))

    def precondition(self, residual: np.ndarray, out: np.ndarray) -> None:
        _scale(_frozen(residual), self._inverse, self._ridge, out.reshape(-1, LANES), self._squares)

    def converged(self, x: np.ndarray) -> bool:
        return bool(self._solver.sum(self._squares.copy()).max() <= self._enough)


def _frozen(vector: np.ndarray) -> np.ndarray:
    """Rows of lanes, read-only as PETSc gives them, so that each kernel is compiled once."""
    rows = vector.reshape(-1, LANES)
    rows.flags.writeable = False
    return rows


@compiled
def _assemble(
    start: np.ndarray, unknowns: np.ndarray, weight: np.ndarray, flow: np.ndarray, rhs: np.ndarray, diagonal: np.ndarray
) -> None:
    for race in range(len(weight)):
        w = load(weight, race, WIDTH)
        own = w * filled(w, 1 - 1 / (start[race + 1] - start[race]))
        for run in range(start[race], start[race + 1]):
            pull = w * load(flow, run, WIDTH)
            for unknown in unknowns[run]:
                store(rhs, unknown, load(rhs, unknown, WIDTH) + pull)
                store(diagonal, unknown, load(diagonal, unknown, WIDTH) + own)


@compiled
def _apply_races(start: np.ndarray, unknowns: np.ndarray, weight: np.ndarray, x: np.ndarray, sums: np.ndarray) -> None:
    terms = unknowns.shape[1]
    fits = np.empty((np.diff(start).max() if len(weight) else 0, LANES))
    for race in range(len(weight)):
        first, size = start[race], start[race + 1] - start[race]
        w = load(weight, race, WIDTH)
        total = filled(w, 0.0)
        for runner in range(size):
            fit = load(x, unknowns[first + runner, 0], WIDTH)
            for term in range(1, terms):
                fit = fit + load(x, unknowns[first + runner, term], WIDTH)
            store(fits, runner, fit)
            total = total + fit
        mean = total * filled(w, 1 / size)
        for runner in range(size):
            pull = w * (load(fits, runner, WIDTH) - mean)
            for term in range(terms):
                unknown = unknowns[first + runner, term]
                store(sums, unknown, load(sums, unknown, WIDTH) + pull)


@compiled
def _add_ridge(sums: np.ndarray, ridge: np.ndarray, x: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        store(out, row, load(sums, row, WIDTH) + load(ridge, row, WIDTH) * load(x, row, WIDTH))


@compiled
def _scale(residual: np.ndarray, inverse: np.ndarray, ridge: np.ndarray, out: np.ndarray, squares: np.ndarray) -> None:
    total = filled(load(squares, 0, WIDTH), 0.0)
    for row in range(len(out)):
        r = load(residual, row, WIDTH)
        store(out, row, r * load(inverse, row, WIDTH))
        total = total + r * r * filled(r, 1 / ridge[row])
    store(squares, 0, total)
