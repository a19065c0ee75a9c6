"""Chances, from columns or from a function, are scored as they stand, the draw's too."""

import numpy as np
import pytest
from function_cases import LEAGUE, RACING, league, races, skill_of, true_chances

from hodgerank import predict, rolling_ratings, run_study
from hodgerank.errors import InputError

pytestmark = pytest.mark.xdist_group("own chances")

MINE = ["home_mine", "draw_mine", "away_mine"]
MATCHES = league(weeks=312)
DATES = LEAGUE | {"holdout": ["2022-01-01", "2025-12-31"]}


def truth(past, card):
    skill = skill_of(card["competitor"])
    chances = true_chances(skill[::2] - skill[1::2])
    return card.assign(probability=chances[:, [0, 2]].ravel())


def bold_chances():
    squares = MATCHES[MINE].to_numpy() ** 2
    return squares / squares.sum(axis=1, keepdims=True)


def log_loss(chances):
    result = 1 - np.sign(MATCHES["home_score"] - MATCHES["away_score"])
    of_result = np.asarray(chances)[MATCHES.index, result]
    return -np.log(of_result[MATCHES["date"] >= DATES["holdout"][0]]).mean()


@pytest.fixture(scope="module")
def study():
    matches = MATCHES.copy()
    matches[["bold_home", "bold_draw", "bold_away"]] = bold_chances()
    some = (matches.index % 2 == 0)[:, None]
    matches[["home_some", "draw_some", "away_some"]] = np.where(some, matches[MINE], np.nan)
    own = {"forecasts": ["mine", "bold", "some"], "functions": {"truth": truth}}
    return run_study(matches, **DATES, **own, ratings=["truth"])


def test_chances_are_scored_as_they_stand_however_bold(study):
    losses = study.models.set_index("model")["log_loss"]
    assert losses["mine"] == pytest.approx(log_loss(MATCHES[MINE]), abs=1e-9)
    assert losses["truth"] == pytest.approx(log_loss(MATCHES[MINE]), abs=1e-9)
    assert losses["bold"] == pytest.approx(log_loss(bold_chances()), abs=1e-9)
    assert losses["bold"] > losses["mine"] + 0.03


def test_the_blend_finds_what_only_the_draws_chance_knows(study):
    models = study.models.set_index("model")
    for name in ("odds+mine", "odds+truth", "odds+bold"):
        assert models.loc[name, "delta_r2_low"] > 0
        assert models.loc[name, "log_loss"] == pytest.approx(log_loss(MATCHES[MINE]), abs=0.004)


def test_beside_the_odds_a_match_without_chances_is_no_worse_off(study):
    gains = study.models.set_index("model")["delta_r2"]
    assert gains["odds+some"] == pytest.approx(gains["odds+mine"] / 2, rel=0.5)


@pytest.mark.parametrize("model", ["mine", "truth"])
def test_predict_gives_the_chances_back(study, model):
    fixture = MATCHES.tail(1).drop(columns=["home_score", "away_score"]).assign(date="2026-01-03")
    forecast = predict(study.settings, fixture, model=model)
    expected = fixture[["home_mine", "away_mine", "draw_mine"]].iloc[0]
    np.testing.assert_allclose(forecast["probability"], expected)


def test_standings_from_chances_alone_follow_the_true_skill(study):
    standings = study.standings.dropna(subset="rank").sort_values("rank")
    assert standings["name"].tolist() == [f"Team {number:02}" for number in range(19, -1, -1)]


def test_a_races_rounded_chances_are_scaled_to_sum_to_one():
    runs = races()
    implied = runs["odds"] ** -1.2
    runs["mine"] = (implied / implied.groupby(runs["race_id"]).transform("sum")).round(3)
    table = rolling_ratings(runs, ratings="mine", forecasts="mine")
    np.testing.assert_allclose(table.groupby("race_id")["mine"].sum(), 1)
    np.testing.assert_allclose(table["mine"], runs["mine"], atol=0.003)
    with pytest.raises(InputError, match=r"`mine`, which sums to 99\.9 in race sim-2020-03-01"):
        run_study(runs.assign(mine=100 * runs["mine"]), forecasts="mine", **RACING)


def with_the_result(matches):
    lead = np.sign(matches["home_score"] - matches["away_score"]).to_numpy()
    return matches.assign(**(matches[MINE] / 2 + (lead[:, None] == [1, 0, -1]) / 2))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda table: table.assign(draw_mine=0.9), r"sums to 1\.\d+ in match 20200606-"),
        (lambda table: table.assign(draw_mine=-0.1), "is below 0"),
        (with_the_result, "tells the winners|tells the finishing order|were drawn"),
        (lambda table: table.drop(columns="draw_mine"), "no column `draw_mine`"),
        (lambda table: table.drop(columns=MINE), "not a column of the results"),
        (
            lambda table: table.assign(home_mine=table["home_mine"].where(table["date"] > "2022")),
            "no match of `train` has all its chances",
        ),
    ],
)
def test_chances_that_cannot_be_scored_are_refused(change, complaint):
    with pytest.raises(InputError, match=complaint):
        run_study(change(MATCHES), forecasts="mine", **DATES)
