"""Upper bounds on the score of any order, from the linear programme with 3-cycle constraints.

Write `s[i, j]` = +1 if i is before j, else -1. Every order has `s[i, j] + s[j, k] - s[i, k]` = ±1.
So subtract any multiple of each such triangle from the margins, leaving a residual: no order scores
more than `sum(abs(residual)) + sum(abs(duals))`. That holds for all duals, so a bound never rests
on convergence.

The multiples, or duals, come from `ascent` on the violated triangles. A pair i < j is stored at
`i * size + j`.
"""

import numpy as np

from hodgerank.numerics.jit.decorator import compiled
from hodgerank.pairwise.consensus.ascent import (
    OVER_RELAXATION,
    STEPS_PER_ROUND,
    clip,
    recentre,
    step_sizes,
)

PLACE_BITS = 11
MAX_SIZE = 1 << PLACE_BITS
UNIT = 1 << 18  # three of these, shifted by PLACE_BITS, still fit an int32
HASH_FACTOR = 1_000_000_007


class TriangleBound:
    """A `Bound` from the triangles of all the pairs."""

    def __init__(self, margins: np.ndarray) -> None:
        self.margins = np.triu(margins)
        self.residual = self.margins.copy()
        self.point = np.triu(np.ones_like(margins), 1)
        self.triangles, self.duals = np.empty((0, 3), np.uint32), np.empty(0)
        self._pairs = np.flatnonzero(self.point)

    def tighten(self, fixed: np.ndarray) -> float:
        flat_step = step_sizes(self.margins.ravel(), fixed.ravel(), self.point.ravel(), self._pairs)
        step = flat_step.reshape(fixed.shape)
        trial = np.clip(self.point + step * self.residual, -1, 1)
        levels = ((trial - trial.T) * UNIT).astype(np.int32)
        self.triangles, self.duals = _renew_triangles(levels, fixed, self.triangles, self.duals)
        _ascend(self.triangles, self.duals, self.point.ravel(), step.ravel(), self.residual.ravel())

        # The residual starts afresh, so that rounding errors cannot build up in the bound.
        np.copyto(self.residual, self.margins)
        _subtract_triangles(self.triangles, self.duals, self.residual.ravel())
        gains = np.where(fixed == 0, np.abs(self.residual), fixed * self.residual)
        return float(gains.sum() + np.abs(self.duals).sum())

    def rounded(self) -> np.ndarray:
        return np.argsort(self.point.sum(axis=0) - self.point.sum(axis=1), kind="stable")

    def branching_pair(self, fixed: np.ndarray) -> tuple[int, int]:
        load = np.bincount(self.triangles.ravel(), np.abs(self.duals).repeat(3), fixed.size)
        priority = (1 - np.abs(self.point)) * load.reshape(fixed.shape)
        if priority.max() <= 1e-3 * load.max():
            priority = -np.abs(self.residual)
        is_free = np.triu(fixed == 0, 1)
        pair = np.where(is_free, priority, -np.inf).argmax()
        i, j = divmod(int(pair), len(fixed))
        return (i, j) if self.point[i, j] > 0 else (j, i)


@compiled
def _renew_triangles(
    levels: np.ndarray, fixed: np.ndarray, triangles: np.ndarray, duals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Drop the triangles with zero duals, and add the most violated one through each free pair."""
    size = len(levels)
    room = len(triangles) + size * (size - 1) // 2
    kept, kept_duals = np.empty((room, 3), np.uint32), np.zeros(room)
    known = np.zeros(2 * room + 1, np.int64)  # a collision only lets a triangle in twice
    flat, count = fixed.reshape(size * size), 0
    for t in range(len(triangles)):
        ij, jk, ik = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        if duals[t] != 0 and (flat[ij] == 0 or flat[jk] == 0 or flat[ik] == 0):
            kept[count, 0], kept[count, 1], kept[count, 2] = ij, jk, ik
            kept_duals[count] = duals[t]
            key = int(np.int64(ij) * HASH_FACTOR + np.int64(jk))
            known[key % len(known)] = key
            count += 1
    for a in range(size):
        for b in range(a + 1, size):
            if fixed[a, b] != 0:
                continue
            worst = np.int32(0)
            # The violation and its place share one int32, so that the loop vectorises.
            for c in range(size):
                circulation = abs(np.int32(levels[a, b] + levels[b, c] - levels[a, c]))
                worst = max(worst, np.int32((circulation << PLACE_BITS) | c))
            if worst >> PLACE_BITS <= UNIT + 2:
                continue
            c = int(worst & (MAX_SIZE - 1))
            i, k = min(a, c), max(b, c)
            j = a + b + c - i - k
            key = (i * size + j) * HASH_FACTOR + j * size + k
            if known[key % len(known)] != key:
                known[key % len(known)] = key
                kept[count, 0] = i * size + j
                kept[count, 1] = j * size + k
                kept[count, 2] = i * size + k
                count += 1
    return kept[:count], kept_duals[:count]


@compiled
def _ascend(
    triangles: np.ndarray,
    duals: np.ndarray,
    point: np.ndarray,
    step: np.ndarray,
    residual: np.ndarray,
) -> None:
    trial, relaxed = np.empty(len(point)), np.empty(len(triangles))
    for pair in range(len(point)):
        trial[pair] = point[pair] + step[pair] * residual[pair]
    for t in range(len(triangles)):
        relaxed[t] = OVER_RELAXATION / (
            step[triangles[t, 0]] + step[triangles[t, 1]] + step[triangles[t, 2]]
        )
    for _ in range(STEPS_PER_ROUND):
        for _ in range(2):
            for t in range(len(triangles)):
                ij, jk, ik = triangles[t, 0], triangles[t, 1], triangles[t, 2]
                push = relaxed[t] * (
                    clip(trial[ij], 1.0) + clip(trial[jk], 1.0) - clip(trial[ik], 1.0)
                )
                wanted = duals[t] + push
                shrunk = wanted - clip(wanted, relaxed[t])
                change = shrunk - duals[t]
                duals[t] = shrunk
                trial[ij] -= step[ij] * change
                trial[jk] -= step[jk] * change
                trial[ik] += step[ik] * change
        recentre(trial, point)


@compiled
def _subtract_triangles(triangles: np.ndarray, duals: np.ndarray, residual: np.ndarray) -> None:
    for t in range(len(triangles)):
        residual[triangles[t, 0]] -= duals[t]
        residual[triangles[t, 1]] -= duals[t]
        residual[triangles[t, 2]] += duals[t]
