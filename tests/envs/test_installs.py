"""The package as a newcomer gets it: by pip, into a new venv, with no compiler or checkout."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from manual.samples import write_config, write_data
from packaging.requirements import Requirement
from studies import ROOT

from hodgerank.study.archive.compare import differences

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("newcomer")]

# All that pip and the workflow may call.
PROGRAMS = ("bash", "cp", "git", "mv", "tee", "which")
# The oldest that the package allows, where the system has it, as Debian 12 does.
OLDEST_PYTHON = shutil.which("python3.11", path=os.defpath) or sys.executable
NOT_SOURCE = shutil.ignore_patterns(
    ".git", ".env*", "packed-*", ".*_cache", "__pycache__", ".snakemake"
)


@pytest.fixture(scope="module")
def run(tmp_path_factory, require):
    """The first install compiles its kernels from nothing, and the second finds them cached."""
    require(shutil.which("git"), "git is not installed")
    tools, kernels = tmp_path_factory.mktemp("tools"), tmp_path_factory.mktemp("kernels")
    for name in PROGRAMS:
        (tools / name).symlink_to(shutil.which(name))
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PYTHON", "CONDA"))
    }
    variables = kept | {
        "PATH": str(tools),
        "CC": "none",
        "CXX": "none",
        "NUMBA_CACHE_DIR": str(kernels),
    }

    def run_in(folder, *command):
        done = subprocess.run(
            command, cwd=folder, env=variables, capture_output=True, text=True, timeout=900
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run_in


def from_a_wheel(run, clone):
    run(clone, sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", ".")
    return next(clone.glob("dist/hodgerank-*-py3-none-any.whl"))


def from_a_git_url(run, clone):
    run(clone, "git", "init")
    run(clone, "git", "add", "--all")
    author = ("-c", "user.name=test", "-c", "user.email=")
    run(clone, "git", *author, "commit", "--no-gpg-sign", "--no-verify", "-m", "All")
    return f"git+{clone.as_uri()}"


def lowest_versions():
    """Pin each dependency to the lowest release that pyproject.toml allows."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = []
    for requirement in map(Requirement, project["dependencies"]):
        [lowest] = [bound.version for bound in requirement.specifier if bound.operator == ">="]
        pins.append(f"{requirement.name}=={lowest}")
    return pins


@pytest.mark.parametrize(
    ("source", "python", "pins"),
    [(from_a_wheel, sys.executable, []), (from_a_git_url, OLDEST_PYTHON, lowest_versions())],
    ids=["a wheel, with the latest versions", "a git URL, with the lowest"],
)
def test_an_installed_package_runs_a_study_and_ranks(
    source, python, pins, run, sample_study, tmp_path
):
    clone = tmp_path / "clone"
    venv = tmp_path / "venv"
    home = tmp_path / "my study"
    shutil.copytree(ROOT, clone, symlinks=True, ignore=NOT_SOURCE)
    run(tmp_path, python, "-m", "venv", "--without-pip", venv)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin" / "python"]
    run(tmp_path, *pip, "install", "--no-compile", source(run, clone), *pins)
    shutil.rmtree(clone)

    home.mkdir()
    write_data(home)
    hodgerank = venv / "bin" / "hodgerank"
    run(home, hodgerank, "init", "new.yaml")
    assert (home / "new.yaml").read_bytes() == (ROOT / "config.yaml").read_bytes()
    assert len(list(venv.glob("lib/*/site-packages/hodgerank/bundled/profiles/*/config.yaml"))) == 2

    write_config(home)
    assert "The report is results/report.html" in run(home, hodgerank, "study", "mine.yaml").stderr
    assert "with scipy" in next(home.glob("results/logs/ratings/windows/*.log")).read_text()
    for table in ("ratings.csv", "models.csv", "betting.csv"):
        assert differences(sample_study / "results" / table, home / "results" / table) == []

    (home / "pairs.csv").write_text("a,b,margin\nAyr,Bath,1\nBath,Cork,1\n")
    ranked = run(home, hodgerank, "rank", "pairs.csv").stdout
    rows = [",".join(line.split(",")[:4]) for line in ranked.splitlines()]
    assert rows == ["item,score,rank,component", "Ayr,1,1,0", "Bath,0,2,0", "Cork,-1,3,0"]
