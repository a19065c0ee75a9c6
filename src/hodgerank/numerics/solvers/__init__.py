"""Conjugate gradients and the collectives that they need, on PETSc and MPI or on SciPy."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from hodgerank.errors import InputError

if TYPE_CHECKING:
    from hodgerank.numerics.solvers.interface import Solver

SolverName = Literal["auto", "petsc", "scipy"]
WRONG_SCALARS = "this PETSc is not built for real, double-precision numbers: install one that is, or set solver to scipy"


def petsc_installed() -> bool:
    return all(find_spec(module) for module in ("petsc4py", "mpi4py"))


def choose_solver(name: SolverName, ranks: int | None) -> SolverName:
    """Return `petsc` or `scipy` for the arguments of `open_solver`, without starting MPI.

    Raises:
        InputError: If PETSc is needed but missing, or its header shows that it has the wrong type of scalar.
    """
    if name == "scipy" or not petsc_installed():
        if name == "petsc":
            raise InputError(
                "the solver 'petsc' needs PETSc: use envs/run, or install hodgerank[mpi]"
            )
        if ranks not in (None, 1):
            raise InputError(
                f"{ranks} ranks need PETSc, but the solver is SciPy: use envs/run, or install hodgerank[mpi]"
            )
        return "scipy"
    import petsc4py.lib

    header = Path(
        petsc4py.get_config()["PETSC_DIR"],
        petsc4py.lib.getPathArchPETSc()[1] or "",
        "include/petscconf.h",
    )
    with suppress(OSError):  # `PetscSolver` checks the loaded library too
        if re.search(
            rb"#define PETSC_USE_(COMPLEX|REAL_(SINGLE|__FLOAT128|__FP16))\s", header.read_bytes()
        ):
            raise InputError(WRONG_SCALARS)
    return "petsc"


@contextmanager
def open_solver(name: SolverName = "auto", ranks: int | None = None) -> Iterator["Solver"]:
    """Yield this job's solver. An exception on one rank inside the block aborts every rank.

    Args:
        name: `auto` chooses PETSc if it is installed, and SciPy otherwise.
        ranks: The number of processes that the solver must span, or None for any.
    """
    solver: Solver
    if choose_solver(name, ranks) == "petsc":
        from hodgerank.numerics.solvers.petsc import PetscSolver

        solver = PetscSolver()
    else:
        from hodgerank.numerics.solvers.scipy import ScipySolver

        solver = ScipySolver()
    with solver.abort_on_error():
        if ranks not in (None, solver.size):
            raise InputError(
                f"{ranks} ranks were asked for, but the MPI communicator has {solver.size}: the launcher (mpiexec, or "
                "srun and its --mpi option) does not match the MPI library that PETSc was built with"
            )
        yield solver
