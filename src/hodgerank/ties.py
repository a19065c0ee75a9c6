"""Rank computed scores, treating those that differ only by numerical error as tied."""

import numpy as np


def rank_scores(
    scores: np.ndarray, error: np.ndarray | float, group: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Rank items from the highest score down.

    Tied items share the best rank and keep their given order.

    Args:
        scores: Shape (items,).
        error: The largest gap between neighbouring scores that is a tie: one number, or one per
            item.
        group: Integer labels, shape (items,). Each group is ranked separately.

    Returns:
        The indices that sort the items by group and rank, and each item's rank, counted from 1.

    >>> rank_scores(np.array([1.0, 2.0, 2.001, 0.0, 5.0]), 0.002, np.array([0, 0, 0, 1, 1]))
    (array([1, 2, 0, 4, 3]), array([3, 1, 1, 2, 1]))
    """
    order, count = np.argsort(-scores, kind="stable"), len(scores)
    opens = np.arange(count) == 0
    if group is not None and group.any():
        order = order[np.argsort(group[order], kind="stable")]
        opens[1:] = np.diff(group[order]) != 0
    error = np.broadcast_to(error, count)[order]
    drops = opens | np.append(True, -np.diff(scores[order]) > np.maximum(error[1:], error[:-1]))
    first_in_group, first_in_tie = (
        np.maximum.accumulate(np.arange(count) * at) for at in (opens, drops)
    )
    ranks = np.empty(count, np.int64)
    ranks[order] = first_in_tie - first_in_group + 1
    return np.sort(first_in_tie * count + order, kind="stable") % count, ranks
