"""Local search for good orders: move one item at a time to its best place.

`margins[i, j]` is how many more times i beat j than j beat i. An order's score sums it over every i
before j.
"""

import numpy as np

from hodgerank.numerics.jit.decorator import compiled

SWAPS_PER_RESTART = 5
ACCEPTED_LOSS = 2e-4  # the share of its score that a restart may lose and still be kept


@compiled
def score(margins: np.ndarray, order: np.ndarray) -> float:
    total = 0.0
    for place in range(len(order)):
        row = margins[order[place]]
        for later in range(place + 1, len(order)):
            total += row[order[later]]
    return total


@compiled
def move(order: np.ndarray, source: int, target: int) -> None:
    """Move the item at the place `source` to `target`, and shift those between."""
    item = order[source]
    for place in range(source, target):
        order[place] = order[place + 1]
    for place in range(source, target, -1):
        order[place] = order[place - 1]
    order[target] = item


@compiled
def descend(margins: np.ndarray, order: np.ndarray, tolerance: float) -> float:
    """Move items until no single move gains more than `tolerance`. Return the gain in score."""
    size = len(order)
    total, source, settled = 0.0, 0, 0
    while settled < size:
        row = margins[order[source]]
        best, target = tolerance / 2, source
        gain = 0.0
        for place in range(source - 1, -1, -1):
            gain += row[order[place]]
            if gain > best:
                best, target = gain, place
        gain = 0.0
        for place in range(source + 1, size):
            gain -= row[order[place]]
            if gain > best:
                best, target = gain, place
        settled += 1
        if target != source:
            move(order, source, target)
            total += 2 * best
            settled = 0
        source = source + 1 if source + 1 < size else 0
    return total


@compiled
def iterate(
    margins: np.ndarray, order: np.ndarray, best: np.ndarray, swaps: np.ndarray, tolerance: float
) -> None:
    """Run iterated local search from `order`, and leave the best order found in `best`.

    A row of `swaps` holds the pairs of places to swap before one descent. A slightly worse result
    is kept too, which lets the search escape a local optimum.
    """
    now, record = score(margins, order), score(margins, best)
    trial = order.copy()
    for restart in range(len(swaps)):
        for place in range(len(order)):
            trial[place] = order[place]
        for swap in range(swaps.shape[1]):
            a, b = swaps[restart, swap, 0], swaps[restart, swap, 1]
            trial[a], trial[b] = trial[b], trial[a]
        reached = score(margins, trial) + descend(margins, trial, tolerance)
        if reached >= now * (1 - ACCEPTED_LOSS):
            now = reached
            for place in range(len(order)):
                order[place] = trial[place]
                if reached > record + tolerance:
                    best[place] = trial[place]
            record = max(record, reached)
