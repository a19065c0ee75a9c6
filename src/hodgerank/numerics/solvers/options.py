"""Which of PETSc's options a solve can honour. They are named here without their prefix."""

import os
import re
from collections.abc import Iterable

from hodgerank.errors import InputError

PREFIX = "hodgerank_"
# Any other would replace the matrix-free solver's own preconditioner or stopping test, or would ask
# for the entries of a matrix that is never formed.
MATRIX_FREE = ("ksp_converged_reason", "ksp_max_it", "ksp_monitor", "ksp_view")
WRONG_SCALARS = (
    "this PETSc is not built for real, double-precision numbers: "
    "install one that is, or set solver to scipy"
)


def in_environment() -> list[str]:
    """Return the options in PETSC_OPTIONS. Those in a file are known only once PETSc is loaded."""
    given = os.environ.get("PETSC_OPTIONS", "").lower()
    return re.findall(rf"(?<!\S)-{PREFIX}(\S+)", given)


def needing_matrix(names: Iterable[str]) -> list[str]:
    """Return those of the options that only a solve on an assembled matrix can honour."""
    return [name for name in names if name.lower() not in MATRIX_FREE]


def spelt_out(names: Iterable[str]) -> str:
    return ", ".join(f"-{PREFIX}{name}" for name in names)


def refuse_without_matrix(names: Iterable[str]) -> None:
    unusable = needing_matrix(names)
    if unusable:
        raise InputError(
            f"a study forms no matrix and has its own stopping test, so it cannot honour PETSc's "
            f"{spelt_out(unusable)}: leave that out, or try it with `hodgerank solve`"
        )


def refuse_without_petsc() -> None:
    given = in_environment()
    if given:
        raise InputError(f"PETSC_OPTIONS has {spelt_out(given)}, but the solver is SciPy")
