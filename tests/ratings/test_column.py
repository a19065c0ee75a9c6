"""A user's own column as a rating."""

import numpy as np
import pandas as pd
import pytest
from form_studies import InProcess, ridden_races

from hodgerank import predict, rolling_ratings
from hodgerank.errors import InputError

pytestmark = pytest.mark.xdist_group("own ratings")


def with_figures():
    runs = ridden_races()
    random = np.random.default_rng(0)
    figure = random.normal(size=len(runs)) + 0.45 * (runs["position"] == "1")
    runs["My Figure"] = figure.round(2).mask(runs.index % 50 == 0)
    runs["world_rank"] = random.permutation(len(runs))
    return runs


SETTINGS = {
    "ratings": ["My Figure", "world_rank"],
    "models": "odds+world_rank+my_figure",
    "factors": [],
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return InProcess(tmp_path_factory.mktemp("own"), with_figures(), **SETTINGS).run()


def test_an_edge_is_found_and_noise_is_not(study):
    models = study.table("models").set_index("model")
    assert models.at["odds+my_figure", "delta_r2_low"] > 0
    assert models.at["odds+world_rank", "delta_r2_low"] < 0
    joint = models.loc["odds+world_rank+my_figure"]
    assert joint["lr_baseline"] == "odds+world_rank"
    assert joint["lr_p"] < 1e-4
    gains = study.table("comparisons").set_index(["model", "baseline"])
    assert gains.at[("odds+world_rank+my_figure", "odds+world_rank"), "delta_r2_low"] > 0
    assert "odds+world_rank+my_figure" in set(study.table("betting")["model"])


def test_the_table_of_ratings_has_the_users_values(study):
    both = study.table("ratings").merge(with_figures(), on=["race_id", "horse"])
    np.testing.assert_array_equal(both["my_figure"], both["My Figure"])


def test_a_card_gets_the_studys_forecast(study):
    card = with_figures()[lambda runs: runs["date"] == "2020-07-08"]
    found = predict(study.settings, card, "odds+world_rank+my_figure").set_index(
        ["race_id", "horse"]
    )
    np.testing.assert_allclose(
        found["probability"], study.forecasts().loc[found.index, "odds+world_rank+my_figure"]
    )
    with pytest.raises(InputError, match="the card has no column `my_figure`"):
        predict(study.settings, card.drop(columns="My Figure"), "my_figure")


def test_decimal_commas_and_marks_for_no_rating_change_nothing(study, tmp_path):
    with_figures().to_csv(tmp_path / "races.csv", index=False, sep=";", decimal=",")
    text = pd.read_csv(tmp_path / "races.csv", sep=";", dtype=str).fillna({"My Figure": "NR"})
    text.to_csv(tmp_path / "races.csv", index=False, sep=";")
    pd.testing.assert_frame_equal(
        InProcess(tmp_path, **SETTINGS).run().table("models"), study.table("models")
    )


@pytest.mark.parametrize(
    ("column", "rating", "message"),
    [
        (0, "my_figur", "not a column of the results: did you mean `my_figure`"),
        (0, "jockey", "`jockey`, which must hold numbers, but it has 'J .*can go under `factors`"),
        (
            lambda runs: runs["world_rank"].astype(str).mask(runs.index == 9, "95+"),
            "x",
            r"'95\+' for Simulated",
        ),
        (7, "x", "no race of `train` has two runners that differ in it"),
        (
            lambda runs: runs["world_rank"].where(runs["date"] < "2020-06-15"),
            "x",
            "no race of `holdout` has two",
        ),
        (lambda runs: -runs["beaten_lengths"], "x", "`ratings` names `x`"),
        (0, "beaten_lengths", "`beaten_lengths`, which tells the result or the odds"),
        (0, "closing_odds", "`closing_odds`, which tells a race's odds"),
        (0, "performance", "`performance`, which is not a column of the results"),
    ],
)
def test_a_column_that_cannot_serve_is_refused_before_any_job(tmp_path, column, rating, message):
    study = InProcess(tmp_path, with_figures().assign(x=column), ratings=rating, factors=[])
    with pytest.raises(InputError, match=message):
        study.run()
    assert not study.batches()


@pytest.mark.parametrize("name", ["weight", "distance", "performance", "contest", "home"])
def test_a_column_may_have_a_name_that_the_history_uses_itself(name):
    runs = with_figures().rename(columns={"My Figure": name})
    rated = rolling_ratings(runs, ratings=name)
    both = rated.merge(runs, on=["race_id", "horse"], suffixes=("", " given"))
    np.testing.assert_array_equal(both[name], both[f"{name} given"])


def test_a_rating_that_is_also_a_factor_has_the_same_levels_on_a_card(tmp_path):
    runs = with_figures().assign(stars=lambda runs: runs["world_rank"] % 4)
    study = InProcess(tmp_path, runs, ratings=["form", "stars"], factors=["stars"]).run()
    found = predict(study.settings, runs[runs["date"] == "2020-07-08"], "form").set_index(
        ["race_id", "horse"]
    )
    np.testing.assert_allclose(
        found["probability"], study.forecasts().loc[found.index, "form"], atol=1e-5
    )


def test_a_rating_that_begins_late_in_training_does_not_fail_the_validation_of_form(tmp_path):
    runs = with_figures().assign(
        late=lambda runs: runs["world_rank"].where(runs["date"] > "2020-05-25")
    )
    study = InProcess(tmp_path, runs, ratings=["form", "late"], models="odds+form+late").run()
    assert study.table("models")["validation_r2"].notna().all()


def test_true_and_false_count_as_one_and_zero():
    runs = with_figures().assign(tipped=lambda runs: runs["My Figure"] > 0)
    both = rolling_ratings(runs, ratings="tipped").merge(runs, on=["race_id", "horse"])
    np.testing.assert_array_equal(both["tipped_x"], both["tipped_y"])


def test_a_column_with_a_built_in_ratings_name_is_tested_beside_it():
    runs = with_figures().assign(elo=lambda runs: runs["My Figure"])
    table = rolling_ratings(runs, ratings=["elo", "own_elo", "my_figure"])
    np.testing.assert_array_equal(table["own_elo"], table["my_figure"])
    assert table["elo"].equals(rolling_ratings(runs, ratings="elo")["elo"])


@pytest.mark.parametrize(
    ("column", "warned"), [(lambda runs: runs["world_rank"], True), ("12-3P", False)]
)
def test_numbers_that_a_built_in_rating_hides_are_pointed_out(tmp_path, caplog, column, warned):
    InProcess(tmp_path, with_figures().assign(elo=column), ratings="elo", factors=[]).run()
    assert ("`elo` is the built-in rating" in caplog.text) == warned
