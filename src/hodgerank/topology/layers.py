"""Several complexes on the same edges, held so that one pass over the edges serves them all."""

from dataclasses import dataclass, replace

import numpy as np

from hodgerank.compiled import compiled
from hodgerank.lanes import Width, aligned_zeros, filled, if_above, load, store, widened
from hodgerank.solvers.seam import Solver
from hodgerank.topology.complex import Complex, Index


@dataclass(frozen=True)
class Layers:
    """One rank's share of the edges, laid out as in `Complex`, with a column of `weight` and `flow` for each layer.

    A layer lacks the edges on which its weight is zero. The number of layers is a power of two.
    """

    starts: np.ndarray
    heads: np.ndarray
    weight: np.ndarray
    flow: np.ndarray

    @classmethod
    def of(cls, whole: Complex, solver: Solver) -> "Layers":
        """This rank's share of one complex."""
        starts, edges = share_of(whole.starts, solver)
        return cls(starts, whole.heads[edges], whole.weight[edges, None], whole.flow[edges, None])

    @property
    def shape(self) -> tuple[int, int]:
        """That of an array with a value for each vertex of each layer."""
        return len(self.starts) - 1, self.weight.shape[1]

    @property
    def width(self) -> Width:
        return (0,) * self.weight.shape[1]

    def distrusted(self, inconsistency: np.ndarray, floor: float) -> "Layers":
        """The layers with weights in proportion to `W / max(|inconsistency|, floor)`. Overwrites `inconsistency`."""
        _distrust(self.weight, inconsistency, floor, self.width)
        return replace(self, weight=inconsistency)

    def residuals(self, scores: np.ndarray) -> np.ndarray:
        """`O - δ0 s` on each edge."""
        out = aligned_zeros(self.flow.shape, self.flow.dtype)
        _residuals(self.starts, self.heads, self.flow, scores, out, self.width)
        return out

    def edges_and_cyclicity(self, scores: np.ndarray, solver: Solver) -> tuple[np.ndarray, np.ndarray]:
        """Each layer's number of edges, and its `‖O - δ0 s‖ / ‖O‖` (NaN where there is no flow)."""
        sums = np.zeros((3, len(self.width)))
        _sum_squares(self.starts, self.heads, self.weight, self.flow, scores, sums, self.width)
        edges, residual, flow = solver.sum(sums)
        return edges.astype(int), np.sqrt(residual / np.where(flow > 0, flow, np.nan))


def share_of(starts: np.ndarray, solver: Solver) -> tuple[np.ndarray, slice]:
    """This rank's equal share of the edges, and `starts` for those edges alone."""
    first, last = (int(starts[-1]) * rank // solver.size for rank in (solver.rank, solver.rank + 1))
    return (np.clip(starts, first, last) - first).astype(Index), slice(first, last)


@compiled
def _distrust(weight: np.ndarray, inconsistency: np.ndarray, floor: float, width: Width) -> None:
    for edge in range(len(weight)):
        value = load(inconsistency, edge, width)
        least, zero = filled(value, floor), filled(value, 0)
        size = if_above(value, zero, value, zero - value)
        store(inconsistency, edge, load(weight, edge, width) * (least / if_above(size, least, size, least)))


@compiled
def _residuals(
    starts: np.ndarray, heads: np.ndarray, flow: np.ndarray, scores: np.ndarray, out: np.ndarray, width: Width
) -> None:
    for tail in range(len(starts) - 1):
        for edge in range(starts[tail], starts[tail + 1]):
            gradient = load(scores, heads[edge], width) - load(scores, tail, width)
            store(out, edge, widened(load(flow, edge, width)) - gradient)


@compiled
def _sum_squares(
    starts: np.ndarray,
    heads: np.ndarray,
    weight: np.ndarray,
    flow: np.ndarray,
    scores: np.ndarray,
    sums: np.ndarray,
    width: Width,
) -> None:
    zero = edges = residuals = flows = load(sums, 0, width)
    for tail in range(len(starts) - 1):
        own = load(scores, tail, width)
        for edge in range(starts[tail], starts[tail + 1]):
            w, observed = widened(load(weight, edge, width)), widened(load(flow, edge, width))
            residual = observed - (load(scores, heads[edge], width) - own)
            edges = edges + if_above(w, zero, filled(w, 1), zero)
            residuals = residuals + w * residual * residual
            flows = flows + w * observed * observed
    store(sums, 0, edges)
    store(sums, 1, residuals)
    store(sums, 2, flows)
