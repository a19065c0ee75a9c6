"""Strong components of the majority graph, which is given as a square matrix of booleans."""

import heapq

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def strong_components(beats: np.ndarray) -> np.ndarray:
    """Return each item's component number."""
    return connected_components(sparse.csr_array(beats), connection="strong")[1]


def components_in_order(beats: np.ndarray) -> list[np.ndarray]:
    """Return the strong components in topological order, breaking ties by their first item."""
    labels = strong_components(beats)
    members = np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])
    winners, losers = np.nonzero(beats & (labels[:, None] != labels))
    above = np.zeros((len(members),) * 2, bool)
    above[labels[winners], labels[losers]] = True
    waiting = above.sum(axis=0)
    ready = sorted(members[label][0] for label in np.flatnonzero(waiting == 0))
    order = []
    while ready:
        label = labels[heapq.heappop(ready)]
        order.append(members[label])
        waiting -= above[label]
        for freed in np.flatnonzero(above[label] & (waiting == 0)):
            heapq.heappush(ready, members[freed][0])
    return order
