"""Look for signs that the results so far chose the pairs, as in a Swiss event or on a ladder.

The schedule then repeats the results, so a prior that learns from it would count them twice.
There are two signs. Opponents' mean results against others are correlated; and an item meets
stronger opponents after a good result than before it. Only the second needs the order of play.
"""

import numpy as np

from hodgerank.pairwise.hodge.model.design import Design
from hodgerank.pairwise.hodge.model.fitting import Fit
from hodgerank.pairwise.hodge.model.paired import Paired
from hodgerank.pairwise.hodge.model.panel import PanelLikelihood

CLEAR_CORRELATION = 0.17  # after taking off one standard error
CLEAR_DRIFT = 3.0  # standard errors


def sign_of_feedback(fit: Fit) -> float:
    """Return the stronger of the two signs, on a scale where 1 is clear."""
    model = fit.model
    smooth = fit.smooth_part
    if isinstance(model, Paired):
        correlation = _correlation_in_pairs(model.design)
        drifts = _drifts_in_pairs(model, fit.unknowns, smooth)
    else:
        assert isinstance(model, PanelLikelihood)
        correlation = _correlation_in_fields(model)
        drifts = _drifts_in_fields(model, fit.unknowns, smooth)
    drift = float(drifts.sum() / (np.linalg.norm(drifts) or 1))
    if drift < -CLEAR_DRIFT:  # the newest rows come first
        drift = -drift
    return max(correlation / CLEAR_CORRELATION, drift / CLEAR_DRIFT)


def _correlation_in_pairs(design: Design) -> float:
    """Return the correlation of opponents' records, less its standard error."""
    a, b = design.pairs
    weight = design.by_pair(design.weight)
    total = design.by_pair(design.total)
    games = design.by_item(design.weight)
    net = design.by_item(design.total, -1.0)
    record_a = _mean_without(net[a], games[a], total, weight)
    record_b = _mean_without(net[b], games[b], -total, weight)
    mean = (record_a.mean() + record_b.mean()) / 2
    record_a -= mean
    record_b -= mean
    squares = (record_a @ record_a + record_b @ record_b) / 2
    return float(record_a @ record_b / (squares or 1) - len(a) ** -0.5)


def _correlation_in_fields(model: PanelLikelihood) -> float:
    """Return the same for the items that meet in one race, or on one voter's list."""
    panel, weight = model.panel, model.weight
    result = model.residuals(np.zeros(model.items))
    net = panel.by_item(result)[panel.item]
    games = panel.by_item(weight)[panel.item]
    record = _mean_without(net, games, result, weight)
    record -= record.mean()
    products = record @ panel.mean_of_others(record)
    return float(products / (record @ record or 1) - (len(record) / 2) ** -0.5)


def _mean_without(
    total: np.ndarray, weight: np.ndarray, part: np.ndarray, part_weight: np.ndarray
) -> np.ndarray:
    return (total - part) / np.maximum(weight - part_weight, 1e-9 * weight + 1e-300)


def _drifts_in_pairs(model: Paired, unknowns: np.ndarray, smooth: np.ndarray) -> np.ndarray:
    """Return each row's surprise, times how much stronger its first item's opponents then grew."""
    design = model.design
    sides = np.column_stack([design.a[design.cell], design.b[design.cell]])
    if _is_sorted_by_result(sides, design.result):
        return np.zeros(1)
    growth = _later_less_earlier(sides.ravel(), smooth[sides[:, ::-1].ravel()])
    expected = model.link.mean(design.forward(unknowns))
    surprise = design.row_weight * (design.result - expected[design.cell])
    return surprise * (growth[::2] - growth[1::2])


def _drifts_in_fields(
    model: PanelLikelihood, unknowns: np.ndarray, smooth: np.ndarray
) -> np.ndarray:
    """Return the same for each race or voter, summed over its items."""
    panel = model.panel
    growth = _later_less_earlier(panel.item, panel.mean_of_others(smooth[panel.item]))
    return panel.by_voter(model.residuals(unknowns) * growth)


def _is_sorted_by_result(sides: np.ndarray, result: np.ndarray) -> bool:
    """Return whether each item's wins, or its losses, are listed together, as in a matrix."""
    winner_first = np.where(result[:, None] > 0, sides, sides[:, ::-1])[result != 0]
    for item in winner_first.T:
        runs = 1 + np.count_nonzero(np.diff(item))
        if runs == np.count_nonzero(np.bincount(item)) < len(item):
            return True
    return False


def _later_less_earlier(item: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Compare the values after each entry with those before it, among its own item's entries."""
    games = np.bincount(item)
    values = values - (np.bincount(item, values) / games)[item]
    # Each item's values sum to zero, so one running sum serves for all the items.
    order = np.argsort(item, kind="stable")
    so_far = np.empty(len(item))
    so_far[order] = np.cumsum(values[order])
    return (values - 2 * so_far) / games[item]
