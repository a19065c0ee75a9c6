"""HodgeRank scores: the least-squares potential of a flow (D'Souza 2020, equation 13), to a stated accuracy."""

from dataclasses import dataclass

import numpy as np

from hodgerank.errors import ConvergenceError
from hodgerank.jit.decorator import compiled
from hodgerank.laplacian.batched_graph import Layers
from hodgerank.laplacian.system import Laplacian
from hodgerank.solvers.interface import Solver

MAX_ITERATIONS = 20_000
MAX_ROUNDS = 12
LEAST_AMPLIFICATION = 5.0


@dataclass(frozen=True)
class Scores:
    """Arrays with a row a vertex and a column a layer. Scores average zero in each component."""

    values: np.ndarray
    """Zero on a vertex that has no edge."""
    component_of: np.ndarray
    """A label that is unique to the component and layer; 0 on a vertex that has no edge."""
    iterations: int

    def layer(self, layer: int) -> "Scores":
        return Scores(self.values[:, [layer]], self.component_of[:, [layer]], self.iterations)


def solve_scores(layers: Layers, solver: Solver, tolerance: float) -> Scores:
    """The scores of every layer, to an estimated error of `tolerance` at the worst vertex. Collective.

    Each round solves for the error left by the last, from a residual worked out afresh, so the answer is checked in
    double precision whatever the rounds use. There is no warm start: it would hide the slow errors described under
    `_Refinement`, which a start from zero makes large enough to see.
    """
    laplacian = Laplacian(layers, solver)
    refinement = _Refinement(laplacian, solver, tolerance, reach=float(np.finfo(layers.precision).eps) ** 0.6)
    scores, iterations, first_change = laplacian.scores, 0, 0.0
    for _ in range(MAX_ROUNDS):
        forces = laplacian.forces()
        if refinement.accepts(forces):
            break
        solution, taken = solver.solve(refinement, forces, MAX_ITERATIONS)
        laplacian.add(solution)
        iterations += taken
        change = solver.max(np.array([extent(solution)]))[0]
        first_change = first_change or change
        if change <= max(tolerance, 1e-15 * first_change):
            break  # what force remains comes from rounding the scores
    else:
        raise ConvergenceError(
            f"the scores did not converge to within {tolerance:g}: the weights span too wide a range"
        )
    component_of = laplacian.hierarchy.component_of
    _centre(scores.ravel(), component_of, int(component_of.max(initial=0)) + 1)
    return Scores(scores, component_of.reshape(layers.shape), iterations)


def extent(values: np.ndarray) -> float:
    """The largest absolute value, without a copy of the array."""
    return float(max(values.max(), -values.min()))


@compiled
def _centre(scores: np.ndarray, component_of: np.ndarray, labels: int) -> None:
    sums, sizes = np.zeros(labels), np.zeros(labels)
    for vertex, component in enumerate(component_of):
        sums[component] += scores[vertex]
        sizes[component] += 1
    for vertex, component in enumerate(component_of):
        scores[vertex] -= sums[component] / sizes[component]


class _Refinement:
    """The Laplacian with a rule for when to stop.

    The preconditioned residual is in units of score, but understates an error that the preconditioner does not know
    of, such as a slow drift along a chain. Its amplification is therefore measured: how far the solution went on to
    move, against the residual's size at the time.
    """

    def __init__(self, laplacian: Laplacian, solver: Solver, tolerance: float, reach: float) -> None:
        self.multiply = laplacian.multiply
        self._laplacian, self._solver, self._tolerance, self._reach = laplacian, solver, tolerance, reach
        self._amplification = LEAST_AMPLIFICATION

    def _largest(self, value: float) -> float:
        return float(self._solver.max(np.array([np.inf if np.isnan(value) else value]))[0])

    def accepts(self, forces: np.ndarray) -> bool:
        """Whether the scores that left these forces are good enough. If not, a round starts."""
        self._size = self._largest(self._laplacian.estimate(forces, np.empty_like(forces)))
        if np.isinf(self._size):
            raise ConvergenceError("the scores did not converge: the weights or flows overflow")
        self._mark, self._size_at_mark = np.zeros_like(forces), self._size
        self._round_ends_at = self._size * self._reach
        return self._size * self._amplification <= 1.5 * self._tolerance  # rounding alone starts no round

    def judge(self, x: np.ndarray, residual: np.ndarray, out: np.ndarray) -> bool:
        self._size = self._largest(self._laplacian.estimate(residual, out))
        if self._size_is_small() or self._size < self._size_at_mark / 4:
            moved = self._largest(_move(self._mark, x))
            self._amplification, self._size_at_mark = max(self._amplification, moved / self._size_at_mark), self._size
        if not self._size_is_small():
            self._laplacian.precondition(residual, out)
        return self._size_is_small()

    def _size_is_small(self) -> bool:
        return np.isinf(self._size) or self._size <= max(self._round_ends_at, self._tolerance / self._amplification)


@compiled
def _move(mark: np.ndarray, x: np.ndarray) -> float:
    """Set `mark` to `x`, and give the largest change."""
    largest = 0.0
    for unknown in range(len(x)):
        largest, mark[unknown] = max(largest, abs(x[unknown] - mark[unknown])), x[unknown]
    return largest
