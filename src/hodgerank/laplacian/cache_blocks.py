"""Cutting a large set of edges into panels, each with its heads in a range of vertices that fits the cache."""

import itertools

import numpy as np

from hodgerank.jit.decorator import compiled
from hodgerank.topology.complex import Index, group_by, take

PANEL = 800_000  # vertices times layers


def in_panels(chosen: np.ndarray, heads: np.ndarray, vertices: int, lanes: int) -> tuple[np.ndarray, list[slice]]:
    """The chosen edges in order of the range that holds their head, and the slice of them for each range."""
    panels = vertices * lanes // PANEL + 1
    if panels == 1:
        return chosen, [slice(0, len(chosen))]
    starts, order = group_by(take(heads, chosen) // Index(vertices // panels + 1), panels)
    return take(chosen, order), list(itertools.starmap(slice, itertools.pairwise(starts)))


@compiled
def pattern_of(chosen: np.ndarray, starts: np.ndarray, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `tails`, `starts` and `heads` of some edges, which ascend."""
    tails, among, rows, tail = np.empty(len(starts), Index), np.empty(len(starts), Index), 0, -1
    for each, edge in enumerate(chosen):
        if edge >= starts[tail + 1]:
            while edge >= starts[tail + 1]:
                tail += 1
            tails[rows], among[rows] = tail, each
            rows += 1
    among[rows] = len(chosen)
    return tails[:rows].copy(), among[: rows + 1].copy(), take(heads, chosen)
