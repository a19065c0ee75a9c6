import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from voting import (
    FIGURE_1,
    agreements,
    all_orders,
    balanced_wins,
    optimal_orders,
    optimum_and_count,
    tally,
)

from hodgerank import InputError, kemeny, read_tally
from hodgerank.pairwise.consensus import search
from hodgerank.pairwise.consensus.cycle_bound import CycleBound
from hodgerank.pairwise.consensus.subsets import best_orders
from hodgerank.pairwise.consensus.tally import MAX_ITEMS
from hodgerank.pairwise.consensus.triangle_bound import MAX_SIZE, TriangleBound

pytestmark = pytest.mark.xdist_group("consensus")

DRAWS = {
    "small counts": lambda random, shape: random.integers(3, size=shape),
    "large counts": lambda random, shape: random.integers(10**7, size=shape),
    "sparse": lambda random, shape: (
        random.integers(1, 5, size=shape) * (random.random(shape) < 0.35)
    ),
    "fractions": lambda random, shape: random.random(shape),
    "tenths": lambda random, shape: random.integers(5, size=shape) * 0.1,
    "tiny": lambda random, shape: random.integers(5, size=shape) * 1e-30,
    "nine orders of magnitude": lambda random, shape: np.round(10 ** random.uniform(0, 9, shape)),
}


@pytest.fixture
def ticking(monkeypatch):
    """A clock that moves one second each time that it is read."""
    clock = itertools.count()
    monkeypatch.setattr(
        "hodgerank.pairwise.consensus.kemeny.time", SimpleNamespace(monotonic=lambda: next(clock))
    )
    return clock


def test_figure_1():
    result = kemeny(FIGURE_1)
    assert (result.ranking, result.agreements, result.upper_bound) == (["A", "B", "C"], 23, 23)
    assert result.optimal and result.unique


@pytest.mark.parametrize("draw", DRAWS)
def test_against_every_order(draw):
    random = np.random.default_rng(1)
    for size in [1, 2, 3, 4, 5, 6, 7, 7] * 4:
        wins = DRAWS[draw](random, (size, size))
        result, best = kemeny(tally(wins)), optimal_orders(wins)
        assert tuple(result.ranking) in best
        assert result.agreements == pytest.approx(
            agreements(wins, result.ranking), rel=1e-12, abs=0
        )
        assert result.optimal and result.unique == (len(best) == 1)


@pytest.mark.parametrize("bound", [TriangleBound, CycleBound])
def test_branching_alone_finds_the_optimum_and_its_ties_and_never_bounds_it_out(bound, monkeypatch):
    """Local search would find these optima at once, and so hide a wrongly closed branch."""
    monkeypatch.setattr(search, "_bound_for", bound)
    monkeypatch.setattr(search, "descend", lambda *_: 0.0)
    monkeypatch.setattr(search, "ROUNDS_BEFORE_LOCAL_SEARCH", np.inf)
    monkeypatch.setattr(search, "ROUNDS_BEFORE_SUBSETS", np.inf)
    monkeypatch.setattr(search, "ROOT_PATIENCE", (1, 10.0))
    monkeypatch.setattr(search.Search, "_has_neutral_move", lambda _: False)
    random, counts = np.random.default_rng(2), []
    for votes in [1, 2, 3, 9, 1000] * 8:
        wins = balanced_wins(random, 13, votes)
        optimum, count = optimum_and_count(wins)
        found = search.Search((wins - wins.T).astype(float))
        for _ in found.steps():
            assert agreements(wins, found.order) + found.gap >= optimum
        assert (agreements(wins, found.order), found.gap, found.tied) == (optimum, 0, count > 1)
        counts.append(count)
    assert min(counts) == 1 < max(counts)


def test_subsets_give_the_two_best_orders():
    random = np.random.default_rng(3)
    for votes in [1, 5, 1000] * 5:
        wins = balanced_wins(random, 6, votes)
        best, second = best_orders((wins - wins.T).astype(float))
        assert [agreements(wins, second), agreements(wins, best)] == sorted(all_orders(wins)[1])[
            -2:
        ]
        assert list(best) != list(second)


def test_a_symmetric_tournament_is_proved():
    """No order of Paley's tournament on 19 items keeps more than 107 of its arcs, though the
    relaxation keeps 114.
    """
    wins = np.isin((np.arange(19) - np.arange(19)[:, None]) % 19, np.arange(1, 19) ** 2 % 19)
    result = kemeny(tally(wins))
    assert (result.agreements, result.optimal, result.unique) == (107, True, False)


@pytest.mark.parametrize("weakest", [[17], [17, 200]])
def test_a_long_cycle_breaks_at_its_weakest_link(weakest):
    random = np.random.default_rng(4)
    ring, weights = random.permutation(300), random.integers(2, 9, 300)
    weights[weakest] = 1
    result = kemeny(pd.DataFrame({"winner": ring, "loser": np.roll(ring, -1), "weight": weights}))
    assert result.ranking[-1] in ring[weakest]
    assert (result.agreements, result.optimal, result.unique) == (
        weights.sum() - 1,
        True,
        len(weakest) == 1,
    )


@pytest.mark.parametrize("unit", [1, 0.001])
def test_huge_majorities_do_not_drown_small_ones(unit):
    random = np.random.default_rng(11)
    for _ in range(20):
        small, forced = balanced_wins(random, 7, 5), np.triu(random.random((7, 7)) < 0.2, 1)
        result, best = (
            kemeny(tally(unit * (small + 1e13 * forced))),
            optimal_orders(small + 1000 * forced),
        )
        assert tuple(result.ranking) in best and result.unique == (len(best) == 1)


def test_among_optima_the_better_record_goes_first():
    result = kemeny(pd.DataFrame({"winner": [*"AZY"], "loser": [*"BYB"], "weight": [1, 9, 12]}))
    assert (result.ranking, result.unique) == ([*"ZYAB"], False)


def test_the_order_of_the_rows_does_not_choose_among_optima():
    random = np.random.default_rng(5)
    games = pd.DataFrame(random.integers(30, size=(200, 2)), columns=["winner", "loser"]).query(
        "winner != loser"
    )
    result = kemeny(games)
    assert result.unique is False
    assert kemeny(games[::-1]).ranking == result.ranking


def test_listed_optima_are_proved(shared):
    """All but `be75eec_150`, which is beyond proof."""
    folder = shared / "data" / "orders"
    lolib = pd.read_csv(folder / "lolib" / "optima.csv").query("proven == 'yes'")
    preflib = pd.read_csv(folder / "preflib" / "optima.csv")
    listed = {f"lolib/{row.instance}": row.optimum_or_best_known for row in lolib.itertuples()}
    listed |= {f"preflib/{row.file}": row.agreements for row in preflib.itertuples()}
    unranked = {"lolib": None, "preflib": "unseen"}
    results = {
        name: kemeny(folder / name, time_limit=np.inf, unranked=unranked[name.split("/")[0]])
        for name in listed
    }
    assert len(listed) == 24
    assert {name: result.agreements for name, result in results.items()} == listed
    assert {name: result.upper_bound for name, result in results.items()} == listed
    for row in preflib.itertuples():
        assert (
            read_tally(folder / "preflib" / row.file).total == row.agreements + row.kemeny_distance
        )


@pytest.mark.parametrize(("limit", "within"), [(0, 0.05), (150, 0.005)])
def test_at_the_time_limit_the_best_known_value_lies_between_the_order_and_the_bound(
    shared, ticking, limit, within
):
    folder = shared / "data" / "orders" / "lolib"
    known = pd.read_csv(folder / "optima.csv", index_col="instance").loc[
        "be75eec_150", "optimum_or_best_known"
    ]
    result = kemeny(folder / "be75eec_150", time_limit=limit)
    assert next(ticking) <= limit + 2
    assert known * (1 - within) < result.agreements <= known < result.upper_bound
    assert (result.optimal, result.unique, result.gap) == (
        False,
        None,
        result.upper_bound - result.agreements,
    )


def test_a_hard_component_does_not_starve_the_next(ticking):
    hard = balanced_wins(np.random.default_rng(6), 60, 1)
    both = np.zeros((63, 63))
    both[:60, :60], both[60:, 60:] = hard, np.roll(np.eye(3), 1, axis=1) * 1000
    assert 0 < kemeny(tally(both), time_limit=30).gap < 1000


@pytest.mark.parametrize("limit", [-1, np.nan])
def test_a_senseless_time_limit_is_refused(limit):
    with pytest.raises(InputError, match="time_limit"):
        kemeny(FIGURE_1, time_limit=limit)


def test_the_size_limit():
    def chain(size):
        return pd.DataFrame({"winner": range(1, size), "loser": range(size - 1)})

    assert MAX_ITEMS <= MAX_SIZE
    assert kemeny(chain(MAX_ITEMS)).ranking == list(range(MAX_ITEMS))[::-1]
    with pytest.raises(InputError, match="at most 2,000 items, not 2,001"):
        kemeny(chain(MAX_ITEMS + 1))
