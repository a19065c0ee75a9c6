"""Measure each edge's inconsistency by the cycles and walks through it.

The equations are 19 to 23 of D'Souza (2020).
"""

import numpy as np
from scipy.linalg import expm

from hodgerank.errors import InputError
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.topology.complex import Complex, Neighbours, neighbours_of

MAX_STEPS = 300_000_000
MAX_WALK_ITEMS = 2_000
INSTEAD = "use the size of `residual`, which takes in cycles of every length"


def cycle_totals(complex_: Complex, longest: int) -> np.ndarray:
    """Sum the mean flow round each edge's simple cycles of up to `longest` edges (equation 21).

    Raises:
        InputError: If there are too many cycles to list.
    """
    totals = np.zeros(len(complex_.heads))
    neighbours = neighbours_of(complex_.starts, complex_.heads)
    if not _add_cycles(neighbours, complex_.flow, min(longest, complex_.vertices), totals):
        raise InputError(f"there are too many cycles to list: ask for shorter ones, or {INSTEAD}")
    return totals


def walk_measure(complex_: Complex) -> np.ndarray:
    """Return `(|ψ_ij| + |ψ_ji|) / 2` for each edge (equation 23).

    Raises:
        InputError: If the graph has too many vertices, or the measure overflows.
    """
    items = complex_.vertices
    if items > MAX_WALK_ITEMS:
        raise InputError(
            f"the walk measure is for up to {MAX_WALK_ITEMS:,} items, not {items:,}: {INSTEAD}"
        )
    sources = np.stack([complex_.tails, complex_.heads])  # a row for each direction
    ends = sources, sources[::-1]
    adjacency, gains = np.zeros((2, items, items))
    with np.errstate(all="ignore"):
        adjacency[ends] = 1
        gains[ends] = np.exp([complex_.flow, -complex_.flow])
        walks = expm(gains) if np.isfinite(gains).all() else gains
        measure = np.abs(walks[ends] - gains[ends] * expm(adjacency)[ends]).mean(axis=0)
        rounding = 1e-13 * walks.max()  # the measure is a difference of numbers that large
    if not (np.isfinite(measure).all() and (rounding <= 1e-6 * np.maximum(measure, 1)).all()):
        raise InputError(
            "the walk measure overflows, as the graph is too dense or its margins too large: "
            f"{INSTEAD}"
        )
    return measure


@compiled
def _add_cycles(neighbours: Neighbours, flow: np.ndarray, longest: int, totals: np.ndarray) -> bool:
    """Search depth first from each cycle's lowest vertex. Return False after too many steps."""
    starts, vertex, edge = neighbours
    path = np.empty(longest, np.int64)
    next_at = np.empty(longest, np.int64)
    taken = np.empty(longest, np.int64)
    signs = np.empty(longest)
    so_far = np.zeros(longest + 1)
    on_path = np.zeros(len(starts), np.bool_)
    steps = 0
    for root in range(len(starts) - 1):
        depth = 0
        path[0] = root
        next_at[0] = starts[root]
        while depth >= 0:
            here = path[depth]
            at = next_at[depth]
            if at == starts[here + 1]:
                on_path[here] = False
                depth = depth - 1
                continue
            next_at[depth] = at + 1
            steps = steps + 1
            there = np.int64(vertex[at])
            closes = there == root and depth >= 2 and path[1] < here  # count one direction only
            if closes or (there > root and depth + 1 < longest and not on_path[there]):
                taken[depth] = edge[at]
                signs[depth] = 1.0 if here < there else -1.0
                so_far[depth + 1] = so_far[depth] + signs[depth] * flow[edge[at]]
                if closes:
                    for step in range(depth + 1):
                        totals[taken[step]] += signs[step] * so_far[depth + 1] / (depth + 1)
                    steps += depth
                else:
                    depth += 1
                    path[depth] = there
                    next_at[depth] = starts[there]
                    on_path[there] = True
            if steps > MAX_STEPS:
                return False
    return True
