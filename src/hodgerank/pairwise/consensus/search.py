"""Branch and bound for the best order of one strong component, in steps short enough to stop on
time.

Steps are measured in work and never in seconds, so a search that finishes gives the same order on
every run.
"""

from collections.abc import Iterator

import numpy as np

from hodgerank.numerics.jit.decorator import compiled
from hodgerank.pairwise.consensus.ascent import Bound
from hodgerank.pairwise.consensus.cycle_bound import CycleBound
from hodgerank.pairwise.consensus.insertion import SWAPS_PER_RESTART, descend, iterate, score
from hodgerank.pairwise.consensus.subsets import MAX_SUBSET_ITEMS, best_orders
from hodgerank.pairwise.consensus.triangle_bound import TriangleBound

NOISE = 1e-12
"""Rounding error allowed for in a score or a bound, as a share of all the margins."""
RESOLUTION = 1e-10
"""Where margins are not whole numbers, scores closer than this share of all the margins are equal.
"""
ROUNDS_BEFORE_LOCAL_SEARCH = 10
ROUNDS_BEFORE_SUBSETS = 300
"""The bounds are weak on symmetric cycles, but with few items every subset can be tried instead."""
# (rounds, share): a branch is split once that many rounds have closed less than that share of its
# slack.
ROOT_PATIENCE = (6, 0.02)
BRANCH_PATIENCE = (1, 0.2)


class Search:
    """The state of a search: the best order so far, an upper bound, and whether a second order ties
    with it.
    """

    def __init__(self, margins: np.ndarray) -> None:
        margins, start = _capped_with_start(margins)
        majorities = margins[margins > 0]
        total = float(majorities.sum())
        self._noise = NOISE * total
        whole = total < 2**53 and not (majorities % 1).any()
        unit = 2.0 * np.gcd.reduce(majorities.astype(np.int64)) if whole else 0.0
        self._whole = unit > RESOLUTION * total
        self._step = max(unit, RESOLUTION * total)  # the least gain in score that counts

        self._items = start  # renumbered, so that the relaxation starts at a good order
        self._margins = margins[np.ix_(start, start)]
        self._best = np.arange(len(start))
        self._current = self._best.copy()
        self._score = score(self._margins, self._best)
        self.tied = self._has_neutral_move()
        self._open = [(total, np.zeros(margins.shape, np.int8))]
        self._random = np.random.default_rng(0)
        self._rounds = self._improved = 0

    @property
    def order(self) -> np.ndarray:
        return self._items[self._best]

    @property
    def finished(self) -> bool:
        return not self._open

    @property
    def gap(self) -> float:
        """The most agreements that any order can have beyond the best one's."""
        highest = max((bound for bound, _ in self._open), default=self._score)
        excess = highest + self._noise - self._score
        if excess < self._step:
            return 0.0
        if self._whole:
            excess = excess // self._step * self._step
        return excess / 2  # an agreement more is also a disagreement less

    def steps(self) -> Iterator[bool]:
        """Run the search, pausing after each round."""
        relaxation = _bound_for(self._margins)
        patience = ROOT_PATIENCE
        while self._open:
            yield from self._explore(relaxation, *patience)
            patience = BRANCH_PATIENCE
            is_small = len(self._best) <= MAX_SUBSET_ITEMS
            if self._open and is_small and self._rounds > ROUNDS_BEFORE_SUBSETS:
                for order in best_orders(self._margins):
                    self._consider(order)
                self._open.clear()

    def _explore(self, relaxation: Bound, rounds: int, progress: float) -> Iterator[bool]:
        """Close the last open branch, or split it when its bound stalls."""
        bound, fixed = self._open[-1]
        bounds: list[float] = []
        while self._slack(bound) >= 0 and self._allows_several_orders(fixed):
            expected = progress * (self._slack(bound) + self._step / 10)
            if len(bounds) > rounds and bounds[-1 - rounds] - bounds[-1] < expected:
                i, j = relaxation.branching_pair(fixed)
                # The last is explored first: the likelier side, unless only a tie can still be
                # found.
                sides = (1, -1) if self._can_only_tie(bound) else (-1, 1)
                self._open[-1:] = [(bound, _with_pair(fixed, i, j, side)) for side in sides]
                return
            latest = relaxation.tighten(fixed)
            bounds.append(min([latest, *bounds[-1:]]))
            bound = min(bound, latest)
            self._open[-1] = bound, fixed
            rounded = relaxation.rounded()
            descend(self._margins, rounded, self._noise)
            self._consider(rounded)
            self._rounds += 1
            if self._rounds > ROUNDS_BEFORE_LOCAL_SEARCH and not self._can_only_tie(bound):
                self._search_locally()
            _fix_costly_pairs(fixed, relaxation.residual, self._slack(latest))
            yield True
        self._open.pop()

    def _slack(self, bound: float) -> float:
        """Return how far `bound` exceeds the target score: the best, or one step more once a tie is
        known.
        """
        return bound + self._noise - self._score - (self._step if self.tied else 0.0)

    def _can_only_tie(self, bound: float) -> bool:
        return bound + self._noise < self._score + self._step

    def _allows_several_orders(self, fixed: np.ndarray) -> bool:
        """Complete `fixed` by transitivity, and say whether several orders fit it.

        A single one is tried.
        """
        free = _transitive_closure(fixed)
        if free == 0:
            self._consider(np.argsort(-fixed.sum(axis=1)))
        return free > 0

    def _search_locally(self) -> None:
        """Run local search, with less effort the longer it is since the best order improved."""
        size = len(self._best)
        idle_rounds = self._rounds - self._improved
        effort = max(0.1, 20 / (20 + idle_rounds))
        count = 1 + int(effort * min(size**2 / 200, 1e7 / size**2))
        found = self._best.copy()
        swaps = self._random.integers(size, size=(count, SWAPS_PER_RESTART, 2))
        iterate(self._margins, self._current, found, swaps, self._noise)
        self._consider(found)

    def _consider(self, order: np.ndarray) -> None:
        gain = score(self._margins, order) - self._score
        if gain < -self._noise or np.array_equal(order, self._best):
            return
        if gain > self._noise:
            self._best = order
            self._score += gain
            self._improved = self._rounds
        self.tied = gain < self._step - self._noise or self._has_neutral_move()

    def _has_neutral_move(self) -> bool:
        """Return whether one item of the best order can move without changing the score."""
        ordered = self._margins[np.ix_(self._best, self._best)]
        later = np.triu(np.ones(ordered.shape, bool), 1)
        costs = [np.triu(side).cumsum(axis=1)[later] for side in (ordered, ordered[::-1, ::-1])]
        return bool((np.abs(costs) <= self._noise / 2).any())


def _capped_with_start(margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return margins with the same optima but with huge majorities capped, and a good starting
    order.

    No optimum overrules a majority that is larger than all those which a known order overrules.
    """
    order = np.argsort(-margins.sum(axis=1), kind="stable")
    while True:
        descend(margins, order, NOISE * np.abs(margins).sum() / 2)
        overruled = np.tril(margins[np.ix_(order, order)]).clip(min=0).sum()
        if margins.max() <= 10 * overruled:
            return margins, order
        margins = margins.clip(-2 * overruled, 2 * overruled)


def _bound_for(margins: np.ndarray) -> Bound:
    size, majorities = len(margins), np.count_nonzero(margins > 0)
    sparse = size > MAX_SUBSET_ITEMS and majorities < size * min(size / 8, 40)
    return CycleBound(margins) if sparse else TriangleBound(margins)


def _with_pair(fixed: np.ndarray, i: int, j: int, side: int) -> np.ndarray:
    branch = fixed.copy()
    branch[i, j], branch[j, i] = side, -side
    return branch


@compiled
def _fix_costly_pairs(fixed: np.ndarray, residual: np.ndarray, slack: float) -> None:
    """Fix pairs by reduced cost: reversing a pair lowers the bound by twice its residual."""
    for i in range(len(fixed)):
        for j in range(i + 1, len(fixed)):
            if fixed[i, j] == 0 and 2 * abs(residual[i, j]) > slack:
                fixed[i, j] = 1 if residual[i, j] > 0 else -1
                fixed[j, i] = -fixed[i, j]


@compiled
def _transitive_closure(fixed: np.ndarray) -> int:
    """Fix every pair that transitivity implies.

    Returns the number of free pairs, or -1 if there is a cycle.
    """
    size = len(fixed)
    before = np.zeros((size, (size + 63) // 64), np.int64)
    for i in range(size):
        for j in range(size):
            before[i, j >> 6] |= np.int64(fixed[i, j] > 0) << (j & 63)
    for k in range(size):
        for i in range(size):
            if before[i, k >> 6] >> (k & 63) & 1:
                if i == k:
                    return -1
                for word in range(before.shape[1]):
                    before[i, word] |= before[k, word]
    free = size * (size - 1) // 2
    for i in range(size):
        for j in range(size):
            if before[i, j >> 6] >> (j & 63) & 1:
                fixed[i, j], fixed[j, i] = 1, -1
                free -= 1
    return free
