"""The method written the slow, obvious way on dense matrices, to test the fast way against."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components


def dense(vertices, a, b, flow, weight):
    """Symmetric weights and antisymmetric flows, with repeated comparisons merged."""
    weights, moments = np.zeros((2, vertices, vertices))
    np.add.at(weights, (a, b), weight)
    np.add.at(moments, (a, b), weight * np.asarray(flow))
    weights, moments = weights + weights.T, moments - moments.T
    return weights, np.divide(moments, weights, out=np.zeros_like(weights), where=weights > 0)


def exact_scores(weights, flows):
    """Eliminate one vertex at a time, joining its neighbours by edges that stand in for it.

    Weights are only multiplied and added, so this is accurate whatever their range.
    """
    w, moment, n = weights.copy(), weights * flows, len(weights)
    for v in range(n - 1, 0, -1):
        near = np.flatnonzero(w[v, :v])
        share = w[v, near] / w[v, near].sum()
        w[np.ix_(near, near)] += np.outer(share, w[v, near])
        moment[np.ix_(near, near)] += np.outer(share, moment[v, near]) - np.outer(
            moment[v, near], share
        )
    scores = np.zeros(n)
    for v in range(1, n):
        if w[v, :v].any():
            scores[v] = (w[v, :v] @ scores[:v] - moment[v, :v].sum()) / w[v, :v].sum()
    component = connected_components(weights > 0)[1]
    scores -= (np.bincount(component, scores) / np.bincount(component))[component]
    return np.where(weights.any(axis=1), scores, np.nan)


def circulation(weights, flows):
    met = (weights > 0).astype(float)
    return met * (flows * (met @ met) - met @ flows - flows @ met)


def ratings(weights, flows, floor=1.0, passes=1, names=("hodge", "local", "global")):
    rated = {"hodge": exact_scores(weights, flows)}
    if "local" in names:
        rated["local"] = exact_scores(
            weights / np.maximum(abs(circulation(weights, flows)), floor), flows
        )
    if "unweighted" in names:
        rated["unweighted"] = exact_scores((weights > 0).astype(float), flows)
    for _ in range(passes if "global" in names else 0):
        scores = np.nan_to_num(rated.get("global", rated["hodge"]))
        residual = flows - (scores[None, :] - scores[:, None])
        rated["global"] = exact_scores(weights / np.maximum(abs(residual), floor), flows)
    return {name: rated[name] for name in names}


def window(history, day, parameters):
    """The competitors, weights and flows of a day's window, if no contest has a distance."""
    entries = history.by_entry(["date", "contest", "competitor", "margin"]).dropna(subset="margin")
    entries["age"] = (pd.Timestamp(day) - entries.date).dt.days
    entries = entries[entries.age.between(1, parameters.window_days)]
    vertex, competitors = pd.factorize(entries.competitor.astype(str))
    entries = entries.assign(vertex=vertex)[["contest", "age", "vertex", "margin"]]
    met = entries.merge(entries, on=["contest", "age"]).query("vertex_x < vertex_y")
    flow = (met.margin_x - met.margin_y).to_numpy()
    weight = np.exp(-met.age / parameters.decay_days).to_numpy()
    return competitors, *dense(len(competitors), met.vertex_x, met.vertex_y, flow, weight)
