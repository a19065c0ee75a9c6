"""What a search rates, how it chooses, and what it refuses."""

import numpy as np
import pandas as pd
import pytest
from form_studies import SETTINGS, InProcess, changed_batches, ridden_races

from hodgerank.config import read_settings
from hodgerank.errors import InputError
from hodgerank.ratings.windows.complexes import read_complex

pytestmark = pytest.mark.xdist_group("form studies")

LAST_TRAINING_DAY = SETTINGS["train"][1]


def test_candidates_share_what_they_agree_on_and_the_holdout_is_rated_once(tmp_path):
    search = {"floor": [1, 2, 3], "ridge": [1, 2]}
    plan = InProcess(tmp_path, ridden_races(), search=search).planned()
    assert (len(plan.candidates), len(plan.trials)) == (6, 5)
    assert {model for trial in plan.trials.values() for model in trial.models} == {"local", "form"}

    raters = {name: len(batch.for_winner(0).raters) for name, batch in plan.batches.items()}
    assert raters == {
        "windows-search/2020-03-01": 3,
        "windows/2020-06-17": 1,
        "form-search,ridge=1.0/2020-03-01": 1,
        "form-search,ridge=2.0/2020-03-01": 1,
        "form/2020-06-17": 1,
    }
    for batch in plan.batches.values():
        assert {str(day) > LAST_TRAINING_DAY for day in batch.days} == {batch.after_search}


def test_floors_that_share_a_job_score_as_they_do_in_jobs_of_their_own(tmp_path):
    def validation_r2(floors):
        study = InProcess(tmp_path, ridden_races(), ratings="local", search={"floor": floors})
        return study.run().table("search")["validation_r2"].tolist()

    together = validation_r2([0.1, 3, 30])
    assert abs(np.diff(together)).min() > 1e-4
    apart = [*validation_r2([0.1]), *validation_r2([3]), *validation_r2([30])]
    assert apart == pytest.approx(together, abs=1e-6)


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


def test_a_setting_of_the_fit_is_searched_on_one_set_of_ratings(tmp_path):
    study = InProcess(tmp_path, ridden_races(), ratings="form", search={"market_share": [0, 1]})
    assert [len(batch.raters) for batch in study.planned().batches.values()] == [1, 1]
    search = study.run().table("search")
    assert search["validation_r2"].nunique() == 2
    form = study.table("models").query("model == 'form'")
    assert form["validation_r2"].item() == pytest.approx(search["r2_form"].max())


def test_a_later_day_keeps_the_search(refitted, tmp_path):
    runs = ridden_races()
    last_day = runs[runs["date"] == runs["date"].max()]
    added = last_day.assign(date=pd.Timestamp("2020-08-09"), race_id=last_day["race_id"] + "x")
    before = refitted.planned()
    after = refitted.copy(tmp_path, pd.concat([runs, added]), seed=5).planned()
    assert list(changed_batches(before, after)) == ["windows/2020-06-17", "form/2020-06-17"]
    assert after.search_digest == before.search_digest


def test_another_value_that_loses_rates_only_its_own_training_days(refitted, tmp_path):
    search = refitted.settings["search"] | {"decay_days": [15, 180, 12]}
    study = refitted.copy(tmp_path, search=search)
    before = study.batches()
    study.run()
    assert study.rated_since(before) == ["windows-search,decay_days=12.0/2020-03-01"]
    assert study.table("ratings").equals(refitted.table("ratings"))


def test_only_the_winner_writes_complexes_and_another_model_may_judge(tmp_path):
    settings = {"ratings": "hodge", "search": {"window_days": [4, 40]}, "search_by": "odds+hodge"}
    study = InProcess(tmp_path, ridden_races(), keep_complexes=True, **settings).run()
    search = study.table("search")
    windows = study.table("windows")
    assert search["validation_r2"].equals(search["r2_odds+hodge"])

    winner = search.query("chosen")["window_days"].item()
    complexes = sorted((study.layout.outdir / "complexes").iterdir())
    assert [path.stem for path in complexes] == windows["date"].tolist()
    assert {read_complex(path)[2].window_days for path in complexes} == {winner}
    assert (windows["vertices"].max() > 200) == (winner == 40)


def test_search_csv_goes_with_the_search_unless_it_is_the_users(refitted, tmp_path):
    table = tmp_path / "results/search.csv"
    study = refitted.copy(tmp_path, search=None, ratings="hodge", factors=[])
    assert table.exists()
    study.run()
    assert list(study.layout.outdir.rglob("search.*")) == []

    table.write_text("mine")
    study.run()
    with pytest.raises(InputError, match="not its own"):
        InProcess(tmp_path, **refitted.settings).run()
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
