"""By default, `predict` stakes only with a model that beat the odds out of sample, on ratings like those it knows."""

import numpy as np
import pandas as pd
import pytest
from form_studies import InProcess

from hodgerank import predict

pytestmark = pytest.mark.xdist_group("model choice")


def races(seen):
    """The odds allow for the share `seen` of each horse's ability. `Faller` ran once, and lost by 93 lengths."""
    random, shape = np.random.default_rng(0), (90 * 15, 8)
    horse = random.random((shape[0], 200)).argsort()[:, : shape[1]]
    ability, condition = random.normal(0, 0.8, 200)[horse], random.normal(0, 0.6, shape)
    run = ability + condition + random.gumbel(size=shape)
    backing, race = np.exp(seen * ability + condition), np.arange(shape[0]).repeat(shape[1])
    columns = {
        "horse": horse.astype(str),
        "position": (-run).argsort().argsort() + 1,
        "beaten_lengths": 2 * (run.max(axis=1, keepdims=True) - run),
        "odds": np.maximum(backing.sum(axis=1, keepdims=True) / backing / 1.1, 1.01),
    }
    runs = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    runs.loc[runs.index[runs["position"] == 8][-1], ["horse", "beaten_lengths"]] = "Faller", 93
    return runs.assign(date=np.datetime64("2020-02-01") + race // 15 * 3, race_id=race, weight_lb=126, distance_m=1600)


def study_of(folder, seen):
    return InProcess(folder, races(seen), ratings="hodge", factors=[]).run("fit").settings


@pytest.fixture(scope="module")
def beatable(tmp_path_factory):
    return study_of(tmp_path_factory.mktemp("beatable"), seen=0.3)


def card(seen, day="2020-11-01"):
    return races(seen)[:80].drop(columns=["position", "beaten_lengths"]).assign(date=day)


def test_with_no_gain_it_gives_the_markets_chances_and_stakes_nothing(tmp_path, caplog):
    settings = study_of(tmp_path, seen=1) | {"min_book": 1}
    generous = card(1).assign(odds=lambda runs: runs["odds"] * 1.1)
    found = predict(settings, generous)
    assert set(found["model"]) == {"odds"}
    assert (found["stake"] == 0).all()
    assert "nothing is staked" in caplog.text
    assert found["probability"].equals(predict(settings, generous, "odds")["probability"])
    assert predict(settings, generous, "odds+hodge")["stake"].sum() > 0


def test_a_real_gain_is_used_but_only_once_the_holdout_has_shown_it(beatable, caplog):
    found = predict(beatable, card(0.3))
    assert "likely a leak" in caplog.text  # no real market is this poor
    assert set(found["model"]) == {"odds+hodge"}
    assert found["stake"].sum() > 0
    assert set(predict(beatable, card(0.3, "2020-06-20"))["model"]) == {"odds"}


@pytest.mark.parametrize(("model", "used"), [(None, "odds"), ("odds+hodge", "odds+hodge")])
def test_a_race_with_a_rating_far_outside_the_training_races_is_not_staked(beatable, caplog, model, used):
    runs = card(0.3)
    runs.loc[0, "horse"] = "Faller"
    found = predict(beatable, runs, model)
    first = found["race_id"] == "0"
    assert set(found["model"][first]) == {used}
    assert found["stake"][first].sum() == 0 < found["stake"][~first].sum()
    assert "Faller" in caplog.text
