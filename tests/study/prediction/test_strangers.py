"""Matches of which the results say little: an unknown side, or sides that are hardly linked."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.csgraph import maximum_flow

import hodgerank
from hodgerank.numerics.topology.paths import count_paths
from hodgerank.study.prediction.nearest_names import nearest_names

pytestmark = pytest.mark.xdist_group("strangers")

DAYS = pd.date_range("2020-01-04", periods=100, freq="7D")
TEAMS = 8
SKILL = np.linspace(1, -1, TEAMS)
PRICES = {"home_odds": 5.0, "draw_odds": 3.5, "away_odds": 1.8}
# North and East meet in two matches, North and West in one, and Far meets nobody until the end.
CUP = [
    (80, "North 3", "East 3"),
    (81, "East 4", "North 4"),
    (82, "North 3", "West 3"),
    (99, "North 0", "Far 7"),
    (99, "North 6", "Far 1"),
    (99, "Newcomer", "North 7"),
]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    rng = np.random.default_rng(0)
    rows = []
    for league in ("North", "East", "West", "South", "Far"):
        for day in DAYS[:-1]:
            for home, away in rng.permutation(TEAMS).reshape(-1, 2):
                goals = rng.poisson(
                    1.4 * np.exp((SKILL[home] - SKILL[away]) * np.array([0.4, -0.4]))
                )
                rows.append((day, f"{league} {home}", f"{league} {away}", *goals))
    rows += [(DAYS[week], home, away, 1, 1) for week, home, away in CUP]
    table = pd.DataFrame(rows, columns=["date", "home", "away", "home_score", "away_score"])
    table = table.assign(neutral=table.index % 10 == 0, **PRICES)
    dates = {"train": DAYS[[20, 69]], "holdout": DAYS[[70, 99]]}
    folder = tmp_path_factory.mktemp("strangers")
    return hodgerank.run_study(table, outdir=folder, bootstrap=200, **dates)


def forecast(study, home, away, model, explain=False, **columns):
    card = pd.DataFrame({"date": DAYS[-1], "home": [home], "away": [away], **columns})
    return hodgerank.predict(study.settings, card, model, explain=explain).set_index("team")


@pytest.mark.parametrize("model", ["form", "elo", "hodge", None])
@pytest.mark.parametrize("away", ["South 7", "West 7"])
def test_sides_that_nothing_links_or_one_match_get_no_chance_of_the_models_own(study, model, away):
    found = forecast(study, "North 0", away, model)
    assert found["probability"].isna().all()
    assert found["reason"].str.contains("not linked").all()


def test_with_odds_they_get_the_markets_chances_and_no_stake(study):
    found = forecast(study, "North 0", "South 7", "form", **PRICES)
    market = forecast(study, "North 0", "North 7", "odds", **PRICES)
    assert found["probability"].tolist() == pytest.approx(market["probability"].tolist())
    assert (found["model"] == "odds").all()
    assert (found["stake"] == 0).all()


@pytest.mark.parametrize("model", ["form", "elo", "hodge"])
def test_a_lead_counts_for_less_across_two_links_than_within_a_league(study, model):
    def log_odds_per_point(away):
        found = forecast(study, "North 0", away, model, neutral=True)
        assert found["reason"].isna().all()
        lead = found.loc["North 0", "rating"] - found.loc[away, "rating"]
        return np.log(found.loc["North 0", "probability"] / found.loc[away, "probability"]) / lead

    assert 0.3 < log_odds_per_point("East 7") / log_odds_per_point("North 7") < 0.65


def test_an_explanation_leaves_a_discounted_chance_as_it_is(study):
    plain = forecast(study, "North 0", "East 7", "form")
    explained = forecast(study, "North 0", "East 7", "form", explain=True)
    assert explained["probability"].tolist() == pytest.approx(plain["probability"].tolist())


def test_a_match_with_an_unknown_side_gets_no_stake_and_the_nearest_name(study, caplog):
    assert forecast(study, "North 0", "North 7", "form", **PRICES)["stake"].sum() > 0
    found = forecast(study, "North 0", "7 North FC", "form", **PRICES)
    assert (found["stake"] == 0).all()
    assert found["reason"].str.contains("unknown").all()
    assert "7 North FC (the results have North 7" in caplog.text


def test_a_study_sees_no_edge_between_leagues_and_stakes_nothing_on_strangers(study):
    last = study["predictions"].query("date == date.max() and model != 'odds'")
    assert last["match_id"].nunique() == 3
    assert (last["stake"] == 0).all()
    across = last[last["match_id"].str.contains("far") & (last["model"] == "form")]
    strong_host, weak_host = across["probability"].to_numpy().reshape(2, 3)
    assert strong_host[0] / strong_host[1] == pytest.approx(weak_host[0] / weak_host[1])


@pytest.mark.parametrize(("columns", "warned"), [({}, True), ({"neutral": False}, False)])
def test_a_card_without_neutral_says_that_home_advantage_was_assumed(
    study, caplog, columns, warned
):
    forecast(study, "North 0", "North 7", "elo", **columns)
    assert ("home advantage was assumed" in caplog.text) == warned


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Jannik Sinner", "Sinner J."),
        ("Alex de Miñaur", "De Minaur A."),
        ("Manchester City", "Man City"),
        ("Wolverhampton Wanderers", "Wolves"),
        ("Arsnal", "Arsenal"),
    ],
)
def test_the_nearest_name_comes_first(typed, meant):
    known = ["Sinner J.", "Isner J.", "De Minaur A.", "Man City", "Man United", "Wolves", "Arsenal"]
    assert nearest_names([typed], known)[typed][0] == meant


def test_the_count_of_paths_is_the_maximum_flow_in_each_window():
    rng = np.random.default_rng(0)
    edges = np.array([rng.choice(12, 2, replace=False) for _ in range(400)])
    pairs = np.array([rng.choice(12, 2, replace=False) for _ in range(300)])
    windows = np.arange(300)[:, None] + np.arange(300)[:, None] // 6 * [0, 1]
    found, _ = count_paths(edges, pairs, windows, 6)
    for pair, (first, stop), count in zip(pairs, windows, found, strict=True):
        one_way = sparse.csr_array((np.ones(stop - first, int), edges[first:stop].T), (12, 12))
        assert count == min(maximum_flow(one_way + one_way.T, *pair).flow_value, 6)
    assert set(found) == set(range(7))
