"""The default estimates of `rank`: the links, the prior, covariates and groups."""

import numpy as np
import pandas as pd
import pytest
from hodge_cases import random_games
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_ndtr
from scipy.stats import kendalltau
from vote_cases import SCHEDULES, simulate

from hodgerank import InputError, predict_pairs, rank


def counted(*rows):
    return pd.DataFrame(rows, columns=["winner", "loser", "weight"])


def scores(table):
    return table.set_index("item")["score"].sort_index()


@pytest.fixture(params=["dense", "sparse"])
def either_system(request, monkeypatch):
    if request.param == "sparse":
        monkeypatch.setattr("hodgerank.pairwise.hodge.model.hessian.MAX_DENSE_ITEMS", 0)
        monkeypatch.setattr("hodgerank.pairwise.hodge.model.cycles.MAX_DENSE_ITEMS", 0)
        monkeypatch.setattr("hodgerank.pairwise.hodge.model.cycles.MAX_ITEMS_FOR_SQUARES", 0)


@pytest.mark.parametrize("prior", [0, 0.7])
@pytest.mark.parametrize("model", ["logit", "probit", "linear"])
def test_scores_and_effects_maximize_the_posterior(either_system, model, prior):
    votes = simulate(0, 6, 60, ties=0.3)[0]
    random = np.random.default_rng(1)
    votes = votes.assign(
        x=random.normal(size=180),
        neutral=random.random(180) < 0.3,
        weight=random.integers(1, 4, 180),
    )
    matrix = np.column_stack([np.eye(6)[votes.a] - np.eye(6)[votes.b], ~votes.neutral, votes.x])

    def loss(unknowns):
        lead, won, log_chance = (
            matrix @ unknowns,
            votes.outcome,
            log_ndtr if model == "probit" else log_expit,
        )
        each = -won * log_chance(lead) - (1 - won) * log_chance(-lead)
        each = (2 * won - 1 - lead) ** 2 / 2 if model == "linear" else each
        return votes.weight.to_numpy() @ each + prior * unknowns[:6] @ unknowns[:6] / 2

    best = minimize(loss, np.zeros(8), tol=1e-9).x
    table = rank(votes, model=model, prior=prior, home=True, covariate="x")
    assert_allclose(scores(table), best[:6] - best[:6].mean(), atol=1e-4)
    assert_allclose(
        [effect["estimate"] for effect in table.attrs["effects"].values()], best[6:], atol=1e-3
    )


def test_exact_counts_on_an_uneven_schedule_give_their_scores():
    truth, rows = {"Best": 3, "Second": 2.4, "Mid": 1.2, "Weak": 0}, []
    for pair in ("Best", "Weak"), ("Second", "Mid"), ("Mid", "Weak"):
        rows += [(a, b, round(10_000 * expit(truth[a] - truth[b]))) for a, b in (pair, pair[::-1])]
    table = rank(counted(*rows))
    assert_allclose(table["score"] - table["score"].min(), [*truth.values()], atol=0.01)
    assert table[["item", "comparisons"]].to_numpy().tolist()[::3] == [
        ["Best", 10_000],
        ["Weak", 20_000],
    ]


def test_one_win_does_not_lead_and_ten_nil_is_not_certain():
    games = counted(*zip("ABBCACX", "BACBCAB", [8, 2, 7, 3, 9, 1, 1], strict=True))
    assert rank(games)["item"][0] == "A"
    for options in {}, {"bootstrap": 200}:
        best = rank(counted(("A", "B", 10)), **options).iloc[0]
        assert 1 < best["score"] < 3 and best["score_high"] - best["score_low"] > 2


@pytest.mark.parametrize("kind", SCHEDULES)
def test_the_order_is_as_good_as_ridge_bradley_terry(kind):
    runs = [simulate(seed, 40, 60, kind) for seed in range(8)]
    ours, *ridge = (
        np.mean(
            [kendalltau(scores(rank(votes, prior=prior)), truth).statistic for votes, truth in runs]
        )
        for prior in (None, 0.01, 1)
    )
    assert ours > max(ridge) + (0.03 if kind == "matchmaking" else -0.005)


@pytest.mark.parametrize(("kind", "centre"), [("uniform", "mean"), ("matchmaking", "both")])
def test_large_and_small_problems_are_fitted_alike(monkeypatch, kind, centre):
    votes = simulate(0, 400, 30, kind)[0]
    exact = rank(votes, home=True).sort_values("item")
    monkeypatch.setattr("hodgerank.pairwise.hodge.model.hessian.MAX_DENSE_ITEMS", 0)
    sampled = rank(votes, home=True).sort_values("item")
    assert exact.attrs["shrink_to"] == sampled.attrs["shrink_to"] == centre
    assert_allclose(sampled["score"], exact["score"], atol=0.05)
    widths = [(table["score_high"] - table["score_low"]).mean() for table in (exact, sampled)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)
    assert sampled.attrs["effects"]["home"] == pytest.approx(
        exact.attrs["effects"]["home"], abs=0.005
    )


def test_the_reported_prior_reproduces_the_scores_in_any_order_of_rows():
    votes = simulate(0, 30, 40, "matchmaking")[0]
    table = rank(votes)
    again = rank(votes[::-1], prior=table.attrs["prior"], shrink_to=table.attrs["shrink_to"])
    assert_allclose(scores(again), scores(table), atol=table.attrs["accuracy"])


@pytest.mark.parametrize("noise", [0, 1e-6])
@pytest.mark.parametrize("home", [0, 0.5])
def test_the_prior_vanishes_with_the_noise(either_system, noise, home):
    games, truth = random_games(0, orders=2), np.linspace(-3, 3, 20)
    games["margin"] = truth[games.a] - truth[games.b] + home + noise * games["margin"]
    assert_allclose(scores(rank(games, home=home > 0)), truth, atol=1e-8 + 10 * noise)


@pytest.mark.parametrize(("weight", "margin"), [(1e290, 1e25), (1e-290, 1e-25)])
def test_the_units_of_margins_and_their_weights_do_not_matter(weight, margin):
    games, columns = (
        simulate(0, 20, margins=True)[0].assign(weight=[1.0, 2.0] * 60),
        ["score", "score_low"],
    )
    scaled = games.assign(weight=games.weight * weight, margin=games.margin * margin)
    assert_allclose(rank(scaled)[columns] / margin, rank(games)[columns], atol=1e-6)


def test_margins_of_one_are_votes_unless_a_ranking_explains_them():
    votes = simulate(0, ties=0.3)[0]
    signs = votes[["a", "b"]].assign(margin=2 * votes.outcome - 1)
    pd.testing.assert_frame_equal(rank(signs), rank(votes))
    assert rank(pd.DataFrame({"a": [0, 1], "b": [1, 2], "margin": 1}))["score"].tolist() == [
        1,
        0,
        -1,
    ]


def test_groups_are_ranked_as_if_alone():
    parts = {"y": simulate(0, 5, 20)[0], "x": simulate(1, 8, 20)[0]}
    table = rank(pd.concat(parts, names=["topic"]).reset_index(level=0), by="topic")
    assert table["topic"].tolist() == ["x"] * 8 + ["y"] * 5
    for topic, votes in parts.items():
        alone = rank(votes)
        pd.testing.assert_frame_equal(
            table[table.topic == topic].drop(columns="topic").reset_index(drop=True), alone
        )
        assert table.attrs["groups"][topic] == alone.attrs


def test_odds_of_ten_to_one_are_400_elo_points():
    assert_allclose(
        rank(counted(("A", "B", 100), ("B", "A", 10)), prior=0, elo=True)["score"], [1200, 800]
    )


def test_predictions_follow_the_fixtures_and_their_grounds(caplog):
    games = pd.DataFrame(
        {"home": [*"ABX"], "away": [*"BAY"], "for": [4, 0, 1], "against": [1, 1, 0]}
    )
    fixtures = pd.DataFrame(
        {"home": [*"BAAA"], "away": [*"ABXZ"], "neutral": ["no", "yes", "no", "no"]}
    )
    table = predict_pairs(
        games, fixtures, names=("home", "away"), scores=("for", "against"), home=True, prior=0
    )
    assert_allclose(table["margin"], [-1, 2, np.nan, np.nan], atol=1e-6)
    assert "2 of 4 fixtures, such as A and X" in caplog.text


def test_predicted_chances_are_calibrated():
    predicted, true = [], []
    for seed in range(30):
        (votes, truth), fixtures = simulate(seed), simulate(100 + seed)[0]
        predicted += predict_pairs(votes, fixtures)["chance"].tolist()
        true += expit(truth[fixtures.a] - truth[fixtures.b]).tolist()
    assert np.polyfit(predicted, true, 1)[0] == pytest.approx(1, abs=0.07)


def test_ballots_that_leave_items_out_need_unranked(request):
    path = request.config.rootpath / "tests/pairwise/readers/ballot_cases/truncated-ballots.soi"
    with pytest.raises(InputError, match="set unranked"):
        rank(path)
    assert rank(path, unranked="last")["item"][0] == "Ash"


def test_the_top_of_real_rankings_rests_on_many_games(shared):
    columns = {"names": ("home_team", "away_team"), "scores": ("home_score", "away_score")}
    football = rank(shared / "data/pairs/football.csv.gz", **columns)
    tennis = rank(shared / "data/contests/tennis-atp/2023.xlsx")
    assert (football["item"][0], tennis["item"][0]) == ("Brazil", "Djokovic N.")
    assert min(table["comparisons"].head(15).min() for table in (football, tennis)) > 20


def test_shrinkage_is_not_taken_for_uneven_noise():
    games = simulate(0, 20_000, 4, margins=True)[0]
    assert not rank(games).attrs["uneven_noise"]
