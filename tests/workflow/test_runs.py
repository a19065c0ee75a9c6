"""Ordinary runs of the workflow on one machine."""

import os
import re
import socket
import sys

import pytest
from studies import TINY, Study, job_counts, tiny_results, with_fault

pytestmark = pytest.mark.xdist_group("local workflow")


@pytest.mark.slow
def test_plain_snakemake_runs_a_study_labelled_as_simulated(tmp_path):
    study = Study(tmp_path, {}, options=())
    log = study.run()
    assert "SIMULATED" in log
    assert "Train 2021-01-01 to 2022-12-31, holdout 2023-01-01 to 2023-12-31" in log
    for path in study.layout.published:
        if path.suffix == ".csv":
            assert set(study.table(path.stem)["data"]) == {"simulated"}
    assert "<strong>Simulated data.</strong>" in (study.layout.outdir / "report.html").read_text()


def test_a_dry_run_shows_a_job_a_window_and_builds_nothing(fresh):
    fresh.settings["windows_per_job"] = 1
    assert job_counts(fresh.run("--dry-run"))["rate_windows"] == 16
    assert not fresh.layout.outdir.exists()


def test_a_dry_run_deletes_no_shortened_or_damaged_file(finished):
    for path in (
        finished.layout.outdir / "ratings.csv",
        next(finished.layout.work.glob("bet-*/bets.h5")),
    ):
        os.truncate(path, 1000)
    before = {
        path: path.read_bytes() for path in finished.layout.outdir.rglob("*") if path.is_file()
    }
    log = finished.run("--dry-run")
    assert {
        path: path.read_bytes() for path in finished.layout.outdir.rglob("*") if path.is_file()
    } == before
    assert job_counts(log)["place_bets"] == 1


def test_the_users_own_log_is_not_overwritten(fresh):
    fresh.settings["outdir"] = "."
    fresh.layout.logs.mkdir()
    (fresh.layout.logs / "fit.log").write_text("mine")
    assert "would replace logs/fit.log, which is not its own" in fresh.run(succeeds=False)
    assert (fresh.layout.logs / "fit.log").read_text() == "mine"


@pytest.mark.slow
def test_a_read_only_home_is_not_needed(finished):
    finished.settings["bank"] = 7
    log = finished.run("-p", HOME="/dev/null/home", XDG_CACHE_HOME="", XDG_CONFIG_HOME="")
    assert "write_report" in job_counts(log)
    assert "/dev/null/home" not in log


def test_the_tables_hold_every_runner_and_window(undisturbed):
    runs = tiny_results()
    runs = runs[runs["date"].between(TINY["train"][0], TINY["holdout"][1])]
    ratings, windows = undisturbed.table("ratings"), undisturbed.table("windows")
    assert list(ratings.columns) == [
        "date",
        "race_id",
        "horse",
        "component",
        "hodge",
        "local",
        "data",
    ]
    assert (
        ratings[["race_id", "horse"]].to_numpy().tolist()
        == runs[["race_id", "horse"]].to_numpy().tolist()
    )
    assert ratings["hodge"].isna().any()
    assert ratings["component"].isna().equals(ratings["hodge"].isna())
    assert list(windows["date"]) == sorted(set(ratings["date"]))
    assert list(windows.columns[1:]) == [
        *(
            "vertices",
            "edges",
            "triangles",
            "components",
            "cyclicity",
            "iterations",
            "seconds",
            "node",
            "ranks",
        ),
        "solver",
        "data",
    ]
    assert set(zip(windows["node"], windows["ranks"], strict=True)) == {(socket.gethostname(), 1)}


def test_paths_stay_text_in_the_shell(undisturbed):
    assert not (undisturbed.folder / "ran").exists()


def test_touching_the_results_redoes_nothing(finished):
    os.utime(finished.folder / TINY["results"])
    assert "Nothing to be done" in finished.run()


@pytest.mark.slow
def test_a_new_kelly_fraction_only_bets_again_even_without_snakemakes_memory(finished):
    before, staked = finished.batches(), finished.table("predictions")["stake"].sum()
    (finished.folder / ".snakemake").rename(finished.folder / "forgotten")
    finished.settings["kelly_fraction"] = 0.25
    assert set(job_counts(finished.run("-p"))) == {
        "place_bets",
        "write_report",
        "publish_file",
        "all",
        "total",
    }
    assert finished.batches() == before
    assert 0 < finished.table("predictions")["stake"].sum() < staked


@pytest.mark.slow
def test_new_and_corrected_results_rate_only_the_days_they_touch(fresh, undisturbed):
    runs = tiny_results()
    early = runs[runs["date"] <= "2020-07-19"].copy()
    mistaken = early.index[(early["date"] == "2020-02-09") & (early["beaten_lengths"] > 0)][-1]
    early.loc[mistaken, "beaten_lengths"] += 30
    fresh.save_results(early)
    fresh.run()
    before = fresh.batches()

    fresh.save_results(runs)
    fresh.run()
    assert fresh.days_rated_since(before) == [
        "2020-06-03",
        "2020-06-07",
        "2020-07-22",
        "2020-07-26",
    ]
    fresh.assert_same_tables(undisturbed)


@pytest.mark.slow
def test_two_outdirs_run_side_by_side_and_one_takes_two_ranks(petsc, finished, undisturbed):
    """The same folder also changes its decay meanwhile, which must leave nothing of the old one."""
    finished.settings["decay_days"] = 30
    before = finished.batches()
    other = Study(
        finished.folder, TINY | {"outdir": "other", "ranks": 2, "windows_per_job": "auto"}
    )
    with finished.running() as process:
        other.run()
        finished.wait(process)
    other.assert_same_tables(undisturbed)
    assert set(other.table("windows")["ranks"]) == {2}
    assert not finished.batches() & before
    assert len(list(finished.layout.work.glob("fit-*"))) == 1
    assert (finished.table("ratings")["hodge"] - other.table("ratings")["hodge"]).abs().max() > 0.1


@pytest.mark.slow
def test_no_stage_runs_more_threads_than_it_has_cores(petsc, require, fresh):
    """Each rank has one core, as has each light stage, whatever the user's shell asks for."""
    require(
        sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1, "needs Linux and two cores"
    )
    fresh.settings |= {"ranks": 2, "windows_per_job": 16}
    greedy = {f"{library}_NUM_THREADS": "8" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
    fresh.run(**greedy, **with_fault("census", "", fresh.folder / "threads"))
    counted = (fresh.folder / "threads").read_text().splitlines()
    assert sorted(counted) == [
        "bet 1",
        "fit 1",
        "gather 1",
        "rate 1",
        "rate 1",
        "report 1",
        "standings 1",
    ]


@pytest.mark.slow
def test_a_run_that_stops_early_names_the_files_of_the_earlier_one(finished):
    finished.settings["kelly_fraction"] = 0.25
    log = finished.run(succeeds=False, **with_fault("full", "report.html"))
    assert re.search(
        r"Still from an EARLIER run, in .*report\.html, .*figures\.$", log, re.MULTILINE
    )
    assert not re.search("EARLIER.*models.csv", log)
    assert "EARLIER" not in finished.run()


def drop_column(runs):
    return runs.drop(columns="horse")


def spoil_value(runs):
    return runs.assign(odds=runs["odds"].astype(str).mask(runs.index % 5 == 0, "cheap"))


def repeat_horse(runs):
    return runs.assign(horse=runs["horse"].mask(runs.index == 1, runs["horse"][0]))


def split_race(runs):
    return runs.assign(date=runs["date"].mask(runs.index == 1, runs["date"].max()))


@pytest.mark.parametrize(
    ("settings", "change", "named"),
    [
        ({"results": "absent.csv"}, None, "absent.csv"),
        ({}, spoil_value, "cheap"),
        ({"decay": 90}, None, "decay_days"),
        pytest.param({}, drop_column, "horse", marks=pytest.mark.slow),
        pytest.param({}, repeat_horse, "twice", marks=pytest.mark.slow),
        pytest.param({}, split_race, "sim-2020-01-01-01", marks=pytest.mark.slow),
        pytest.param(
            {"holdout": ["2020-06-20", "2020-07-26"]}, None, "overlaps", marks=pytest.mark.slow
        ),
        pytest.param(
            {"holdout": ["2021-01-01", "2021-12-31"]}, None, "holds no race", marks=pytest.mark.slow
        ),
    ],
)
def test_bad_input_gets_one_line_and_earlier_outputs_stay_whole(finished, settings, change, named):
    before = finished.outputs(), finished.batches()
    finished.settings |= settings
    if change:
        finished.save_results(change(tiny_results()))
    *banner, error = finished.run(succeeds=False).splitlines()
    assert [line.split()[0] for line in banner] == ["Using"]  # Snakemake names its profile
    assert error.startswith("hodgerank: error: ")
    assert named in error
    assert (finished.outputs(), finished.batches()) == before


@pytest.mark.slow
def test_more_ranks_than_cores_are_refused(petsc, fresh):
    fresh.settings["ranks"] = 3
    assert "`ranks` is 3, but the run has only 2" in fresh.run(succeeds=False)
    assert not fresh.layout.outdir.exists()
