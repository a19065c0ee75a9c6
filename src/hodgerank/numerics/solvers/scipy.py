"""SciPy's conjugate gradients, on one process."""

from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from hodgerank.errors import ConvergenceError
from hodgerank.numerics.solvers.interface import LinearSystem, Solver


class _Converged(Exception):
    """Stops SciPy's `cg`, which accepts no custom stopping test."""


def _operator(apply: Callable[[np.ndarray, np.ndarray], None], size: int) -> LinearOperator:
    out = np.empty(size)

    def matvec(x: np.ndarray) -> np.ndarray:
        apply(x, out)
        return out

    return LinearOperator((size, size), matvec, dtype=float)


class ScipySolver(Solver):
    name = "scipy"

    def solve(
        self, system: LinearSystem, rhs: np.ndarray, max_iterations: int
    ) -> tuple[np.ndarray, int]:
        iterations = 0
        solution = np.zeros_like(rhs)

        def record(x: np.ndarray) -> None:
            nonlocal iterations, solution
            iterations += 1
            solution = x

        def precondition(residual: np.ndarray, out: np.ndarray) -> None:
            if system.check_and_precondition(solution, residual, out):
                raise _Converged

        matrix = _operator(system.multiply, len(rhs))
        preconditioner = _operator(precondition, len(rhs))
        try:
            cg(matrix, rhs, rtol=0, maxiter=max_iterations, M=preconditioner, callback=record)
        except _Converged:
            return solution, iterations
        raise ConvergenceError(f"conjugate gradients did not converge in {iterations} iterations")
