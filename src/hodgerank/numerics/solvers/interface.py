"""Solver and linear-system interfaces."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol, TypeVar

import numpy as np

Item = TypeVar("Item")


class LinearSystem(Protocol):
    """A symmetric positive definite system.

    Each vector is 1-D and local to this rank, and each call is collective.
    """

    def multiply(self, x: np.ndarray, out: np.ndarray) -> None: ...

    def check_and_precondition(self, x: np.ndarray, residual: np.ndarray, out: np.ndarray) -> bool:
        """Return whether `x`, with this `residual`, has converged.

        If it has not, precondition the residual into `out`.
        """


class Solver(ABC):
    """Conjugate gradients, with collectives that default to those of one process.

    A global vector is split into `size` equal, contiguous parts, one for each rank.
    """

    name: str
    rank = 0
    size = 1

    @abstractmethod
    def solve(
        self, system: LinearSystem, rhs: np.ndarray, max_iterations: int
    ) -> tuple[np.ndarray, int]:
        """Solve `system` from a zero initial guess. Collective.

        Returns:
            This rank's part of the solution, shaped like `rhs`, and the number of iterations.

        Raises:
            ConvergenceError: If the system's stopping test is not met within `max_iterations`.
        """

    def needs_matrix(self) -> bool:
        """Return whether the user's options are for an assembled matrix, which `solve` refuses."""
        return False

    def abort_on_error(self) -> AbstractContextManager[None]:
        """Return a context in which an exception on one rank aborts the others, lest they hang."""
        return nullcontext()

    def local_part(self, vector: np.ndarray) -> np.ndarray:
        """Return a flat view of this rank's part of a global vector."""
        return vector.reshape(self.size, -1)[self.rank]

    def share(self, count: int) -> tuple[int, int]:
        """Return the start and the stop of this rank's equal share of `count` things."""
        start = count * self.rank // self.size
        stop = count * (self.rank + 1) // self.size
        return start, stop

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Sum `values` over the ranks in place, and return them."""
        return values

    def max(self, values: np.ndarray) -> np.ndarray:
        """Take the maximum of `values` over the ranks in place, and return them."""
        return values

    def allgather(self, vector: np.ndarray) -> np.ndarray:
        """Fill in the other ranks' parts of a global vector in place, and return it."""
        return vector

    def allgather_objects(self, item: Item) -> list[Item]:
        """Return every rank's `item`, in order of rank."""
        return [item]

    def reduce_scatter(self, vector: np.ndarray) -> np.ndarray:
        """Return this rank's part of the sum of the ranks' global `vector`s, overwriting them."""
        return vector
