"""Nothing unknown before a race informs its forecast, and only a real edge is found."""

import numpy as np
import pandas as pd
import pytest
from form_studies import InProcess, ridden_races, with_shuffled_results

pytestmark = pytest.mark.xdist_group("form studies")

DAY, LATER = "2020-07-08", "2020-07-29"  # the first race day after a refit, and after the next


def assert_same(found, expected):
    assert len(expected) > 50
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=2e-5)


def test_a_days_results_and_all_that_follows_change_none_of_its_forecasts(refitted, tmp_path):
    runs = ridden_races()
    runs = with_shuffled_results(runs, runs["date"] >= DAY)
    later = runs["date"] > DAY
    runs.loc[later, ["weight_lb", "jockey"]] = 120, "A newcomer"
    runs.loc[later, "odds"] = 0.9 * runs.groupby("race_id")["odds"].transform("size")
    runs.loc[later, "horse"] = runs["horse"][later].str.replace("Simulated 1", "Simulated 0")
    runs = runs.sort_values(["race_id", "beaten_lengths"])
    changed = InProcess(tmp_path, runs, **refitted.settings).run()

    assert changed.table("search").equals(refitted.table("search"))
    for day in ("2020-06", DAY):
        assert_same(changed.forecasts(day), refitted.forecasts(day))
    assert ((changed.forecasts(LATER) - refitted.forecasts(LATER)).abs().max() > 0.01).all()


def test_a_days_odds_change_none_of_its_form_forecasts(refitted, tmp_path):
    runs = ridden_races()
    today = runs["date"] == DAY
    odds = runs[today].groupby("race_id")["odds"]
    runs.loc[today, "odds"] = odds.transform(lambda prices: prices.to_numpy()[::-1])
    changed = InProcess(tmp_path, runs, **refitted.settled()).run()

    assert_same(changed.forecasts(DAY)[["form"]], refitted.forecasts(DAY)[["form"]])
    assert (changed.forecasts(DAY) - refitted.forecasts(DAY))["odds+form"].abs().max() > 0.1
    moved_later = changed.forecasts(LATER) - refitted.forecasts(LATER)
    assert moved_later["form"].abs().max() > 1e-3  # past odds do count


def test_with_shuffled_winners_no_model_beats_chance(refitted, tmp_path):
    runs = ridden_races()
    runs = with_shuffled_results(runs, runs["date"].notna())
    runs = runs.sort_values(["race_id", "beaten_lengths"])
    shuffled = InProcess(tmp_path, runs, **refitted.settings).run()
    over_chance = "baseline == 'uniform'"
    assert (refitted.table("comparisons").query(over_chance)["delta_r2_low"] > 0).all()
    assert (shuffled.table("comparisons").query(over_chance)["delta_r2_low"] < 0).all()
    assert (shuffled.table("models")[["r2", "validation_r2"]] < 0.005).all(axis=None)


def races_with_jockeys(seen):
    """The odds are fair, except that they allow for only the share `seen` of a jockey's skill."""
    random = np.random.default_rng(0)
    races = 70 * 20
    field = 8
    horse = random.random((races, 300)).argsort()[:, :field]
    jockey = random.random((races, 20)).argsort()[:, :field]
    ability = random.normal(0, 0.8, 300)[horse]
    skill = random.normal(0, 0.6, 20)[jockey]
    run = ability + skill + random.gumbel(size=horse.shape)
    backing = np.exp(ability + seen * skill)
    race = np.arange(races).repeat(field)
    columns = {
        "horse": horse,
        "jockey": jockey,
        "position": (-run).argsort().argsort() + 1,
        "beaten_lengths": 3 * (run.max(axis=1, keepdims=True) - run),
        "odds": backing.sum(axis=1, keepdims=True) / backing,
    }
    runs = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    return runs.assign(
        date=np.datetime64("2020-02-10") + race // 20 * 3,
        race_id=race,
        weight_lb=126,
        distance_m=1600,
    )


@pytest.mark.parametrize("seen", [0, 1])
def test_a_market_that_overlooks_jockeys_is_beaten_and_one_that_does_not_is_not(tmp_path, seen):
    study = InProcess(tmp_path, races_with_jockeys(seen), ratings="form", min_book=1).run()
    model = study.table("models").set_index("model").loc["odds+form"]
    kelly = study.table("betting").query("model == 'odds+form' and strategy == 'kelly'")
    if seen:
        assert model["delta_r2_low"] < 0
        assert abs(model["delta_r2"]) < 0.005
    else:
        assert model["delta_r2_low"] > 0.01
        assert model["lr_p"] < 1e-6
        assert kelly["profit"].item() > 0
