"""Upper bounds for sparse data, where cycles are long and most pairs do not matter.

As in `triangle_bound`, but with a variable only for each majority, an arc: +1 if the order keeps
it, else -1. No order keeps a whole cycle, so a cycle of k arcs sums to k - 2 at most.
"""

import heapq

import numpy as np

from hodgerank.numerics.jit.decorator import compiled
from hodgerank.pairwise.consensus.ascent import (
    OVER_RELAXATION,
    STEPS_PER_ROUND,
    clip,
    recentre,
    step_sizes,
)

HOP = 1e-8
"""Added to each arc's length, so that of equally violated cycles the shortest is found."""


class CycleBound:
    """A `Bound` from the cycles of the majority graph."""

    def __init__(self, margins: np.ndarray) -> None:
        self._tails, self._heads = (np.ascontiguousarray(ends) for ends in np.nonzero(margins > 0))
        self._first_arc = np.searchsorted(self._tails, np.arange(len(margins) + 1))
        self._weights = margins[self._tails, self._heads]
        self._arc_residual = self._weights.copy()
        self._point = np.where(self._tails < self._heads, 1.0, -1.0)
        self._arcs = np.empty(0, np.int64)  # those of each cycle in turn
        self._lengths = np.empty(0, np.int64)
        self._duals = np.empty(0)
        # A cycle is known by the sum of its arcs' hashes.
        self._hashes = np.random.default_rng(0).integers(1 << 50, size=len(self._weights))
        self.residual = np.zeros_like(margins)

    def tighten(self, fixed: np.ndarray) -> float:
        sides = fixed[self._tails, self._heads]
        step = step_sizes(self._weights, sides, self._point, np.arange(len(sides)))
        self._renew_cycles(np.clip(self._point + step * self._arc_residual, -1, 1))
        _ascend(self._arcs, self._lengths, self._duals, self._point, step, self._arc_residual)
        self._arc_residual = self._weights - self._load()
        self.residual[self._tails, self._heads] = self._arc_residual
        self.residual[self._heads, self._tails] = -self._arc_residual
        gains = np.where(sides == 0, np.abs(self._arc_residual), sides * self._arc_residual)
        return float(gains.sum() + (self._duals * (self._lengths - 2)).sum())

    def rounded(self) -> np.ndarray:
        return _greedy_order(self._first_arc, self._heads, self._weights * (1 + self._point))

    def branching_pair(self, fixed: np.ndarray) -> tuple[int, int]:
        free = fixed[self._tails, self._heads] == 0
        if not free.any():
            return divmod(int(np.triu(fixed == 0, 1).argmax()), len(fixed))
        arc = np.where(free, (1.001 - np.abs(self._point)) * self._load(), -1).argmax()
        ends = int(self._tails[arc]), int(self._heads[arc])
        return ends if self._point[arc] > 0 else ends[::-1]

    def _load(self) -> np.ndarray:
        return np.bincount(self._arcs, self._duals.repeat(self._lengths), len(self._weights))

    def _renew_cycles(self, trial: np.ndarray) -> None:
        """Drop the cycles with zero duals, and add the most violated one through each arc."""
        active = self._duals > 0
        arcs, lengths = self._arcs[active.repeat(self._lengths)], self._lengths[active]
        known = np.add.reduceat(self._hashes[arcs], lengths.cumsum() - lengths)
        cuts = (1 - trial) / 2 + HOP
        new_arcs, new_lengths = _violated(
            self._first_arc, self._tails, self._heads, cuts, self._hashes, known
        )
        self._arcs, self._lengths = np.append(arcs, new_arcs), np.append(lengths, new_lengths)
        self._duals = np.append(self._duals[active], np.zeros(len(new_lengths)))


@compiled
def _violated(
    first_arc: np.ndarray,
    tails: np.ndarray,
    heads: np.ndarray,
    cuts: np.ndarray,
    hashes: np.ndarray,
    known: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the arcs and lengths of new cycles whose cuts sum to less than one, by Dijkstra's
    algorithm.
    """
    size, limit = len(first_arc) - 1, 1 - 1e-5
    seen = set(known)
    arcs, lengths = [0][:0], [0][:0]  # empty lists, in a form from which Numba can tell their type
    via, path_key = np.empty(size, np.int64), np.empty(size, np.int64)
    for start in range(size):
        distance = np.full(size, limit)
        distance[start], path_key[start] = 0.0, 0
        heap = [(0.0, start)]
        while heap:
            reached, item = heapq.heappop(heap)
            if reached > distance[item]:
                continue
            for arc in range(first_arc[item], first_arc[item + 1]):
                head = heads[arc]
                further = reached + cuts[arc]
                key = path_key[item] + hashes[arc]
                if further < distance[head]:
                    distance[head] = further
                    via[head] = arc
                    path_key[head] = key
                    heapq.heappush(heap, (further, head))
                elif head == start and further < limit and key not in seen:
                    seen.add(key)
                    before = len(arcs)
                    arcs.append(arc)
                    while tails[arcs[-1]] != start:
                        arcs.append(via[tails[arcs[-1]]])
                    lengths.append(len(arcs) - before)
    return np.array(arcs), np.array(lengths)


@compiled
def _ascend(
    arcs: np.ndarray,
    lengths: np.ndarray,
    duals: np.ndarray,
    point: np.ndarray,
    step: np.ndarray,
    residual: np.ndarray,
) -> None:
    trial = point + step * residual
    for _ in range(STEPS_PER_ROUND):
        for _ in range(2):
            end = 0
            for cycle in range(len(lengths)):
                start, end = end, end + lengths[cycle]
                excess, total_step = 2.0 - lengths[cycle], 0.0
                for place in range(start, end):
                    excess += clip(trial[arcs[place]], 1.0)
                    total_step += step[arcs[place]]
                change = -duals[cycle]
                if total_step > 0:
                    change = max(change, OVER_RELAXATION * excess / total_step)
                if excess == 2 and total_step > 0:
                    # Every arc is clipped at 1, so jump to where the first is not.
                    spare = np.inf
                    for place in range(start, end):
                        if step[arcs[place]] > 0:
                            spare = min(spare, (trial[arcs[place]] - 1) / step[arcs[place]])
                    change += spare
                duals[cycle] += change
                for place in range(start, end):
                    trial[arcs[place]] -= step[arcs[place]] * change
        recentre(trial, point)


@compiled
def _greedy_order(first_arc: np.ndarray, heads: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Repeatedly place the item with the least incoming weight from the items not yet placed."""
    size = len(first_arc) - 1
    against, order = np.zeros(size), np.empty(size, np.int64)
    for arc in range(len(heads)):
        against[heads[arc]] += kept[arc]
    for place in range(size):
        item = order[place] = against.argmin()
        against[item] = np.inf
        for arc in range(first_arc[item], first_arc[item + 1]):
            against[heads[arc]] -= kept[arc]
    return order
