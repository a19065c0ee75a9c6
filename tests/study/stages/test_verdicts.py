"""A rating gets no credit for mending its baseline, and a gain has a direction and a size."""

import numpy as np
import pandas as pd
import pytest
from biased_markets import OF_ODDS, Market, study_of

from hodgerank import run_study
from hodgerank.contests.history import History
from hodgerank.contests.reading.pipeline import read_results

pytestmark = pytest.mark.xdist_group("verdicts")


def gains(tables, baseline="odds"):
    return tables["comparisons"].query("baseline == @baseline").set_index("model")


def beside_odds(tables):
    return gains(tables).filter(like="odds+", axis=0)


@pytest.mark.parametrize(
    ("kind", "bias"),
    [("common draws", "draw"), ("rare draws", "draw"), ("no draws", "home")],
)
def test_form_gets_no_credit_for_a_bias_in_the_draw_or_the_home_side(kind, bias):
    history = Market(kind, bias, 0).history(1)
    tables = study_of(history, ["form"], refit_days=200)
    assert abs(gains(tables).at["odds+form", "delta_r2"]) < 0.002
    assert gains(tables).at["odds+form", "verdict"] != "better"

    # Every fit of a model with the odds has every term. `form` alone has them inside.
    terms = {"at home"} if kind == "no draws" else {"at home", "is draw"}
    for (_, model), fit in tables["fits"].groupby(["before", "model"]):
        assert terms & set(fit["feature"]) == (set() if model == "form" else terms)


def test_few_studies_of_biased_markets_report_a_gain():
    cases = [
        ("racing", "longshots, by a power"),
        ("no draws", "home"),
        ("rare draws", "longshots, by a share"),
        ("common draws", "draw"),
    ]
    fooled = 0
    for kind, bias in cases:
        market = Market(kind, bias, 0, contests=1200)
        for seed in range(5):
            tables = study_of(market.history(seed), ["noise", *OF_ODDS])
            fooled += (beside_odds(tables)["verdict"] == "better").any()
    assert fooled <= 1


def test_a_copy_of_the_odds_gets_no_credit_for_mending_their_bias_but_an_edge_still_does():
    market = Market("racing", "longshots, by a share", 0, contests=24_000, edge=0.1)
    found = gains(study_of(market.history(1), ["of_chance", "tip"]))
    assert found.at["odds+of_chance", "delta_r2_low"] > 0
    assert found.at["odds+of_chance", "verdict"] == "explained by a bias in the odds"
    assert found.at["odds+tip", "verdict"] == "better"


def test_form_gets_no_credit_for_skipping_the_first_contests():
    """The odds of the first fold, which `form` cannot forecast, are of no use."""
    market = Market("no draws", None, 0)
    market.implied[:300] = market.implied[300:600]
    tables = study_of(market.history(1), ["form"])
    contests = tables["models"].set_index("model")["train_contests"]
    assert contests["odds+form"] == contests["odds"] == 1200
    assert gains(tables).at["odds+form", "verdict"] != "better"


def test_without_odds_all_models_are_fitted_on_the_same_contests():
    history = Market("common draws", None, 0, contests=800).history(1)
    tables = study_of(history, ["hodge", "elo", "form"], baseline="elo", models=["hodge+form"])
    assert set(tables["models"]["train_contests"]) == {300}


def test_the_thesis_models_do_not_change_when_form_joins_them():
    history = Market("racing", None, 0, contests=400).history(1)
    alone = study_of(history, ["hodge"])["models"].set_index("model")["r2"]
    joined = study_of(history, ["hodge", "form"])["models"].set_index("model")["r2"]
    assert joined[alone.index].equals(alone)


def test_elo_alone_gets_no_credit_for_the_home_side_or_the_draw():
    market = Market("rare draws", None, 0)
    market.truth[:] = [0.4, -0.4, -2.7]
    tables = study_of(market.history(1), ["elo"], baseline="elo")
    tested = tables["verdicts"].query("question == 'adds'")
    assert tested[["baseline", "verdict"]].to_numpy().tolist() == [["no rating", "could be chance"]]
    assert gains(tables, "uniform").at["elo", "delta_r2_low"] > 0.2


@pytest.mark.parametrize(("kind", "edge"), [("racing", 0.16), ("common draws", 0.2)])
@pytest.mark.parametrize(("sign", "direction"), [(1, "more often"), (-1, "less often")])
def test_a_planted_edge_is_found_with_its_size_and_direction(kind, edge, sign, direction):
    market = Market(kind, "longshots, by a power", 0, contests=8000, edge=sign * edge)
    history = market.history(1)
    # The rating also follows the odds, so alone it points the right way whatever the sign.
    rating = history.entries["tip"] + 3 * np.log(market.implied[:, : market.kind.field]).ravel()
    entries = history.entries.assign(mine=rating)
    tables = study_of(History(history.contests, entries, history.outcomes, history.sport), ["mine"])

    gain = gains(tables).loc["odds+mine"]
    assert gain[["verdict", "direction"]].tolist() == ["better", direction]
    assert gain["delta_loglik"] > 0.85 * market.planted_gain(history, 4000)
    assert np.log1p(gain["winner_lift"]) == pytest.approx(gain["delta_loglik"] / 4000)
    assert gains(tables, "uniform").at["mine", "direction"] == "more often"


def test_form_finds_an_edge_in_a_factor_of_matches_whose_values_are_negative():
    found = {}
    for shift in (-10, 10):
        market = Market("no draws", None, 0, contests=1200, edge=0.6)
        market.tip += shift
        tables = study_of(market.history(1), ["form"], factors=["tip"])
        found[shift] = gains(tables).at["odds+form", "delta_r2"]
    assert found[10] > 0.03
    assert found[-10] == pytest.approx(found[10], rel=0.05)


def test_draws_that_are_priced_before_extra_time(shared, caplog):
    study = run_study(
        shared / "cases/extra-time.csv",
        train=["2020-01-01", "2021-12-31"],
        holdout=["2022-01-01", "2023-12-31"],
    )
    assert "better" not in set(beside_odds(study)["verdict"])
    assert "the draws do not fit their price" in caplog.text
    assert "the draws do not fit their price" in study.report.read_text()


@pytest.mark.parametrize(("draws", "warned"), [(10, True), (100, False), (200, True)])
def test_draws_must_fit_their_price(draws, warned):
    days = pd.date_range("2020-01-01", periods=400)
    away_score = np.where(np.arange(400) < draws, 1, np.resize([0, 2], 400))
    matches = pd.DataFrame({"date": days, "home": "Ash", "away": "Elm", "away_score": away_score})
    matches = matches.assign(home_score=1, home_odds=2.5, draw_odds=3.8, away_odds=2.5)
    counts = read_results(matches).counts
    assert counts["what"].str.contains("do not fit their price").any() == warned
