"""Forecasts of a card, from a finished study."""

import io
import logging
import re
from datetime import date

import numpy as np
import pandas as pd
import pytest
import yaml
from form_studies import InProcess, ridden_races

from hodgerank import predict
from hodgerank.cli import main
from hodgerank.errors import InputError
from hodgerank.io.stored_tables import load_tables
from hodgerank.ratings.windows import WindowRater

pytestmark = pytest.mark.xdist_group("form studies")

RUNNER = ["race_id", "horse"]


def card_of(*days):
    runs = ridden_races()
    chosen = runs[runs["date"].isin(pd.to_datetime(days))]
    return chosen.drop(columns=["position", "beaten_lengths"])


def tomorrow():
    return card_of("2020-07-08").assign(date="2020-08-01")


def predict_command(folder, settings, card, **csv_options):
    """Write a config and a card, and return the arguments that forecast the one by the other."""
    (folder / "mine.yaml").write_text(yaml.safe_dump(settings))
    card.to_csv(folder / "card.csv", index=False, **csv_options)
    return ["predict", str(folder / "mine.yaml"), str(folder / "card.csv")]


@pytest.mark.parametrize("model", ["odds+form", "form", "odds+local", "hodge_rank", "odds"])
def test_a_past_card_gets_the_studys_forecast(refitted, model):
    """Its days lie on both sides of a refit, and its rows are in no order."""
    card = card_of("2020-06-17", "2020-07-05", "2020-07-08").sample(frac=1, random_state=0)
    found = predict(refitted.settings, card, model).set_index(RUNNER)
    assert len(found) == len(card)
    expected = refitted.forecasts().loc[found.index, model]
    np.testing.assert_allclose(found["probability"], expected, rtol=0, atol=2e-5)
    np.testing.assert_allclose(found["fair_odds"] * found["probability"], 1)


def test_the_first_races_stakes_are_the_studys(refitted):
    found = predict(refitted.settings, card_of("2020-06-17"), "hodge").set_index(RUNNER)["stake"]
    predictions = refitted.table("predictions")
    expected = predictions.query("model == 'hodge' and race_id == 'sim-2020-06-17-01'")
    assert expected["stake"].sum() > 1
    runners = pd.MultiIndex.from_frame(expected[RUNNER])
    np.testing.assert_allclose(found[runners], expected["stake"], atol=0.05)


def test_a_study_that_has_not_seen_the_cards_day_gives_the_same(refitted, tmp_path):
    runs = ridden_races()
    card = card_of("2020-07-08")
    before = refitted.copy(tmp_path, runs[runs["date"] < "2020-07-08"]).run()
    for model in (None, "odds+form"):
        found = predict(before.settings, card, model)
        expected = predict(refitted.settings, card, model)
        pd.testing.assert_frame_equal(found, expected, atol=1e-4)


@pytest.mark.parametrize("model", ["form", "local"])
def test_a_day_of_the_card_does_not_change_the_next(refitted, model):
    later = tomorrow().assign(date="2020-08-04", race_id=lambda card: card["race_id"] + "x")
    both = predict(refitted.settings, pd.concat([tomorrow(), later]), model)
    alone = predict(refitted.settings, later, model)
    pd.testing.assert_frame_equal(both[len(later) :].reset_index(drop=True), alone, atol=1e-4)


def test_each_race_takes_the_odds_if_it_has_them_all(refitted):
    card = tomorrow()
    card.loc[card.index[0], "odds"] = np.nan
    found = predict(refitted.settings, card)
    unpriced = found["race_id"] == card["race_id"].iloc[0]
    assert found["model"].str.startswith("odds").equals(~unpriced)
    assert set(found["model"][unpriced]) == {"form"}
    assert found["stake"].isna().equals(unpriced)
    assert found.groupby("race_id")["probability"].sum().to_numpy() == pytest.approx(1)

    bare = predict(refitted.settings, card.drop(columns="odds"))
    assert list(bare.columns[:6]) == [*RUNNER, "probability", "fair_odds", "date", "model"]
    expected = found["probability"][unpriced].tolist()
    assert bare["probability"][unpriced].tolist() == pytest.approx(expected)
    message = r"`odds\+local` needs every runner's odds, which race sim-2020-07-08-01"
    with pytest.raises(InputError, match=message):
        predict(refitted.settings, card, "odds+local")


@pytest.mark.parametrize("model", ["form", "hodge"])
def test_it_tells_the_evidence_the_unknown_horses_and_the_age_of_the_results(
    refitted, caplog, model
):
    runs = ridden_races()
    card = tomorrow().assign(date="2020-09-01")
    finished = runs.groupby("horse")["beaten_lengths"].agg(lambda margins: margins.notna().all())
    known, shouted, replaced = card["horse"][card["horse"].map(finished)][:3]
    card["horse"] = card["horse"].replace({shouted: shouted.upper(), replaced: "Debutant"})
    with caplog.at_level(logging.INFO):
        found = predict(refitted.settings, card, model)
    assert "Debutant" in found.attrs["unknown_horses"]
    assert re.search("Unknown horses.*Debutant", caplog.text)
    assert found.attrs["last_result"] == date(2020, 7, 29)
    assert "2020-07-29, 34 days earlier. If there are later ones" in caplog.text
    for horse, name in [(known, known), (shouted, shouted.upper())]:
        row = found.set_index("horse").loc[name]
        own = runs[runs["horse"] == horse]
        assert row["runs"] == len(own)
        assert row["days_since_run"] == (pd.Timestamp("2020-09-01") - own["date"].max()).days
        assert 0 < row["evidence"] < row["runs"]


def test_a_card_without_dates_takes_the_one_given(refitted):
    card = tomorrow()
    undated = card.drop(columns="date")
    found = predict(refitted.settings, undated, "hodge", date=card["date"].iloc[0])
    pd.testing.assert_frame_equal(found, predict(refitted.settings, card, "hodge"))
    with pytest.raises(InputError, match="should be written like"):
        predict(refitted.settings, undated, date="03/08/2020")


def test_a_card_from_another_source_gives_the_same(refitted):
    card = tomorrow()
    typed = card.assign(
        horse=card["horse"].str.upper() + " (GB)",
        jockey=card["jockey"].str.replace(" ", ". ") + "(3)",
    )
    found = predict(refitted.settings, typed, "form").drop(columns="horse")
    expected = predict(refitted.settings, card, "form").drop(columns="horse")
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize(
    ("card", "warning"),
    [
        (tomorrow().assign(jockey=""), "no `jockey` for"),
        (
            tomorrow().assign(weight_lb=lambda card: card["weight_lb"][1:]),
            "no `weight_lb` for 1 of",
        ),
        (tomorrow().drop(columns="distance_m"), "no `distance_m` for"),
        (tomorrow().assign(jockey="Nobody"), "in `jockey`: Nobody"),
        (tomorrow().head(2), "no usual book"),
        (tomorrow().head(1).drop(columns="odds"), "Only one runner"),
    ],
)
def test_what_makes_a_forecast_poorer_is_named(refitted, caplog, card, warning):
    predict(refitted.settings, tomorrow(), "form")
    assert warning not in caplog.text
    predict(refitted.settings, card, "form")
    assert warning in caplog.text


def test_a_card_has_settings_of_its_own_that_leave_the_study_current(refitted, tmp_path, capsys):
    typed = tomorrow().assign(date="01/08/2020")
    typed = typed.rename(columns={"race_id": "Race", "odds": "Price"})
    command = predict_command(tmp_path, refitted.settings, typed, encoding="utf-16")
    command += ["--model", "odds", "--date-order", "day-first", "--encoding", "utf-16"]
    command += ["--column", "race_id=Race", "--column"]
    assert main([*command, "odds=Price"]) == 0
    found = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert set(found["date"]) == {"2020-08-01"}
    expected = predict(refitted.settings, tomorrow(), "odds")
    np.testing.assert_allclose(found["probability"], expected["probability"])
    assert main([*command, "odds=Prise"]) == 1
    assert "no column Prise" in capsys.readouterr().err


def test_the_output_may_not_be_results_that_the_workflows_own_config_names(
    refitted, tmp_path, monkeypatch, capsys
):
    settings = dict(refitted.copy(tmp_path).settings)
    results = settings.pop("results")
    (tmp_path / "config.yaml").write_text(yaml.safe_dump({"results": results}))
    command = predict_command(tmp_path, settings, tomorrow())
    monkeypatch.setattr("hodgerank.study.bundle.workflow_folder", lambda: tmp_path)
    assert main([*command, "-o", results]) == 1
    assert "is an input" in capsys.readouterr().err


def test_a_mapping_after_config_adds_to_the_files_as_it_does_for_the_study(tmp_path):
    columns = {"horse": "Animal", "odds": "Tote"}
    runs = ridden_races().rename(columns=columns)
    study = InProcess(tmp_path, runs, ratings="hodge", columns=columns).run()
    settings = study.settings | {"columns": {"horse": "Animal"}}
    command = predict_command(tmp_path, settings, tomorrow())
    assert main(command) == 1
    assert main([*command, "--config", "columns={odds: Tote}"]) == 0


def test_the_command_serves_a_study_without_form_that_has_moved(tmp_path, capsys):
    original = InProcess(tmp_path / "old", ridden_races(), ratings="hodge").run()
    study = original.copy(tmp_path / "new")
    (tmp_path / "old").rename(tmp_path / "gone")
    command = predict_command(tmp_path, study.settings, tomorrow()[["date", *RUNNER, "odds"]])
    command += ["--model", "odds+hodge"]
    stakes = []
    for options in ([], ["--config", "bank=100"]):
        assert main([*command, *options]) == 0
        found = pd.read_csv(io.StringIO(capsys.readouterr().out))
        stakes.append(found["stake"].sum())
    assert set(found["model"]) == {"odds+hodge"}
    assert stakes[0] == pytest.approx(10 * stakes[1], abs=1e-3)
    assert main([*command, "-o", study.settings["results"]]) == 1


@pytest.mark.parametrize(
    ("change", "card", "model", "message"),
    [
        ({"outdir": "nowhere"}, tomorrow(), None, "there is no study in nowhere"),
        ({"results": None}, tomorrow(), None, "`results` is unset"),
        ({"floor": 3}, tomorrow(), None, "stale: it ran with another `floor`"),
        ({}, card_of("2020-06-14"), None, "fitted on results up to 2020-06-14"),
        ({}, tomorrow().drop(columns="jockey"), "form", "no column `jockey`"),
        ({}, tomorrow().assign(date="2030-08-01"), "hodge", "3655 days after the last result"),
        (
            {},
            tomorrow().assign(horse=lambda card: card["horse"] + "x"),
            None,
            "none of the card's .* horses",
        ),
        (
            {},
            tomorrow().assign(course=lambda card: card["race_id"], race_id=1, distance_m=1600),
            None,
            "one `course`",
        ),
        (
            {},
            tomorrow().head(2).assign(horse=["Simulated 1", "SIMULATED 1"]),
            None,
            "Simulated 1 twice in race",
        ),
        ({}, tomorrow().assign(weight_lb=57), None, "For a card, pass `columns`"),
        (
            {},
            tomorrow().assign(weight_lb=1100),
            None,
            "the horse's own.*For a card, pass .* `trust`",
        ),
        ({}, tomorrow(), "global", "no model `global`: it has odds, "),
    ],
)
def test_what_cannot_be_forecast_is_refused(refitted, change, card, model, message):
    with pytest.raises(InputError, match=message):
        predict(refitted.settings | change, card, model)


def test_the_command_names_its_own_options_for_a_misread_card(refitted, tmp_path, capsys):
    card = tomorrow().assign(weight_lb=57)
    assert main(predict_command(tmp_path, refitted.settings, card)) == 1
    advice = "For a card, pass --column KEY=NAME or --trust KEY to predict, and leave the config"
    assert advice in capsys.readouterr().err


def test_new_results_make_the_study_stale_and_a_missing_fit_unfinished(refitted, tmp_path):
    runs = ridden_races()
    study = refitted.copy(tmp_path, runs[runs["date"] < "2020-07-20"])
    with pytest.raises(InputError, match="stale: the results"):
        predict(study.settings, tomorrow())
    study.layout.stored("fit").unlink()
    with pytest.raises(InputError, match="unfinished"):
        predict(study.settings, tomorrow())


@pytest.mark.parametrize(
    ("model", "causes"),
    [
        ("form", {"past_results", "jockey"}),
        ("odds+form", {"odds"}),
        ("odds+hodge", {"odds", "hodge"}),
    ],
)
def test_the_effects_of_an_explanation_add_up_to_the_forecast(refitted, model, causes):
    card = card_of("2020-06-17", "2020-07-08")
    plain = predict(refitted.settings, card, model)
    found = predict(refitted.settings, card, model, explain=True)
    np.testing.assert_allclose(found["probability"], plain["probability"], atol=1e-6)
    effects = found.filter(like="effect_").rename(columns=lambda name: name.removeprefix("effect_"))
    assert causes <= set(effects)
    assert len(effects.columns) < 12
    log_chance = np.log(plain["probability"])
    centred = log_chance - log_chance.groupby(plain["race_id"]).transform("mean")
    np.testing.assert_allclose(effects.sum(axis=1), centred, atol=1e-5)
    best, cause = effects.stack().idxmax()
    factor = np.exp(effects.max(axis=None))
    assert found["raised_by"][best].startswith(f"{cause.replace('_', ' ')} ×{factor:.2f}")


def test_results_after_the_holdout_are_used_at_once_and_change_no_fit(tmp_path):
    runs = ridden_races()
    dates = {"holdout": ["2020-06-15", "2020-07-15"], "ratings": ["hodge", "form"]}
    study = InProcess(tmp_path, runs[runs["date"] < "2020-07-29"], **dates).run()
    before = predict(study.settings, tomorrow(), "form")
    first_fit = load_tables(study.layout.stored("fit"), "fit")

    study = InProcess(tmp_path, runs, **dates)
    found = predict(study.settings, tomorrow(), "form")
    assert before.attrs["last_result"] == date(2020, 7, 26)
    assert found.attrs["last_result"] == date(2020, 7, 29)
    assert (found["probability"] - before["probability"]).abs().max() > 1e-3
    assert study.run().table("standings")["last_run"].max() == "2020-07-29"
    second_fit = load_tables(study.layout.stored("fit"), "fit")
    assert second_fit.parameters == first_fit.parameters
    for name, table in first_fit.tables.items():
        pd.testing.assert_frame_equal(second_fit.tables[name], table, check_categorical=False)
    pd.testing.assert_frame_equal(predict(study.settings, tomorrow(), "form"), found)

    runs.loc[runs["date"] == "2020-07-15", "weight_lb"] += 1
    with pytest.raises(InputError, match="stale: the results have changed"):
        predict(InProcess(tmp_path, runs, **dates).settings, tomorrow())


def test_a_raters_further_columns_stand_beside_its_rating(tmp_path, monkeypatch):
    """`runs` is a name of the forecast's own, and `component` is for the models alone."""
    study = InProcess(tmp_path, ridden_races(), ratings="hodge").run()
    plain = predict(study.settings, tomorrow(), "hodge")
    rate = WindowRater.rate

    def rate_with_more(rater, job):
        rated = rate(rater, job)
        ratings = rated.entries["hodge"]
        return rated._replace(entries={**rated.entries, "sd": abs(ratings), "runs": -ratings})

    monkeypatch.setattr(WindowRater, "rate", rate_with_more)
    found = predict(study.settings, tomorrow(), "hodge")
    assert list(found.loc[:, "model":"runs"]) == ["model", "rating", "sd", "windows_runs", "runs"]
    np.testing.assert_array_equal(found["sd"], found["rating"].abs())
    pd.testing.assert_frame_equal(found.drop(columns=["sd", "windows_runs"]), plain)
