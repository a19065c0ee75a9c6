"""What the two bounds share of the proximal method of multipliers.

Each variable has a `point` in [-1, 1], and a trial value: the point plus its reach times its residual margin.
Coordinate ascent sets the multiples so that the clipped trial values obey the constraints; then the point moves there.
"""

from typing import Any, Protocol

import numpy as np

from hodgerank.jit.decorator import compiled

STEPS_PER_ROUND = 8
OVER_RELAXATION = 1.4


class Bound(Protocol):
    """A relaxation whose state carries over from one set of fixed pairs to the next, as a warm start.

    `fixed[i, j]` is +1 if i must be before j, -1 if after, and 0 if the pair is free.
    """

    residual: np.ndarray
    """Above the diagonal, the margins that are left once the multiples are taken out."""

    def tighten(self, fixed: np.ndarray) -> float:
        """Do one round of work, and return a bound on the score of the orders that agree with `fixed`."""

    def rounded(self) -> np.ndarray:
        """An order near the point."""

    def most_doubtful(self, fixed: np.ndarray) -> tuple[int, int]:
        """The free pair to branch on, in its likelier order: fractional, and carrying much of the bound."""


@compiled
def pair_reach(margin: Any, mean: float) -> Any:
    """How far a unit of residual moves a variable: less for a large margin."""
    return 3 / (mean * np.sqrt(margin / mean + 0.1))


@compiled
def clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@compiled
def recentre(trial: np.ndarray, point: np.ndarray) -> None:
    for index in range(len(point)):
        moved = clip(trial[index], 1.0)
        trial[index] += moved - point[index]
        point[index] = moved
