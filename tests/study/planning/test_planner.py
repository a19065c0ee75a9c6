"""Which days and stages a change redoes, and what planning refuses."""

import os
import shutil
from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import pytest
from studies import tiny_results

from hodgerank import decompose
from hodgerank.config import load_config
from hodgerank.errors import InputError
from hodgerank.ratings.windows.complexes import window_complex
from hodgerank.ratings.windows.harmonic import window_share
from hodgerank.study.planning import planner as planning
from hodgerank.study.stages.batch_files import read_batch
from hodgerank.study.stages.rate import run_rating_job
from hodgerank.study.stages.runner import run_stage
from hodgerank.study.workspace import remove_leftovers

SETTINGS = {
    "results": "races.csv",
    "train": ["2020-05-01", "2020-06-28"],
    "holdout": ["2020-06-29", "2020-12-31"],
    "window_days": 60,
    "windows_per_job": 8,
    "solver": "scipy",
}
ALL_STAGES = ["gather", "standings", "fit", "bet", "report"]


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save(tiny_results())


def save(runs):
    runs.to_csv("races.csv", index=False)
    return runs


def planned(**changes):
    return planning.plan_study(load_config(SETTINGS | changes), slots=2)


def pending(plan):
    return [name for name in plan.batches if not plan.batch_file(name).exists()]


def days_to_rate(plan):
    return [day for name in pending(plan) for day in plan.batches[name].days]


def all_days(plan):
    return sorted(day for batch in plan.batches.values() for day in batch.days)


def rate(**changes):
    study = planned(**changes)
    study.store()
    for name in pending(study.plan):
        run_rating_job(study.plan, name)
    remove_leftovers(study.plan)
    return study.plan


def gathered(plan):
    run_stage(plan, "gather")
    return pd.read_csv(plan.original("ratings.csv"))


@pytest.mark.parametrize(
    ("change", "rates_again", "stages"),
    [
        ({}, False, []),
        ({"outdir": "./results/"}, False, []),
        ({"windows_per_job": 1, "solver": "auto", "passes": 3}, False, ["report"]),
        ({"kelly_fraction": 0.1}, False, ["bet", "report"]),
        ({"seed": 7}, False, ["fit", "bet", "report"]),
        (
            {"train": ["2020-05-01", "2020-06-14"], "holdout": ["2020-06-15", "2020-12-31"]},
            False,
            ALL_STAGES[2:],
        ),
        ({"ratings": ["local", "hodge"]}, False, ALL_STAGES),
        ({"decay_days": 90}, True, ALL_STAGES),
        ({"floor": 2}, True, ALL_STAGES),
        ({"window_days": 30}, True, ALL_STAGES),
    ],
)
def test_a_setting_redoes_exactly_what_depends_on_it(runs, change, rates_again, stages):
    before = rate()
    plan = planned(**change).plan
    assert days_to_rate(plan) == (all_days(before) if rates_again else [])
    assert [stage for stage in plan.stages if plan.stages[stage] != before.stages[stage]] == stages


def test_a_new_version_redoes_everything(runs, monkeypatch):
    before = rate()
    monkeypatch.setattr(planning, "version", lambda name: "99.0")
    study = planned()
    assert not study.source.stored
    assert days_to_rate(study.plan) == all_days(before)
    assert not set(study.plan.stages.values()) & set(before.stages.values())


def test_new_odds_fit_again_but_solve_nothing(runs):
    before = rate()
    save(runs.assign(odds=runs["odds"] + 0.1))
    plan = planned().plan
    assert days_to_rate(plan) == []
    assert plan.stages["fit"] != before.stages["fit"]


@pytest.mark.parametrize("column", ["beaten_lengths", "weight_lb", "distance_m", "horse", "order"])
def test_a_corrected_race_redoes_the_windows_that_hold_it_and_equals_a_fresh_run(runs, column):
    before, day = rate(), date(2020, 5, 10)
    today = runs[runs["date"] == pd.Timestamp(day)]
    handicap = today.groupby("race_id")["weight_lb"].nunique().idxmax()
    rows = runs.index[runs["race_id"] == handicap]
    if column == "order":  # an amended result, with the rows moved as well
        runs.loc[rows[:2], "horse"] = list(runs.loc[rows[:2], "horse"])[::-1]
    elif column == "horse":
        runs.loc[rows[0], "horse"] = "A first name, which renumbers all the others"
    elif column == "distance_m":
        runs.loc[rows, column] = 1100
    else:
        runs.loc[rows[2:], column] += 3
    save(runs)

    first = day if column == "horse" else day + timedelta(1)
    assert days_to_rate(planned().plan) == [
        each for each in all_days(before) if first <= each <= day + timedelta(60)
    ]
    pd.testing.assert_frame_equal(
        gathered(rate()), gathered(rate(outdir="fresh")), rtol=0, atol=1e-4
    )


def test_appended_results_rate_only_the_new_days(runs):
    last_week = runs["date"] > runs["date"].max() - timedelta(7)
    save(runs[~last_week])
    rate()
    save(runs)
    assert days_to_rate(planned().plan) == sorted(set(runs["date"][last_week].dt.date))


def test_narrower_dates_solve_nothing_and_drop_the_other_days(runs):
    rate()
    narrower = {"train": ["2020-05-20", "2020-06-28"]}
    assert days_to_rate(planned(**narrower).plan) == []
    assert gathered(rate(**narrower))["date"].min() == "2020-05-20"


def test_complexes_are_made_on_demand_mended_and_never_left_stale(runs):
    days = all_days(rate())
    assert days_to_rate(planned(keep_complexes=True).plan) == days
    plan = rate(keep_complexes=True)
    os.truncate(plan.complex_file(days[3]), 100)
    assert days_to_rate(planned(keep_complexes=True).plan) == [days[3]]

    rate(keep_complexes=True)
    rate(keep_complexes=False)
    assert sorted(plan.complexes.iterdir()) == [plan.complex_file(day) for day in days]
    (plan.complexes / "notes.txt").touch()
    rate(decay_days=30)
    assert [path.name for path in plan.complexes.iterdir()] == ["notes.txt"]


def test_a_flipped_bit_in_a_batch_is_found(runs, caplog):
    plan = rate()
    name = next(iter(plan.batches))
    stored = bytearray(plan.batch_file(name).read_bytes())
    stored[stored.index(read_batch(plan.batch_file(name)).runners[:5].tobytes()) + 40] ^= 1
    plan.batch_file(name).write_bytes(stored)
    assert days_to_rate(planned().plan) == list(plan.batches[name].days)
    assert name in caplog.text


def test_a_truncated_history_is_named_and_stored_again_without_a_solve(runs, caplog):
    os.truncate(rate().history, 5000)
    study = planned()
    assert "history.h5 cannot be read" in caplog.text
    assert not study.source.stored
    assert days_to_rate(study.plan) == []


def test_a_job_from_an_earlier_run_refuses_newer_results(runs):
    earlier = planned()
    earlier.store()
    save(runs.assign(weight_lb=126))
    planned().store()
    name = pending(earlier.plan)[0]
    with pytest.raises(InputError, match="other results"):
        run_rating_job(earlier.plan, name)
    assert not earlier.plan.batch_file(name).exists()


@pytest.mark.parametrize(
    ("train", "holdout", "expected"),
    [
        (None, None, [["2021-01-01", "2022-12-31"], ["2023-01-01", "2023-12-31"]]),
        (
            ["2021-01-01", "2023-06-30"],
            None,
            [["2021-01-01", "2023-06-30"], ["2023-07-01", "2023-12-31"]],
        ),
        (
            None,
            ["2022-01-01", "2022-12-31"],
            [["2021-01-01", "2021-12-31"], ["2022-01-01", "2022-12-31"]],
        ),
    ],
)
def test_unset_dates_are_filled_in(tmp_path, train, holdout, expected):
    config = planned(results=None, outdir=tmp_path, train=train, holdout=holdout).plan.config
    assert [config["train"], config["holdout"]] == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"train": None, "holdout": None}, "too short to choose"),
        ({"train": ["2020-01-01", "2020-12-31"], "holdout": None}, "no day for the holdout"),
        ({"train": ["2019-01-01", "2019-12-31"]}, "`train` .* holds no race"),
        ({"window_days": 1}, "no day of `train` .* can be rated"),
        ({"train": ["2020-01-01", "2020-01-01"]}, "no day of `train` .* can be rated"),
        ({"results": "."}, "inside `results`"),
        ({"results": "results/ratings.csv"}, "write over"),
        ({"outdir": "races.csv"}, "is a file"),
        ({"outdir": "run{1}"}, "brace"),
    ],
)
def test_what_cannot_work_is_refused(runs, change, message):
    with pytest.raises(InputError, match=message):
        planned(**change)


@pytest.mark.parametrize(
    "name", ["models.csv", "report.html", "history.h5", "archive.tar.gz", "complexes/2020-05-03.h5"]
)
def test_a_users_own_file_in_outdir_is_never_replaced(runs, name):
    mine = Path("results", name)
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    with pytest.raises(InputError, match=f"would replace {mine}, which is not its own"):
        planned()


def test_an_outdir_may_hold_other_files_and_lose_its_work_folder(runs):
    Path("results").mkdir()
    Path("races.csv").rename("results/races.csv")
    plan = rate(results="results/races.csv")
    plan.published[0].touch()
    shutil.rmtree(plan.work)
    assert days_to_rate(planned(results="results/races.csv").plan) == all_days(plan)


def test_a_forgotten_config_does_not_replace_a_real_study_with_the_simulated_one(runs):
    planning.plan_study(load_config({}), slots=2).store()
    planned().store()  # the other way round, nothing of value is lost
    with pytest.raises(
        InputError, match="the simulated example would replace the study in results"
    ):
        planning.plan_study(load_config({}), slots=2)


def test_a_file_from_the_simulator_is_labelled_and_no_other_is(runs):
    assert set(gathered(rate())["data"]) == {"simulated"}
    save(runs.assign(horse=runs["horse"].str.removeprefix("Simulated ")))
    assert "data" not in gathered(rate())


def test_doubts_about_the_results_are_said_before_any_solve(runs, caplog):
    save(runs.assign(odds=runs["odds"].mask(runs.index == 3)))
    planned()
    assert "Doubted: runners with no odds (races: 1; first in races.csv, line 5" in caplog.text


def test_harmonic_shares_redo_only_their_days(runs):
    small = {"window_days": 20, "train": ["2020-01-01", "2020-06-28"]}
    plan = rate(**small)
    gathered(plan)
    assert "harmonic_share" not in pd.read_csv(plan.original("windows.csv"))
    empty, day = chosen = [all_days(plan)[0], all_days(plan)[30]]
    assert days_to_rate(planned(**small, harmonic_days=chosen).plan) == chosen

    plan = rate(**small, harmonic_days=chosen)
    gathered(plan)
    shares = pd.read_csv(plan.original("windows.csv"), index_col="date")["harmonic_share"]
    _, whole = window_complex(
        plan.history, day, plan.raters[plan.candidates[0].raters["windows"]].create().parameters
    )
    edges = decompose(
        pd.DataFrame(
            {"a": whole.heads, "b": whole.tails, "margin": whole.flow, "weight": whole.weight}
        )
    )
    assert edges.attrs["cyclicity"] == pytest.approx(
        pd.read_csv(plan.original("windows.csv"))["cyclicity"][30], abs=1e-5
    )
    assert shares.dropna().to_dict() == {
        str(day): pytest.approx(edges.attrs["harmonic_share"], abs=1e-5)
    }
    assert shares[str(day)] > 0
    with pytest.raises(InputError, match=f"no race day of the study: the nearest is {empty}"):
        planned(**small, harmonic_days="1999-01-01")


def test_a_harmonic_share_that_is_not_found_gives_its_bounds(runs, monkeypatch, caplog):
    small = {"window_days": 60, "train": ["2020-01-01", "2020-06-28"]}
    day = all_days(planned(**small).plan)[30]
    with monkeypatch.context() as patch:
        patch.setattr("hodgerank.numerics.laplacian.projection.find_cocycles", lambda _: None)
        patch.setattr("hodgerank.numerics.laplacian.projection.MAX_ITERATIONS", 2)
        plan = rate(**small, harmonic_days=[day])
    gathered(plan)
    found = pd.read_csv(plan.original("windows.csv")).iloc[30]
    exact, _, _ = window_share(
        plan.history, day, plan.raters[plan.candidates[0].raters["windows"]].create().parameters
    )
    assert found["harmonic_share_low"] <= exact < found["harmonic_share_high"] < 1
    assert pd.isna(found["harmonic_share"]) and f"share of {day} did not reach" in caplog.text
