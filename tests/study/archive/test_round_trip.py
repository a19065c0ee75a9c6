"""A real study is archived from an untidy checkout, and reproduced elsewhere."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml
from offline import require_isolation, run_offline

from hodgerank.contests.simulator import simulate
from hodgerank.io.tables import write_csv
from hodgerank.numerics.jit.decorator import _cache_folders
from hodgerank.numerics.solvers import petsc_installed

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("archive")]

ROOT = Path(__file__).parents[3]
SECRET = "hunter2"
CONFIG = {
    "train": ["2020-07-01", "2020-08-31"],
    "holdout": ["2020-09-01", "2020-10-15"],
    "seed": 7,
    "bootstrap": 200,
}
STRAYS = (
    ".env",
    ".git/credentials",
    "envs/.condarc",
    "profiles/slurm/config.yaml",
    "src/hodgerank/secrets.py",
    "src/hodgerank/cli/tokens.txt",
    "src/hodgerank/study/report/templates/saved.html",
    "workflow/rules/mine.smk",
    "data/notes.txt",
    "results/mine.csv",
)


def run(command, folder, **variables):
    return subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, timeout=900
    )


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    """Copies of the package share its compiled kernels, and scontrol searches no network."""
    cache = tmp_path_factory.mktemp("cache")
    known = _cache_folders()[0]
    if known.is_dir():
        shutil.copytree(known, cache / "hodgerank", ignore=shutil.ignore_patterns(".partial-*"))
    (cache / "slurm.conf").touch()
    return {"NUMBA_CACHE_DIR": str(cache), "SLURM_CONF": str(cache / "slurm.conf")}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory, require):
    require(shutil.which("git"), "git is not installed")
    folder = tmp_path_factory.mktemp("home") / f"{SECRET} checkout"
    for name in ("src", "workflow", "profiles", "envs"):
        shutil.copytree(
            ROOT / name,
            folder / name,
            ignore=shutil.ignore_patterns(".env*", "packed-*", "__pycache__"),
        )
    shutil.copy(ROOT / "Snakefile", folder)
    for command in (["git", "init"], ["git", "add", "--all"]):
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
    for name in (*STRAYS, "config.yaml"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(f"# password: {SECRET}\nwindow_days: 365\n")
    write_csv(simulate(seed=1, years=0.8, horses=600), folder / "data" / "races.csv")
    paths = {"results": str(folder / "data"), "outdir": str(folder / "results")}
    (folder / "mine.yaml").write_text(yaml.safe_dump(CONFIG | paths))
    return folder


@pytest.fixture(scope="module")
def archived(checkout, variables):
    """Archive the study, and give the files in the archive by name."""

    def archive(*options):
        command = [sys.executable, "-m", "hodgerank", "study", "mine.yaml", "archive"]
        command += ["--cores", "1", *options]
        private = {
            "API_TOKEN": SECRET,
            "PIP_INDEX_URL": f"https://ann:{SECRET}@registry.invalid/simple",
        }
        done = run(command, checkout, PYTHONPATH=str(checkout / "src"), **private, **variables)
        assert done.returncode == 0, done.stderr
        with tarfile.open(checkout / "results" / "archive.tar.gz") as tar:
            headers = {(member.type, member.uname, member.uid) for member in tar}
            assert headers == {(tarfile.REGTYPE, "", 0)}
            return {member.name.partition("/")[2]: tar.extractfile(member).read() for member in tar}

    return archive


@pytest.fixture(scope="module")
def members(archived, checkout):
    whole = archived()
    # Other tests archive anew.
    shutil.copy(checkout / "results" / "archive.tar.gz", checkout.with_name("whole.tar.gz"))
    return whole


def unpack(archive, folder):
    subprocess.run(["tar", "-xzf", archive], cwd=folder, check=True)
    return folder / "hodgerank-archive"


def verdicts(done):
    return dict(line.split(",")[:2] for line in done.stdout.splitlines()[1:])


def test_the_archive_holds_the_study(checkout, members):
    manifest = json.loads(members["manifest.json"])
    sums = {
        name: hashlib.sha256(content).hexdigest()
        for name, content in members.items()
        if name != "manifest.json"
    }
    assert manifest["sha256"] == sums
    assert manifest["seeds"] == {"bootstrap": 7}
    assert members["inputs/races.csv"] == (checkout / "data" / "races.csv").read_bytes()
    for name in ("ratings.csv", "models.csv", "betting.csv", "report.html", "figures/gains.pdf"):
        assert members[f"outputs/{name}"] == (checkout / "results" / name).read_bytes()
    config = yaml.safe_load(members["config.yaml"])
    filled_in = {"window_days": 365, "decay_days": 180, "results": ["inputs/races.csv"]}
    assert config.items() >= (CONFIG | filled_in).items()
    code = [path for pattern in ("*.py", "templates/*") for path in (ROOT / "src").rglob(pattern)]
    assert {f"code/{path.relative_to(ROOT / 'src')}" for path in code} - members.keys() == set()

    environment = manifest["environment"]
    assert all(package["sha256"] for package in environment["conda"] + environment["pip"])
    if petsc_installed() and environment["conda"]:
        assert b"\npetsc=" in members["lock/conda.txt"]


def test_the_archive_holds_nothing_private(checkout, members):
    for name, content in members.items():
        for private in (SECRET, str(checkout.parent), f"{sys.prefix}/lib", "registry.invalid"):
            assert private.encode() not in name.encode() + content, name
        if name.startswith(("lock/", "manifest")):
            assert b"://" not in content, name
            assert b"microarch" not in content, name


def test_an_edited_table_is_packed_as_edited(checkout, members, archived):
    table = checkout / "results" / "counts.csv"
    edited = members["outputs/counts.csv"] + b"a note\n"
    table.write_bytes(edited)
    try:
        assert archived()["outputs/counts.csv"] == edited
    finally:
        table.write_bytes(members["outputs/counts.csv"])


def test_the_study_is_reproduced_in_a_rebuilt_environment(
    checkout, members, variables, require, tmp_path
):
    tools = (
        "micromamba",
        "mamba",
        "conda",
        os.environ.get("MAMBA_EXE", ""),
        os.environ.get("CONDA_EXE", ""),
    )
    require(
        not members["lock/conda.txt"] or any(map(shutil.which, tools)),
        "no micromamba, mamba or conda",
    )
    (tmp_path / "an empty folder").mkdir()
    folder = unpack(checkout.with_name("whole.tar.gz"), tmp_path / "an empty folder")
    command = ["hodgerank-archive/reproduce", "--cores", "1"]
    try:
        # conda is told that the processor has no AVX-512, whatever the builder's had.
        done = run(command, folder.parent, CONDA_OVERRIDE_ARCHSPEC="x86_64_v3", **variables)
    finally:
        shutil.rmtree(folder / ".env", ignore_errors=True)  # a gigabyte
    assert done.returncode == 0, done.stdout + done.stderr
    assert "building the archive's environment" in done.stderr
    assert done.stderr.endswith("Reproduced: every table matches.\n")
    tables = [
        name.removeprefix("outputs/")
        for name in members
        if name.startswith("outputs/") and ".csv" in name
    ]
    assert verdicts(done) == dict.fromkeys(["environment", *tables], "matches")


def test_with_its_environment_an_archive_needs_no_network_no_conda_and_no_home(
    checkout, members, archived, variables, require, petsc, tmp_path
):
    require_isolation(require)
    packed = archived("--config", "archive_environment=true")
    assert packed.keys() - members.keys() == {"environment.tar.gz"}
    folder = unpack(checkout / "results" / "archive.tar.gz", tmp_path)
    command = ["./reproduce", "--cores", "2", "--config", "ranks=2"]
    try:
        done = run_offline(command, folder, hidden=sys.prefix, scratch=tmp_path, **variables)
        installed = [path.name for path in folder.glob(".env/lib/python3.*/site-packages/*")]
        records = [path.read_text() for path in folder.glob(".env/conda-meta/*")]
    finally:
        shutil.rmtree(folder / ".env", ignore_errors=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert verdicts(done).keys() > {"environment", "ratings.csv"}
    assert set(verdicts(done).values()) == {"matches"}
    assert "rank 1 of 2" in next(folder.glob("rerun-*/logs/ratings/windows/*.log")).read_text()
    assert "numpy" in installed
    assert not {"pytest", "hodgerank"} & set(installed)
    assert records
    assert not [record for record in records if "://" in record or sys.prefix in record]


def test_an_input_that_was_left_out_is_asked_for_and_a_changed_one_is_reported(
    checkout, members, archived, variables, tmp_path
):
    without_inputs = archived("--config", "archive_inputs=false")
    assert members.keys() - without_inputs.keys() == {"inputs/races.csv"}
    folder = unpack(checkout / "results" / "archive.tar.gz", tmp_path)

    def reproduce():
        return run(
            ["./reproduce", "--cores", "1"], folder, HODGERANK_PYTHON=sys.executable, **variables
        )

    done = reproduce()
    assert done.returncode == 1
    assert "inputs/races.csv is not in the archive" in done.stderr
    assert hashlib.sha256(members["inputs/races.csv"]).hexdigest() in done.stderr

    runs = simulate(seed=1, years=0.8, horses=600)
    runs.loc[len(runs) // 2, "weight_lb"] += 20
    write_csv(runs, folder / "inputs" / "races.csv")
    done = reproduce()
    assert done.returncode == 1
    assert (
        verdicts(done).items() >= {"inputs/races.csv": "changed", "ratings.csv": "differs"}.items()
    )
    assert done.stderr.splitlines()[-1].startswith("NOT reproduced: inputs/races.csv changed")
