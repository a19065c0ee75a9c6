"""A PETSc that is not built for real doubles is refused. The installed one is made to look so."""

import numpy as np
import pytest

from hodgerank.errors import InputError
from hodgerank.numerics.solvers import check_solver, open_solver

REFUSAL = r"^this PETSc is not built for real, double-precision numbers[^\n]*$"


@pytest.mark.parametrize("scalar", [np.complex128, np.float32, np.longdouble])
def test_a_job_refuses_a_library_with_other_scalars(petsc, monkeypatch, scalar):
    monkeypatch.setattr("petsc4py.PETSc.ScalarType", scalar)
    with pytest.raises(InputError, match=REFUSAL), open_solver():
        pass


@pytest.mark.parametrize("option", ["COMPLEX", "REAL_SINGLE", "REAL___FLOAT128"])
def test_a_study_refuses_it_by_its_header_before_any_job(petsc, monkeypatch, tmp_path, option):
    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "petscconf.h").write_text(
        f"#define PETSC_USE_LOG 1\n#define PETSC_USE_{option} 1\n"
    )
    monkeypatch.setattr("petsc4py.get_config", lambda: {"PETSC_DIR": str(tmp_path)})
    with pytest.raises(InputError, match=REFUSAL):
        check_solver("petsc", ranks=1)
    with open_solver("scipy") as solver:
        assert solver.name == "scipy"
