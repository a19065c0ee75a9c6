"""PETSc's KSP on an assembled AIJ matrix, with whatever method and preconditioner a user names."""

import logging
from contextlib import ExitStack

import numpy as np
import scipy.sparse as sp
from mpi4py import MPI
from petsc4py import PETSc

from hodgerank.errors import InputError
from hodgerank.numerics.solvers import options
from hodgerank.numerics.solvers.petsc import (
    check_convergence,
    given_options,
    refusing_bad_options,
)

log = logging.getLogger(__name__)

RELATIVE_TOLERANCE = 1e-10
MAX_ITERATIONS = 20_000
LARGE_RESIDUAL = 1e-3


def own_rows(size: int) -> slice:
    """Return this rank's share of a matrix's rows."""
    world = MPI.COMM_WORLD
    return slice(size * world.rank // world.size, size * (world.rank + 1) // world.size)


def solve_assembled(rows: sp.csr_array, rhs: np.ndarray, stage: str) -> tuple[np.ndarray, int]:
    """Solve a symmetric positive definite system. Collective.

    Unless the options say otherwise, this is conjugate gradients with Jacobi's preconditioner.

    Args:
        rows, rhs: The `own_rows` of the matrix and of the right-hand side.
        stage: The solve's name, in the log and in PETSc's `-log_view`.

    Returns:
        The whole solution, on every rank, and the number of iterations.

    Raises:
        InputError: If PETSc refuses an option, or has no use for one.
        ConvergenceError: If the method fails.
    """
    with ExitStack() as cleanup:
        cleanup.enter_context(PETSc.Log.Stage(stage))
        matrix = _aij_matrix(rows)
        x, b = matrix.createVecs()
        residual = b.duplicate()
        ksp = PETSc.KSP().create(MPI.COMM_WORLD)
        for created in (matrix, x, b, residual, ksp):
            cleanup.callback(created.destroy)
        b.array[:] = rhs
        ksp.setOptionsPrefix(options.PREFIX)
        ksp.setOperators(matrix)
        ksp.setType(PETSc.KSP.Type.CG)
        ksp.getPC().setType(PETSc.PC.Type.JACOBI)
        ksp.setTolerances(rtol=RELATIVE_TOLERANCE, max_it=MAX_ITERATIONS)
        with refusing_bad_options():
            ksp.setFromOptions()
            ksp.solve(b, x)
        _refuse_unused_options()
        iterations = check_convergence(ksp)

        # A method may stop on some other measure, or on none.
        matrix.mult(x, residual)
        residual.axpy(-1, b)
        relative = residual.norm() / (b.norm() or 1)
        if MPI.COMM_WORLD.rank == 0:
            method = f"{ksp.getType()} with {ksp.getPC().getType()}"
            outcome = f"iterations {iterations}, relative residual {relative:.1e}"
            log.info("%s: %s; %s", stage, method, outcome)
            if relative > LARGE_RESIDUAL:
                log.warning("%s: that residual is large, so the ratings may be far out.", stage)
        return np.concatenate(MPI.COMM_WORLD.allgather(x.array_r)), iterations


def _aij_matrix(rows: sp.csr_array) -> PETSc.Mat:
    rows.sort_indices()
    starts = rows.indptr.astype(PETSc.IntType, copy=False)
    columns = rows.indices.astype(PETSc.IntType, copy=False)
    sizes = rows.shape  # this rank's rows, and those of all the ranks
    entries = (starts, columns, rows.data)
    matrix = PETSc.Mat().createAIJ((sizes, sizes), csr=entries, comm=MPI.COMM_WORLD)
    matrix.setOption(PETSc.Mat.Option.SPD, True)
    return matrix


def _refuse_unused_options() -> None:
    """PETSc itself passes over a misspelt option. Some are read on only one rank."""
    database = PETSc.Options()
    if not hasattr(database, "used"):  # the PETSc of many sites is older than this call
        return
    unused_here = {name for name in given_options() if not database.used(options.PREFIX + name)}
    unused = set.intersection(*MPI.COMM_WORLD.allgather(unused_here))
    if unused:
        raise InputError(f"PETSc had no use for {options.spelt_out(sorted(unused))}")
