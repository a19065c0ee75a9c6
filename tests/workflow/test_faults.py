"""After a fault the same command finishes the study, redoes only what was lost, and gives the same
tables.
"""

import os
import shutil
import subprocess
import sys

import pytest
from local_slurm import wait_until
from studies import TINY, with_fault

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("local workflow")]

FIRST_BATCH, SECOND_BATCH = "2020-06-03", "2020-07-01"


def assert_finishes_with_only_july(study, undisturbed):
    before = study.batches()
    assert [day for day, _ in before] == [FIRST_BATCH]
    study.run()
    assert study.rated_since(before) == [SECOND_BATCH]
    study.assert_same_tables(undisturbed)
    assert not list(study.layout.outdir.rglob(".partial-*"))


def lose_second_batch(study):
    """Delete it, and the table that was made of it, as Snakemake would not miss it alone."""
    study.layout.batch(f"windows/{SECOND_BATCH}").unlink()
    (study.layout.outdir / "ratings.csv").unlink()


def test_a_job_is_killed_while_it_writes(fresh, undisturbed):
    fresh.run(succeeds=False, **with_fault("kill", f"{SECOND_BATCH}.h5"))
    assert [path.stat().st_size for path in fresh.layout.work.rglob(".partial-*")] == [300]
    assert_finishes_with_only_july(fresh, undisturbed)


def test_snakemake_is_killed_and_leaves_no_lock(fresh, undisturbed):
    def has_rated_one():
        return "(Rule: rate_windows)" in fresh.log_file.read_text()

    marker = fresh.folder / "stalled"
    with fresh.running("-p", **with_fault("stall", f"{SECOND_BATCH}.h5", marker)):
        wait_until(lambda: marker.exists() and has_rated_one(), "one job to end and one to stall")
        assert "another run is using" in fresh.run(succeeds=False)
    assert_finishes_with_only_july(fresh, undisturbed)


def test_a_run_that_is_killed_as_it_starts_to_read_goes_on(fresh):
    with fresh.running():
        wait_until((fresh.layout.logs / "read.log").exists, "the first job to start")
    fresh.run(target=f"{TINY['outdir']}/history.h5")


def test_the_disk_fills_and_no_file_is_half_written(finished, undisturbed):
    outputs = finished.outputs()
    lose_second_batch(finished)
    for target in (f"{SECOND_BATCH}.h5", "ratings.csv"):
        log = finished.run(succeeds=False, **with_fault("full", target))
        assert "File too large" in log
        assert "Traceback" not in log
        left = [path for path in finished.layout.published() if path.exists()]
        assert finished.layout.report in left
        assert all(path.read_bytes() == outputs[path.name] for path in left)
    before = finished.batches()
    finished.run()
    assert finished.batches() == before
    finished.assert_same_tables(undisturbed)


def test_a_table_follows_a_setting_whose_own_stage_failed_before(finished):
    finished.settings["models"] = "odds+hodge+local"
    finished.run(succeeds=False, **with_fault("full", "fit.h5"))
    finished.run(target=f"{TINY['outdir']}/betting.csv")
    assert "odds+hodge+local" in set(finished.table("betting")["model"])


def test_a_failing_solve_ends_the_job_with_its_date_and_no_rating(petsc, finished, undisturbed):
    lose_second_batch(finished)
    stubborn = {"PETSC_OPTIONS": "-hodgerank_ksp_max_it 1"}
    for ranks, fault, cause in [
        (1, stubborn, "did not converge"),
        (2, stubborn, "did not converge"),
        (2, with_fault("raise", "span"), "planted on one rank"),
    ]:
        finished.settings["ranks"] = ranks
        finished.run(succeeds=False, **fault)
        log = (finished.layout.logs / f"ratings/windows/{SECOND_BATCH}.log").read_text()
        assert cause in log
        assert "stopped at the window of 2020-07-01" in log
    assert_finishes_with_only_july(finished, undisturbed)


def test_a_damaged_batch_is_named_and_is_made_again_once_it_is_deleted(finished, undisturbed):
    batch = finished.layout.batch(f"windows/{SECOND_BATCH}")
    os.truncate(batch, batch.stat().st_size // 2)
    assert f"{batch.name} cannot be read" in finished.run(succeeds=False)
    batch.unlink()
    assert_finishes_with_only_july(finished, undisturbed)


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
