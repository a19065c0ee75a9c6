"""Seeded checks that the intervals and tests are calibrated. benchmarks/votes.py measures them more
precisely.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from vote_cases import covered, population_scores, simulate

from hodgerank import InputError, next_pairs, outlying_voters, outlying_votes, rank


@pytest.mark.parametrize(
    "data",
    [{"games": 12}, {"games": 200}, {"games": 200, "ties": 0.5}, {"games": 12, "margins": True}],
    ids=str,
)
def test_intervals_cover_the_truth(data):
    runs = [simulate(seed, 60, **data) for seed in range(40)]
    scores, ranks = np.mean([covered(rank(votes), truth) for votes, truth in runs], axis=0)
    assert 0.93 < scores < 0.97 and 0.94 < ranks < 0.99


def test_sampled_intervals_cover_the_truth():
    votes, truth = simulate(0, 5000, 20)
    assert covered(rank(votes), truth) == pytest.approx((0.95, 0.95), abs=0.015)


def test_sampled_intervals_allow_for_small_components():
    votes = pd.DataFrame({"winner": range(0, 2200, 2), "loser": range(1, 2200, 2)})
    many, one = (rank(rows, prior=1).iloc[0] for rows in (votes, votes.head(1)))
    assert many[["score_low", "score_high"]].tolist() == pytest.approx(
        [one.score_low, one.score_high], rel=0.1
    )


def test_clusters_restore_the_coverage():
    runs = [simulate(seed, 30, 300, voters=15, taste=1) for seed in range(40)]
    naive, clustered = (
        np.mean(
            [
                covered(rank(votes, cluster=cluster), population_scores(truth, 1))[0]
                for votes, truth in runs
            ]
        )
        for cluster in (None, "voter")
    )
    assert naive < 0.85 and 0.93 < clustered < 0.97


def test_two_clusters_allow_for_both_voters_and_prompts():
    def coverage(cluster):
        shares = []
        for seed in range(20):
            games, truth = simulate(seed, 12, 400, voters=20, taste=1, margins=True)
            random = np.random.default_rng([seed, 1])
            games["prompt"] = random.integers(20, size=len(games))
            suits = random.normal(0, 1.5, (20, 12))
            games["margin"] += suits[games.prompt, games.a] - suits[games.prompt, games.b]
            shares.append(covered(rank(games, cluster=cluster), truth)[0])
        return np.mean(shares)

    assert coverage("voter") < 0.85
    assert 0.92 < coverage(["voter", "prompt"]) < 0.98


@pytest.mark.parametrize("cluster", [None, "voter"])
def test_the_interval_of_an_effect_covers_it(cluster):
    runs = (simulate(seed, 8, 60, voters=12)[0] for seed in range(100))
    effects = [rank(votes, home=True, cluster=cluster).attrs["effects"]["home"] for votes in runs]
    assert 0.9 <= np.mean([effect["low"] < 0 < effect["high"] for effect in effects]) <= 0.99


def test_an_item_seen_by_one_cluster_has_no_interval():
    votes = pd.DataFrame({"winner": [*"ABAC"], "loser": [*"BACA"], "voter": [1, 2, 1, 1]})
    assert rank(votes, cluster="voter").set_index("item")["score_low"].isna().to_dict() == {
        "A": False,
        "B": False,
        "C": True,
    }


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ({"items": 10, "games": 100}, {}),
        ({"items": 10, "games": 100, "margins": True}, {}),
        ({"items": 10, "games": 200, "voters": 20, "taste": 1}, {"cluster": "voter"}),
        ({"items": 20, "kind": "round robin"}, {}),
    ],
    ids=str,
)
def test_the_cycle_test_rejects_when_it_should(data, options):
    def p_values(cycles, runs):
        return np.array(
            [
                rank(simulate(s, cycles=cycles, **data)[0], **options).attrs["cycles_p"]
                for s in range(runs)
            ]
        )

    none = p_values(0, 300 if options else 150)
    assert 0.05 < np.mean(none <= 0.1) < 0.16 and 0.42 < none.mean() < 0.58
    assert np.mean(p_values(3, 10) <= 0.05) >= 0.8


@pytest.mark.parametrize(("repeats", "cluster"), [(1, None), (10, None), (10, "voter")])
@pytest.mark.parametrize("upsets", [[], [(4, 3, 0)]])
def test_a_perfect_order_shows_no_cycles(repeats, cluster, upsets):
    rows = [(a, b, voter) for b in range(16) for a in range(b) for voter in range(repeats)] + upsets
    attrs = rank(pd.DataFrame(rows, columns=["winner", "loser", "voter"]), cluster=cluster).attrs
    assert attrs["cycles_p"] > 0.2
    assert not attrs["cycle"]


def test_the_published_videos_have_cycles(shared):
    groups = rank(shared / "data/pairs/video-quality.csv", by="reference").attrs["groups"]
    assert len(groups) == 10 and all(attrs["cycles_p"] < 0.001 for attrs in groups.values())


def test_a_mistyped_margin_is_the_first_outlier_and_the_rest_are_calibrated():
    games = simulate(0, 100, 40, margins=True)[0].rename(index="game {}".format)
    assert np.mean(outlying_votes(games, len(games))["chance"] < 0.05) == pytest.approx(
        0.05, abs=0.012
    )
    games.loc["game 7", "margin"] = -20
    first = outlying_votes(games).iloc[0]
    assert first[["row", "winner", "margin"]].tolist() == ["game 7", games.loc["game 7", "b"], 20]


def test_a_reversed_vote_is_the_first_outlier():
    rows = [(a, b) for b in range(8) for a in range(b)] * 3 + [(7, 0)]
    assert (
        outlying_votes(pd.DataFrame(rows, columns=["winner", "loser"]))["row"][0] == len(rows) - 1
    )


def test_careless_voters_are_found_and_honest_ones_are_not():
    runs = [simulate(seed, 15, 200, voters=12)[0] for seed in range(100)]
    assert (
        1
        <= sum(outlying_voters(votes, cluster="voter")["p_value"][0] <= 0.05 for votes in runs)
        <= 10
    )
    votes = runs[0]
    votes.loc[votes.voter == 3, "outcome"] = 1 - votes.outcome
    votes.loc[votes.voter == 5, "outcome"] = 1
    assert outlying_voters(votes, cluster="voter").query("p_value < 0.05")["voter"].tolist() == [
        3,
        5,
    ]
    with pytest.raises(InputError, match="as cluster"):
        outlying_voters(votes)


def test_suggested_pairs_link_components_and_favour_new_items():
    votes = pd.DataFrame({"winner": [*"ABCD"], "loser": [*"BADC"], "weight": 50})
    assert len({*next_pairs(votes, 1).iloc[0][["a", "b"]]} & {*"AB"}) == 1
    table = next_pairs(
        pd.concat([simulate(0, 10, 100)[0], pd.DataFrame({"a": [10], "b": [0], "outcome": [1]})]),
        100,
    )
    assert table["b"][0] == 10 and len(table) == 55 and not table.duplicated(["a", "b"]).any()


def test_suggested_pairs_teach_more_than_random_ones():
    errors = np.zeros(2)
    for seed in range(10):
        (votes, truth), random = (
            simulate(seed, 30, 20, "unequal"),
            np.random.default_rng(seed + 100),
        )
        for which, pairs in enumerate(
            [next_pairs(votes, 100), simulate(seed + 50, 30, 7)[0].head(100)]
        ):
            more = pairs[["a", "b"]].assign(
                outcome=1.0 * (random.random(100) < expit(truth[pairs.a] - truth[pairs.b]))
            )
            table = rank(pd.concat([votes, more]))
            errors[which] += np.mean((table["score_high"] - table["score_low"]) ** 2)
    assert errors[0] < 0.9 * errors[1]


def test_rank_intervals_do_not_depend_on_rounding():
    votes = simulate(0, 60, 30)[0]
    tables = [
        rank(votes, prior=1 + error).filter(like="rank") for error in (0, 1e-14, 1e-13, 1e-12)
    ]
    for table in tables[1:]:
        pd.testing.assert_frame_equal(table, tables[0])
