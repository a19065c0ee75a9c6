"""The interface of the triangle and cycle bounds, and the proximal method of multipliers that both
use.

Each variable has a `point` in [-1, 1], and a trial value: the point plus its step size times its
residual margin. Coordinate ascent sets the duals so that the clipped trial values are feasible;
then the point moves there.
"""

from typing import Protocol

import numpy as np

from hodgerank.numerics.jit.decorator import compiled

STEPS_PER_ROUND = 8
OVER_RELAXATION = 1.4


class Bound(Protocol):
    """A relaxation whose state carries over from one set of fixed pairs to the next, as a warm
    start.

    `fixed[i, j]` is +1 if i must be before j, -1 if after, and 0 if the pair is free.
    """

    residual: np.ndarray
    """Above the diagonal, the margins less the share of the duals."""

    def tighten(self, fixed: np.ndarray) -> float:
        """Do one round of work, and return a bound on the score of the orders that agree with
        `fixed`.
        """

    def rounded(self) -> np.ndarray:
        """Round the fractional point to an order."""

    def branching_pair(self, fixed: np.ndarray) -> tuple[int, int]:
        """Return a free, fractional pair with large duals, in its likelier order."""


@compiled
def step_sizes(
    margins: np.ndarray, sides: np.ndarray, point: np.ndarray, variables: np.ndarray
) -> np.ndarray:
    """Return how far a unit of residual moves each of the `variables`, which index the other
    arrays.

    A large margin takes a shorter step. A variable that `sides` fixes takes none, and is pinned in
    `point`.
    """
    total = 0.0
    free = 0
    for index in variables:
        is_free = sides[index] == 0
        total += abs(margins[index]) * is_free
        free += is_free
    mean = total / free if total > 0 else 1.0

    steps = np.zeros(len(margins))
    for index in variables:
        if sides[index] == 0:
            steps[index] = 3 / (mean * np.sqrt(abs(margins[index]) / mean + 0.1))
        else:
            point[index] = sides[index]
    return steps


@compiled
def clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@compiled
def recentre(trial: np.ndarray, point: np.ndarray) -> None:
    """Move each point to its clipped trial value, and shift the trial value by as much."""
    for index in range(len(point)):
        moved = clip(trial[index], 1.0)
        trial[index] += moved - point[index]
        point[index] = moved
