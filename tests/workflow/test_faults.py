"""After a fault the same command finishes the study, redoes only what was lost, and gives the same tables."""

import os
import shutil
import subprocess
import sys

import h5py
import pytest
from local_slurm import wait_until
from studies import with_fault

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("local workflow")]

FIRST_BATCH, SECOND_BATCH = "2020-06-03_2020-06-28", "2020-07-01_2020-07-26"


def assert_finishes_with_only_july(study, undisturbed):
    before = study.batches()
    assert [path.name[:21] for path, _ in before] == [FIRST_BATCH]
    study.run()
    assert study.days_rated_since(before) == [
        day for day in undisturbed.table("windows")["date"] if day >= "2020-07"
    ]
    study.assert_same_tables(undisturbed)
    assert not list(study.layout.outdir.rglob(".partial-*"))


def test_a_job_is_killed_while_it_writes(fresh, undisturbed):
    fresh.run(succeeds=False, **with_fault("kill", SECOND_BATCH))
    assert [path.stat().st_size for path in fresh.layout.batch_folder.glob(".partial-*")] == [300]
    assert_finishes_with_only_july(fresh, undisturbed)


def test_snakemake_is_killed_and_leaves_no_lock(fresh, undisturbed):
    marker = fresh.folder / "stalled"
    with fresh.running(**with_fault("stall", SECOND_BATCH, marker)):
        wait_until(lambda: marker.exists() and fresh.batches(), "one job to end and one to stall")
        assert "another run is using" in fresh.run(succeeds=False)
    assert_finishes_with_only_july(fresh, undisturbed)


def test_the_disk_fills_and_earlier_outputs_stay_whole(finished, undisturbed):
    outputs = finished.outputs()
    next(finished.layout.batch_folder.glob(f"{SECOND_BATCH}*")).unlink()
    for target in (SECOND_BATCH, "ratings.csv"):
        log = finished.run(succeeds=False, **with_fault("full", target))
        assert "File too large" in log
        assert "Traceback" not in log
        assert finished.outputs() == outputs
    before = finished.batches()
    finished.run()
    assert finished.batches() == before
    finished.assert_same_tables(undisturbed)


def test_a_failing_solve_ends_the_job_with_its_date_and_no_rating(petsc, finished, undisturbed):
    next(finished.layout.batch_folder.glob(f"{SECOND_BATCH}*")).unlink()
    stubborn = {"PETSC_OPTIONS": "-hodgerank_ksp_max_it 1"}
    for ranks, fault, cause in [
        (1, stubborn, "did not converge"),
        (2, stubborn, "did not converge"),
        (2, with_fault("raise", "read_span"), "planted on one rank"),
    ]:
        finished.settings["ranks"] = ranks
        finished.run(succeeds=False, **fault)
        log = next(finished.layout.logs.glob(f"rate-{SECOND_BATCH}*")).read_text()
        assert cause in log
        assert "stopped at the window of 2020-07-01" in log
    assert_finishes_with_only_july(finished, undisturbed)


def test_damaged_and_newer_files_are_named_and_made_again(finished, undisturbed):
    batch = next(finished.layout.batch_folder.glob(f"{SECOND_BATCH}*"))
    os.truncate(batch, batch.stat().st_size // 2)
    with h5py.File(finished.layout.history, "r+") as file:
        file.attrs["format_version"] += 1
    before = finished.batches()

    log = finished.run()
    assert f"{batch.name} cannot be read" in log
    assert "history.h5 has format version 2" in log
    assert len(finished.days_rated_since(before)) == 8
    assert not batch.exists()
    finished.assert_same_tables(undisturbed)


def test_damaged_tables_are_named_and_made_again(finished, undisturbed):
    damaged = [
        next(finished.layout.work.glob("bet-*/bets.h5")),
        finished.layout.outdir / "ratings.csv",
    ]
    for path in damaged:
        os.truncate(path, 1000)
    before = finished.batches()
    log = finished.run()
    assert all(f"{path.name} is damaged" in log for path in damaged)
    assert finished.batches() == before
    finished.assert_same_tables(undisturbed)


@pytest.mark.slow
def test_many_jobs_read_the_history_where_locking_fails(require, fresh, undisturbed):
    require(
        shutil.which("cc") and sys.platform == "linux",
        "needs Linux and a C compiler, to make flock fail",
    )
    library = fresh.folder / "no-locks.so"
    source = "#include <errno.h>\nint flock(int file, int how) { errno = ENOLCK; return -1; }"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", library, "-x", "c", "-"],
        input=source,
        text=True,
        check=True,
    )
    no_locks = {"LD_PRELOAD": str(library)}
    plain_read = [
        sys.executable,
        "-c",
        "import h5py, sys; h5py.File(sys.argv[1])",
        undisturbed.layout.history,
    ]
    assert (
        b"unable to lock"
        in subprocess.run(plain_read, env=os.environ | no_locks, capture_output=True).stderr
    )

    fresh.settings["windows_per_job"] = 4
    assert "cannot be locked" in fresh.run("--cores", "4", **no_locks)
    fresh.assert_same_tables(undisturbed)
