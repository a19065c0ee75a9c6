"""Ctrl-C, sent as a terminal sends it: to every process of the command."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from local_slurm import wait_until

from hodgerank.cli._interrupts import interruptible
from hodgerank.study.archive.lock import Lock
from hodgerank.study.archive.manifest import Manifest

pytestmark = pytest.mark.xdist_group("newcomer")

HODGERANK = [sys.executable, "-P", "-m", "hodgerank"]
RESUMING = ["Finished jobs are kept: the same command goes on from them.", "hodgerank: interrupted"]


@pytest.fixture
def folder(sample_study, tmp_path):
    return shutil.copytree(sample_study, tmp_path / "study", symlinks=True)


def interrupted(folder, words, event, name, send=os.killpg, launcher=()):
    """The lines that the command printed. It must end by itself."""
    marker = folder.with_name("stalled")
    stall = {"STALL_EVENT": event, "STALL_NAME": name, "STALL_MARKER": str(marker)}
    variables = os.environ | stall | {"PYTHONPATH": str(Path(__file__).with_name("stall"))}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(
        [*launcher, *HODGERANK, *words], cwd=folder, env=variables, start_new_session=True, **pipes
    ) as process:
        try:
            wait_until(
                lambda: marker.exists() or process.poll() is not None, "the command to stall"
            )
            assert marker.exists(), process.stdout.read()
            send(process.pid, signal.SIGINT)
            printed, _ = process.communicate(timeout=120)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 130 or (launcher and process.returncode), printed
    assert "Traceback" not in printed
    return printed.splitlines()


def contents(folder):
    return {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and ".snakemake" not in path.parts
    }


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("init new.yaml", "new.yaml"),
        ("rank games.csv -o old.csv", "old.csv"),
        ("decompose games.csv --plot parts.svg", "parts.svg"),
        ("consensus games.csv --rule borda --json -o old.csv", "old.csv"),
        ("check races.csv -o old.csv", "old.csv"),
        ("simulate --years 0.1 -o races.csv.gz", "races.csv.gz"),
        ("solve results/complexes/2020-07-26.h5 -o old.csv", "old.csv"),
        ("predict mine.yaml card.csv -o old.csv", "old.csv"),
    ],
)
def test_a_command_that_is_writing_changes_no_file(folder, command, name):
    (folder / "old.csv").write_text("kept\n")
    before = contents(folder)
    words = command.split()
    assert interrupted(folder, words, "os.rename", name)[-1] == "hodgerank: interrupted"
    assert contents(folder) == before


def test_mpi_ranks_end_together_with_no_traceback(petsc, folder):
    before, mpiexec = contents(folder), [Path(sys.executable).with_name("mpiexec"), "-n", "2"]
    solve = ["solve", "results/complexes/2020-07-26.h5", "-o", "new.csv"]
    interrupted(folder, solve, "os.rename", "new.csv", launcher=mpiexec)
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("words", "status"), [("init new.yaml", 0), ("rank missing.csv", 1), ("rank", 2)]
)
def test_a_command_that_has_ended_keeps_its_status_and_shows_no_traceback(tmp_path, words, status):
    """Python takes a while to close, and an MPI rank waits there for the others."""
    program = "import atexit, runpy, signal; "
    program += "atexit.register(lambda: signal.raise_signal(signal.SIGINT)); "
    program += "runpy.run_module('hodgerank', run_name='__main__')"
    done = subprocess.run(
        [sys.executable, "-c", program, *words.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == status
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("event", "name", "send"),
    [("import", "snakemake.cli", os.killpg), ("open", "races.csv", os.kill)],
)
def test_a_study_that_is_starting_changes_no_file(folder, event, name, send):
    """The second is signalled as a supervising program would: the command alone."""
    before = contents(folder)
    assert interrupted(folder, ["study", "mine.yaml"], event, name, send)[-2:] == RESUMING
    assert contents(folder) == before


def test_an_interrupted_reproduction_gives_no_verdict_and_keeps_the_archive(tmp_path):
    (folder := tmp_path / "archive").mkdir()
    (folder / "config.yaml").write_text("seed: 7\n")
    lock = Lock(platform="", python="", conda=[], pip=[])
    manifest = Manifest(
        hodgerank="0", created="", solver="scipy", seeds={}, sha256={}, environment=lock
    )
    (folder / "manifest.json").write_text(manifest.model_dump_json())
    before = contents(folder)
    printed = interrupted(folder, ["reproduce", "."], "import", "snakemake.cli")
    assert printed[-1] == "hodgerank: interrupted"
    assert not [line for line in printed if "reproduced" in line.lower() or line == RESUMING[0]]
    assert contents(folder).items() >= before.items()


def test_a_study_that_is_writing_leaves_whole_files_and_goes_on(folder):
    tables = {path: path.read_bytes() for path in folder.glob("results/*.csv")}
    study = ["study", "mine.yaml", "--config", "kelly_fraction=0.25"]
    printed = interrupted(folder, study, "os.rename", "betting.csv")
    assert printed[-2:] == RESUMING
    assert not [line for line in printed if "failed" in line]
    assert not list(folder.rglob("*partial*"))
    betting = folder / "results/betting.csv"
    assert not betting.exists()
    for path in filter(Path.exists, tables):  # predictions.csv is new, but as long as it was
        assert path.read_bytes().count(b"\n") == tables[path].count(b"\n")

    subprocess.run([*HODGERANK, *study, "--until", "place_bets"], cwd=folder, check=True)
    assert betting.read_bytes() != tables[betting]


def test_an_interrupt_that_a_library_turns_into_its_own_error_is_still_one():
    with pytest.raises(KeyboardInterrupt), interruptible():
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise ImportError("the compiled part failed to load") from None


@pytest.mark.parametrize("delay", [0, 0.05])
def test_an_interrupt_that_lands_in_a_callback_from_c_still_stops_the_work(monkeypatch, delay):
    """With the delay, as on a busy machine, the interrupt is repeated before its loss has been
    dealt with.
    """
    steps, delays = [], [delay]

    def start(timer):
        threading.Thread.start(timer)
        time.sleep(delays.pop() if delays else 0)

    monkeypatch.setattr(threading.Timer, "start", start)
    with pytest.raises(KeyboardInterrupt), interruptible():
        ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
        for step in range(3000):
            steps.append(step)
            time.sleep(0.01)
    assert len(steps) < 3000
