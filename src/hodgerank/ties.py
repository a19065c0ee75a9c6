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
    count = len(scores)
    position = np.arange(count)
    order = np.argsort(-scores, kind="stable")
    opens_group = position == 0
    if group is not None and group.any():
        order = order[np.argsort(group[order], kind="stable")]
        opens_group[1:] = np.diff(group[order]) != 0

    error = np.broadcast_to(error, count)[order]
    drop = -np.diff(scores[order])
    is_clear_drop = drop > np.maximum(error[1:], error[:-1])
    opens_tie = opens_group | np.append(True, is_clear_drop)
    first_in_group = np.maximum.accumulate(position * opens_group)
    first_in_tie = np.maximum.accumulate(position * opens_tie)
    ranks = np.empty(count, np.int64)
    ranks[order] = first_in_tie - first_in_group + 1

    # One whole number holds both the tie and the item, and sorts far sooner than two keys.
    tie_and_item = first_in_tie * count + order
    return np.sort(tie_and_item, kind="stable") % count, ranks
