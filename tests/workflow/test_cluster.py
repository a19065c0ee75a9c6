"""The shipped Slurm profile on a real Slurm, and the real studies that it is compared with."""

import os
import subprocess
import sys

import h5py
import pandas as pd
import pytest
import yaml
from local_slurm import NODES, local_slurm, missing_programs, wait_until
from studies import ROOT, Study, assert_ratings_match, with_fault

pytestmark = pytest.mark.xdist_group("slurm")

ON_SLURM = ("--profile", ROOT / "slurm")


@pytest.fixture(scope="module")
def running_cluster(require):
    require(not missing_programs(), f"Slurm is not installed (missing: {', '.join(missing_programs())})")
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
    jobs = cluster.jobs("JobID", "State", "NodeList", "TimeLimit", "MinMemory", "Partition", "Comment", "WorkDir")
    return [job for job in jobs if job["WorkDir"] == str(study.folder)]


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
    assert_ratings_match(hong_kong.table("ratings"), pd.read_csv(shared / "reference/expected/hong-kong-ratings.csv"))

    expected = pd.read_csv(shared / "reference/expected/hong-kong-study-by-component.csv", index_col="model")
    models = hong_kong.table("models").set_index("model").loc[expected.index]
    for count in ("train_races", "holdout_races"):
        assert list(models[count]) == list(expected[count])
    assert list(models["r2"]) == pytest.approx(list(expected["r2"]), abs=1e-5)

    expected = expected.dropna(subset="staked")
    kelly = hong_kong.table("betting").query("strategy == 'kelly'").set_index("model").loc[expected.index]
    for money in ("staked", "profit"):
        assert list(kelly[money]) == pytest.approx(list(expected[money]), rel=0.01)


def test_hong_kong_through_slurm_fans_out_and_equals_the_local_run(cluster, hong_kong, tmp_path):
    study = Study(tmp_path, hong_kong.settings, cluster.environment, ON_SLURM)
    study.run()
    study.assert_same_tables(hong_kong)
    assert set(study.table("windows")["node"]) == set(NODES)
    assert all(job["Comment"].startswith("rule_rate_windows") for job in jobs_of(study, cluster))


def test_twenty_full_size_windows_run_the_iridis_way(cluster, shared, petsc, tmp_path):
    results = shared / "data/racing/simulated-uk.csv.gz"
    dates = pd.read_csv(results, usecols=["date"])["date"].drop_duplicates().sort_values()
    days = list(dates[dates >= "2014-06-01"][:20])
    settings = yaml.safe_load((ROOT / "examples/iridis.yaml").read_text())
    settings |= {"results": str(results), "train": [days[0], days[14]], "holdout": [days[15], days[19]]}
    study = Study(tmp_path, settings, cluster.environment, ON_SLURM)
    with study.running("--retries", "0") as process:  # a launch that only mostly works must not pass
        baseline = [sys.executable, shared / "reference/baseline.py", results, days[0], days[-1], "baseline.csv"]
        subprocess.run(baseline, cwd=tmp_path, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, check=True)
        study.wait(process)

    expected = pd.read_csv(tmp_path / "baseline.csv", dtype={"race_id": str, "horse": str})
    assert len(study.table("ratings")) == len(expected)
    assert_ratings_match(study.table("ratings"), expected)
    assert [job["NodeList"] for job in jobs_of(study, cluster)] == ["n[1-2]"] * 20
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
    site = ("--set-resources", "rate_windows:slurm_partition=other")
    with tiny.running(*site, **with_fault("stall", "2020-08-02", marker)) as process:
        cluster.ask("scancel", wait_until(lambda: marker.exists() and marker.read_text(), "a job to start writing"))
        tiny.wait(process)

    assert tiny.days_rated_since(before) == ["2020-07-29", "2020-08-02", "2020-08-05"]
    assert_ratings_match(tiny.table("ratings"), undisturbed.table("ratings"))
    jobs = jobs_of(tiny, cluster)
    assert [job["Partition"] for job in jobs] == ["other"] * 4
    assert {job["NodeList"] for job in jobs} == set(NODES)
    for window in tiny.table("windows")[-3:].itertuples():
        assert window.node == [job["NodeList"] for job in jobs if str(window.date) in job["Comment"]][-1]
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
    wait_until(lambda: all(job["State"] == "COMPLETED" for job in jobs_of(tiny, cluster)), "the jobs to end")
    (tiny.folder / "moved").rename(tiny.folder / tiny.settings["results"])
    tiny.run()
    assert len(jobs_of(tiny, cluster)) == 2
    tiny.assert_same_tables(undisturbed)
    assert not (tiny.folder / "ran").exists()


def test_a_search_queues_its_trials_and_then_the_winners_holdout(tiny, cluster, undisturbed):
    undisturbed.copy(tiny.folder)
    tiny.settings |= {"ratings": ["hodge", "local", "form"], "search": {"ridge": [1000, 1]}}
    tiny.run("--retries", "0")
    rules = [job["Comment"].split("_wildcards")[0] for job in jobs_of(tiny, cluster)]
    assert sorted(rules[:-1]) == ["rule_rate_windows"] * 2 + ["rule_score_trial"] * 2
    assert "2020-07-26" in jobs_of(tiny, cluster)[-1]["Comment"]
    form = tiny.table("models").set_index("model").loc["form"]
    assert tiny.table("search").query("chosen")["validation_r2"].item() == pytest.approx(form["validation_r2"])
    assert (tiny.layout.outdir / "figures/search.svg").exists()
    assert "Nothing to be done" in tiny.run()
    assert not (tiny.folder / "ran").exists()


def test_a_rank_that_raises_ends_its_partner_on_the_other_node(tiny, cluster, petsc):
    tiny.settings |= {"ranks": 2, "windows_per_job": 16}
    log = tiny.run("--retries", "0", succeeds=False, **with_fault("raise", "read_span"))
    assert "rank 1 stopped at the window of 2020-06-03" in log
    assert [(job["State"], job["NodeList"]) for job in jobs_of(tiny, cluster)] == [("FAILED", "n[1-2]")]
    assert not tiny.batches()


def test_a_mismatched_launcher_fails_and_is_named(tiny, petsc):
    tiny.settings |= {"ranks": 2, "windows_per_job": 16}
    log = tiny.run("--retries", "0", "--set-resources", "rate_windows:launcher=srun --mpi=none", succeeds=False)
    assert "2 ranks were asked for, but the MPI communicator has 1: the launcher" in log
    assert not tiny.batches()
