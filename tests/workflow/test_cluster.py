"""The shipped Slurm profile on a real Slurm, and the real studies that it is compared with."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import h5py
import pandas as pd
import pytest
import yaml
from local_slurm import NODES, local_slurm, missing_programs, wait_until
from studies import ROOT, TINY, Study, assert_ratings_match, tiny_results, with_fault

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("slurm")]

HODGERANK = (sys.executable, "-P", "-m", "hodgerank")
OFTEN = ("--slurm-init-seconds-before-status-checks", "1")
ON_SLURM = ("--profile", ROOT / "slurm", *OFTEN)
FIRST_BATCH = "2020-06-03"
SECOND_BATCH = "2020-07-01"
# A user's copy of the profile of 0.2.0, filled in for a site that keeps accounts.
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
    require(not missing_programs(), f"Slurm is not installed: {missing_programs()} are missing")


@pytest.fixture(scope="module")
def running_cluster(slurm):
    measuring = {"JobAcctGatherType": "jobacct_gather/linux", "JobAcctGatherFrequency": "task=1"}
    with local_slurm(accounting=True, **measuring) as cluster:
        yield cluster


@pytest.fixture
def cluster(running_cluster):
    yield running_cluster
    running_cluster.drain()


@pytest.fixture
def tiny(cluster, tmp_path):
    return Study.tiny(tmp_path, environment=cluster.environment, options=ON_SLURM)


def jobs_of(study, cluster):
    fields = ("JobID", "State", "NodeList", "TimeLimit", "MinMemory", "Partition", "Comment")
    jobs = cluster.jobs(*fields, "WorkDir")
    return [job for job in jobs if job["WorkDir"] == str(study.folder)]


def states_of(study, cluster):
    return [job["State"] for job in jobs_of(study, cluster)]


def rule_of(job):
    return job["Comment"].removeprefix("rule_").partition("_wildcards")[0]


def first_batch_file(study):
    """The first batch as a target, which is named from the study's folder."""
    return study.layout.batch(f"windows/{FIRST_BATCH}").relative_to(study.folder)


def stalled_job(study, process):
    """Wait for a job to meet the `stall` fault, and return its Slurm id."""
    marker = study.folder / "stalled"

    def has_stalled():
        return marker.exists() and marker.read_text()

    wait_until(lambda: has_stalled() or process.poll() is not None, "a job to stall")
    assert marker.exists(), study.log_file.read_text()
    return marker.read_text()


def fill(cluster):
    """Give both nodes to another job of the user's, so that a study's wait, and return its id."""
    other_work = ("--nodes=2", "--output=/dev/null", "--wrap=sleep 600")
    number = cluster.ask("sbatch", "--parsable", *other_work).strip()
    wait_until(lambda: cluster.jobs("JobID", states="RUNNING"), "the other job to start")
    return number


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
    reference = shared / "reference/expected"
    ratings = pd.read_csv(reference / "hong-kong-ratings.csv")
    assert_ratings_match(hong_kong.table("ratings"), ratings)

    expected = pd.read_csv(reference / "hong-kong-study-by-component.csv", index_col="model")
    models = hong_kong.table("models").set_index("model").loc[expected.index]
    for count in ("train_races", "holdout_races"):
        assert list(models[count]) == list(expected[count])
    assert list(models["r2"]) == pytest.approx(list(expected["r2"]), abs=1e-5)

    expected = expected.dropna(subset="staked")
    kelly = hong_kong.table("betting").query("strategy == 'kelly'")
    kelly = kelly.set_index("model").loc[expected.index]
    for money in ("staked", "profit"):
        assert list(kelly[money]) == pytest.approx(list(expected[money]), rel=0.01)


def test_hong_kong_through_slurm_fans_out_and_equals_the_local_run(cluster, hong_kong, tmp_path):
    study = Study(tmp_path, hong_kong.settings, cluster.environment, ON_SLURM)
    study.run()
    study.assert_same_tables(hong_kong)
    assert set(study.table("windows")["node"]) == set(NODES)


@pytest.fixture(scope="module")
def iridis(running_cluster, shared, petsc, tmp_path_factory):
    """The thesis's set-up on four windows of national size, and what a first `-n` printed."""
    results = shared / "data/racing/simulated-uk.csv.gz"
    settings = yaml.safe_load((ROOT / "examples/iridis.yaml").read_text())
    settings["results"] = str(results)
    settings["train"] = ["2014-06-01", "2014-06-03"]
    settings["holdout"] = ["2014-06-04", "2014-06-04"]
    folder = tmp_path_factory.mktemp("iridis")
    study = Study(folder, settings, running_cluster.environment, ON_SLURM)

    preview = study.run("-n")
    assert jobs_of(study, running_cluster) == []
    assert not study.layout.outdir.exists()
    # A launch that only mostly works must not pass.
    study.run("--retries", "0", target="results/iridis/ratings.csv")
    return study, preview


def test_full_size_windows_run_the_iridis_way(iridis, cluster, shared):
    study, _ = iridis
    baseline = [sys.executable, shared / "reference/baseline.py", study.settings["results"]]
    baseline += ["2014-06-01", "2014-06-04", "baseline.csv"]
    variables = os.environ | {"NUMBA_CACHE_DIR": str(study.folder)}
    subprocess.run(baseline, cwd=study.folder, env=variables, check=True)
    expected = pd.read_csv(study.folder / "baseline.csv", dtype={"race_id": str, "horse": str})
    assert len(study.table("ratings")) == len(expected)
    assert_ratings_match(study.table("ratings"), expected)

    assert [job["NodeList"] for job in jobs_of(study, cluster)] == ["n[1-2]"] * 4
    for window in study.table("windows").itertuples():
        assert (window.ranks, window.node) == (2, "n1")
        log = (study.layout.logs / f"ratings/windows/{window.date}.log").read_text()
        assert "rank 1 of 2 on n2" in log
        assert "error" not in log
        with h5py.File(study.layout.outdir / f"complexes/{window.date}.h5") as file:
            assert len(file["edges"]) == window.edges > 700_000


def test_a_first_dry_run_says_what_the_jobs_then_ask_for(iridis, cluster):
    study, preview = iridis
    jobs = jobs_of(study, cluster)
    megabytes = max(int(job["MinMemory"].removesuffix("M")) for job in jobs)
    minutes = max(int(job["TimeLimit"].removesuffix(":00")) for job in jobs)
    assert f"(windows): 4, each asking for 2 x {megabytes} MB and {minutes} minutes" in preview


def slurm_account(cluster, job):
    """Return the seconds, CPU seconds and megabytes that sacct has for a job of several ranks."""

    def finished_records():
        fields = "--format=State,ElapsedRaw,TotalCPU,MaxRSS"
        options = ("--noheader", "--parsable2", "--noconvert", f"--jobs={job['JobID']}", fields)
        records = [line.split("|") for line in cluster.ask("sacct", *options).splitlines()]
        return records if [state for state, *_ in records] == ["COMPLETED"] * 3 else None

    whole, _script, ranks = wait_until(finished_records, "Slurm's account of the job")
    # Slurm writes minutes and seconds, as 00:03.412, but a whole number of seconds as 00:00:03.
    minutes, seconds = ranks[2].split(":")[-2:]
    cpu_seconds = 60 * int(minutes) + float(seconds)
    return int(whole[1]), cpu_seconds, int(ranks[3]) / 1e6


def test_a_job_of_two_ranks_records_what_slurm_counts(iridis, cluster):
    study, _ = iridis
    for job in jobs_of(study, cluster):
        day = job["Comment"].rpartition("_")[2]
        path = study.layout.benchmarks / f"ratings/windows/{day}.tsv"
        recorded = pd.read_csv(path, sep="\t").iloc[0]
        seconds, cpu_seconds, megabytes = slurm_account(cluster, job)

        assert recorded["cores"] == 2
        # Slurm counts whole seconds. A job cannot count its own end.
        assert recorded["cpu_time"] / 2 < recorded["s"] < seconds + 1
        assert 0.75 * cpu_seconds < recorded["cpu_time"] < 1.02 * cpu_seconds
        # Slurm only samples the memory, so it may miss the peak. srun itself takes 15 MB.
        assert recorded["max_rss"] > max(100, 0.9 * megabytes)


def test_a_job_counts_the_time_that_its_launcher_takes(tiny, petsc):
    tiny.settings |= {"ranks": 2, "windows_per_job": 16}
    srun = "env MPIR_CVAR_CH4_NETMOD=ofi srun --mpi=pmi2"
    slow_launcher = f"rate_windows:launcher='touch launched; sleep 3; {srun}'"
    tiny.run("--retries", "0", "--set-resources", slow_launcher, target=first_batch_file(tiny))

    benchmark = tiny.layout.benchmarks / f"ratings/windows/{FIRST_BATCH}.tsv"
    since_launch = benchmark.stat().st_mtime - (tiny.folder / "launched").stat().st_mtime
    assert pd.read_csv(benchmark, sep="\t")["s"].item() == pytest.approx(since_launch, abs=1)


def test_a_cancelled_job_is_retried_with_more_memory_and_time(tiny, cluster, undisturbed):
    tiny.settings["windows_per_job"] = 6
    site = ("--set-resources", "rate_windows:slurm_partition=hidden")
    fault = with_fault("stall", f"{FIRST_BATCH}.h5", tiny.folder / "stalled")
    ratings = f"{TINY['outdir']}/ratings.csv"
    with tiny.running(*site, target=ratings, **fault) as process:
        cluster.ask("scancel", stalled_job(tiny, process))
        tiny.wait(process)

    assert_ratings_match(tiny.table("ratings"), undisturbed.table("ratings"))
    jobs = jobs_of(tiny, cluster)
    assert [job["Partition"] for job in jobs] == ["hidden"] * 4
    assert {job["NodeList"] for job in jobs} == set(NODES)
    nodes = tiny.table("windows").set_index("date")["node"]
    for job in jobs:
        first_day = job["Comment"].rpartition("_")[2]
        if job["State"] == "COMPLETED":
            assert nodes[first_day] == job["NodeList"]

    cancelled, retried = [job for job in jobs if FIRST_BATCH in job["Comment"]]
    assert (cancelled["State"], retried["State"]) == ("CANCELLED", "COMPLETED")
    assert int(retried["MinMemory"].rstrip("M")) == 2 * int(cancelled["MinMemory"].rstrip("M"))
    assert (cancelled["TimeLimit"], retried["TimeLimit"]) == ("6:00", "12:00")


def test_the_config_and_the_results_may_be_edited_while_jobs_wait(tiny, cluster, undisturbed):
    other_job = fill(cluster)
    with tiny.running("--retries", "0", target="archive") as process:
        wait_until(lambda: len(jobs_of(tiny, cluster)) == 2, "both jobs to be submitted")
        next(tiny.folder.glob("*.yaml")).write_text("half: [written")
        runs = tiny_results()
        tiny.save_results(runs[runs["date"] != "2020-07-26"])
        cluster.ask("scancel", other_job)
        log = tiny.wait(process, succeeds=False)

    tiny.assert_same_tables(undisturbed)
    # An archive would hold results that are not those of its tables.
    assert "the results have changed since this run read them" in log
    assert not tiny.layout.archive.exists()

    before = tiny.batches()
    tiny.run(target=f"{TINY['outdir']}/ratings.csv")
    assert tiny.rated_since(before) == [SECOND_BATCH]
    assert "2020-07-26" not in set(tiny.table("windows")["date"])


def test_a_study_goes_on_after_its_jobs_outlived_a_killed_snakemake(tiny, cluster, undisturbed):
    other_job = fill(cluster)
    with tiny.running():
        wait_until(lambda: len(jobs_of(tiny, cluster)) == 2, "both jobs to be submitted")
    cluster.ask("scancel", other_job)
    wait_until(lambda: states_of(tiny, cluster) == ["COMPLETED"] * 2, "the jobs to end")

    tiny.run("--retries", "0", target=f"{TINY['outdir']}/ratings.csv")
    assert_ratings_match(tiny.table("ratings"), undisturbed.table("ratings"))


def test_a_search_queues_its_trials_then_the_winners_holdout_and_the_fit(tiny, cluster):
    tiny.settings["ratings"] = ["hodge", "form"]
    tiny.settings["search"] = {"ridge": [1000, 1]}
    tiny.settings["harmonic_days"] = ["2020-07-01"]
    tiny.settings["windows_per_job"] = 16
    log = tiny.run("--retries", "0", "--slurm-keep-successful-logs")

    jobs = jobs_of(tiny, cluster)
    rules = [rule_of(job) for job in jobs]
    assert sorted(rules[:-3]) == ["rate_windows"] * 3 + ["score_trial"] * 2
    assert sorted(rules[-3:-1]) == ["rate_windows", "split_window"]
    assert rules[-1] == "fit_models"
    assert "rule_score_trial_wildcards_form-trial,ridge=1.0" in [job["Comment"] for job in jobs]
    slurm_logs = tiny.folder / ".snakemake/slurm_logs"
    assert len(list(slurm_logs.rglob("*.log"))) == len(jobs)
    assert len(list(slurm_logs.glob("rule_score_trial/form-trial,ridge=1.0/*.log"))) == 1
    assert (slurm_logs / f"rule_fit_models/{jobs[-1]['JobID']}.log").exists()

    form = tiny.table("models").set_index("model").loc["form"]
    winner = tiny.table("search").query("chosen")
    assert winner["validation_r2"].item() == pytest.approx(form["validation_r2"])
    assert (tiny.layout.outdir / "figures/search.svg").exists()

    paths = tiny.layout.benchmarks.rglob("*.tsv")
    used = pd.concat(pd.read_csv(path, sep="\t") for path in paths)
    hours = (used["s"] * used["cores"]).sum() / 3600
    assert float(re.search(r"used (\S+) core-hours", log)[1]) == pytest.approx(hours, rel=0.01)
    assert "core-hours" in tiny.layout.report.read_text()
    assert "Nothing to be done" in tiny.run()
    assert not (tiny.folder / "ran").exists()


def test_a_rank_that_raises_ends_its_partner_on_the_other_node(tiny, cluster, petsc):
    tiny.settings |= {"ranks": 2, "windows_per_job": 16}
    log = tiny.run("--retries", "0", succeeds=False, **with_fault("raise", "span"))
    assert f"rank 1 stopped at the window of {FIRST_BATCH}" in log
    [job] = jobs_of(tiny, cluster)
    assert (job["State"], job["NodeList"]) == ("FAILED", "n[1-2]")
    assert not tiny.batches()


def test_a_mismatched_launcher_fails_and_is_named(tiny, petsc):
    tiny.settings |= {"ranks": 2, "windows_per_job": 16}
    launcher = ("--set-resources", "rate_windows:launcher=srun --mpi=none")
    log = tiny.run("--retries", "0", *launcher, succeeds=False)
    assert "2 ranks were asked for, but the MPI communicator has 1: the launcher" in log
    assert not tiny.batches()


# The other tests' cluster has pmi2.
@pytest.mark.parametrize("mpi_default", ["none", "pmix"])
def test_a_one_rank_job_runs_under_any_mpi_default(slurm, petsc, tmp_path, mpi_default):
    with local_slurm(MpiDefault=mpi_default) as cluster:
        variables = cluster.ask("srun", "env")
        assert "PMI_FD=" not in variables
        assert ("PMIX_RANK=" in variables) == (mpi_default == "pmix")
        study = Study.tiny(tmp_path, environment=cluster.environment, options=ON_SLURM)
        study.settings["solver"] = "petsc"
        study.run("--retries", "0", target=first_batch_file(study))
        assert states_of(study, cluster) == ["COMPLETED"]
    assert study.rated_since(set()) == [FIRST_BATCH]


def test_a_local_study_runs_inside_srun(cluster, petsc, tmp_path):
    study = Study.tiny(tmp_path, environment=cluster.environment)
    study.launcher = ("srun",)
    study.settings["solver"] = "petsc"
    study.run(target=first_batch_file(study))
    assert study.rated_since(set()) == [FIRST_BATCH]


def test_with_an_account_and_a_hidden_partition_cancelled_and_preempted_jobs_are_retried(
    tiny, cluster
):
    marker = tiny.folder / "stalled"
    tiny.settings["windows_per_job"] = 16
    (tiny.folder / "config.yaml").write_text(COPIED_PROFILE)
    tiny.options = ("--profile", tiny.folder, *OFTEN)
    fault = with_fault("stall", f"{FIRST_BATCH}.h5", marker)
    with tiny.running("--until", "fit_models", **fault) as process:
        cancelled = stalled_job(tiny, process)
        marker.unlink()
        cluster.ask("scancel", cancelled)
        stalled_job(tiny, process)
        cluster.ask("srun", "--partition=urgent", "--nodes=2", "true")
        tiny.wait(process)

    jobs = jobs_of(tiny, cluster)
    assert [rule_of(job) for job in jobs] == ["rate_windows"] * 3 + ["fit_models"]
    assert states_of(tiny, cluster) == ["CANCELLED", "PREEMPTED", "COMPLETED", "COMPLETED"]
    assert [job["TimeLimit"] for job in jobs] == ["6:00", "12:00", "24:00", "6:00"]
    assert {job["Partition"] for job in jobs} == {"hidden"}


def test_the_study_survives_a_controller_outage_and_jobs_that_slurm_forgets(
    slurm, undisturbed, tmp_path
):
    """Snakemake is paused until Slurm has forgotten a cancelled job and one that succeeded."""
    fault = with_fault("stall", f"{SECOND_BATCH}.h5", tmp_path / "stalled")
    ratings = f"{TINY['outdir']}/ratings.csv"
    with local_slurm(MinJobAge=2, MessageTimeout=2) as cluster:
        study = Study.tiny(tmp_path, environment=cluster.environment, options=ON_SLURM)
        with study.running("--latency-wait", "1", target=ratings, **fault) as process:
            stalled = stalled_job(study, process)

            def jobs_after_cancelling():
                cluster.ask("scancel", stalled)
                return cluster.jobs("JobID")

            cluster.controller.close()
            wait_until(lambda: "squeue fails" in study.log_file.read_text(), "a query to fail")
            process.send_signal(signal.SIGSTOP)
            cluster.start_controller()
            wait_until(jobs_after_cancelling, "the controller")
            wait_until(lambda: not jobs_after_cancelling(), "Slurm to forget the jobs")
            process.send_signal(signal.SIGCONT)
            assert f"Slurm job {stalled} left the queue unfinished" in study.wait(process)
    assert_ratings_match(study.table("ratings"), undisturbed.table("ratings"))


def test_a_job_that_can_never_start_fails_with_its_reason(tiny, cluster):
    log = tiny.run("--set-resources", "rate_windows:slurm_partition=short", succeeds=False)
    assert "it could never start (PartitionTimeLimit)" in log
    assert states_of(tiny, cluster) == ["CANCELLED"] * 2


class Terminal:
    """A command on a pseudo-terminal of its own, as in a user's shell."""

    def __init__(self, command, folder, environment):
        self.keyboard, device = os.openpty()
        os.set_blocking(self.keyboard, False)
        self.screen = b""
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | environment,
            preexec_fn=lambda: os.login_tty(device),
        )
        os.close(device)

    def has_ended(self):
        status = self.process.poll()
        with suppress(OSError):  # there is nothing to read
            self.screen += os.read(self.keyboard, 1 << 16)
        return status is not None


@contextmanager
def study_on_a_terminal(study):
    command = [*HODGERANK, "study", "mine.yaml", "--profile", "slurm"]
    terminal = Terminal(command, study.folder, study.environment)
    try:
        yield terminal
    finally:
        with suppress(ProcessLookupError):
            os.killpg(terminal.process.pid, signal.SIGKILL)
        terminal.process.wait()
        os.close(terminal.keyboard)


def test_ctrl_c_in_a_new_outdir_cancels_the_queued_jobs_and_the_study_can_go_on(
    tiny, cluster, undisturbed
):
    (tiny.folder / "mine.yaml").write_text(yaml.safe_dump(tiny.settings))
    other_job = fill(cluster)
    with study_on_a_terminal(tiny) as terminal:
        wait_until(lambda: states_of(tiny, cluster) == ["PENDING"] * 2, "both jobs to be queued")
        os.write(terminal.keyboard, b"\x03")
        # That is well before the profile's first call of squeue.
        wait_until(terminal.has_ended, "Ctrl-C to end the command", seconds=15)
    assert terminal.process.returncode == 130
    assert b"the same command goes on" in terminal.screen
    assert b"Traceback" not in terminal.screen
    assert states_of(tiny, cluster) == ["CANCELLED"] * 2
    assert [job["JobID"] for job in cluster.jobs("JobID", states="RUNNING")] == [other_job]

    cluster.ask("scancel", other_job)
    with study_on_a_terminal(tiny) as terminal:
        wait_until(terminal.has_ended, "the study to finish")
    assert terminal.process.returncode == 0, terminal.screen
    tiny.assert_same_tables(undisturbed)
