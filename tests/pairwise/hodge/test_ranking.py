import subprocess
import sys

import numpy as np
import pandas as pd
import plain
import pytest
from hodge_cases import EXAMPLE_8, WEIGHTED_8, dense, random_games
from numpy.testing import assert_allclose

from hodgerank import InputError, rank

FOOTBALL = {"names": ("home_team", "away_team"), "scores": ("home_score", "away_score")}


def scores(source, **options):
    return rank(source, plain=True, **options).set_index("item")["score"].sort_index()


@pytest.mark.parametrize(
    ("games", "reweight", "expected"),
    [
        (EXAMPLE_8, None, [243 / 55, 113 / 55, -7 / 5, -212 / 55, -67 / 55]),
        (WEIGHTED_8, None, [4.077606, 2.340154, -1.1, -3.764093, -1.553668]),
        (WEIGHTED_8, "local", [4.073145, 2.228622, -1.1, -3.697173, -1.504594]),
        (WEIGHTED_8, "global", [3.817338, 2.480714, -0.991250, -3.708295, -1.598506]),
    ],
)
def test_thesis_example_8(games, reweight, expected):
    assert_allclose(scores(games, reweight=reweight, floor=reweight and 0.5), expected, atol=1e-6)


def test_published_video_scores(shared):
    votes = pd.read_csv(shared / "data/pairs/video-quality.csv").query("reference == 5")
    published = pd.read_csv(shared / "data/pairs/video-quality-published.csv").set_index("item")[
        "published_l2_score"
    ]
    assert len(published) == 16
    assert_allclose(scores(votes), published.sort_index(), rtol=0, atol=5.001e-5)


@pytest.mark.parametrize("decay_days", [None, 1460, 150])
def test_football_is_right_even_for_teams_of_a_century_ago(shared, decay_days):
    path = shared / "data/pairs/football.csv.gz"
    games, found = (
        pd.read_csv(path, parse_dates=["date"]),
        scores(path, decay_days=decay_days, **FOOTBALL),
    )
    weight = np.exp((games.date - games.date.max()).dt.days / (decay_days or np.inf))
    home, away = (found.index.get_indexer(games[side]) for side in FOOTBALL["names"])
    exact = plain.exact_scores(
        *plain.dense(len(found), home, away, games.away_score - games.home_score, weight)
    )
    assert_allclose(found, exact, rtol=0, atol=1e-6)


@pytest.mark.parametrize("margin", [1, 1e-9, 1e9 / 7])
@pytest.mark.parametrize("reweight", [None, "local", "global"])
def test_a_chain_is_evenly_spaced(margin, reweight):
    table = rank(
        pd.DataFrame({"a": range(1999), "b": range(1, 2000), "margin": margin}), reweight=reweight
    )
    assert_allclose(table["score"] / margin, 999.5 - np.arange(2000), rtol=0, atol=1e-7)
    assert table["rank"].tolist() == list(range(1, 2001))


def test_a_separate_pair_changes_no_other_score_or_rank():
    games = random_games(0)
    pair = pd.DataFrame({"a": [-1], "b": [-2], "margin": [1000], "weight": [1e6]})
    before, after = rank(games, plain=True), rank(pd.concat([pair, games]), plain=True)
    pd.testing.assert_frame_equal(after.head(20), before, atol=1e-7)
    assert_allclose(after.tail(2), [[-1, 500, 1, 1, 1], [-2, -500, 2, 1, 1]])


def test_an_unbeaten_item_has_a_finite_score_and_equal_items_tie():
    table = rank(
        pd.DataFrame({"winner": [*"AAAC"], "loser": [*"CBDE"], "weight": [1, 0.1, 7, 3]}),
        plain=True,
    )
    assert table[["item", "rank"]].to_numpy().tolist() == [
        ["A", 1],
        ["B", 2],
        ["C", 2],
        ["D", 2],
        ["E", 5],
    ]
    assert_allclose(table["score"], [1, 0, 0, 0, -1], atol=1e-8)


def test_an_item_on_no_edge_has_no_score():
    table = rank(
        pd.DataFrame({"winner": [*"BBA"], "loser": [*"CCB"], "weight": [1, 1, 0]}), bootstrap=40
    )
    assert table["item"].tolist() == [*"BCA"]
    assert table.set_index("item").loc["A"].dropna().to_dict() == {"comparisons": 0}


def test_draws_alone_tie_everything():
    table = rank(EXAMPLE_8.assign(margin=0))
    assert (
        (table["score"] == 0).all()
        and (table["rank"] == 1).all()
        and np.isnan(table.attrs["cyclicity"])
    )


@pytest.mark.parametrize("orders", [12, 100])
@pytest.mark.parametrize("seed", range(10))
def test_weights_over_many_orders_of_magnitude(seed, orders):
    games = random_games(seed, items=40, rows=90, orders=orders)
    for name, expected in plain.ratings(*dense(games), floor=0.5, passes=2).items():
        settings = {"reweight": name, "floor": 0.5, "passes": 2 if name == "global" else 1}
        found = scores(games, **({} if name == "hodge" else settings))
        assert_allclose(found, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("weight", "margin"), [(1e290, 1), (1e-290, 1), (1e290, 1e25), (1e-290, 1e-25)]
)
def test_units_do_not_matter(weight, margin):
    games = random_games(1)
    scaled = games.assign(weight=games.weight * weight, margin=games.margin * margin)
    assert_allclose(scores(scaled) / margin, scores(games), atol=1e-6)


def test_decay_counts_from_the_latest_date():
    games = pd.DataFrame(
        {"winner": [*"AB"], "loser": [*"BA"], "date": ["2020-01-11", "2020-01-01"]}
    )
    assert scores(games)["A"] == 0
    assert scores(games, decay_days=10)["A"] == pytest.approx((1 - 1 / np.e) / (1 + 1 / np.e) / 2)


@pytest.mark.parametrize(
    ("games", "options", "message"),
    [
        (EXAMPLE_8, {"reweight": "both"}, "local or global"),
        (EXAMPLE_8, {"floor": 0, "reweight": "local"}, "floor must"),
        (EXAMPLE_8, {"floor": 2}, "floor has no effect without reweight"),
        (EXAMPLE_8, {"seed": 0}, "seed has no effect without bootstrap"),
        (EXAMPLE_8, {"passes": 0, "reweight": "global"}, "passes must"),
        (EXAMPLE_8, {"passes": 2, "reweight": "local"}, "unless reweight is global"),
        (EXAMPLE_8, {"bootstrap": 5}, "at least 40"),
        (EXAMPLE_8, {"bootstrap": 10**9}, "at most"),
        (EXAMPLE_8, {"level": 95, "bootstrap": 40}, "such as 0.95"),
        (EXAMPLE_8, {"decay_days": 10}, "needs dates"),
        (EXAMPLE_8, {"decay_days": np.nan}, "above zero"),
        (EXAMPLE_8, {"date": "day"}, "without decay_days"),
        (EXAMPLE_8, {"plain": True, "level": 0.9}, "level has no effect without bootstrap"),
        (EXAMPLE_8, {"plain": True, "prior": 0}, "prior has no effect"),
        (EXAMPLE_8, {"reweight": "local", "home": True}, "home has no effect"),
        (EXAMPLE_8, {"model": "elo"}, "one of logit, probit, linear"),
        (EXAMPLE_8, {"prior": -1}, "zero or more"),
        (EXAMPLE_8, {"prior": 0, "model": "logit"}, "won or lost every vote"),
        (EXAMPLE_8, {"elo": True}, "needs model to be logit"),
        (EXAMPLE_8, {"neutral": "a"}, "without home"),
        (EXAMPLE_8.assign(voter="x"), {"cluster": "voter"}, "at least two"),
        (EXAMPLE_8.assign(score=1), {"by": "score"}, "rename"),
        (
            EXAMPLE_8.rename(columns={"a": "winner", "b": "loser"}).abs(),
            {"home": True},
            "listed first",
        ),
        (
            EXAMPLE_8.assign(weight=0.5),
            {"bootstrap": 40, "counts": True, "plain": True},
            "whole number",
        ),
        (EXAMPLE_8.assign(margin=1e200), {}, "change the unit"),
        (
            EXAMPLE_8.assign(date=["1900-01-01"] + ["2000-01-01"] * 5),
            {"decay_days": 1},
            "oldest rows",
        ),
    ],
)
def test_refusals(games, options, message):
    with pytest.raises(InputError, match=message):
        rank(games, **options)


def test_ranking_starts_no_mpi_and_loads_neither_numba_nor_matplotlib():
    code = (
        "import sys, pandas, hodgerank; "
        "hodgerank.rank(pandas.DataFrame({'winner': [1], 'loser': [2]}));"
        "print({'mpi4py', 'petsc4py', 'matplotlib', 'numba'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
