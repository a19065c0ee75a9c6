"""PETSc's KSP on a matrix that is never formed, over all the ranks of the job."""

import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from mpi4py import MPI
from petsc4py import PETSc

from hodgerank.errors import ConvergenceError, HodgerankError, InputError
from hodgerank.numerics.solvers import options
from hodgerank.numerics.solvers.interface import Item, LinearSystem, Solver

log = logging.getLogger(__name__)
CHUNK_BYTES = 1 << 21
FAILURES = {
    code: name
    for name, code in vars(PETSc.KSP.ConvergedReason).items()
    if name.startswith("DIVERGED")
}

# PETSc takes over SIGPIPE on import, and would answer a closed pipe (`| head`) with a page of
# errors and MPI_Abort.
if threading.current_thread() is threading.main_thread():
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)


def given_options() -> list[str]:
    """Return the names of hodgerank's options in PETSc's database, wherever it read them."""
    return list(PETSc.Options(options.PREFIX).getAll())


def check_convergence(ksp: PETSc.KSP) -> int:
    """Return the number of iterations of the last solve, or raise `ConvergenceError`."""
    iterations = ksp.getIterationNumber()
    failure = FAILURES.get(ksp.getConvergedReason())
    if failure:
        raise ConvergenceError(f"PETSc did not converge in {iterations} iterations ({failure})")
    return iterations


@contextmanager
def refusing_bad_options() -> Iterator[None]:
    """Turn an error of PETSc's into an `InputError` of one line."""
    try:
        yield
    except PETSc.Error as error:
        # PETSc's message is a stack trace. Its last line is "[rank] cause".
        last_line = str(error).strip().splitlines()[-1]
        complaint = last_line.partition("] ")[2]
        raise InputError(f"PETSc cannot solve with these options: {complaint}") from None


class _Shell:
    """Adapts a function of arrays to a PETSc shell matrix (`mult`) or preconditioner (`apply`)."""

    def __init__(self, function: Callable[[np.ndarray, np.ndarray], None]) -> None:
        self.function = function

    def mult(self, owner: Any, x: PETSc.Vec, out: PETSc.Vec) -> None:
        self.function(x.array_r, out.array_w)

    apply = mult


class PetscSolver(Solver):
    name = "petsc"

    def __init__(self) -> None:
        # PETSc would solve in a converted copy, and leave the solution zero.
        if PETSc.ScalarType is not np.float64:
            raise InputError(options.WRONG_SCALARS)
        self.world = MPI.COMM_WORLD
        self.rank = self.world.rank
        self.size = self.world.size
        self._options = given_options()
        self._chunk = np.empty(CHUNK_BYTES, np.uint8)

    def needs_matrix(self) -> bool:
        return bool(options.needing_matrix(self._options))

    def solve(
        self, system: LinearSystem, rhs: np.ndarray, max_iterations: int
    ) -> tuple[np.ndarray, int]:
        options.refuse_without_matrix(self._options)
        solution = np.zeros_like(rhs)
        sizes = (len(rhs), len(rhs) * self.size)
        converged = False

        def precondition(residual: np.ndarray, out: np.ndarray) -> None:
            nonlocal converged
            converged = system.check_and_precondition(solution, residual, out)

        with ExitStack() as cleanup:
            product = _Shell(system.multiply)
            matrix = PETSc.Mat().createPython((sizes, sizes), product, comm=self.world)
            b = PETSc.Vec().createWithArray(rhs, sizes, comm=self.world)
            x = PETSc.Vec().createWithArray(solution, sizes, comm=self.world)
            ksp = PETSc.KSP().create(self.world)
            for created in (matrix, b, x, ksp):
                cleanup.callback(created.destroy)
            ksp.setOptionsPrefix(options.PREFIX)
            ksp.setOperators(matrix)
            ksp.setType(PETSc.KSP.Type.CG)
            # This norm costs nothing, and with it PETSc preconditions before each test.
            ksp.setNormType(PETSc.KSP.NormType.NATURAL)
            ksp.setTolerances(max_it=max_iterations)
            ksp.setConvergenceTest(lambda ksp, iteration, norm: converged)
            ksp.getPC().setType(PETSc.PC.Type.PYTHON)
            ksp.getPC().setPythonContext(_Shell(precondition))
            with refusing_bad_options():
                ksp.setFromOptions()
            ksp.solve(b, x)
            return solution, check_convergence(ksp)

    @contextmanager
    def abort_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if self.size == 1:
                raise
            expected = isinstance(error, HodgerankError | OSError)
            log.error("hodgerank: error on rank %d: %s", self.rank, error, exc_info=not expected)
            sys.stderr.flush()
            time.sleep(1)  # at an abort, mpiexec drops the output that it has not yet passed on
            self.world.Abort(1)

    def sum(self, values: np.ndarray) -> np.ndarray:
        return self._allreduce(values, MPI.SUM)

    def max(self, values: np.ndarray) -> np.ndarray:
        return self._allreduce(values, MPI.MAX)

    def allgather(self, vector: np.ndarray) -> np.ndarray:
        self.world.Allgather(MPI.IN_PLACE, vector)
        return vector

    def allgather_objects(self, item: Item) -> list[Item]:
        return self.world.allgather(item) if self.size > 1 else [item]

    def _allreduce(self, values: np.ndarray, operation: MPI.Op) -> np.ndarray:
        """Reduce in chunks, since MPI allocates a buffer of the message's size on every call."""
        flat = values.reshape(-1, copy=False)
        step = CHUNK_BYTES // values.itemsize
        for start in range(0, len(flat), step):
            self.world.Allreduce(MPI.IN_PLACE, flat[start : start + step], operation)
        return values

    def reduce_scatter(self, vector: np.ndarray) -> np.ndarray:
        """Sum in chunks that stay in the cache. MPI's own call allocates a whole vector."""
        parts = vector.reshape(self.size, -1)
        step = CHUNK_BYTES // vector.itemsize
        for shift in range(1, self.size):
            destination = (self.rank + shift) % self.size
            source = (self.rank - shift) % self.size
            for start in range(0, parts.shape[1], step):
                own = parts[self.rank, start : start + step]
                sent = parts[destination, start : start + step]
                received = self._chunk.view(vector.dtype)[: len(own)]
                self.world.Sendrecv(sent, destination, recvbuf=received, source=source)
                own += received
        return parts[self.rank]
