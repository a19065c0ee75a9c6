import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from hodgerank import rank
from hodgerank.pairwise.hodge.model import hessian
from hodgerank.pairwise.hodge.model.banded import narrow_bandwidth, narrow_order


def grid(length, width, slope=0.0, spread=1.0, copies=1):
    """Return margins between neighbours in separate grids, whose items are numbered at random, and
    the true scores.
    """
    rng = np.random.default_rng(0)
    item = rng.permutation(copies * length * width).reshape(copies, length, width)
    a, b = np.append(item[:, :-1], item[:, :, :-1]), np.append(item[:, 1:], item[:, :, 1:])
    truth = rng.normal(0, spread, item.size)
    truth[item] += slope * np.arange(length)[:, None]
    margin = truth[a] - truth[b] + rng.normal(size=len(a))
    return pd.DataFrame(
        {"a": a, "b": b, "margin": margin, "weight": rng.uniform(0.1, 10, len(a))}
    ), truth


def by_item(table):
    return table.sort_values("item")


def test_only_long_thin_graphs_are_ordered():
    a, b = grid(1000, 5)[0][["a", "b"]].to_numpy().T
    position = np.argsort(narrow_order(5000, a, b))
    assert 0 < narrow_bandwidth(5000, position[a], position[b]) <= 10
    assert narrow_order(5000, *np.random.default_rng(0).integers(5000, size=(2, 20_000))) is None
    assert narrow_order(400, *grid(20, 20)[0][["a", "b"]].to_numpy().T) is None


def test_plain_scores_of_a_very_long_chain_are_exact():
    items = 200_000
    table = rank(
        pd.DataFrame({"winner": np.arange(items - 1), "loser": np.arange(1, items)}), plain=True
    )
    assert_allclose(table["score"], (items - 1) / 2 - np.arange(items), rtol=0, atol=1e-8)


@pytest.mark.parametrize("orders", [0, 8, 12, 30])
@pytest.mark.parametrize("length", [10, 150])
def test_direct_and_iterative_plain_scores_agree(length, orders, monkeypatch):
    games = grid(length, 3, copies=2)[0]
    games["weight"] = 10 ** np.random.default_rng(1).uniform(0, orders, len(games))
    direct = rank(games, plain=True)
    monkeypatch.setattr("hodgerank.pairwise.hodge.plain._solve_directly", lambda _: None)
    iterative = rank(games, plain=True)
    pd.testing.assert_frame_equal(
        by_item(direct), by_item(iterative), rtol=0, atol=2 * direct.attrs["accuracy"]
    )
    assert direct.attrs == pytest.approx(iterative.attrs, abs=1e-7)


@pytest.mark.parametrize("covariate", [None, "wind"])
@pytest.mark.parametrize(
    ("shrink_to", "prior"), [(None, 0), ("mean", 0.1), ("both", 2), ("opponents", 50)]
)
def test_banded_and_dense_fits_agree(shrink_to, prior, covariate, monkeypatch):
    games = grid(80, 2, copies=2)[0]
    games["wind"] = np.sin(np.arange(len(games)))
    dense = by_item(rank(games, prior=prior, shrink_to=shrink_to, covariate=covariate))
    monkeypatch.setattr(hessian, "MAX_DENSE_ITEMS", 0)
    monkeypatch.setattr(hessian, "MAX_ITERATIONS", 6)  # far too few without the factor
    banded = by_item(rank(games, prior=prior, shrink_to=shrink_to, covariate=covariate))
    assert_allclose(banded["score"], dense["score"], atol=1e-5)
    widths = [(each["score_high"] - each["score_low"]).mean() for each in (banded, dense)]
    assert widths[0] == pytest.approx(widths[1], rel=0.15)


@pytest.mark.parametrize(("slope", "spread"), [(0.5, 0), (0.1, 3)])
def test_the_default_keeps_a_steady_trend_along_a_long_grid(slope, spread):
    games, truth = grid(1000, 5, slope, spread)
    scores = by_item(rank(games.drop(columns="weight")))["score"]
    assert np.polyfit(truth, scores, 1)[0] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("plain", [False, True])
def test_ties_and_equal_components_of_a_long_graph_go_by_name(plain):
    games = grid(100, 1, copies=3)[0].assign(margin=0.0)
    table = rank(games, plain=plain)
    assert table.groupby("component")["item"].is_monotonic_increasing.all()
    assert table.groupby("component")["item"].min().is_monotonic_increasing


def test_ranking_a_small_table_does_not_import_the_compiler():
    code = """
import sys, pandas, hodgerank
votes = pandas.DataFrame({"winner": [*"ABCAD"], "loser": [*"BCADB"]})
hodgerank.rank(votes), hodgerank.rank(votes, plain=True)
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
