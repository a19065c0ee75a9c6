"""What a search rates, how it chooses, and what it refuses."""

import os
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from form_studies import SETTINGS, InProcess, ridden_races

from hodgerank.config import read_settings
from hodgerank.errors import InputError
from hodgerank.study.stages.batch_files import read_batch
from hodgerank.study.workspace import stored_batches

pytestmark = pytest.mark.xdist_group("form studies")

LAST_TRAINING_DAY = SETTINGS["train"][1]


def times_rated(days):
    """How often a training day, and a holdout day, is rated."""
    counts = Counter(days)
    return [
        {n for day, n in counts.items() if (day <= LAST_TRAINING_DAY) == training}
        for training in (True, False)
    ]


def test_candidates_share_what_they_agree_on_and_the_holdout_is_rated_once(tmp_path):
    study = InProcess(tmp_path, ridden_races(), search={"floor": [1, 2, 3], "ridge": [1, 2]})
    assert times_rated(study.pending()["windows"]) == [{3}, {1}]
    assert times_rated(study.pending()["form"]) == [{2}, {1}]
    plan = study.planned().plan
    assert (len(plan.candidates), len(plan.trials)) == (6, 5)
    assert {model for trial in plan.trials.values() for model in trial.models} == {"local", "form"}
    assert all(
        str(day) <= LAST_TRAINING_DAY for batch in plan.batches.values() for day in batch.days
    )


def test_floors_that_share_a_job_score_as_they_do_in_jobs_of_their_own(tmp_path):
    def search(folder, floors):
        folder.mkdir(exist_ok=True)
        settings = {"ratings": ["hodge", "local"], "search": {"floor": floors}}
        study = InProcess(folder, ridden_races(), **settings).run("search")
        sharing = max(len(batch.fingerprints) for batch in study.plan.batches.values())
        return study.table("search")["validation_r2"].to_numpy(), sharing

    together, sharing = search(tmp_path / "together", [0.1, 3, 30])
    assert sharing == 3
    assert abs(np.diff(together)).min() > 1e-4
    search(tmp_path / "apart", [30, 100])  # the stored batch holds the last floor first
    again, _ = search(tmp_path / "apart", [0.1, 3, 30])
    assert again == pytest.approx(together, abs=1e-6)


def test_the_winner_is_the_best_in_validation_and_gives_the_study_that_it_gives_alone(
    refitted, tmp_path
):
    search = refitted.table("search")
    assert search[["decay_days", "ridge"]].to_numpy().tolist() == [
        [15, 300],
        [15, 0.5],
        [180, 300],
        [180, 0.5],
    ]
    assert search["validation_r2"].tolist() == pytest.approx(
        search[["r2_hodge", "r2_local", "r2_form"]].mean(axis=1)
    )
    winner = search[search["chosen"]].squeeze()
    assert winner["candidate"] > 1
    assert winner["validation_r2"] == search["validation_r2"].max()
    assert (search["behind_low"] <= search["behind"]).all()

    chosen = {"search": None, "decay_days": winner["decay_days"], "ridge": winner["ridge"]}
    alone = InProcess(tmp_path, ridden_races(), **refitted.settings | chosen).run()
    pd.testing.assert_frame_equal(alone.forecasts(), refitted.forecasts(), rtol=0, atol=2e-5)
    models = alone.table("models").set_index("model")
    for rating in ("hodge", "local", "form"):
        assert winner[f"r2_{rating}"] == pytest.approx(models.at[rating, "validation_r2"], abs=1e-5)


def test_a_setting_of_the_fit_is_searched_on_one_set_of_ratings(refitted, tmp_path):
    study = refitted.copy(
        tmp_path, **refitted.settled() | {"search": {"market_share": [0, 1]}, "refit_days": None}
    )
    assert study.pending() == {"windows": [], "form": []}
    search = study.run("fit").table("search")
    assert search["validation_r2"].nunique() == 2
    assert study.table("models").query("model == 'form'")["validation_r2"].item() == pytest.approx(
        search["r2_form"].max()
    )

    fits = [
        InProcess(tmp_path, **study.settings | {"search": None, "market_share": n})
        .planned()
        .plan.stages["fit"]
        for n in (0, 1)
    ]
    assert fits[0] != fits[1]


def test_a_later_run_keeps_the_search(refitted, tmp_path):
    runs = ridden_races()
    last_day = runs[runs["date"] == runs["date"].max()]
    longer = pd.concat(
        [runs, last_day.assign(date=pd.Timestamp("2020-08-09"), race_id=last_day["race_id"] + "x")]
    )
    study = refitted.copy(tmp_path, longer, seed=5)
    assert study.pending() == {"windows": ["2020-08-09"], "form": ["2020-08-09"]}
    assert study.planned().plan.trials == refitted.plan.trials


def test_another_value_that_loses_rates_only_its_own_training_days(refitted, tmp_path):
    study = refitted.copy(
        tmp_path, search=refitted.settings["search"] | {"decay_days": [15, 180, 12]}
    )
    before = set(stored_batches(study.planned().plan))
    study.run("gather")
    days = [
        day.decode()
        for path in set(stored_batches(study.plan)) - before
        for day in read_batch(path).windows["date"]
    ]
    assert times_rated(days) == [{1}, set()]
    assert study.table("ratings").equals(refitted.table("ratings"))
    assert study.pending() == {"windows": [], "form": []}


def test_a_damaged_trial_is_named_and_scored_again(refitted, tmp_path, caplog):
    study = refitted.copy(tmp_path)
    os.truncate(damaged := next((tmp_path / "results/work/trials").iterdir()), 100)
    assert study.planned().outdated == {damaged}
    assert damaged.name in caplog.text
    assert damaged.stat().st_size == 100
    assert study.run("search").table("search").equals(refitted.table("search"))
    assert study.planned().outdated == set()


def test_only_the_winner_writes_complexes_and_another_model_may_judge(tmp_path):
    settings = {"ratings": "hodge", "search": {"window_days": [4, 40]}, "search_by": "odds+hodge"}
    study = InProcess(tmp_path, ridden_races(), keep_complexes=True, **settings).run("gather")
    search, windows = study.table("search"), study.table("windows")
    assert search["validation_r2"].equals(search["r2_odds+hodge"])
    assert [path.stem for path in sorted(study.plan.complexes.iterdir())] == windows[
        "date"
    ].tolist()
    assert study.pending() == {"windows": [], "form": []}
    assert (windows["vertices"].max() > 200) == (search.query("chosen")["window_days"].item() == 40)


def test_search_csv_goes_with_the_search_unless_it_is_the_users(refitted, tmp_path):
    table = tmp_path / "results/search.csv"
    study = refitted.copy(tmp_path, search=None)
    table.write_bytes(refitted.plan.original("search.csv").read_bytes())
    study.planned().store()
    assert not table.exists()
    table.write_text("mine")
    study.planned().store()
    with pytest.raises(InputError, match="not its own"):
        InProcess(tmp_path, **refitted.settings).planned()
    assert table.read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"search": {"decay": [1, 2]}}, "did you mean `decay_days`"),
        ({"search": {"kelly_fraction": [0.1, 0.2]}}, "no setting of a rating"),
        ({"search": ["ridge"]}, "should hold settings with their values"),
        ({"search": {"ridge": []}}, "no value for `ridge`"),
        ({"search": {"ridge": [1, -1]}}, "at ridge -1: `ridge` should be"),
        ({"search": {"ridge": [1, True]}}, "should not be yes or no"),
        ({"search": {"ridge": [1, 1.0]}}, "twice"),
        ({"search": {"decay_days": [1, 90]}}, "at decay_days 1: window_days is over"),
        (
            {"search": {key: list(range(1, 999)) for key in ("ridge", "floor", "passes")}},
            "994,011,992 combinations",
        ),
        ({"search_by": "form"}, "there is no `search`"),
    ],
)
def test_a_bad_grid_is_refused_before_the_results_are_read(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        InProcess(tmp_path, **change).planned()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"search": {"passes": [1, 2]}}, "`passes`, which changes nothing in `ratings`"),
        (
            {"search": {"floor": [1, 2]}, "search_by": "form"},
            "`floor`, which changes nothing in `search_by`",
        ),
        ({"search": {"floor": [1, 2]}, "search_by": "odds"}, "but the models are odds.hodge"),
    ],
)
def test_a_grid_must_suit_the_ratings_which_the_results_may_decide(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        InProcess(tmp_path, ridden_races(), **change).planned()


def test_a_key_searched_twice_is_refused(tmp_path):
    (tmp_path / "mine.yaml").write_text("search:\n  ridge: [1, 2]\n  ridge: [3]\n")
    with pytest.raises(InputError, match="sets `ridge` twice"):
        read_settings(tmp_path / "mine.yaml")
