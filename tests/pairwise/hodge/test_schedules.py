"""The default intervals and scores on schedules that are not random pairs.

benchmarks/schedules.py measures more schedules, and more precisely.
"""

import numpy as np
import pandas as pd
import pytest
from vote_schedules import SCHEDULES, chain, judge, ladder, options_for, swiss

from hodgerank import predict_pairs, rank


def mean_figures(name, runs, shuffled=False):
    figures = []
    for seed in range(runs):
        votes, truth = SCHEDULES[name](np.random.default_rng(seed))
        if shuffled:
            votes = votes.sample(frac=1, random_state=seed)
        figures.append(judge(rank(votes, **options_for(name)), truth))
    return np.mean(figures, axis=0)


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    ("name", "runs", "largest_error", "widest"),
    [
        ("swiss", 3, 0.68, 4),
        ("ladder", 4, 0.5, 3),
        ("knockouts", 3, 0.70, 3.5),
        ("matchmaking", 3, 0.56, 4),
        ("two leagues", 20, 0.96, 4),
        ("chain", 20, 1.03, 8),
        ("races", 3, 0.75, 3.5),
        ("races by points", 2, 0.68, 4),
        ("races in heats", 2, 1.0, 6),
        ("races in heats, one final", 2, 1.0, 6),
    ],
)
def test_intervals_cover_and_scores_are_close(name, runs, largest_error, widest, shuffled):
    coverage, error, width = mean_figures(name, runs, shuffled)
    assert coverage >= 0.9
    assert width < widest
    assert shuffled or error < largest_error


def test_the_loop_of_next_pairs_keeps_its_coverage():
    coverage, _, _ = mean_figures("next pairs", 3)
    assert coverage >= 0.9


def test_a_swiss_event_of_coin_tosses_singles_nobody_out():
    votes, _ = swiss(np.random.default_rng(0), spread=0.0)
    table = rank(votes)
    assert np.sum((table["score_low"] > 0) | (table["score_high"] < 0)) <= 3


@pytest.mark.parametrize("spread", [0.5, 1.6])
def test_the_spread_is_estimated_from_a_large_swiss_event(spread):
    found = []
    for seed in range(6):
        votes, _ = swiss(np.random.default_rng(seed), 1500, 7, spread)
        found.append(rank(votes).attrs["prior"] ** -0.5)
    assert np.mean(found) == pytest.approx(spread, abs=0.2)


def test_intervals_cover_where_a_swiss_event_hardly_shows_the_spread():
    estimates, coverages = [], []
    for seed in range(30):
        votes, truth = swiss(np.random.default_rng(seed), 600, 5, spread=0.7)
        table = rank(votes)
        estimates.append(table.attrs["prior"] ** -0.5)
        coverages.append(judge(table, truth)[0])
    is_far_too_small = np.array(estimates) < 0.35
    assert is_far_too_small.any()
    assert np.mean(coverages, where=is_far_too_small) > 0.88


def test_a_ladder_may_be_listed_with_its_newest_games_first():
    votes, truth = ladder(np.random.default_rng(0), 100, 500, 5)
    _, error, _ = judge(rank(votes[::-1]), truth)
    assert error < 0.8


def test_unanimous_links_of_a_chain_are_not_ranked_backwards():
    links = backwards = 0
    for seed in range(10):
        votes, _ = chain(np.random.default_rng(seed))
        scores = rank(votes).set_index("item")["score"].sort_index().to_numpy()
        lead = 2 * votes.groupby("a")["outcome"].mean().to_numpy() - 1
        unanimous = np.abs(lead) == 1
        links += unanimous.sum()
        backwards += np.sum(unanimous & (lead * np.diff(scores) > 0))
    assert links > 100
    assert backwards == 0


def test_decay_keeps_the_coverage_and_raises_no_false_alarms():
    covered = []
    p_values = []
    for seed in range(20):
        votes, truth = SCHEDULES["decay"](np.random.default_rng(seed))
        table = rank(votes, decay_days=365)
        covered.append(judge(table, truth)[0])
        p_values.append(table.attrs["cycles_p"])
    assert np.mean(covered) >= 0.93
    assert np.sum(np.array(p_values) <= 0.05) <= 3


def test_with_decay_a_team_of_long_ago_does_not_rank_high(shared):
    table = rank(
        shared / "data/pairs/football.csv.gz",
        names=("home_team", "away_team"),
        scores=("home_score", "away_score"),
        model="logit",
        elo=True,
        decay_days=365,
    ).set_index("item")
    assert table.loc["Saarland", "rank"] > 50
    assert table.loc["Spain", "rank"] <= 3
    assert table.loc["Spain", "score_high"] - table.loc["Spain", "score_low"] < 700


def test_adaptive_judgements_forecast_random_ones(shared):
    adaptive = shared / "data/pairs/essays-adaptive.csv"
    at_random = pd.read_csv(shared / "data/pairs/essays-random.csv")
    columns = {"winner": "candidate_chosen", "loser": "candidate_not_chosen"}
    chance = predict_pairs(adaptive, at_random, **columns)["chance"]
    assert -np.log(chance).mean() < 0.565


def test_a_player_seldom_seen_does_not_take_a_rank_from_an_opponent(shared):
    season = shared / "data/contests/sackmann-atp/atp_matches_2019.csv"
    table = rank(season, winner="winner_name", loser="loser_name")
    assert table["comparisons"].head(10).min() > 40


@pytest.mark.parametrize("items", [40, 300, 20_000])
def test_a_chain_of_votes_in_a_perfect_order_keeps_that_order(items):
    winner = np.arange(items - 1)
    table = rank(pd.DataFrame({"winner": winner, "loser": winner + 1}))
    assert table["item"].tolist() == list(range(items))


@pytest.mark.parametrize("model", ["logit", "probit"])
def test_many_unanimous_votes_on_few_pairs_are_fitted(model):
    for seed in range(8):
        random = np.random.default_rng(seed)
        winner = random.integers(1, 175, 1750)
        loser = (winner * random.random(1750) ** 4).astype(int)
        votes = pd.DataFrame({"winner": winner, "loser": loser, "weight": 200})
        scores = rank(votes, model=model).set_index("item")["score"]
        assert (scores[winner].to_numpy() > scores[loser].to_numpy()).all()
