"""The two stages of `form`, the ablations and the refits, and what a change redoes."""

import json

import numpy as np
import pandas as pd
import pytest
from form_studies import SETTINGS, InProcess, days_to_rate, ridden_races
from studies import ROOT

from hodgerank import predict
from hodgerank.cli import main
from hodgerank.config import load_config, read_settings
from hodgerank.contests.reading.pipeline import read_results
from hodgerank.errors import InputError
from hodgerank.study.grid import read_options
from hodgerank.study.planning.planner import plan_study

pytestmark = pytest.mark.xdist_group("form studies")

DAY = "2020-07-08"


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return InProcess(tmp_path_factory.mktemp("plain"), ridden_races()).run()


def rated_days(after="", until="9"):
    days = sorted(set(ridden_races()["date"].astype(str)))
    return [day for day in days if day >= SETTINGS["train"][0] and after < day <= until]


def test_form_is_a_column_and_two_models_and_leaves_the_others_as_they_were(
    plain, tmp_path, caplog
):
    assert list(plain.table("ratings").columns[3:]) == [
        "component",
        "hodge",
        "local",
        "form",
        "data",
    ]
    assert plain.table("coefficients").query("model == 'odds+form'")["feature"].tolist() == [
        "market",
        "form",
    ]
    without = plain.copy(tmp_path, ratings=["hodge", "local"])
    assert days_to_rate(plain.planned(), without.planned()) == {}
    assert "`factors` changes nothing" in caplog.text
    expected = without.run().table("models").set_index("model")
    assert (
        plain.table("models")
        .set_index("model")
        .loc[expected.index, expected.columns]
        .equals(expected)
    )


def test_training_figures_of_form_alone_are_of_the_races_forecast_out_of_sample(plain):
    models = plain.table("models").set_index("model")
    races = models["train_races"]
    assert races["form"] == pytest.approx(0.75 * races["odds"], abs=12)
    assert races["odds+form"] == races["odds"]
    assert set(models["validation_races"]) == {models.at["odds", "validation_races"]}
    assert models.at["odds", "validation_races"] == pytest.approx(0.6 * races["odds"], abs=12)
    # Against `odds` on other races, the statistic would be in the hundreds.
    beside = plain.table("coefficients").query("model == 'odds+form' and feature == 'form'")
    assert models.at["odds+form", "lr_statistic"] == pytest.approx(
        beside["z"].item() ** 2, rel=0.1, abs=0.01
    )


@pytest.mark.parametrize(
    ("change", "kind"),
    [({"ridge": 9}, "form"), ({"factors": []}, "form"), ({"floor": 2}, "windows")],
)
def test_a_setting_redoes_only_its_own_kind_of_rating(plain, tmp_path, change, kind):
    changed = plain.copy(tmp_path, **change)
    assert days_to_rate(plain.planned(), changed.planned()) == {kind: rated_days()}


@pytest.mark.parametrize(("column", "value"), [("odds", 9.0), ("jockey", "J 99")])
def test_corrected_odds_and_factors_redo_form_from_their_day(plain, tmp_path, column, value):
    runs = ridden_races()
    runs.loc[runs.index[runs["date"] == DAY][3], column] = value
    before = InProcess(plain.folder, windows_per_job=1).planned()
    after = InProcess(tmp_path, runs, windows_per_job=1).planned()
    assert days_to_rate(before, after) == {"form": rated_days(after="2020-07-07")}


def test_form_needs_no_margins(tmp_path):
    runs = ridden_races().assign(beaten_lengths=np.nan)
    study = InProcess(
        tmp_path, runs, ratings=["hodge", "form"], train=["2020-05-01", "2020-06-14"]
    ).run()
    assert (
        study.table("comparisons")
        .query("model == 'form' and baseline == 'uniform'")["delta_r2_low"]
        .item()
        > 0
    )
    assert study.table("windows")["edges"].min() > 0  # HodgeRank takes the places for margins


def test_a_users_column_named_form_is_not_taken_for_the_rating(plain, tmp_path):
    study = InProcess(tmp_path, ridden_races().assign(form="1-23", hodge="x")).run()
    pd.testing.assert_frame_equal(study.forecasts(), plain.forecasts(), rtol=0, atol=1e-6)


def test_a_study_without_hodgerank_solves_no_window(tmp_path):
    study = InProcess(tmp_path, ridden_races(), ratings="elo", factors=[]).run()
    assert [name.partition("/")[0] for name in study.rated_since(set())] == ["elo"]
    assert study.table("windows").empty
    assert list(study.table("ratings")) == ["date", "race_id", "horse", "elo", "data"]


def test_refits_change_forecasts_only_from_the_first_refit(plain, tmp_path):
    gap = (plain.copy(tmp_path, refit_days=21).run().forecasts() - plain.forecasts()).abs()
    refitted = gap.index.get_level_values("race_id") >= "sim-2020-07-06"
    assert gap[~refitted].max(axis=None) < 1e-9
    assert (gap[refitted].groupby(lambda run: run[0][:14]).max() > 1e-6).all(axis=None)


def test_the_ablations_are_compared_with_the_ratings_they_come_from(tmp_path):
    ratings = ["unweighted", "global", "local", "hodge"]
    study = InProcess(tmp_path, ridden_races(), ratings=ratings, ranked="hodge").run()
    compared = set(map(tuple, study.table("comparisons")[["model", "baseline"]].to_numpy()))
    for pair in [
        ("global", "local"),
        ("global", "hodge"),
        ("unweighted", "hodge"),
        ("hodge_rank", "hodge"),
    ]:
        assert {pair, tuple(f"odds+{name}" for name in pair)} <= compared

    runs = (
        study.table("ratings")
        .set_index(["race_id", "horse"])
        .join(study.forecasts()["hodge_rank"], how="inner")
    )
    assert (runs["unweighted"] - runs["hodge"]).abs().max() > 0.1
    steps = (
        np.log(runs.dropna().sort_values("hodge")["hodge_rank"]).groupby("race_id").diff().dropna()
    )
    assert steps.median() > 0
    assert np.isclose(steps, steps.median()).mean() > 0.99  # all but equal ratings


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"factors": "jocky"}, "did you mean `jockey`"),
        ({"factors": "position"}, "`position`.*move it to `after_race`"),
        ({"after_race": "speed"}, "`after_race` names `speed`, which is not a column"),
        ({"after_race": "horse"}, "`after_race` names `horse`, which must hold numbers"),
        ({"after_race": "date"}, "`after_race` names `date`, which must hold numbers"),
        ({"after_race": "jockey"}, "`after_race` names `jockey`, which is also read from the card"),
        (
            {"search": {"after_race": [["beaten_lengths"], ["race_id"]]}},
            "`after_race` names `race_id`",
        ),
        ({"search": {"factors": [["jockey"], ["won"]]}}, "`won`"),
        ({"train": ["2020-06-10", "2020-06-14"]}, "too few race days"),
        ({"ranked": "form"}, "`ranked` lists form"),
        ({"ranked": "global"}, "`ranked` lists global"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        InProcess(tmp_path, ridden_races(), **change).run()
    assert not (tmp_path / "results").exists()


def test_a_leak_that_starts_in_the_holdout_is_refused_where_refits_would_learn_it(tmp_path):
    runs = ridden_races()
    runs["merit"] = (runs["position"] == "1").where(runs["date"] >= SETTINGS["holdout"][0])
    InProcess(tmp_path, runs, factors="merit").planned()
    with pytest.raises(InputError, match="`merit`, which tells the winners"):
        InProcess(tmp_path, factors="merit", refit_days=21).planned()


@pytest.mark.parametrize("name", ["hong-kong", "britain-ireland"])
def test_the_examples_can_be_planned(shared, name):
    config = load_config(read_settings(ROOT / f"examples/{name}.yaml"))
    results = shared / config.results[0].relative_to("../shared")
    plan = plan_study(read_results([results], read_options(config)), config)
    assert {name.partition("/")[0] for name in plan.batches} == {"windows", "form"}


@pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
def test_over_a_hundred_features_are_fitted_without_a_warning_from_pandas(tmp_path):
    runs = ridden_races()
    extra = {f"stable{n}": np.random.default_rng(n).integers(12, size=len(runs)) for n in range(5)}
    settings = {
        "ratings": ["form"],
        "factors": list(extra),
        "holdout": ["2020-06-15", "2020-06-30"],
    }
    models = InProcess(tmp_path, runs.assign(**extra), **settings).run().table("models")
    assert models["model"].tolist() == ["odds", "odds+form", "form"]


@pytest.fixture(scope="module")
def tipped(tmp_path_factory):
    """A study with a tip that the market lacks, and a figure that gives each race's result away."""
    runs, rng = ridden_races(), np.random.default_rng(1)
    runs["tip"] = (rng.normal(size=len(runs)) + 0.5 * (runs["position"] == "1")).round(4)
    runs["figure"] = (100 - runs["beaten_lengths"]).round(2)
    settings = {"ratings": ["form", "tip"], "factors": ["jockey", "tip"], "after_race": ["figure"]}
    return InProcess(
        tmp_path_factory.mktemp("tipped"), runs, **settings, models=["odds+form+tip"]
    ).run(), runs


def test_an_edge_is_kept_as_a_factor_and_not_counted_twice_in_a_joint_model(tipped):
    gain = tipped[0].table("models").set_index("model")["delta_r2"]
    assert gain["odds+form"] > 0.8 * gain["odds+tip"] > 0.01
    assert gain["odds+form+tip"] == pytest.approx(gain["odds+form"], abs=0.2 * gain["odds+tip"])


@pytest.mark.parametrize("model", ["form", "odds+form", "odds+form+tip"])
def test_a_past_card_gets_the_studys_forecast_whatever_its_after_race_column_says(
    tipped, model, caplog
):
    study, runs = tipped
    card = runs[runs["date"] == DAY].drop(columns=["position", "beaten_lengths"])
    for given in (card.drop(columns="figure"), card.assign(figure=np.arange(len(card)))):
        found = predict(study.settings, given, model).set_index(["race_id", "horse"])["probability"]
        np.testing.assert_allclose(found, study.forecasts(DAY)[model][found.index], atol=1e-4)
    assert "`tip`" not in caplog.text  # a measurement has no new levels


def test_a_search_can_try_a_column_that_is_read_only_if_after_race_names_it(tmp_path):
    runs = ridden_races().rename(columns={"beaten_lengths": "ovr_btn"})  # as rpscrape has it
    runs["rpr"] = (100 - runs["ovr_btn"]).round()
    study = InProcess(tmp_path, runs, ratings=["form"], search={"after_race": [[], "rpr"]}).run()
    assert study.table("search")["validation_r2"].nunique() == 2
    card = runs[runs["date"] == DAY].drop(columns=["position", "ovr_btn", "rpr"])
    assert predict(study.settings, card).groupby("race_id")[
        "probability"
    ].sum().to_numpy() == pytest.approx(1)
    (tmp_path / "mine.yaml").write_text(
        json.dumps(study.settings | {"outdir": str(tmp_path / "new")})
    )
    assert main(["check", str(tmp_path / "mine.yaml"), "-o", str(tmp_path / "counts.csv")]) == 0
