"""Young's theorems 1 and 2, on elections that compare every pair equally often."""

import numpy as np
import pytest
from voting import balanced_wins, optimal_orders, tally

from hodgerank import borda, kemeny

pytestmark = pytest.mark.xdist_group("consensus")


def elections(count=40):
    random = np.random.default_rng(7)
    for _ in range(count):
        size = random.integers(2, 6)
        yield random, balanced_wins(random, size, random.integers(1, 7))


def test_neutrality():
    for random, wins in elections():
        names = random.permutation(len(wins))
        renamed = tally(wins[np.ix_(names, names)])
        assert sorted(names[borda(renamed).winners]) == borda(tally(wins)).winners
        assert tuple(names[kemeny(renamed).ranking]) in optimal_orders(wins)
        assert kemeny(renamed).unique == kemeny(tally(wins)).unique


def test_unanimity():
    for random, wins in elections():
        votes, order = wins[0, 1] + wins[1, 0], random.permutation(len(wins))
        place = np.argsort(order)
        result = kemeny(tally(votes * (place[:, None] < place)))
        assert result.ranking == list(order) and result.unique
        wins[order[0]], wins[:, order[0]] = votes, 0
        assert borda(tally(wins)).winners == [order[0]]


def test_reinforcement():
    choices = rankings = 0
    for random, first in elections(120):
        second = balanced_wins(random, len(first), 2)
        if common := set(borda(tally(first)).winners) & set(borda(tally(second)).winners):
            assert set(borda(tally(first + second)).winners) == common
            choices += 1
        if common := optimal_orders(first) & optimal_orders(second):
            result = kemeny(tally(first + second))
            assert tuple(result.ranking) in common and result.unique == (len(common) == 1)
            rankings += 1
    assert min(choices, rankings) > 20


def test_neighbours_are_in_majority_order():
    for _, wins in elections():
        result = kemeny(tally(wins))
        margins = (wins - wins.T)[result.ranking[:-1], result.ranking[1:]]
        assert margins.min() >= (1 if result.unique else 0)
