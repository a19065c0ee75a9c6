"""The functions that run a study, rate results and compare studies from Python."""

import gc

import numpy as np
import pandas as pd
import pytest
from form_studies import SETTINGS, InProcess, ridden_races

from hodgerank import InputError, compare, predict, rolling_ratings, run_study

pytestmark = pytest.mark.xdist_group("notebook")

OWN = SETTINGS | {"ratings": ["hodge", "elo"], "factors": []}
NOTEBOOK_VALUES = {
    "train": pd.to_datetime(OWN["train"]),
    "ratings": np.array(OWN["ratings"]),
    "seed": np.int64(0),
}


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return InProcess(tmp_path_factory.mktemp("reference"), ridden_races(), **OWN).run()


def test_a_dataframe_gives_the_workflows_tables_and_leaves_nothing_behind(
    reference, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    runs = ridden_races()
    names = dict(zip(runs["horse"].iloc[-2:], ["007", "=1+1"], strict=True))
    results = runs.replace({"horse": names}).set_index("date")
    study = run_study(results, **OWN | NOTEBOOK_VALUES)
    pd.testing.assert_series_equal(study.models["r2"], reference.table("models")["r2"], atol=1e-5)
    assert {"007", "=1+1"} <= set(study["ratings"]["horse"])
    assert study.ratings["date"].max() == runs["date"].max()
    card = runs[-20:].assign(date="2020-08-01")
    assert predict(study.settings, card, "elo")["probability"].notna().all()
    report = study.report
    assert report.exists()
    del study
    gc.collect()
    assert not report.exists()
    assert not list(tmp_path.iterdir())


def test_bad_input_is_an_input_error():
    with pytest.raises(InputError, match="unknown config key `decay`"):
        run_study(ridden_races(), decay=3)
    with pytest.raises(InputError, match=r"^`ratings` names `mine`, which is not a column"):
        run_study(ridden_races(), **OWN | {"ratings": "mine"})


def test_rolling_ratings_are_the_studys_and_need_no_odds(reference):
    found = rolling_ratings(ridden_races().assign(odds=np.nan), ratings=["hodge", "elo"])
    assert len(found) == len(ridden_races())
    expected = reference.table("ratings").drop(columns=["date", "data"])
    both = expected[["race_id", "horse"]].merge(found).drop(columns="date")
    pd.testing.assert_frame_equal(
        both.astype({"component": float}), expected, atol=1e-4, check_dtype=False
    )
    last_day = rolling_ratings(ridden_races(), start="2020-07-29", ratings="form")
    assert set(last_day["date"].dt.day) == {29}


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({}, {"kelly_fraction": 0.1}, "`kelly_fraction` has no effect"),
        ({}, {"start": "2030-01-01"}, "no race is from 2030"),
        ({}, {"start": "01/02/2020"}, "`start` .* should be written like"),
        ({}, {"end": "soon"}, "`end` .* should be written like"),
        (
            {"race_id": lambda runs: runs.index, "position": 1, "beaten_lengths": 0},
            {},
            "can rate nobody",
        ),
    ],
)
def test_rolling_ratings_refuses_what_gives_none(change, settings, message):
    with pytest.raises(InputError, match=message):
        rolling_ratings(ridden_races().assign(**change), **settings)


def test_compare_pairs_the_races_that_both_studies_have(reference):
    predictions = reference.table("predictions")
    gains = reference.table("comparisons")
    whole = {"predictions": predictions}
    found = compare(whole, whole, ("elo", "hodge")).squeeze()
    expected = gains.query("model == 'elo' and baseline == 'hodge'").squeeze()
    assert found["delta_r2"] == pytest.approx(expected["delta_r2"]) == found["r2_a"] - found["r2_b"]
    assert found["delta_r2_low"] < found["delta_r2"] < found["delta_r2_high"]

    dated = {"predictions": predictions.assign(date=pd.to_datetime(predictions["date"]))}
    assert compare(dated, whole, ["elo", "hodge"]).squeeze().equals(found)

    first, second = predictions["race_id"].unique()[:2]
    in_first = predictions["race_id"] == first
    in_second = predictions["race_id"] == second
    withdrawn = in_second & (predictions["horse"] == predictions["horse"][in_second].iloc[0])
    fewer = predictions[~in_first & ~withdrawn]
    same = compare(whole, {"predictions": fewer.sample(frac=1, random_state=0)})
    assert same["model_a"].tolist() == reference.table("models")["model"].tolist()
    assert set(same["races"]) == {found["races"] - 2}
    assert (same["delta_r2"] == 0).all()
    with pytest.raises(InputError, match="share no race"):
        compare(whole, {"predictions": predictions.assign(race_id=predictions["race_id"] + "x")})
