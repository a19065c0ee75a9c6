"""HodgeRank scores to a stated accuracy.

They are the least-squares potential of a flow (D'Souza 2020, equation 13).
"""

from dataclasses import dataclass

import numpy as np

from hodgerank.errors import ConvergenceError
from hodgerank.numerics.allocation import keep_freed_memory
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.laplacian.batched_graph import BatchedGraph
from hodgerank.numerics.laplacian.system import Laplacian
from hodgerank.numerics.solvers.interface import Solver

MAX_ITERATIONS = 20_000
MAX_ROUNDS = 15
MIN_AMPLIFICATION = 5.0
ROUNDING_MARGIN = 10  # a round's rounding error is taken as this many times its estimate
ROUND_EXPONENT = 0.6  # a round reduces the error by its precision's epsilon to this power
# Preconditioning that multiplies the error by this much has met an eigenvalue above its range.
OVERSHOOT = 5
MAX_WIDENINGS = 3


@dataclass(frozen=True)
class Scores:
    """Scores, which average zero in each component, and the components' labels.

    A label is unique to one component of one graph. Both arrays have shape (vertices, batch_size),
    and are zero on a vertex that has no edge.
    """

    values: np.ndarray
    component_of: np.ndarray
    iterations: int

    def lane(self, lane: int) -> "Scores":
        return Scores(self.values[:, [lane]], self.component_of[:, [lane]], self.iterations)


def solve_scores(graph: BatchedGraph, solver: Solver, tolerance: float) -> Scores:
    """Solve every graph, to an estimated error of `tolerance` at the worst vertex. Collective.

    This is iterative refinement: each round starts from a residual recomputed in double precision,
    whatever precision the rounds use. There is no warm start, as it would hide the slowly
    converging errors that `_Refinement` measures.

    Raises:
        ConvergenceError: If the weights span too wide a range, or the weights or flows overflow.
    """
    keep_freed_memory()
    laplacian = Laplacian(graph, solver)
    refinement = _Refinement(laplacian, solver, tolerance, graph.dtype)
    scores = laplacian.scores
    iterations = 0
    first_change = 0.0
    for number in range(MAX_ROUNDS):
        residual = laplacian.residual() if number else laplacian.right_hand_side()
        if refinement.has_converged(residual):
            break
        solution, taken = solver.solve(refinement, residual, MAX_ITERATIONS)
        laplacian.add(solution)
        iterations += taken
        if refinement.was_cut_short:
            continue
        change = solver.max(np.array([max_abs(solution)]))[0]
        first_change = first_change or change
        if change <= max(tolerance, 1e-15 * first_change):
            break  # the remaining residual comes from rounding the scores
        if refinement.needs_no_check(change):
            break
    else:
        raise ConvergenceError(
            f"the scores did not converge to within {tolerance:g}: "
            "the weights span too wide a range"
        )
    component_of = laplacian.component_of
    group_of = laplacian.group_of
    del laplacian, refinement  # their vectors make room for the labels
    component_of = component_of.take(group_of, axis=0)
    _centre(scores.ravel(), component_of.ravel(), int(component_of.max(initial=0)) + 1)
    return Scores(scores, component_of, iterations)


def max_abs(values: np.ndarray) -> float:
    """Return the largest absolute value, without copying the array."""
    return float(max(values.max(), -values.min()))


@compiled
def _centre(scores: np.ndarray, component_of: np.ndarray, labels: int) -> None:
    sums = np.zeros(labels)
    sizes = np.zeros(labels)
    for vertex, component in enumerate(component_of):
        sums[component] += scores[vertex]
        sizes[component] += 1
    for vertex, component in enumerate(component_of):
        scores[vertex] -= sums[component] / sizes[component]


class _Refinement:
    """The Laplacian as a `LinearSystem`, with a stopping test for one round of refinement.

    The preconditioned residual estimates the error in units of score, but understates modes that
    the preconditioner misses, such as a slow drift along a chain. So the estimate is multiplied by
    a measured amplification: how far the solution later moved, divided by the estimate at the time.
    """

    def __init__(
        self, laplacian: Laplacian, solver: Solver, tolerance: float, dtype: np.dtype
    ) -> None:
        self.multiply = laplacian.multiply
        self._laplacian = laplacian
        self._solver = solver
        self._tolerance = tolerance
        self._dtype = dtype
        self._epsilon = float(np.finfo(dtype).eps)
        self._amplification = MIN_AMPLIFICATION
        self._widenings = 0
        # `has_converged` sets these for each round.
        self.was_cut_short = False
        self._checkpoint = np.zeros(0, dtype)
        self._error = self._checkpoint_error = self._round_target = np.inf

    def _global_max(self, value: float) -> float:
        return float(self._solver.max(np.array([value]))[0])

    def has_converged(self, residual: np.ndarray) -> bool:
        """Return whether the scores with this residual will do, and prepare the next round."""
        self._error = self._global_max(self._laplacian.estimate(residual))
        if np.isinf(self._error):
            raise ConvergenceError("the scores did not converge: the weights or flows overflow")
        self.was_cut_short = False
        self._checkpoint = np.zeros(len(residual), self._dtype)
        self._checkpoint_error = self._error
        self._round_target = self._error * self._epsilon**ROUND_EXPONENT
        # The factor is a margin for rounding.
        return self._error * self._amplification <= 1.5 * self._tolerance

    def needs_no_check(self, change: float) -> bool:
        """Return whether the round met the tolerance, and its rounding cannot have misled it.

        `change` is the most that the round moved a score. Products in the round's precision put an
        error of about epsilon times that into its residual.
        """
        rounding = ROUNDING_MARGIN * self._epsilon * change
        return max(self._error, rounding) * self._amplification <= self._tolerance

    def check_and_precondition(self, x: np.ndarray, residual: np.ndarray, out: np.ndarray) -> bool:
        self._error = self._global_max(self._laplacian.estimate(residual))
        if self._round_is_done() or self._error < self._checkpoint_error / 4:
            moved = self._global_max(_update_checkpoint(self._checkpoint, x))
            self._amplification = max(self._amplification, moved / self._checkpoint_error)
            self._checkpoint_error = self._error
        if self._round_is_done():
            return True
        later_error = self._global_max(self._laplacian.precondition(out))
        if later_error > OVERSHOOT * self._error and self._widenings < MAX_WIDENINGS:
            self._laplacian.widen_range()
            self._widenings += 1
            self.was_cut_short = True
        return self.was_cut_short

    def _round_is_done(self) -> bool:
        target = max(self._round_target, self._tolerance / self._amplification)
        return np.isinf(self._error) or self._error <= target


@compiled
def _update_checkpoint(checkpoint: np.ndarray, x: np.ndarray) -> float:
    """Set `checkpoint` to `x`, and return the largest change."""
    # The bits of positive floats sort as integers do, and only a maximum of integers is vectorised.
    largest = np.int64(0)
    for unknown in range(len(x)):
        change = np.float64(abs(x[unknown] - checkpoint[unknown]))
        largest = np.maximum(largest, change.view(np.int64))
        checkpoint[unknown] = x[unknown]
    return np.int64(largest).view(np.float64)
