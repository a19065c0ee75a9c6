"""Conjugate gradients and the few collectives that go with them, on PETSc and MPI or on SciPy."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal

from hodgerank.errors import InputError

if TYPE_CHECKING:
    from hodgerank.solvers.interface import Solver

SolverName = Literal["auto", "petsc", "scipy"]


def petsc_installed() -> bool:
    return all(find_spec(module) for module in ("petsc4py", "mpi4py"))


@contextmanager
def open_solver(name: SolverName = "auto", ranks: int | None = None) -> Iterator["Solver"]:
    """The solver of this job, PETSc wherever it is installed. `ranks` is how many processes it must span."""
    solver: Solver
    if name == "petsc" and not petsc_installed():
        raise InputError("the solver 'petsc' needs petsc4py and mpi4py: use envs/run, or install hodgerank[mpi]")
    if name != "scipy" and petsc_installed():
        from hodgerank.solvers.petsc import PetscSolver

        solver = PetscSolver()
    else:
        from hodgerank.solvers.scipy import ScipySolver

        if ranks not in (None, 1):
            raise InputError(f"{ranks} ranks need PETSc; SciPy solves on one")
        solver = ScipySolver()
    with solver.failing_together():
        if ranks not in (None, solver.size):
            raise InputError(
                f"{ranks} ranks were asked for, but the MPI communicator has {solver.size}: the launcher (mpiexec, or "
                "srun and its --mpi option) does not match the MPI library that PETSc was built with"
            )
        yield solver
