"""Simulated votes and margins with known scores, for the tests and for benchmarks/votes.py."""

import numpy as np
import pandas as pd
from scipy.special import expit

SCHEDULES = ["uniform", "matchmaking", "unequal", "baselines"]


def schedule(kind, truth, rows, random):
    """Return who meets whom.

    Under `matchmaking` an opponent's chance falls by e for each 0.3 between the scores.
    """
    items = len(truth)
    if kind == "uniform":
        a = random.integers(items, size=rows)
        return a, (a + random.integers(1, items, size=rows)) % items
    if kind == "neighbours":  # within five places in the true order
        place, order = random.integers(items, size=rows), np.argsort(truth)
        other = place + random.integers(1, 6, size=rows) * random.choice([-1, 1], rows)
        return order[place], order[
            np.where((other < 0) | (other >= items), 2 * place - other, other)
        ]
    if kind == "round robin":
        return np.triu_indices(items, 1)
    popularity = 1 / np.arange(1, items + 1)
    chance = {
        "matchmaking": np.exp(-np.abs(truth[:, None] - truth) / 0.3),
        "loose matchmaking": np.exp(-np.abs(truth[:, None] - truth)),
        "unequal": np.outer(popularity, popularity),
        "baselines": np.ones((items, 1)) * (np.arange(items) < 2),
    }[kind] * (1 - np.eye(items))
    if kind != "unequal":
        chance /= chance.sum(axis=1, keepdims=True)
    return np.divmod(random.choice(items**2, rows, p=chance.ravel() / chance.sum()), items)


def simulate(
    seed,
    items=50,
    games=12,
    kind="uniform",
    *,
    voters=0,
    taste=0.0,
    cycles=0.0,
    ties=0.0,
    margins=False,
):
    """Return a table of about `games` comparisons for each item, and the true scores, which are
    standard normal.

    Each voter's scores differ from the truth by a normal error of size `taste`. `cycles` is the
    size of an effect like rock, paper and scissors. The result is `outcome`, or `margin` with a
    noise of 2.
    """
    random = np.random.default_rng(seed)
    truth = random.normal(size=items)
    a, b = schedule(kind, truth, items * games // 2, random)
    table, angle = pd.DataFrame({"a": a, "b": b}), random.uniform(0, 2 * np.pi, items)
    lead = truth[a] - truth[b] + cycles * np.sin(angle[a] - angle[b])
    if voters:
        table["voter"] = voter = random.integers(voters, size=len(a))
        tastes = taste * random.normal(size=(voters, items))
        lead += tastes[voter, a] - tastes[voter, b]
    if margins:
        return table.assign(margin=lead + 2 * random.normal(size=len(a))), truth
    chance, draw = expit(lead), random.random(len(a))
    tie = (
        2 * ties * chance * (1 - chance)
    )  # half the chance of a tie, so that the mean outcome stays `chance`
    return table.assign(outcome=((draw < chance - tie) * 1.0 + (draw < chance + tie)) / 2), truth


def population_scores(truth, taste):
    """Return the scores that endless votes on a uniform schedule would give, when voters' tastes
    differ.
    """
    nodes, weights = np.polynomial.hermite_e.hermegauss(20)
    wins = (expit((truth[:, None] - truth)[..., None] + np.sqrt(2) * taste * nodes) @ weights).mean(
        axis=1
    )
    scores = truth - truth.mean()
    for _ in range(200):
        scores += 3 * (wins / weights.sum() - expit(scores[:, None] - scores).mean(axis=1))
    return scores


def covered(table, truth):
    """Return the shares of the true scores and of the true ranks that lie in their intervals."""
    table = table[table["component"] == 0].dropna()
    true = pd.Series(truth[table["item"]] - truth[table["item"]].mean(), table.index)
    scores, ranks = (
        true.between(table["score_low"], table["score_high"]),
        true.rank(ascending=False),
    )
    return scores.mean(), ranks.between(table["rank_low"], table["rank_high"]).mean()
