"""The shipped Slurm profile on a real Slurm, and the real studies that it is compared with."""

import os
import signal
import subprocess
import sys

import h5py
import pandas as pd
import pytest
import yaml
from local_slurm import NODES, local_slurm, missing_programs, wait_until
from studies import ROOT, Study, assert_ratings_match, with_fault

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("slurm")]

OFTEN = ("--slurm-init-seconds-before-status-checks", "1")
ON_SLURM = ("--profile", ROOT / "slurm", *OFTEN)
# A user's copy of the profile of 0.2.0, filled in as its manual says for a site that keeps accounts.
COPIED_PROFILE = """
set-resources:
  rate_windows: &site
    slurm_account: racing
    slurm_partition: hidden
  score_trial: *site
executor: slurm
retries: 2
jobs: 100
slurm-init-seconds-before-status-checks: 40
slurm-status-command: sacct
"""


@pytest.fixture(scope="module")
def slurm(require):
    require(
        not missing_programs(), f"Slurm is not installed (missing: {', '.join(missing_programs())})"
    )


@pytest.fixture(scope="module")
def running_cluster(slurm):
    with local_slurm() as cluster:
        yield cluster


@pytest.fixture
def cluster(running_cluster):
    yield running_cluster
    running_cluster.drain()


@pytest.fixture
def tiny(cluster, tmp_path):
    return Study.tiny(tmp_path, environment=cluster.environment, options=ON_SLURM)


def jobs_of(study, cluster):
    jobs = cluster.jobs(
        "JobID", "State", "NodeList", "TimeLimit", "MinMemory", "Partition", "Comment", "WorkDir"
    )
    return [job for job in jobs if job["WorkDir"] == str(study.folder)]


def stalled_job(study, process):
    """Wait for a job to meet the `stall` fault, and return its Slurm id."""
    marker = study.folder / "stalled"
    wait_until(
        lambda: (marker.exists() and marker.read_text()) or process.poll() is not None,
        "a job to stall",
    )
    assert marker.exists(), study.log_file.read_text()
    return marker.read_text()


@pytest.fixture(scope="module")
def hong_kong(shared, petsc, tmp_path_factory):
    settings = {
        "results": str(shared / "data/racing/hong-kong.csv.gz"),
        "train": ["2019-01-01", "2022-12-31"],
        "holdout": ["2023-01-01", "2023-12-31"],
        "solver": "petsc",
    }
    study = Study(tmp_path_factory.mktemp("hong-kong"), settings)
    study.run()
    return study


def test_hong_kong_reproduces_the_reference(hong_kong, shared):
    assert_ratings_match(
        hong_kong.table("ratings"), pd.read_csv(shared / "reference/expected/hong-kong-ratings.csv")
    )

    expected = pd.read_csv(
        shared / "reference/expected/hong-kong-study-by-component.csv", index_col="model"
    )
    models = hong_kong.table("models").set_index("model").loc[expected.index]
    for count in ("train_races", "holdout_races"):
        assert list(models[count]) == list(expected[count])
    assert list(models["r2"]) == pytest.approx(list(expected["r2"]), abs=1e-5)

    expected = expected.dropna(subset="staked")
    kelly = (
        hong_kong.table("betting")
        .query("strategy == 'kelly'")
        .set_index("model")
        .loc[expected.index]
    )
    for money in ("staked", "profit"):
        assert list(kelly[money]) == pytest.approx(list(expected[money]), rel=0.01)


def test_hong_kong_through_slurm_fans_out_and_equals_the_local_run(cluster, hong_kong, tmp_path):
    study = Study(tmp_path, hong_kong.settings, cluster.environment, ON_SLURM)
    study.run()
    study.assert_same_tables(hong_kong)
    assert set(study.table("windows")["node"]) == set(NODES)


def test_twenty_full_size_windows_run_the_iridis_way(cluster, shared, petsc, tmp_path):
    results = shared / "data/racing/simulated-uk.csv.gz"
    dates = pd.read_csv(results, usecols=["date"])["date"].drop_duplicates().sort_values()
    days = list(dates[dates >= "2014-06-01"][:20])
    settings = yaml.safe_load((ROOT / "examples/iridis.yaml").read_text())
    settings |= {
        "results": str(results),
        "train": [days[0], days[14]],
        "holdout": [days[15], days[19]],
    }
    study = Study(tmp_path, settings, cluster.environment, ON_SLURM)
    with study.running(
        "--retries", "0"
    ) as process:  # a launch that only mostly works must not pass
        baseline = [
            sys.executable,
            shared / "reference/baseline.py",
            results,
            days[0],
            days[-1],
            "baseline.csv",
        ]
        subprocess.run(
            baseline, cwd=tmp_path, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, check=True
        )
        study.wait(process)

    expected = pd.read_csv(tmp_path / "baseline.csv", dtype={"race_id": str, "horse": str})
    assert len(study.table("ratings")) == len(expected)
    assert_ratings_match(study.table("ratings"), expected)
    assert [
        job["NodeList"] for job in jobs_of(study, cluster) if "rate_windows" in job["Comment"]
    ] == ["n[1-2]"] * 20
    for window in study.table("windows").itertuples():
        assert (window.ranks, window.node) == (2, "n1")
        log = next(study.layout.logs.glob(f"rate-{window.date}*")).read_text()
        assert "rank 1 of 2 on n2" in log
        assert "error" not in log
        with h5py.File(study.layout.complex_file(window.date)) as file:
            assert len(file["edges"]) == window.edges > 700_000


def test_a_cancelled_job_is_retried_with_more_memory_and_time(tiny, cluster, undisturbed):
    """A finished study gains three days, a job each."""
    undisturbed.copy(tiny.folder)
    tiny.settings |= {"windows_per_job": 1, "holdout": ["2020-06-29", "2020-08-05"]}
    before, marker = tiny.batches(), tiny.folder / "stalled"
    site = ("--set-resources", "rate_windows:slurm_partition=hidden")
    with tiny.running(*site, **with_fault("stall", "2020-08-02", marker)) as process:
        cluster.ask("scancel", stalled_job(tiny, process))
        tiny.wait(process)

    assert tiny.days_rated_since(before) == ["2020-07-29", "2020-08-02", "2020-08-05"]
    assert_ratings_match(tiny.table("ratings"), undisturbed.table("ratings"))
    jobs = jobs_of(tiny, cluster)
    assert [job["Partition"] for job in jobs] == ["hidden"] * 4
    assert {job["NodeList"] for job in jobs} == set(NODES)
    for window in tiny.table("windows")[-3:].itertuples():
        assert (
            window.node
            == [job["NodeList"] for job in jobs if str(window.date) in job["Comment"]][-1]
        )
    cancelled, retried = [job for job in jobs if "2020-08-02" in job["Comment"]]
    assert (cancelled["State"], retried["State"]) == ("CANCELLED", "COMPLETED")
    assert int(retried["MinMemory"].rstrip("M")) == 2 * int(cancelled["MinMemory"].rstrip("M"))
    assert (cancelled["TimeLimit"], retried["TimeLimit"]) == ("6:00", "12:00")


def test_jobs_outlive_a_killed_snakemake_and_their_work_is_kept(tiny, cluster, undisturbed):
    with tiny.running("--config", f"results={tiny.settings['results']}"):
        wait_until(lambda: len(jobs_of(tiny, cluster)) == 2, "both jobs to be submitted")
    # The jobs need neither the config nor the results.
    next(tiny.folder.glob("*.yaml")).unlink()
    (tiny.folder / tiny.settings["results"]).rename(tiny.folder / "moved")
    wait_until(
        lambda: all(job["State"] == "COMPLETED" for job in jobs_of(tiny, cluster)),
        "the jobs to end",
    )
    (tiny.folder / "moved").rename(tiny.folder / tiny.settings["results"])
    tiny.run()
    assert len(jobs_of(tiny, cluster)) == 2
    tiny.assert_same_tables(undisturbed)
    assert not (tiny.folder / "ran").exists()


def test_a_search_queues_its_trials_then_the_winners_holdout_and_the_fit_of_form(
    tiny, cluster, undisturbed
):
    undisturbed.copy(tiny.folder)
    tiny.settings |= {"ratings": ["hodge", "local", "form"], "search": {"ridge": [1000, 1]}}
    tiny.run("--retries", "0")
    rules = [job["Comment"].split("_wildcards")[0] for job in jobs_of(tiny, cluster)]
    assert sorted(rules[:-2]) == ["rule_rate_windows"] * 2 + ["rule_score_trial"] * 2
    assert "2020-07-26" in jobs_of(tiny, cluster)[-2]["Comment"]
    assert rules[-1] == "rule_fit_models"
    form = tiny.table("models").set_index("model").loc["form"]
    assert tiny.table("search").query("chosen")["validation_r2"].item() == pytest.approx(
        form["validation_r2"]
    )
    assert (tiny.layout.outdir / "figures/search.svg").exists()
    assert "Nothing to be done" in tiny.run()
    assert not (tiny.folder / "ran").exists()


def test_a_rank_that_raises_ends_its_partner_on_the_other_node(tiny, cluster, petsc):
    tiny.settings |= {"ranks": 2, "windows_per_job": 16}
    log = tiny.run("--retries", "0", succeeds=False, **with_fault("raise", "read_span"))
    assert "rank 1 stopped at the window of 2020-06-03" in log
    assert [(job["State"], job["NodeList"]) for job in jobs_of(tiny, cluster)] == [
        ("FAILED", "n[1-2]")
    ]
    assert not tiny.batches()


def test_a_mismatched_launcher_fails_and_is_named(tiny, petsc):
    tiny.settings |= {"ranks": 2, "windows_per_job": 16}
    log = tiny.run(
        "--retries", "0", "--set-resources", "rate_windows:launcher=srun --mpi=none", succeeds=False
    )
    assert "2 ranks were asked for, but the MPI communicator has 1: the launcher" in log
    assert not tiny.batches()


@pytest.mark.parametrize("mpi_default", ["none", "pmi2", "pmix"])
def test_a_one_rank_job_runs_under_any_mpi_default(
    slurm, petsc, undisturbed, tmp_path, mpi_default
):
    with local_slurm(MpiDefault=mpi_default) as cluster:
        variables = cluster.ask("srun", "env")
        assert ("PMI_FD=" in variables, "PMIX_RANK=" in variables) == (
            mpi_default == "pmi2",
            mpi_default == "pmix",
        )
        study = Study.tiny(tmp_path, environment=cluster.environment, options=ON_SLURM)
        study.settings |= {"solver": "petsc", "windows_per_job": 16}
        study.run("--retries", "0", "--until", "rate_windows")
        assert study.days_rated_since(set()) == list(undisturbed.table("windows")["date"])


def test_a_local_study_runs_inside_srun(cluster, petsc, tmp_path):
    study = Study.tiny(tmp_path, environment=cluster.environment)
    study.launcher = ("srun",)
    study.settings |= {"solver": "petsc", "windows_per_job": 16}
    study.run("--until", "rate_windows")
    assert len(study.days_rated_since(set())) == 16


def test_with_accounts_and_a_hidden_partition_cancelled_and_preempted_jobs_are_retried(
    slurm, undisturbed, tmp_path
):
    study, marker = undisturbed.copy(tmp_path), tmp_path / "stalled"
    study.settings |= {"ratings": ["hodge", "local", "form"], "windows_per_job": 16}
    (tmp_path / "config.yaml").write_text(COPIED_PROFILE)
    with local_slurm(accounting=True) as cluster:
        study.environment, study.options = cluster.environment, ("--profile", tmp_path, *OFTEN)
        with study.running(
            "--until", "fit_models", **with_fault("stall", "2020-06-03_2020-07-26", marker)
        ) as process:
            cancelled = stalled_job(study, process)
            marker.unlink()
            cluster.ask("scancel", cancelled)
            stalled_job(study, process)
            cluster.ask("srun", "--partition=urgent", "--nodes=2", "true")
            study.wait(process)
        jobs = [
            (job["Comment"][5:8], job["State"], job["Partition"]) for job in jobs_of(study, cluster)
        ]
        assert "CANCELLED by" in cluster.ask(
            "sacct", "--parsable2", "--format=State", f"--jobs={cancelled}"
        )
    rated = [("rat", state, "hidden") for state in ("CANCELLED", "PREEMPTED", "COMPLETED")]
    assert jobs[:3] == rated
    assert [(rule, partition) for rule, _, partition in jobs[3:]] == [("fit", "hidden")]


def test_the_study_survives_a_controller_outage_and_jobs_that_slurm_forgets(
    slurm, undisturbed, tmp_path
):
    """Snakemake is paused until Slurm has forgotten a job that was cancelled and one that succeeded."""
    marker = tmp_path / "stalled"
    with local_slurm(MinJobAge=2, MessageTimeout=2) as cluster:
        study = Study.tiny(tmp_path, environment=cluster.environment, options=ON_SLURM)
        with study.running(
            "--latency-wait", "1", **with_fault("stall", "2020-07-01", marker)
        ) as process:
            stalled = stalled_job(study, process)
            cluster.controller.close()
            wait_until(lambda: "squeue fails" in study.log_file.read_text(), "a query to fail")
            process.send_signal(signal.SIGSTOP)
            cluster.start_controller()
            wait_until(
                lambda: cluster.ask("scancel", stalled) or cluster.jobs("JobID"), "the controller"
            )
            wait_until(
                lambda: cluster.ask("scancel", stalled) or not cluster.jobs("JobID"),
                "Slurm to forget the jobs",
            )
            process.send_signal(signal.SIGCONT)
            assert f"Slurm job {stalled} left the queue unfinished" in study.wait(process)
    study.assert_same_tables(undisturbed)


def test_a_job_that_can_never_start_fails_with_its_reason(tiny, cluster):
    log = tiny.run(
        "--retries", "0", "--set-resources", "rate_windows:slurm_partition=short", succeeds=False
    )
    assert "it could never start (PartitionTimeLimit)" in log
    assert {job["State"] for job in jobs_of(tiny, cluster)} == {"CANCELLED"}


def test_ctrl_c_cancels_the_queued_jobs(tiny, cluster):
    tiny.settings["windows_per_job"] = 16
    with tiny.running(**with_fault("stall", "2020-06-03", tiny.folder / "stalled")) as process:
        stalled_job(tiny, process)
        process.send_signal(signal.SIGINT)
        tiny.wait(process, succeeds=False)
    wait_until(
        lambda: [job["State"] for job in jobs_of(tiny, cluster)] == ["CANCELLED"],
        "the job to be cancelled",
    )
