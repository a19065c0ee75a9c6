"""PETSc's options work or are refused, and its own solvers check the matrix-free one."""

import os
import subprocess
import sys
from contextlib import contextmanager
from datetime import date

import numpy as np
import pandas as pd
import pytest
from complexes import random_complex
from numpy.testing import assert_allclose, assert_array_equal

from hodgerank.cli import main
from hodgerank.errors import ConvergenceError, InputError
from hodgerank.numerics.laplacian.assembled import rate_assembled
from hodgerank.numerics.laplacian.reweighting import rate_complex
from hodgerank.numerics.solvers import check_solver, open_solver
from hodgerank.ratings.windows.complexes import write_complex
from hodgerank.ratings.windows.parameters import RatingParameters

RATINGS = ("hodge", "local", "global", "unweighted")
# The first has many triangles, and the second has many components and vertices with no edge.
DENSE = {"vertices": 300, "comparisons": 6000}
SPARSE = {"vertices": 500, "comparisons": 400}


@contextmanager
def petsc_options(**given):
    """Put options in the database of the loaded PETSc, as a file of options would."""
    from petsc4py import PETSc

    database = PETSc.Options("hodgerank_")
    for name, value in given.items():
        database[name] = value
    try:
        with open_solver("petsc") as solver:
            yield solver
    finally:
        for name in given:
            del database[name]


def rated(rate, whole, **options):
    with petsc_options(**options) as solver:
        return rate(whole, RATINGS, solver, floor=0.5, passes=2, tolerance=2e-5)


@pytest.mark.parametrize("size", [DENSE, SPARSE], ids=["dense", "sparse"])
@pytest.mark.parametrize(
    ("method", "preconditioner"),
    [("preonly", "cholesky"), ("cg", "jacobi"), ("cg", "gamg"), ("gmres", "hypre")],
)
def test_petscs_own_solvers_agree_with_the_matrix_free_one(petsc, size, method, preconditioner):
    whole = random_complex(1, **size)
    fast = rated(rate_complex, whole)
    assembled = rated(rate_assembled, whole, ksp_type=method, pc_type=preconditioner)
    for name in RATINGS:
        assert_allclose(assembled.scores[name], fast.scores[name], rtol=0, atol=5e-5, err_msg=name)
    order = np.arange(whole.vertices)
    assert_array_equal(assembled.components(0, order), fast.components(0, order))
    assert_allclose(assembled.cyclicity, fast.cyclicity, rtol=1e-5)


def test_the_tolerance_is_honoured(petsc):
    whole = random_complex(1, **DENSE)
    loose = rated(rate_assembled, whole, ksp_rtol=1e-2)
    tight = rated(rate_assembled, whole, ksp_rtol=1e-8)
    assert 0 < loose.iterations < tight.iterations / 2


@pytest.mark.parametrize(
    ("options", "error", "complaint"),
    [
        ({"pc_type": "magic"}, InputError, "^PETSc cannot solve [^\n]* PC type magic$"),
        ({"pc_typo": "gamg"}, InputError, "^PETSc had no use for -hodgerank_pc_typo$"),
        ({"ksp_max_it": 1}, ConvergenceError, "did not converge in 1 iterations"),
    ],
)
def test_options_that_do_not_work_are_one_error(petsc, options, error, complaint):
    with pytest.raises(error, match=complaint):
        rated(rate_assembled, random_complex(1), **options)


def test_a_bad_value_is_one_error_in_the_matrix_free_solver(petsc):
    with pytest.raises(InputError, match=r"^PETSc cannot solve [^\n]*1e4[^\n]*$"):
        rated(rate_complex, random_complex(1), ksp_max_it="1e4")


@pytest.mark.parametrize(("preconditioner", "warns"), [("jacobi", True), ("cholesky", False)])
def test_a_method_that_does_not_solve_is_warned_of(petsc, caplog, preconditioner, warns):
    rated(rate_assembled, random_complex(1, **DENSE), ksp_type="preonly", pc_type=preconditioner)
    assert ("may be far out" in caplog.text) == warns


def test_the_matrix_free_solver_refuses_options_that_came_from_a_file(petsc):
    with pytest.raises(InputError, match="cannot honour PETSc's -hodgerank_pc_type"):
        rated(rate_complex, random_complex(1), pc_type="jacobi")


@pytest.mark.parametrize("option", ["pc_type hypre", "ksp_type gmres", "ksp_rtol 1e-3"])
def test_a_study_refuses_what_it_cannot_honour(petsc, monkeypatch, option):
    monkeypatch.setenv("PETSC_OPTIONS", f"-log_view -hodgerank_ksp_view -hodgerank_{option}")
    with pytest.raises(InputError, match=f"^[^\n]* PETSc's -hodgerank_{option.split()[0]}:[^\n]*$"):
        check_solver("auto", 1)


def test_a_study_takes_options_that_only_watch_but_not_on_scipy(petsc, monkeypatch):
    monkeypatch.setenv("PETSC_OPTIONS", "-log_view -pc_type lu -hodgerank_ksp_view")
    check_solver("auto", 1)
    with pytest.raises(InputError, match="has -hodgerank_ksp_view, but the solver is SciPy"):
        check_solver("scipy", 1)


def test_the_study_command_refuses_before_any_job(petsc, tmp_path):
    (tmp_path / "mine.yaml").write_text("outdir: results\n")
    done = subprocess.run(
        [sys.executable, "-m", "hodgerank", "study", "mine.yaml"],
        cwd=tmp_path,
        env=os.environ | {"PETSC_OPTIONS": "-hodgerank_pc_type jacobi"},
        capture_output=True,
        text=True,
    )
    assert done.returncode != 0
    assert "cannot honour PETSc's -hodgerank_pc_type" in done.stderr.splitlines()[-1]
    assert not list(tmp_path.glob("results/logs/rat*"))


@pytest.fixture
def stored(tmp_path):
    whole = random_complex(2, **DENSE)
    names = np.array([f"h{number:03}" for number in range(whole.vertices)], object)
    parameters = RatingParameters(ratings=RATINGS)
    write_complex(tmp_path / "window.h5", date(2024, 1, 1), names, whole, parameters)
    return str(tmp_path / "window.h5")


def test_solve_runs_a_users_solver_on_a_distributed_matrix(petsc, stored, tmp_path):
    assert main(["solve", stored, "-o", str(tmp_path / "fast.csv")]) == 0
    options = "-hodgerank_ksp_type minres -hodgerank_pc_type gamg -hodgerank_ksp_view -log_view"
    done = subprocess.run(
        ["mpiexec", "-n", "2", sys.executable, "-m", "hodgerank", "solve", stored, "-o", "own.csv"],
        cwd=tmp_path,
        env=os.environ | {"PETSC_OPTIONS": options},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("local: minres with gamg; iterations") == 1
    assert "type: mpiaij" in done.stdout
    local_stage = done.stdout.partition("Event Stage 3: local")[2].partition("---")[0]
    [products] = [line.split() for line in local_stage.splitlines() if line.startswith("MatMult ")]
    assert float(products[5]) > 0  # PETSc counts no flops in a shell matrix
    own = pd.read_csv(tmp_path / "own.csv")
    pd.testing.assert_frame_equal(own, pd.read_csv(tmp_path / "fast.csv"), rtol=0, atol=5e-5)


def test_solve_on_scipy_refuses_petscs_options(stored, monkeypatch, capsys):
    monkeypatch.setenv("PETSC_OPTIONS", "-hodgerank_pc_type gamg")
    assert main(["solve", stored, "--solver", "scipy"]) == 1
    assert "-hodgerank_pc_type, but the solver is SciPy" in capsys.readouterr().err
