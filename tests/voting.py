"""Small elections, and the plain answers that the fast rules are held to."""

from itertools import permutations

import numpy as np
import pandas as pd

from hodgerank import Tally

FIGURE_1 = pd.DataFrame(
    {"winner": [*"ABBCAC"], "loser": [*"BACBCA"], "weight": [7, 4, 10, 1, 6, 5]}
)


def tally(wins):
    return Tally.from_matrix(pd.DataFrame(wins))


def balanced_wins(random, size, count):
    """Every pair is compared `count` times."""
    upper = random.integers(count + 1, size=(size, size))
    return np.triu(upper, 1) + np.triu(count - upper, 1).T


def agreements(wins, order):
    return np.triu(wins[np.ix_(order, order)], 1).sum()


def all_orders(wins):
    """Every order, and its agreements."""
    orders = np.array(list(permutations(range(len(wins)))))
    before, after = np.triu_indices(len(wins), 1)
    return orders, wins[orders[:, before], orders[:, after]].sum(axis=1)


def optimal_orders(wins):
    orders, values = all_orders(wins)
    return {tuple(order) for order in orders[values >= values.max() * (1 - 1e-13)].tolist()}


def optimum_and_count(wins):
    """The most agreements and the number of orders that have them, for whole wins and up to about
    16 items.
    """
    members = (np.arange(1 << len(wins))[:, None] >> np.arange(len(wins))) & 1
    over, sizes = members @ (wins - np.diag(wins.diagonal())).T, members.sum(axis=1)
    best, count = np.zeros(len(members)), np.ones(len(members))
    for size in range(1, len(wins) + 1):
        subsets = np.flatnonzero(sizes == size)
        rests = subsets[:, None] ^ (1 << np.arange(len(wins)))
        values = np.where(members[subsets], best[rests] + over[subsets], -np.inf)
        best[subsets] = values.max(axis=1)
        count[subsets] = (count[rests] * (values == best[subsets, None])).sum(axis=1)
    return best[-1], count[-1]
