"""Ordinary runs of the workflow on one machine."""

import os
import re
import shutil
import socket
import sys

import pandas as pd
import pytest
from studies import (
    TINY,
    Study,
    assert_ratings_match,
    job_counts,
    rules_run,
    tiny_results,
    with_fault,
)

from hodgerank import run_study

pytestmark = pytest.mark.xdist_group("local workflow")


@pytest.mark.slow
def test_plain_snakemake_runs_a_study_labelled_as_simulated(tmp_path):
    study = Study(tmp_path, {}, options=())
    log = study.run()
    assert "SIMULATED" in log
    assert "Train 2021-01-01 to 2022-12-31, holdout 2023-01-01 to 2023-12-31" in log
    for path in study.layout.published():
        if path.suffix == ".csv" and path.stem != "scores":
            assert set(study.table(path.stem)["data"]) == {"simulated"}
    assert study.table("scores")["data"].empty  # races have no scores
    assert "<strong>Simulated data.</strong>" in (study.layout.outdir / "report.html").read_text()


def test_a_first_dry_run_shows_a_job_a_window_and_builds_nothing(fresh):
    fresh.settings["windows_per_job"] = 1
    log = fresh.run("--dry-run")
    assert re.search(
        r"rate_windows \(windows\): 16, each asking for 1 x 8\d\d MB and 6 minutes", log
    )
    assert not fresh.layout.outdir.exists()


def test_a_dry_run_lists_what_a_change_would_redo_and_changes_nothing(finished):
    def contents():
        files = [path for path in finished.layout.outdir.rglob("*") if path.is_file()]
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    finished.layout.batch("windows/2020-07-01").unlink()
    finished.layout.stored("gather").unlink()
    before = contents()
    assert job_counts(finished.run("--dry-run", "--forcerun", "fit_models"))["rate_windows"] == 1
    finished.settings["decay_days"] = 30
    assert "rate_windows (windows): 2," in finished.run("--dry-run")
    assert contents() == before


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


@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ({"kelly_fraction": 0.25}, ["place_bets"]),
        pytest.param({"solver": "scipy"}, [], marks=pytest.mark.slow),
        pytest.param({"seed": 7}, ["fit_models", "place_bets"], marks=pytest.mark.slow),
        pytest.param(
            {"segments": "distance_m"}, ["read_results", "place_bets"], marks=pytest.mark.slow
        ),
    ],
)
def test_a_setting_redoes_just_the_stages_that_depend_on_it(finished, change, rules):
    finished.settings |= change
    assert set(rules_run(finished.run("-p"))) == {*rules, "write_report", "all"}


def test_a_table_that_is_asked_for_by_name_follows_the_results(finished):
    """The new file is older than the study, as one that is unpacked or moved into place may be."""
    runs = tiny_results()
    finished.save_results(runs.assign(beaten_lengths=2 * runs["beaten_lengths"], weight_lb=126))
    os.utime(finished.folder / TINY["results"], (0, 0))
    before = finished.table("ratings")["hodge"]
    log = finished.run(target=f"{TINY['outdir']}/ratings.csv")
    assert finished.table("ratings")["hodge"].std() > 1.2 * before.std()
    assert re.search("EARLIER.*models.csv", log)
    assert "The report is" not in log


@pytest.mark.slow
def test_a_new_study_runs_until_a_rule(fresh):
    fresh.run("--until", "fit_models")
    assert (fresh.layout.outdir / "models.csv").exists()
    assert not (fresh.layout.outdir / "betting.csv").exists()


@pytest.mark.slow
def test_the_report_comes_with_the_tables_that_it_links_to(fresh):
    fresh.run(target=f"{TINY['outdir']}/report.html")
    links = set(re.findall(r'href="([\w/]+\.(?:csv|pdf|svg))"', fresh.layout.report.read_text()))
    assert {"models.csv", "betting.csv", "standings.csv"} <= links
    assert [link for link in links if not (fresh.layout.outdir / link).exists()] == []


@pytest.mark.parametrize(
    "lost",
    [pytest.param(".snakemake/metadata", marks=pytest.mark.slow), f"{TINY['outdir']}/history.h5"],
)
def test_a_new_setting_takes_effect_though_something_that_snakemake_relies_on_is_lost(
    finished, lost
):
    staked = finished.table("predictions")["stake"].sum()
    (finished.folder / lost).rename(finished.folder / "forgotten")
    finished.settings["kelly_fraction"] = 0.25
    finished.run(target=f"{TINY['outdir']}/predictions.csv")
    assert 0 < finished.table("predictions")["stake"].sum() < staked


@pytest.mark.slow
def test_a_restored_backup_is_brought_up_to_date(finished):
    backup = shutil.copytree(finished.layout.outdir, finished.folder / "backup")
    ratings = f"{TINY['outdir']}/ratings.csv"
    finished.settings["decay_days"] = 20
    finished.run(target=ratings)
    expected = finished.table("ratings")
    shutil.rmtree(finished.layout.outdir)
    backup.rename(finished.layout.outdir)
    finished.run(target=ratings)
    assert_ratings_match(finished.table("ratings"), expected)


@pytest.mark.slow
def test_new_batches_replace_the_old_in_the_core_hours_and_spare_the_users_files(finished):
    notes = finished.layout.logs / "trials" / "notes.log"
    notes.parent.mkdir()
    notes.write_text("mine")
    old_job = finished.layout.benchmarks / "ratings/windows/2020-07-01.tsv"
    old_job.write_text("s\tcores\n360000\t1\n")
    finished.settings["windows_per_job"] = 16
    finished.run()
    said = re.search(r"(\S+) core-hours", finished.layout.report.read_text())
    assert float(said[1]) < 1
    assert notes.read_text() == "mine"


@pytest.mark.slow
def test_the_workflow_does_not_take_the_files_of_run_study_for_its_own(finished, undisturbed):
    paths = {"results": finished.folder / TINY["results"], "outdir": finished.layout.outdir}
    run_study(**TINY | paths | {"decay_days": 30})
    finished.run()
    finished.assert_same_tables(undisturbed)


@pytest.mark.slow
def test_the_workflow_and_run_study_agree_on_a_study_with_every_stage(tmp_path):
    settings = TINY | {
        "train": ["2020-03-01", "2020-06-28"],
        "ratings": ["hodge", "local", "elo", "form"],
        "search": {"elo_k": [50, 300], "floor": [0.1, 5], "market_share": [0.2, 0.9]},
        "harmonic_days": ["2020-06-03"],
        "segments": ["distance_m"],
        "refit_days": 14,
        "kelly_fraction": 0.3,
        "seed": 4,
        "windows_per_job": "auto",
    }
    workflow = Study(tmp_path, settings)
    workflow.save_results(tiny_results())
    workflow.run()
    in_memory = Study(tmp_path, settings | {"outdir": "in memory"})
    run_study(**settings | {"results": tiny_results(), "outdir": in_memory.layout.outdir})
    workflow.assert_same_tables(in_memory)
    pd.testing.assert_frame_equal(workflow.table("search"), in_memory.table("search"), atol=1e-5)
    assert "Nothing to be done" in workflow.run()


@pytest.mark.parametrize(
    "change", ["added day", pytest.param("correction", marks=pytest.mark.slow)]
)
def test_a_change_to_the_last_days_rates_only_the_last_batch(fresh, undisturbed, change):
    runs = tiny_results()
    if change == "added day":
        fresh.save_results(runs[runs["date"] < "2020-07-26"])
    else:
        mistaken = runs["beaten_lengths"].mask(
            runs["date"] == "2020-07-05", 2 * runs["beaten_lengths"]
        )
        fresh.save_results(runs.assign(beaten_lengths=mistaken))
    fresh.run()
    before = fresh.batches()

    fresh.save_results(runs)
    fresh.run()
    assert fresh.rated_since(before) == ["2020-07-01"]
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
        "read 1",
        "report 1",
        "standings 1",
    ]


@pytest.mark.slow
def test_a_run_that_stops_early_names_the_files_of_the_earlier_one(finished):
    finished.settings["kelly_fraction"] = 0.25
    log = finished.run(succeeds=False, **with_fault("full", "bets.h5"))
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
        ({"outdir": "out{2020}"}, None, "brace"),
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
    history = finished.layout.history.read_bytes()
    finished.settings |= settings
    if change:
        finished.save_results(change(tiny_results()))
    log = finished.run(succeeds=False)
    assert "Traceback" not in log
    assert "Rate windows" not in log
    *others, error = log.splitlines()
    assert not any("error" in line for line in others)
    assert error.startswith("hodgerank: error: ")
    assert named in error
    finished.settings["outdir"] = TINY["outdir"]
    assert (finished.outputs(), finished.batches()) == before
    assert finished.layout.history.read_bytes() == history


@pytest.mark.slow
def test_bad_input_is_refused_again_and_its_correction_rates_nothing(finished):
    batches = finished.batches()
    finished.save_results(spoil_value(tiny_results()))
    for _ in range(2):
        assert "cheap" in finished.run(succeeds=False)
    finished.save_results(tiny_results())
    finished.run()
    assert finished.batches() == batches


@pytest.mark.slow
def test_more_ranks_than_cores_are_refused(petsc, fresh):
    fresh.settings["ranks"] = 3
    assert "`ranks` is 3, but the run has only 2" in fresh.run(succeeds=False)
    assert not fresh.layout.outdir.exists()
