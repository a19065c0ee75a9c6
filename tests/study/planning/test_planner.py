"""Which days a change rates again, and what a study refuses."""

import shutil
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
from form_studies import days_to_rate
from studies import tiny_results

from hodgerank import decompose, run_study
from hodgerank.config import load_config
from hodgerank.contests.reading.options import ReadOptions
from hodgerank.contests.stored_history import StoredHistory
from hodgerank.errors import InputError
from hodgerank.ratings.windows.complexes import window_complex
from hodgerank.ratings.windows.harmonic import window_share
from hodgerank.ratings.windows.parameters import WindowSettings
from hodgerank.study.batch_files import read_batch
from hodgerank.study.outdir import check_outdir
from hodgerank.study.planning.planner import plan_study
from hodgerank.study.source import read_source

SETTINGS = {
    "results": "races.csv",
    "outdir": "results",
    "train": ["2020-05-01", "2020-06-28"],
    "holdout": ["2020-06-29", "2020-12-31"],
    "window_days": 60,
    "windows_per_job": 1,
    "bootstrap": 200,
}


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save(tiny_results())


def save(runs):
    runs.to_csv("races.csv", index=False)
    return runs


def planned(**changes):
    config = load_config(SETTINGS | changes)
    return plan_study(read_source(config.results or [], ReadOptions()), config)


def studied(**changes):
    return run_study(**SETTINGS | {"windows_per_job": 8} | changes)


def all_days(plan):
    return [day for batch in plan.batches.values() for day in batch.days]


def rated_again(before, after):
    return [date.fromisoformat(day) for day in days_to_rate(before, after).get("windows", [])]


@pytest.mark.parametrize(
    ("change", "rates_again"),
    [
        ({}, False),
        ({"kelly_fraction": 0.1, "seed": 7, "solver": "scipy"}, False),
        ({"train": ["2020-05-20", "2020-06-14"], "holdout": ["2020-06-15", "2020-12-31"]}, False),
        ({"harmonic_days": "2020-05-03"}, False),
        ({"decay_days": 90}, True),
        ({"floor": 2}, True),
        ({"window_days": 30}, True),
        ({"keep_complexes": True}, True),
    ],
)
def test_only_a_setting_of_the_rating_rates_again(runs, change, rates_again):
    before = planned()
    assert rated_again(before, planned(**change)) == (all_days(before) if rates_again else [])


def test_a_new_version_redoes_everything(runs, monkeypatch):
    before = planned()
    monkeypatch.setattr("hodgerank.study.planning.digests.version", lambda name: "99.0")
    after = planned()
    assert rated_again(before, after) == all_days(before)
    assert after.studied_digest != before.studied_digest


@pytest.mark.parametrize("column", ["odds", "race_id", "tip"])
def test_what_hodgerank_does_not_read_fits_again_but_solves_nothing(runs, column):
    before = planned()
    changed = {"odds": runs["odds"] + 0.1, "race_id": runs["race_id"] + "x", "tip": runs.index}
    save(runs.assign(**{column: changed[column]}))
    after = planned()
    assert rated_again(before, after) == []
    assert after.studied_digest != before.studied_digest


@pytest.mark.parametrize("column", ["beaten_lengths", "weight_lb", "distance_m", "horse", "order"])
def test_a_corrected_race_rates_again_from_its_day_and_equals_a_fresh_run(runs, column):
    before = planned()
    studied()
    day = date(2020, 6, 10)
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

    assert rated_again(before, planned()) == [each for each in all_days(before) if each >= day]
    fresh = studied(outdir="fresh")
    pd.testing.assert_frame_equal(studied().ratings, fresh.ratings, rtol=0, atol=1e-4)


@pytest.mark.parametrize("size", [1, 8])
def test_an_added_day_rates_only_the_last_batch(runs, size):
    save(runs[runs["date"] < runs["date"].max()])
    before = planned(windows_per_job=size)
    save(runs)
    after = planned(windows_per_job=size)
    *_, last = after.batches.values()
    assert len(after.batches) > 2
    assert rated_again(before, after) == last.days


def test_results_after_the_holdout_change_only_the_digest_of_the_whole(runs):
    holdout = {"holdout": ["2020-06-29", "2020-07-19"]}
    after = planned(**holdout)
    save(runs[runs["date"] <= "2020-07-19"])
    before = planned(**holdout)
    assert (after.batches, after.studied_digest) == (before.batches, before.studied_digest)
    assert after.digest != before.digest


def test_a_batch_that_is_damaged_or_of_other_results_is_refused(runs):
    studied()
    name, batch = next(iter(planned(windows_per_job=8).batches.items()))
    path = Path(f"results/work/ratings/{name}.h5")
    with pytest.raises(InputError, match="rated from other results or settings"):
        read_batch(path, "another key", 0)

    hodge = read_batch(path, batch.key, 0).entries["hodge"]
    stored = bytearray(path.read_bytes())
    stored[stored.index(hodge[hodge > 0][0].tobytes())] ^= 1
    path.write_bytes(stored)
    with pytest.raises(InputError, match="truncated or damaged"):
        read_batch(path, batch.key, 0)


@pytest.mark.parametrize(
    ("given", "train", "holdout"),
    [
        ("", ["2021-01-01", "2022-12-31"], ["2023-01-01", "2023-12-31"]),
        ("train", ["2021-01-01", "2023-06-30"], ["2023-07-01", "2023-12-31"]),
        ("holdout", ["2021-01-01", "2021-12-31"], ["2022-01-01", "2022-12-31"]),
    ],
)
def test_unset_dates_are_filled_in(given, train, holdout):
    dates = {"train": train, "holdout": holdout}
    config = planned(
        results=None, **{key: dates[key] if key == given else None for key in dates}
    ).config
    assert {key: config[key] for key in dates} == dates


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
        ({"markets": ["win", "exacta"]}, "`markets` lists exacta, but the markets are win"),
        ({"ratings": "elo", "keep_complexes": True}, "no window is solved: add hodge"),
        ({"harmonic_days": "1999-01-01"}, "no race day of the study: the nearest is 2020-05-03"),
    ],
)
def test_what_cannot_work_is_refused(runs, change, message):
    with pytest.raises(InputError, match=message):
        studied(**change)
    assert not Path("results").exists()


@pytest.mark.parametrize(
    "name",
    [
        *("models.csv", "report.html", "history.h5", "archive.tar.gz"),
        *("complexes/2020-05-03.h5", "figures/bank.pdf", "work/plan.json"),
    ],
)
def test_a_users_own_file_in_outdir_is_never_replaced(runs, name):
    mine = Path("results", name)
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    with pytest.raises(InputError, match=f"would replace .*{mine}, which is not its own"):
        studied()
    assert mine.read_text() == "mine"


def test_an_outdir_may_hold_other_files_and_lose_its_work_folder(runs):
    Path("results").mkdir()
    Path("races.csv").rename("results/races.csv")
    before = studied(results="results/races.csv")
    shutil.rmtree("results/work")
    assert studied(results="results/races.csv").models.equals(before.models)


def test_a_forgotten_config_does_not_replace_a_real_study_with_the_simulated_one(runs):
    save(runs.assign(horse=runs["horse"].str.removeprefix("Simulated ")))
    studied()
    for _ in ("with its history", "and after a run that failed to read the results"):
        with pytest.raises(InputError, match="the simulated example would replace the study in"):
            check_outdir(load_config({}), has_results=False)
        Path("results/history.h5").unlink(missing_ok=True)


def test_a_file_from_the_simulator_is_labelled_and_no_other_is(runs):
    assert set(studied().ratings["data"]) == {"simulated"}
    save(runs.assign(horse=runs["horse"].str.removeprefix("Simulated ")))
    assert "data" not in studied().ratings


def test_warnings_about_the_results_come_before_any_solve(runs, caplog):
    save(runs.assign(odds=runs["odds"].mask(runs.index == 3)))
    planned()
    (warning,) = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    assert warning.startswith("Warning: runners with no odds (races: 1; first in races.csv, line 5")


def test_harmonic_shares_are_given_for_their_days_alone(runs):
    small = {"window_days": 20, "train": ["2020-01-01", "2020-06-28"]}
    assert "harmonic_share" not in studied(**small).windows
    empty = date(2020, 1, 1)
    day = all_days(planned(**small))[30]
    windows = studied(**small, harmonic_days=[empty, day]).windows.set_index("date")

    history = StoredHistory(Path("results/history.h5"))
    _, whole = window_complex(history, day, WindowSettings(window_days=20))
    pairs = {"a": whole.heads, "b": whole.tails, "margin": whole.flow, "weight": whole.weight}
    exact = decompose(pd.DataFrame(pairs)).attrs
    assert windows.loc[str(day), "cyclicity"] == pytest.approx(exact["cyclicity"], abs=1e-5)
    assert exact["harmonic_share"] > 0
    assert windows["harmonic_share"].dropna().to_dict() == {
        pd.Timestamp(day): pytest.approx(exact["harmonic_share"], abs=1e-5)
    }


def test_a_harmonic_share_that_is_not_found_gives_its_bounds(runs, monkeypatch, caplog):
    early = {"train": ["2020-01-01", "2020-06-28"]}
    day = all_days(planned(**early))[30]
    with monkeypatch.context() as patch:
        patch.setattr("hodgerank.numerics.laplacian.projection.find_cocycles", lambda _: None)
        patch.setattr("hodgerank.numerics.laplacian.projection.MAX_ITERATIONS", 2)
        found = studied(**early, harmonic_days=[day]).windows.iloc[30]
    history = StoredHistory(Path("results/history.h5"))
    exact, _, _ = window_share(history, day, WindowSettings(window_days=60))
    assert found["harmonic_share_low"] <= exact < found["harmonic_share_high"] < 1
    assert pd.isna(found["harmonic_share"])
    assert f"share of {day} did not reach" in caplog.text
