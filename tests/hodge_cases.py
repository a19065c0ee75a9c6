"""Small pairwise data, and their Hodge decomposition by dense linear algebra."""

import itertools

import numpy as np
import pandas as pd
import plain
from scipy.linalg import null_space

EXAMPLE_8 = pd.DataFrame(
    {"a": [0, 0, 1, 1, 2, 3], "b": [1, 4, 2, 3, 3, 4], "margin": [3, 5, 4, 6, 3, -2]}
)
WEIGHTED_8 = EXAMPLE_8.assign(weight=range(1, 7))


def random_games(seed, items=20, rows=70, orders=1):
    """Every item plays, and the weights span `orders` orders of magnitude."""
    random = np.random.default_rng(seed)
    a = np.append(np.arange(items), random.integers(items, size=rows - items))
    b = (a + random.integers(1, items, size=rows)) % items
    weight = 10.0 ** (-orders * random.random(rows))
    return pd.DataFrame({"a": a, "b": b, "margin": 3 * random.normal(size=rows), "weight": weight})


def dense(games):
    return plain.dense(
        max(games.a.max(), games.b.max()) + 1, games.b, games.a, games.margin, games.weight
    )


def dense_harmonic(weights, flows):
    """On the edges in sorted order: the residual's projection on the null space of δ1. For moderate
    weights.
    """
    a, b = np.nonzero(np.triu(weights))
    number = {edge: place for place, edge in enumerate(zip(a, b, strict=True))}
    rows = [np.zeros(len(a))]
    for (u, v), w in itertools.product(number, range(len(weights))):
        if (v, w) in number and (u, w) in number:
            rows.append(np.zeros(len(a)))
            rows[-1][[number[u, v], number[v, w], number[u, w]]] = 1, 1, -1
    scores, root = plain.exact_scores(weights, flows), np.sqrt(weights[a, b])
    residual, rows = flows[a, b] - (scores[b] - scores[a]), np.array(rows)
    closed = null_space(rows.T @ rows, rcond=1e-10)
    return closed @ np.linalg.lstsq(root[:, None] * closed, root * residual)[0], residual
