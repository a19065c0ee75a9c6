"""What a solver and a linear system know of each other."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol, TypeVar

import numpy as np

Item = TypeVar("Item")


class System(Protocol):
    """A symmetric positive definite system. Each vector is this rank's part, and each call is collective."""

    def multiply(self, x: np.ndarray, out: np.ndarray) -> None: ...

    def judge(self, x: np.ndarray, residual: np.ndarray, out: np.ndarray) -> bool:
        """Whether `x`, which leaves `residual`, will do. If not, `out` must be given the preconditioned residual."""


class Solver(ABC):
    """The collectives here are those of a lone process. A whole vector splits into `size` equal parts."""

    name: str
    rank = 0
    size = 1

    @abstractmethod
    def solve(self, system: System, rhs: np.ndarray, max_iterations: int) -> tuple[np.ndarray, int]:
        """Iterate from zero until the system says it has converged, or raise. Gives the solution and the count."""

    def failing_together(self) -> AbstractContextManager[None]:
        """A block in which one rank's exception ends every rank, where they would otherwise wait for it."""
        return nullcontext()

    def part(self, whole: np.ndarray) -> np.ndarray:
        """A view of this rank's part of a vector."""
        return whole.reshape(self.size, -1)[self.rank]

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Replace `values` by their sum over the ranks."""
        return values

    def max(self, values: np.ndarray) -> np.ndarray:
        """Replace `values` by their maximum over the ranks."""
        return values

    def gather(self, whole: np.ndarray) -> np.ndarray:
        """Fill in the other ranks' parts of a vector."""
        return whole

    def exchange(self, item: Item) -> list[Item]:
        """Every rank's item, in order of rank."""
        return [item]

    def sum_part(self, whole: np.ndarray) -> np.ndarray:
        """This rank's part of the sum of every rank's `whole`, which is used as scratch."""
        return whole
