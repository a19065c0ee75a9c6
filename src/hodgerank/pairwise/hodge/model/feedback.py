"""Look for signs that the results so far chose the pairs, as in a Swiss event or on a ladder.

The schedule then repeats the results, so a prior that learns from it would count them twice.
"""

import numpy as np

from hodgerank.pairwise.hodge.model.design import Design
from hodgerank.pairwise.hodge.model.fitting import Fit
from hodgerank.pairwise.hodge.model.paired import Paired

CLEAR_CORRELATION = 0.3
CLEAR_DRIFT = 3.0  # standard errors


def sign_of_feedback(fit: Fit, model: Paired) -> float:
    """Return the stronger of two signs, on a scale where 1 is clear."""
    correlation = _correlation_of_records(model.design)
    drift = _drift_of_opponents(fit, model)
    if drift < -CLEAR_DRIFT:  # the newest rows come first
        drift = -drift
    return max(correlation / CLEAR_CORRELATION, drift / CLEAR_DRIFT)


def _correlation_of_records(design: Design) -> float:
    """Return the correlation between opponents' mean results against others."""
    a, b = design.pairs
    weight = design.by_pair(design.weight)
    total = design.by_pair(design.total)
    games = design.by_item(design.weight)
    net = design.by_item(design.total, -1.0)
    record_a = (net[a] - total) / np.maximum(games[a] - weight, 1e-9 * games[a])
    record_b = (net[b] + total) / np.maximum(games[b] - weight, 1e-9 * games[b])
    mean = (record_a.mean() + record_b.mean()) / 2
    record_a -= mean
    record_b -= mean
    squares = (record_a @ record_a + record_b @ record_b) / 2
    return float(record_a @ record_b / (squares or 1))


def _drift_of_opponents(fit: Fit, model: Paired) -> float:
    """Return a z-score for whether an item meets stronger opponents after a win than before it.

    It is near zero if the rows are not in the order of play.
    """
    design = model.design
    vectors = fit.prior.modes.vectors
    smooth = vectors @ (fit.scores @ vectors)
    sides = np.column_stack([design.a[design.cell], design.b[design.cell]])
    item = sides.ravel()
    games = np.bincount(item)
    opponent = smooth[sides[:, ::-1].ravel()]
    opponent -= (np.bincount(item, opponent) / games)[item]
    # Each item's values sum to zero, so one running sum serves for all the items.
    order = np.argsort(item, kind="stable")
    so_far = np.empty(len(item))
    so_far[order] = np.cumsum(opponent[order])
    later_less_earlier = (opponent - 2 * so_far) / games[item]
    drift = later_less_earlier[::2] - later_less_earlier[1::2]
    expected = model.link.mean(design.forward(fit.unknowns))
    terms = drift * design.row_weight * (design.result - expected[design.cell])
    return float(terms.sum() / (np.linalg.norm(terms) or 1))
