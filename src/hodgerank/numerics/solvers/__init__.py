"""Conjugate gradients and the collectives that they need, on PETSc and MPI or on SciPy.

The back ends are imported only when one is opened: `--help` must load no numerical library, and
importing PETSc starts MPI.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from hodgerank.errors import InputError
from hodgerank.numerics.solvers import options

if TYPE_CHECKING:
    from hodgerank.numerics.solvers.interface import Solver

SolverName = Literal["auto", "petsc", "scipy"]
OTHER_SCALARS = re.compile(rb"#define PETSC_USE_(COMPLEX|REAL_(SINGLE|__FLOAT128|__FP16))\s")
HOW_TO_GET_PETSC = "use envs/run, or install hodgerank[mpi]"


def petsc_installed() -> bool:
    return all(find_spec(module) for module in ("petsc4py", "mpi4py"))


def check_solver(name: SolverName, ranks: int | None) -> None:
    """Refuse, before any job and without starting MPI, a solver that a study could not use.

    Args:
        name, ranks: As for `open_solver`.

    Raises:
        InputError: If `choose_solver` does, or PETSC_OPTIONS has an option of hodgerank's that the
            solver would not honour.
    """
    if choose_solver(name, ranks) == "petsc":
        options.refuse_without_matrix(options.in_environment())
    else:
        options.refuse_without_petsc()


def choose_solver(name: SolverName, ranks: int | None) -> SolverName:
    """Return `petsc` or `scipy` for the arguments of `open_solver`, without starting MPI.

    Raises:
        InputError: If PETSc is needed but missing, or its header shows the wrong type of scalar.
    """
    if name != "scipy" and petsc_installed():
        _check_petsc_header()
        return "petsc"
    if name == "petsc":
        raise InputError(f"the solver 'petsc' needs PETSc: {HOW_TO_GET_PETSC}")
    if ranks not in (None, 1):
        raise InputError(f"{ranks} ranks need PETSc, but the solver is SciPy: {HOW_TO_GET_PETSC}")
    return "scipy"


def _check_petsc_header() -> None:
    import petsc4py.lib

    folder = petsc4py.get_config()["PETSC_DIR"]
    architecture = petsc4py.lib.getPathArchPETSc()[1] or ""
    header = Path(folder, architecture, "include/petscconf.h")
    with suppress(OSError):  # `PetscSolver` checks the loaded library too
        if OTHER_SCALARS.search(header.read_bytes()):
            raise InputError(options.WRONG_SCALARS)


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
                f"{ranks} ranks were asked for, but the MPI communicator has {solver.size}: "
                "the launcher (mpiexec, or srun and its --mpi option) does not match "
                "the MPI library that PETSc was built with"
            )
        yield solver


def end_mpi() -> None:
    """Finalise PETSc and MPI, if they were started, where Python's own exit will not.

    PETSc then prints its `-log_view`, and MPI deletes its file in /dev/shm.
    """
    petsc = sys.modules.get("petsc4py.PETSc")
    mpi = sys.modules.get("mpi4py.MPI")
    if petsc:
        petsc._finalize()
    if mpi and mpi.Is_initialized() and not mpi.Is_finalized():
        mpi.Finalize()
