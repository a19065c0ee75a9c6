import os
from pathlib import Path

import pytest

from hodgerank.solvers import open_solver, petsc_installed

SHARED = Path(os.environ.get("HODGERANK_SHARED", Path(__file__).parents[2] / "shared"))


@pytest.fixture(scope="session")
def require():
    """Skip a test whose real part is missing, with the reason. In CI nothing may be missing."""

    def check(available, reason):
        if not available:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return check


@pytest.fixture(scope="session")
def shared(require):
    """The folder of data sets and reference answers, which may not be redistributed with the project."""
    require(SHARED.is_dir(), f"no reference data at {SHARED} (set HODGERANK_SHARED)")
    return SHARED


@pytest.fixture(scope="session")
def petsc(require):
    require(petsc_installed(), "PETSc is not installed")


@pytest.fixture(params=["petsc", "scipy"])
def solver(request):
    if request.param == "petsc":
        request.getfixturevalue("petsc")
    with open_solver(request.param) as opened:
        yield opened
