"""Ridge least squares on the differences within races, for several flows and decay times in step.

A run's fitted value is the sum of its unknowns: its horse's, and one for each factor. Lane by lane, the scores minimise
the races' weighted sums of squares of flow less fit, both centred in the race, plus each unknown's ridge times its
square. The matrix is never formed.
"""

from typing import NamedTuple

import numpy as np

from hodgerank.jit.decorator import compiled
from hodgerank.jit.prefetch import LOOKAHEAD, peek, prefetch
from hodgerank.jit.simd import aligned_zeros, full_like, load, store
from hodgerank.solvers.interface import Solver

LANES = 8
WIDTH = (0,) * LANES
TOLERANCE = 1e-4
MAX_ITERATIONS = 20_000


class Problem(NamedTuple):
    start: np.ndarray  # race `r` has the runs `start[r]:start[r + 1]`
    unknowns: np.ndarray  # runs by terms
    weight: np.ndarray  # races by lanes
    flow: np.ndarray  # runs by lanes, centred in each race
    ridge: np.ndarray  # of each unknown


def solve_ridge(problem: Problem, solver: Solver) -> np.ndarray:
    """Return the scores, unknowns by lanes, each within `TOLERANCE` of exact. All MPI ranks call this together."""
    lanes = problem.flow.shape[1]
    if not len(problem.ridge):
        return np.zeros((0, lanes))
    groups = zip(_in_groups(problem.weight), _in_groups(problem.flow), strict=True)
    return np.hstack([_solve(problem._replace(weight=weight, flow=flow), solver) for weight, flow in groups])[:, :lanes]


def race_means(start: np.ndarray, unknowns: np.ndarray, scores: np.ndarray, races: np.ndarray) -> np.ndarray:
    """Return the mean fitted value of each of those races by lane, which is the strength of its field."""
    return np.hstack([_race_means(start, unknowns, group, races) for group in _in_groups(scores)])[:, : scores.shape[1]]


def _in_groups(table: np.ndarray) -> list[np.ndarray]:
    """Split the columns into groups of `LANES`, and fill the last with zeros."""
    groups = (table[:, first : first + LANES] for first in range(0, table.shape[1], LANES))
    return [np.pad(group, ((0, 0), (0, LANES - group.shape[1]))) for group in groups]


def _solve(problem: Problem, solver: Solver) -> np.ndarray:
    system = _NormalEquations(problem, solver)
    solution, _ = solver.solve(system, system.rhs, MAX_ITERATIONS)
    return system.whole(solution)[: len(problem.ridge)]


@compiled
def _race_means(start: np.ndarray, unknowns: np.ndarray, scores: np.ndarray, races: np.ndarray) -> np.ndarray:
    means = np.empty((len(races), LANES))
    for at in range(len(races)):
        first, end = start[races[at]], start[races[at] + 1]
        total = full_like(load(scores, 0, WIDTH), 0.0)
        for run in range(first, end):
            for term in range(unknowns.shape[1]):
                total = total + load(scores, unknowns[run, term], WIDTH)
        store(means, at, total * full_like(total, 1 / (end - first)))
    return means


class _NormalEquations:
    """Each rank applies an equal share of the races, and holds an equal part of each vector."""

    def __init__(self, problem: Problem, solver: Solver) -> None:
        self._solver = solver
        low, high = (len(problem.weight) * rank // solver.size for rank in (solver.rank, solver.rank + 1))
        self._races = (problem.start[low : high + 1], problem.unknowns, problem.weight[low:high])
        ridge = np.pad(problem.ridge, (0, -len(problem.ridge) % solver.size), constant_values=1)
        self._ridge = solver.local_part(ridge)
        self._x, self._sums, rhs, diagonal = (aligned_zeros((len(ridge), LANES), float) for _ in range(4))
        self._fits = aligned_zeros((np.diff(problem.start).max(), LANES), float)
        _assemble(*self._races, problem.flow, rhs, diagonal)
        self.rhs = solver.reduce_scatter(rhs.ravel())
        self._inverse = 1 / (solver.reduce_scatter(diagonal.ravel()).reshape(-1, LANES) + self._ridge[:, None])
        # With R the ridges, A - R is positive semi-definite, so no score is out by more than √(r'R⁻¹r / min R).
        self._enough = TOLERANCE**2 * problem.ridge.min()
        self._squares = np.full((1, LANES), np.inf)

    def whole(self, part: np.ndarray) -> np.ndarray:
        if self._solver.size == 1:
            return part.reshape(-1, LANES)
        self._solver.local_part(self._x)[:] = part
        return self._solver.allgather(self._x)

    def multiply(self, x: np.ndarray, out: np.ndarray) -> None:
        self._sums.fill(0)
        _apply_races(*self._races, _frozen(self.whole(x)), self._fits, self._sums)
        sums = self._solver.reduce_scatter(self._sums.ravel())
        _add_ridge(sums.reshape(-1, LANES), self._ridge, _frozen(x), out.reshape(-1, LANES))

    def check_and_precondition(self, x: np.ndarray, residual: np.ndarray, out: np.ndarray) -> bool:
        _scale(_frozen(residual), self._inverse, self._ridge, out.reshape(-1, LANES), self._squares)
        return bool(self._solver.sum(self._squares.copy()).max() <= self._enough)


def _frozen(vector: np.ndarray) -> np.ndarray:
    """View a vector as rows of lanes, read-only as PETSc gives them, so that each kernel is compiled once."""
    rows = vector.reshape(-1, LANES)
    rows.flags.writeable = False
    return rows


@compiled
def _assemble(
    start: np.ndarray, unknowns: np.ndarray, weight: np.ndarray, flow: np.ndarray, rhs: np.ndarray, diagonal: np.ndarray
) -> None:
    in_race = np.zeros(len(rhs), np.int32)
    for race in range(len(weight)):
        w, share = load(weight, race, WIDTH), 1 / (start[race + 1] - start[race])
        for term in range(unknowns.shape[1]):
            for run in range(start[race], start[race + 1]):
                unknown = unknowns[run, term]
                store(rhs, unknown, load(rhs, unknown, WIDTH) + w * load(flow, run, WIDTH))
                # The m runners at one level add up to m - m²/n.
                own = full_like(w, 1 - (2 * in_race[unknown] + 1) * share)
                store(diagonal, unknown, load(diagonal, unknown, WIDTH) + w * own)
                in_race[unknown] += 1
            for run in range(start[race], start[race + 1]):
                in_race[unknowns[run, term]] = 0


@compiled
def _apply_races(
    start: np.ndarray, unknowns: np.ndarray, weight: np.ndarray, x: np.ndarray, fits: np.ndarray, sums: np.ndarray
) -> None:
    # Unsigned indices spare each look-up a test for counting from the end.
    terms, one, flat = np.uint64(unknowns.shape[1]), np.uint64(1), unknowns.reshape(-1)
    for race in range(len(weight)):
        first, end = np.uint64(start[race]), np.uint64(start[race + 1])
        w = load(weight, race, WIDTH)
        total = full_like(w, 0.0)
        for run in range(first, end):
            later = peek(flat, (run + np.uint64(LOOKAHEAD)) * terms)
            prefetch(x, later, WIDTH)
            prefetch(sums, later, WIDTH)
            fit = load(x, flat[run * terms], WIDTH)
            for at in range(run * terms + one, (run + one) * terms):
                fit = fit + load(x, flat[at], WIDTH)
            store(fits, run - first, fit)
            total = total + fit
        mean = total * full_like(w, 1 / (end - first))
        for run in range(first, end):
            pull = w * (load(fits, run - first, WIDTH) - mean)
            for at in range(run * terms, (run + one) * terms):
                store(sums, flat[at], load(sums, flat[at], WIDTH) + pull)


@compiled
def _add_ridge(sums: np.ndarray, ridge: np.ndarray, x: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        store(out, row, load(sums, row, WIDTH) + load(ridge, row, WIDTH) * load(x, row, WIDTH))


@compiled
def _scale(residual: np.ndarray, inverse: np.ndarray, ridge: np.ndarray, out: np.ndarray, squares: np.ndarray) -> None:
    total = full_like(load(squares, 0, WIDTH), 0.0)
    for row in range(len(out)):
        r = load(residual, row, WIDTH)
        store(out, row, r * load(inverse, row, WIDTH))
        total = total + r * r * full_like(r, 1 / ridge[row])
    store(squares, 0, total)
