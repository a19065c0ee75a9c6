"""Upper bounds for sparse data, where cycles are long and most pairs do not matter.

As in `triangle_bound`, but with a variable only for each majority, an arc: +1 if the order keeps it, else -1. No order
keeps a whole cycle, so a cycle of k arcs sums to k - 2 at most.
"""

import heapq

import numpy as np

from hodgerank.consensus.ascent import OVER_RELAXATION, STEPS_PER_ROUND, clip, pair_reach, recentre
from hodgerank.jit.decorator import compiled

HOP = 1e-8
"""Added to each arc's length, so that of equally violated cycles the shortest is found."""


class CycleBound:
    def __init__(self, margins: np.ndarray) -> None:
        self._tails, self._heads = (np.ascontiguousarray(ends) for ends in np.nonzero(margins > 0))
        self._first_arc = np.searchsorted(self._tails, np.arange(len(margins) + 1))
        self._weights = margins[self._tails, self._heads]
        self._left = self._weights.copy()
        self._point = np.where(self._tails < self._heads, 1.0, -1.0)
        self._arcs, self._lengths, self._multiples = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
        self._tags = np.random.default_rng(0).integers(1 << 50, size=len(self._weights))  # their sum names a cycle
        self.residual = np.zeros_like(margins)

    def tighten(self, fixed: np.ndarray) -> float:
        sides = fixed[self._tails, self._heads]
        free = sides == 0
        self._point[~free] = sides[~free]
        reach = free * pair_reach(self._weights, self._weights[free].mean() if free.any() else 1.0)
        self._renew_cycles(np.clip(self._point + reach * self._left, -1, 1))
        _ascend(self._arcs, self._lengths, self._multiples, self._point, reach, self._left)
        self._left = self._weights - self._load()
        self.residual[self._tails, self._heads], self.residual[self._heads, self._tails] = self._left, -self._left
        gains = np.where(free, np.abs(self._left), sides * self._left)
        return float(gains.sum() + (self._multiples * (self._lengths - 2)).sum())

    def rounded(self) -> np.ndarray:
        return _peel(self._first_arc, self._heads, self._weights * (1 + self._point))

    def most_doubtful(self, fixed: np.ndarray) -> tuple[int, int]:
        free = fixed[self._tails, self._heads] == 0
        if not free.any():
            return divmod(int(np.triu(fixed == 0, 1).argmax()), len(fixed))
        arc = np.where(free, (1.001 - np.abs(self._point)) * self._load(), -1).argmax()
        ends = int(self._tails[arc]), int(self._heads[arc])
        return ends if self._point[arc] > 0 else ends[::-1]

    def _load(self) -> np.ndarray:
        return np.bincount(self._arcs, self._multiples.repeat(self._lengths), len(self._weights))

    def _renew_cycles(self, trial: np.ndarray) -> None:
        """Drop the idle cycles, and add the most violated one through each arc."""
        busy = self._multiples > 0
        arcs, lengths = self._arcs[busy.repeat(self._lengths)], self._lengths[busy]
        known = np.add.reduceat(self._tags[arcs], lengths.cumsum() - lengths)
        cuts = (1 - trial) / 2 + HOP
        new_arcs, new_lengths = _violated(self._first_arc, self._tails, self._heads, cuts, self._tags, known)
        self._arcs, self._lengths = np.append(arcs, new_arcs), np.append(lengths, new_lengths)
        self._multiples = np.append(self._multiples[busy], np.zeros(len(new_lengths)))


@compiled
def _violated(
    first_arc: np.ndarray, tails: np.ndarray, heads: np.ndarray, cuts: np.ndarray, tags: np.ndarray, known: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The arcs and lengths of new cycles whose cuts add up to less than one, by Dijkstra's search from each item."""
    size, limit = len(first_arc) - 1, 1 - 1e-5
    seen = set(known)
    arcs, lengths = [0][:0], [0][:0]
    via, path_tag = np.empty(size, np.int64), np.empty(size, np.int64)
    for start in range(size):
        distance = np.full(size, limit)
        distance[start], path_tag[start] = 0.0, 0
        heap = [(0.0, start)]
        while heap:
            reached, item = heapq.heappop(heap)
            if reached > distance[item]:
                continue
            for arc in range(first_arc[item], first_arc[item + 1]):
                head, further, tag = heads[arc], reached + cuts[arc], path_tag[item] + tags[arc]
                if further < distance[head]:
                    distance[head], via[head], path_tag[head] = further, arc, tag
                    heapq.heappush(heap, (further, head))
                elif head == start and further < limit and tag not in seen:
                    seen.add(tag)
                    before = len(arcs)
                    arcs.append(arc)
                    while tails[arcs[-1]] != start:
                        arcs.append(via[tails[arcs[-1]]])
                    lengths.append(len(arcs) - before)
    return np.array(arcs), np.array(lengths)


@compiled
def _ascend(
    arcs: np.ndarray, lengths: np.ndarray, multiples: np.ndarray, point: np.ndarray, reach: np.ndarray, left: np.ndarray
) -> None:
    trial = point + reach * left
    for _ in range(STEPS_PER_ROUND):
        for _ in range(2):
            end = 0
            for cycle in range(len(lengths)):
                start, end = end, end + lengths[cycle]
                excess, reaches = 2.0 - lengths[cycle], 0.0
                for place in range(start, end):
                    excess += clip(trial[arcs[place]], 1.0)
                    reaches += reach[arcs[place]]
                change = -multiples[cycle]
                if reaches > 0:
                    change = max(change, OVER_RELAXATION * excess / reaches)
                if excess == 2 and reaches > 0:  # nothing gives yet: go straight to where the first arc does
                    spare = np.inf
                    for place in range(start, end):
                        if reach[arcs[place]] > 0:
                            spare = min(spare, (trial[arcs[place]] - 1) / reach[arcs[place]])
                    change += spare
                multiples[cycle] += change
                for place in range(start, end):
                    trial[arcs[place]] -= reach[arcs[place]] * change
        recentre(trial, point)


@compiled
def _peel(first_arc: np.ndarray, heads: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Place next the item with the least weight kept on arcs from items not yet placed."""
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
