"""Several complexes on the same vertices, held so that one pass over the edges serves them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hodgerank.jit.decorator import compiled
from hodgerank.jit.prefetch import AHEAD, prefetch, upcoming
from hodgerank.jit.simd import Width, aligned_zeros, filled, if_above, load, store, widened
from hodgerank.solvers.interface import Solver
from hodgerank.topology.complex import Complex, Index

TAIL_COST = 4  # in edges


class Edges(NamedTuple):
    """Edges `starts[row]:starts[row + 1]` have the tail `tails[row]`.

    `weight` and `flow` each have a column a layer, or are vectors where the layers agree. A layer lacks the edges on
    which its weight is zero.
    """

    tails: np.ndarray
    starts: np.ndarray
    heads: np.ndarray
    weight: np.ndarray
    flow: np.ndarray

    @classmethod
    def from_starts(cls, starts: np.ndarray, heads: np.ndarray, weight: np.ndarray, flow: np.ndarray) -> "Edges":
        """From `starts` with a row for every vertex, as in `Complex`."""
        tails = np.flatnonzero(np.diff(starts))
        return cls(tails.astype(Index), np.append(starts[tails], starts[-1]).astype(Index), heads, weight, flow)


@dataclass(frozen=True)
class Layers:
    """One rank's share of the edges of `count` complexes, a power of two."""

    vertices: int
    count: int
    parts: Sequence[Edges]

    @classmethod
    def of(cls, whole: Complex, solver: Solver) -> "Layers":
        """This rank's share of one complex."""
        starts, own = share_of(whole.starts, solver)
        edges = Edges.from_starts(starts, whole.heads[own], whole.weight[own], whole.flow[own])
        return cls(whole.vertices, 1, [edges])

    @classmethod
    def side_by_side(cls, one: "Layers", other: "Layers") -> "Layers":
        """Two layers from two single ones that differ only in their weights."""
        pairs = zip(one.parts, other.parts, strict=True)
        return cls(one.vertices, 2, [a._replace(weight=np.column_stack([a.weight, b.weight])) for a, b in pairs])

    @property
    def shape(self) -> tuple[int, int]:
        """That of an array with a value for each vertex of each layer."""
        return self.vertices, self.count

    @property
    def width(self) -> Width:
        return (0,) * self.count

    @property
    def precision(self) -> np.dtype:
        return self.parts[0].weight.dtype

    def distrusted(self, inconsistency: Sequence[np.ndarray], floor: float) -> "Layers":
        """With weights in proportion to `W / max(|inconsistency|, floor)`. Overwrites each part's `inconsistency`."""
        parts = []
        for edges, values in zip(self.parts, inconsistency, strict=True):
            _distrust(edges.weight, values, floor, self.width if values.ndim == 2 else (0,))
            parts.append(edges._replace(weight=values))
        return Layers(self.vertices, self.count, parts)

    def unweighted(self) -> "Layers":
        """With weight 1 on every edge that a layer has."""
        return Layers(self.vertices, self.count, [edges._replace(weight=np.sign(edges.weight)) for edges in self.parts])

    def residuals(self, scores: np.ndarray) -> list[np.ndarray]:
        """`O - δ0 s` on the edges of each part."""
        residuals = [aligned_zeros((len(edges.heads), self.count), self.precision) for edges in self.parts]
        for edges, out in zip(self.parts, residuals, strict=True):
            _residuals(edges, scores, out, self.width)
        return residuals

    def edges_and_cyclicity(self, scores: np.ndarray, solver: Solver) -> tuple[np.ndarray, np.ndarray]:
        """Each layer's number of edges, and its `‖O - δ0 s‖ / ‖O‖` (NaN where there is no flow)."""
        sums = np.zeros((3, self.count))
        for edges in self.parts:
            _add_squares(edges, scores, sums, self.width)
        present, residual, flow = solver.sum(sums)
        return present.astype(int), np.sqrt(residual / np.where(flow > 0, flow, np.nan))


def share_of(starts: np.ndarray, solver: Solver) -> tuple[np.ndarray, slice]:
    """This rank's share of the edges, which is all those of some tails, and `starts` for those edges alone."""
    work = starts + TAIL_COST * np.arange(len(starts))
    first, last = map(int, starts[np.searchsorted(work, work[-1] * (solver.rank + np.arange(2)) // solver.size)])
    return (np.clip(starts, first, last) - first).astype(Index), slice(first, last)


@compiled
def _distrust(weight: np.ndarray, inconsistency: np.ndarray, floor: float, width: Width) -> None:
    for edge in range(len(weight)):
        value = load(inconsistency, edge, width)
        least, zero = filled(value, floor), filled(value, 0)
        size = if_above(value, zero, value, zero - value)
        store(inconsistency, edge, load(weight, edge, width) * (least / if_above(size, least, size, least)))


@compiled
def _residuals(edges: Edges, scores: np.ndarray, out: np.ndarray, width: Width) -> None:
    for row, tail in enumerate(edges.tails):
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            gradient = load(scores, edges.heads[edge], width) - load(scores, tail, width)
            store(out, edge, widened(load(edges.flow, edge, width)) - gradient)


@compiled
def _add_squares(edges: Edges, scores: np.ndarray, sums: np.ndarray, width: Width) -> None:
    present, residuals, flows = load(sums, 0, width), load(sums, 1, width), load(sums, 2, width)
    zero, one = filled(present, 0), filled(present, 1)
    for row, tail in enumerate(edges.tails):
        own = load(scores, tail, width)
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            prefetch(scores, upcoming(edges.heads, edge + AHEAD), width)
            weight, flow = widened(load(edges.weight, edge, width)), widened(load(edges.flow, edge, width))
            residual = flow - (load(scores, edges.heads[edge], width) - own)
            present = present + if_above(weight, zero, one, zero)
            residuals = residuals + weight * residual * residual
            flows = flows + weight * flow * flow
    store(sums, 0, present)
    store(sums, 1, residuals)
    store(sums, 2, flows)
