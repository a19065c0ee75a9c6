"""By default, `predict` stakes only with a model that beat the odds, on ratings like its own."""

import numpy as np
import pandas as pd
import pytest
from form_studies import InProcess

from hodgerank import predict
from hodgerank.config import load_config
from hodgerank.errors import InputError
from hodgerank.study.prediction.finished_study import finished_study
from hodgerank.study.prediction.model_choice import proven_model

pytestmark = pytest.mark.xdist_group("model choice")

RACES, FIELD, HORSES, RACES_A_DAY = 1350, 8, 200, 15


def races(seen, real=False):
    """The odds allow for the share `seen` of each horse's ability.

    `Faller` ran once, and lost by 93 lengths.
    """
    random = np.random.default_rng(0)
    horse = random.random((RACES, HORSES)).argsort()[:, :FIELD]
    ability = random.normal(0, 0.8, HORSES)[horse]
    condition = random.normal(0, 0.6, horse.shape)
    run = ability + condition + random.gumbel(size=horse.shape)
    backing = np.exp(seen * ability + condition)
    columns = {
        "horse": horse.astype(str),
        "position": (-run).argsort().argsort() + 1,
        "beaten_lengths": 2 * (run.max(axis=1, keepdims=True) - run),
        "odds": np.maximum(backing.sum(axis=1, keepdims=True) / backing / 1.1, 1.01),
    }
    runs = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    last_of_all = runs.index[runs["position"] == FIELD][-1]
    runs.loc[last_of_all, ["horse", "beaten_lengths"]] = "Faller", 93

    race = np.arange(RACES).repeat(FIELD)
    runs = runs.assign(
        date=np.datetime64("2020-02-01") + race // RACES_A_DAY * 3,
        weight_lb=126,
        distance_m=1600,
        race_id=race.astype(str),
        tip=random.normal(size=len(runs)) + 0.15 * run.ravel(),
        heat=race % 2,
    )
    if real:
        return runs
    return runs.assign(race_id="sim-" + runs["race_id"], horse="Simulated " + runs["horse"])


def study_of(folder, seen, real=False, **changes):
    settings = {"ratings": "hodge", "factors": []} | changes
    return InProcess(folder, races(seen, real), **settings).run().settings


@pytest.fixture(scope="module")
def beatable(tmp_path_factory):
    return study_of(tmp_path_factory.mktemp("beatable"), seen=0.3)


def card(seen, day="2020-11-01", real=False):
    return races(seen, real)[:80].drop(columns=["position", "beaten_lengths"]).assign(date=day)


def test_with_no_gain_it_gives_the_markets_chances_and_stakes_nothing(tmp_path, caplog):
    settings = study_of(tmp_path, seen=1) | {"min_book": 1}
    generous = card(1).assign(odds=lambda runs: runs["odds"] * 1.1)
    found = predict(settings, generous)
    assert set(found["model"]) == {"odds"}
    assert (found["stake"] == 0).all()
    assert "nothing is staked" in caplog.text
    assert found["probability"].equals(predict(settings, generous, "odds")["probability"])
    assert predict(settings, generous, "odds+hodge")["stake"].sum() > 0


def test_a_real_gain_is_used_but_only_once_the_holdout_has_shown_it(beatable):
    found = predict(beatable, card(0.3))
    assert set(found["model"]) == {"odds+hodge"}
    assert found["stake"].sum() > 0
    assert set(predict(beatable, card(0.3, "2020-06-20"))["model"]) == {"odds"}


def test_a_sure_but_negligible_gain_is_not_staked(beatable):
    """A sliver of the real correction to the odds gains as surely, but next to nothing."""
    study = finished_study(load_config(beatable))
    chances = study.fit.tables["probabilities"]
    assert proven_model(study, len(chances)).model == "odds+hodge"
    chances["odds+hodge"] = 0.995 * chances["odds"] + 0.005 * chances["odds+hodge"]
    model, warning = proven_model(study, len(chances))
    assert model == "odds"
    assert "negligible" in warning


@pytest.mark.parametrize(("model", "used"), [(None, "odds"), ("odds+hodge", "odds+hodge")])
def test_a_race_with_a_rating_far_outside_the_training_races_is_not_staked(
    beatable, caplog, model, used
):
    runs = card(0.3)
    runs.loc[0, "horse"] = "Simulated Faller"
    found = predict(beatable, runs, model)
    first = found["race_id"] == "sim-0"
    assert set(found["model"][first]) == {used}
    assert found["stake"][first].sum() == 0 < found["stake"][~first].sum()
    assert "Faller" in caplog.text


def test_a_likely_leak_is_not_staked_unless_the_model_is_named(tmp_path, caplog):
    settings = study_of(tmp_path, 0.3, real=True)  # no real market is this poor
    runs = card(0.3, real=True)
    found = predict(settings, runs)
    assert set(found["model"]) == {"odds"}
    assert found["stake"].sum() == 0 < predict(settings, runs, "odds+hodge")["stake"].sum()
    assert "The gain of hodge over the odds is so large that it is likely a leak" in caplog.text


def test_an_impossible_book_does_not_reach_the_forecast(beatable):
    runs = card(0.3)
    first = runs["race_id"] == "sim-0"
    found = predict(beatable, runs.assign(odds=runs["odds"].mask(first, 1.5)))
    without = predict(beatable, runs.assign(odds=runs["odds"].mask(first)))
    assert found["probability"].equals(without["probability"])
    distinct = found.loc[first, ["odds", "stake", "model"]].drop_duplicates()
    assert distinct.to_numpy().tolist() == [[1.5, 0, "hodge"]]


def test_a_joint_model_is_chosen_but_only_for_the_races_that_it_was_tested_on(tmp_path):
    settings = study_of(
        tmp_path, 0, ratings=["hodge", "tip"], models=["odds+hodge+tip"], only={"heat": 1}
    )
    found = predict(settings, card(0))
    chosen = card(0)["heat"] == 1
    assert set(found["model"][chosen]) == {"odds+hodge+tip"}
    assert found["stake"][~chosen].sum() == 0 < found["stake"][chosen].sum()
    with pytest.raises(InputError, match="`only` names `heat`, which is not a column of the card"):
        predict(settings, card(0).drop(columns="heat"))


def test_the_chances_of_a_place_fill_the_places(beatable):
    found = predict(beatable, card(0.3))
    chances = found[["probability", "top_2", "top_3", "top_4"]]
    totals = chances.groupby(found["race_id"]).sum()
    assert totals.to_numpy() == pytest.approx(np.tile([1, 2, 3, 4], (10, 1)))
    assert (np.diff(chances) > 0).all()


def test_a_mistyped_factor_that_moves_only_the_correction_to_the_odds_is_not_staked(tmp_path):
    runs = races(1)
    runs["tip"] = np.random.default_rng(1).normal(size=len(runs)) + 0.5 * (runs["position"] == 1)
    settings = InProcess(tmp_path, runs, ratings="form", factors=["tip"]).run().settings
    mistyped = card(1).assign(tip=runs["tip"].mask(runs.index == 0, 99))
    found = predict(settings, mistyped, "odds+form")
    first = found["race_id"] == "sim-0"
    assert found["stake"][first].sum() == 0 < found["stake"][~first].sum()
