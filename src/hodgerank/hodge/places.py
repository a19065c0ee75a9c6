"""Ranks within components."""

import numpy as np


def places(scores: np.ndarray, component: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """The order by component and falling score, and each item's rank in its component.

    Scores that are each within `tolerance` of one value tie: they share the best rank and keep their given order.

    >>> places(np.array([1.0, 2.0, 2.001, 0.0, 5.0]), np.array([0, 0, 0, 1, 1]), 0.001)
    (array([1, 2, 0, 4, 3]), array([3, 1, 1, 2, 1]))
    """
    order = np.argsort(-scores)
    if component.any():
        order = order[np.argsort(component[order], kind="stable")]
    opens = np.append(True, np.diff(component[order]) != 0)
    drops = opens | np.append(True, np.diff(scores[order]) < -2 * tolerance)
    first_in_component, first_in_tie = (np.maximum.accumulate(np.arange(len(order)) * at) for at in (opens, drops))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = first_in_tie - first_in_component + 1
    return np.sort(first_in_tie * len(order) + order, kind="stable") % len(order), ranks
