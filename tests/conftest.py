import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from hodgerank.numerics.solvers import open_solver, petsc_installed

# Snakemake's Slurm plugin calls scontrol when it is imported, which with no config would search the
# network.
os.environ["SLURM_CONF"] = os.devnull

SHARED = Path(os.environ.get("HODGERANK_SHARED", Path(__file__).parents[2] / "shared"))


@pytest.fixture(autouse=True)
def hearing_ctrl_c():
    """As in a terminal.

    A background job ignores the signal, and so does this process once it has run a command.
    """
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def require():
    """Skip a test whose real part is missing, with the reason. In CI nothing may be missing."""

    def check(available, reason):
        if not available:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return check


@pytest.fixture(scope="session")
def shared(require):
    """The folder of data sets and reference answers, which may not be redistributed with the
    project.
    """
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


@pytest.fixture(scope="session")
def sample_study(tmp_path_factory):
    """A folder of the manual's sample files, after `hodgerank study mine.yaml`.

    What that printed is in study.log.
    """
    from manual.samples import write_config, write_data

    folder = tmp_path_factory.mktemp("sample")
    write_data(folder)
    write_config(folder)
    with (folder / "study.log").open("w") as log:
        command = [sys.executable, "-P", "-m", "hodgerank", "study", "mine.yaml"]
        done = subprocess.run(command, cwd=folder, stdout=log, stderr=log)
    assert done.returncode == 0, (folder / "study.log").read_text()
    return folder


@pytest.fixture(scope="session")
def refitted(tmp_path_factory):
    """A finished study with every way for results to reach a forecast: a search, `form`, ranks and
    refits.
    """
    from form_studies import InProcess, ridden_races

    folder = tmp_path_factory.mktemp("refitted")
    search = {"decay_days": [15, 180], "ridge": [300, 0.5]}
    return InProcess(folder, ridden_races(), search=search, ranked="hodge", refit_days=21).run()
