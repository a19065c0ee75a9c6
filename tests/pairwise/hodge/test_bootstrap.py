import numpy as np
import pandas as pd
import plain
import pytest
from hodge_cases import dense, random_games
from numpy.testing import assert_allclose
from scipy.stats import beta
from vote_cases import simulate

from hodgerank import rank


@pytest.mark.parametrize("name", ["hodge", "local", "global"])
def test_intervals_are_the_percentiles_of_reweighted_solves(name):
    games, random = random_games(2, items=8, rows=60), np.random.default_rng(5)
    draws = np.hstack([random.standard_exponential((60, 4)) for _ in range(11)]).T[:42]
    replicates = np.array(
        [plain.ratings(*dense(games.assign(weight=games.weight * draw)))[name] for draw in draws]
    )
    ranks = np.sort(pd.DataFrame(replicates).rank(axis=1, ascending=False), axis=0)
    table = rank(
        games,
        plain=True,
        reweight=None if name == "hodge" else name,
        bootstrap=42,
        seed=5,
        level=0.8,
    )
    table = table.sort_values("item")
    assert_allclose(
        table[["score_low", "score_high"]].T, np.quantile(replicates, [0.1, 0.9], axis=0), atol=1e-6
    )
    assert table[["rank_low", "rank_high"]].T.to_numpy().tolist() == ranks[[4, 37]].tolist()


@pytest.mark.parametrize("merge_above", [0, 100])
def test_counted_and_listed_votes_give_the_beta_interval(monkeypatch, merge_above):
    monkeypatch.setattr("hodgerank.pairwise.hodge.bootstrap.MERGE_ABOVE", merge_above)
    counted = pd.DataFrame({"winner": [*"AB"], "loser": [*"BA"], "weight": [30, 10]})
    listed = counted.loc[counted.index.repeat(counted.weight), ["winner", "loser"]]
    for table in (
        rank(counted, plain=True, bootstrap=1000, counts=True),
        rank(listed, plain=True, bootstrap=1000),
    ):
        assert_allclose(
            table.loc[0, ["score_low", "score_high"]].tolist(),
            beta(30, 10).interval(0.95) - np.array(0.5),
            atol=0.02,
        )
        assert table["comparisons"].tolist() == [40, 40]


def test_intervals_cover_the_truth_about_as_often_as_stated():
    truth, games = (
        np.linspace(-2, 2, 300),
        random_games(3, items=300, rows=9000).drop(columns="weight"),
    )
    games["margin"] += truth[games.a] - truth[games.b]
    table = rank(games, plain=True, bootstrap=200).sort_values("item")
    assert 0.89 < ((table.score_low < truth) & (truth < table.score_high)).mean() < 0.98


@pytest.mark.parametrize("options", [{}, {"cluster": "voter"}])
def test_the_models_bootstrap_agrees_with_its_analytic_intervals(options):
    votes = simulate(0, 10, 400, voters=100, taste=1)[0]
    tables = [rank(votes, bootstrap=replicates, **options) for replicates in (0, 400)]
    analytic, resampled = (table["score_high"] - table["score_low"] for table in tables)
    assert_allclose(resampled, analytic, rtol=0.2)
    assert resampled.mean() == pytest.approx(analytic.mean(), rel=0.06)


def test_a_lone_comparison_gets_no_interval(caplog):
    games = pd.DataFrame({"winner": [*"AABC"], "loser": [*"BBAA"]})
    table = rank(games, plain=True, bootstrap=40).set_index("item")
    assert table["score_low"].isna().to_dict() == {"A": False, "B": False, "C": True}
    assert "too narrow: 3 of 3" in caplog.text
