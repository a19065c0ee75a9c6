"""Whole studies of matches: draws, a day's bank, later rows and other names."""

import numpy as np
import pandas as pd
import pytest

import hodgerank
from hodgerank.contests.markets.win import DRAW
from hodgerank.errors import InputError

pytestmark = pytest.mark.xdist_group("draws and money")

TEAMS = 16
DAYS = pd.date_range("2020-01-04", periods=110, freq="7D")
DATES = {"train": DAYS[[10, 74]], "holdout": DAYS[[75, -1]]}
BOOK = 1.04
FIGURES = ["models", "coefficients", "comparisons", "predictions", "betting", "bank", "segments"]


def league(draw_rate=0.25, rounds_a_day=1):
    """The odds are the true chances of each side, given that the match is not drawn."""
    random = np.random.default_rng(0)
    rounds = range(rounds_a_day * len(DAYS))
    sides = np.concatenate([random.permutation(TEAMS).reshape(-1, 2) for _ in rounds])
    skill = np.linspace(-1, 1, TEAMS)[sides]
    chance = 1 / (1 + np.exp(skill[:, 1] - skill[:, 0] - 0.3))
    lead = np.where(random.random(len(sides)) < chance, 1, -1) * random.integers(1, 4, len(sides))
    lead[random.random(len(sides)) < draw_rate] = 0

    table = pd.DataFrame({"date": DAYS.repeat(rounds_a_day * TEAMS // 2)})
    table[["home", "away"]] = np.char.add("Club ", sides.astype(str))
    table = table.assign(home_score=3 + lead, away_score=3)
    table[["home_odds", "away_odds"]] = np.round(1 / (BOOK * np.c_[chance, 1 - chance]), 3)
    return table


def without_odds(table):
    return table.drop(columns=["home_odds", "away_odds"])


def study_of(results, **settings):
    return hodgerank.run_study(results, cores=1, **DATES | {"bootstrap": 200} | settings)


def assert_same_figures(study, expected):
    for name in FIGURES:
        pd.testing.assert_frame_equal(study[name], expected[name], rtol=1e-6, atol=1e-6)


@pytest.fixture(scope="module")
def two_way():
    return study_of(league(), refit_days=140)


def test_at_two_way_odds_a_draw_returns_the_stakes_and_is_not_fitted(two_way):
    matches = league().set_index("date")
    held_out = matches[DAYS[75] :]
    lead = held_out["home_score"] - held_out["away_score"]
    paid = np.select([lead > 0, lead < 0], [held_out["home_odds"], held_out["away_odds"]], 2)
    betting = two_way["betting"].query("model == 'odds'").set_index("strategy")
    assert betting.at["level", "staked"] == 2 * len(held_out)
    assert betting.at["level", "profit"] == pytest.approx(paid.sum() - 2 * len(held_out))
    assert betting.at["level", "share_won"] == 0.5

    trained_on = matches[DAYS[10] : DAYS[74]].query("home_score != away_score")
    model = two_way["models"].set_index("model").loc["odds"]
    assert model[["train_races", "holdout_races"]].tolist() == [len(trained_on), (lead != 0).sum()]
    assert hodgerank.compare(two_way, two_way, "odds")["r2_a"].item() == pytest.approx(model["r2"])
    by_year = two_way["segments"].query("model == 'odds' and segment == 'year'")
    assert by_year["matches"].sum() == model["holdout_races"]


@pytest.mark.parametrize("model", ["elo", "odds+form"])
def test_a_drawn_match_was_forecast_and_staked_as_predict_would(two_way, model):
    card = league()[lambda table: table["date"].isin(DAYS[[75, 105]])]
    found = hodgerank.predict(two_way.settings, card, model)
    both = found.merge(two_way["predictions"], on=["model", "match_id", "team"])
    assert len(both) == 2 * len(card)
    assert both.groupby("date_x")["returned"].any().all()
    assert both["probability_x"].to_numpy() == pytest.approx(both["probability_y"], abs=1e-4)
    first_day = both[both["date_x"] == DAYS[75]]
    assert first_day["stake_x"].to_numpy() == pytest.approx(first_day["stake_y"], abs=0.1)


def test_the_fixtures_of_a_day_share_one_bank(two_way):
    sides = [(f"Club {home}", f"Club {home + 1}") for home in range(0, TEAMS, 2)]
    card = pd.DataFrame(sides, columns=["home", "away"]).assign(home_odds=6.0, away_odds=1.15)
    found = hodgerank.predict(two_way.settings, card, "elo", date="2022-03-01")
    assert found["stake"].sum() == pytest.approx(500)


def test_a_users_table_is_not_called_simulated(two_way):
    assert "simulated history" not in two_way.report.read_text()


def test_draws_may_be_set_but_not_against_the_odds():
    study = study_of(league(), draws="dead_heat", ratings=["elo"])
    assert set(study["predictions"]["won"]) == {0, 0.5, 1}
    with pytest.raises(InputError, match="`draws` is outcome, but the odds price no draw"):
        study_of(league(), draws="outcome")
    study = study_of(league(), draws="outcome", baseline="elo", ratings=["elo"])
    assert DRAW in set(study["predictions"]["team"])


def test_rare_draws_get_about_their_rate():
    matches = without_odds(league(draw_rate=0.006))
    trained_on = matches[matches["date"].between(*DATES["train"])]
    rate = (trained_on["home_score"] == trained_on["away_score"]).mean()
    draws = study_of(matches, ratings=["form"])["predictions"].query("team == @DRAW")
    assert draws.groupby("model")["probability"].mean().between(rate / 2, 2 * rate).all()


def test_rows_after_the_holdout_change_no_figure():
    matches = without_odds(league(draw_rate=0)).assign(neutral=False, cup="Shield")
    late = league().head(8).assign(date=DAYS[-1] + pd.Timedelta("30D"), cup="SHIELD")
    late = late.assign(home=late["home"].str.upper(), home_score=3, home_closing_odds=2.0)
    settings = {"factors": ["cup"], "segments": ["cup"]}
    longer = study_of(pd.concat([matches, late]), **settings)
    assert_same_figures(longer, study_of(matches, **settings))


@pytest.mark.parametrize("dates", [DATES, {"train": None, "holdout": None}], ids=["set", "unset"])
def test_a_first_draw_in_the_holdout_changes_no_earlier_forecast(dates):
    matches = without_odds(league(draw_rate=0))
    drawn = matches.copy()
    drawn.loc[drawn.index[-1], "home_score"] = 3
    before, after = [study_of(each, ratings=["elo"], **dates) for each in (matches, drawn)]
    chances = [study["predictions"]["probability"] for study in (before, after)]
    pd.testing.assert_series_equal(*chances)


def test_renaming_the_teams_moves_nothing():
    """Some matches are on neutral ground, and each team plays twice a day."""
    matches = league(rounds_a_day=2)
    random = np.random.default_rng(1)
    matches["neutral"] = random.random(len(matches)) < 0.3
    matches[["home_kit", "away_kit"]] = random.choice(["red", "blue"], (len(matches), 2))
    matches[["home_odds", "away_odds"]] /= 0.75
    matches["draw_odds"] = 4 / BOOK
    names = {f"Club {team}": f"Club {new}" for team, new in enumerate(random.permutation(TEAMS))}
    renamed = matches.assign(home=matches["home"].map(names), away=matches["away"].map(names))

    studies = [study_of(each, factors=["kit"]) for each in (matches, renamed)]
    chances = [
        study["predictions"].sort_values(["model", "date", "odds", "probability"])["probability"]
        for study in studies
    ]
    assert np.abs(chances[0].to_numpy() - chances[1].to_numpy()).max() < 2e-5
    banks = [study["betting"]["final_bank"].to_numpy() for study in studies]
    assert banks[0] == pytest.approx(banks[1], rel=1e-3)
