"""A batch of graphs on the same vertices.

One pass over the edges serves them all, in a SIMD lane each.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hodgerank.numerics.jit.arrays import Index
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.prefetch import LOOKAHEAD, peek, prefetch
from hodgerank.numerics.jit.simd import (
    Width,
    aligned_empty,
    full_like,
    load,
    store,
    to_double,
    where_greater,
)
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.numerics.topology.complex import Complex

TAIL_COST = 4  # the work of a tail vertex, in units of one edge


class Edges(NamedTuple):
    """A block of edges in compressed sparse rows.

    The edges `starts[row]:starts[row + 1]` have the tail `tails[row]`. `heads` has shape (edges,).
    `weight` and `flow` have shape (edges, batch_size), or (edges,) where all graphs agree. A graph
    lacks the edges on which its weight is zero.
    """

    tails: np.ndarray
    starts: np.ndarray
    heads: np.ndarray
    weight: np.ndarray
    flow: np.ndarray

    @classmethod
    def from_starts(
        cls, starts: np.ndarray, heads: np.ndarray, weight: np.ndarray, flow: np.ndarray
    ) -> "Edges":
        """Build a block from `starts` (vertices + 1,), as in `Complex`, without the empty rows."""
        tails = np.flatnonzero(np.diff(starts))
        row_starts = np.append(starts[tails], starts[-1])
        return cls(tails.astype(Index), row_starts.astype(Index), heads, weight, flow)


class Cliques(NamedTuple):
    """Sets of vertices such that every edge, of any rank, lies within one of them.

    Clique `c` has the ascending vertices `members[starts[c]:starts[c + 1]]`. Where `weight` is
    given, the graphs are the sum of the cliques: each adds `weight[c]` (batch_size,) to its pairs.
    """

    starts: np.ndarray
    members: np.ndarray
    weight: np.ndarray | None


@dataclass(frozen=True)
class BatchedGraph:
    """This rank's edges of `batch_size` graphs on the same vertices.

    `batch_size` must be a power of two. The `cliques`, if they are known, only make a product
    quicker.
    """

    vertices: int
    batch_size: int
    blocks: Sequence[Edges]
    cliques: Cliques | None = None

    @classmethod
    def from_complex(cls, complex_: Complex, solver: Solver) -> "BatchedGraph":
        """Return this rank's edges of one complex, as a batch of one."""
        starts, local = local_edges(complex_.starts, solver)
        edges = Edges.from_starts(
            starts, complex_.heads[local], complex_.weight[local], complex_.flow[local]
        )
        return cls(complex_.vertices, 1, [edges])

    @classmethod
    def stack(cls, one: "BatchedGraph", other: "BatchedGraph") -> "BatchedGraph":
        """Stack two batches of one, which must differ only in their weights."""
        blocks = []
        for first, second in zip(one.blocks, other.blocks, strict=True):
            weights = np.column_stack([first.weight, second.weight])
            blocks.append(first._replace(weight=weights))
        return cls(one.vertices, 2, blocks)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of an array with a value for each vertex of each graph."""
        return self.vertices, self.batch_size

    @property
    def width(self) -> Width:
        return (0,) * self.batch_size

    @property
    def dtype(self) -> np.dtype:
        return self.blocks[0].weight.dtype

    def reweighted(self, inconsistency: Sequence[np.ndarray], floor: float) -> "BatchedGraph":
        """Return the graphs with weights proportional to `W / max(|inconsistency|, floor)`.

        `inconsistency` has an array for each block, shaped as weights are, and is overwritten with
        the new weights.
        """
        blocks = []
        for edges, values in zip(self.blocks, inconsistency, strict=True):
            _reweight(edges.weight, values, floor, self.width if values.ndim == 2 else (0,))
            blocks.append(edges._replace(weight=values))
        return self._with_weights_of(blocks)

    def unweighted(self) -> "BatchedGraph":
        """Return the graphs with weight 1 on each of their edges."""
        blocks = [edges._replace(weight=np.sign(edges.weight)) for edges in self.blocks]
        return self._with_weights_of(blocks)

    def _with_weights_of(self, blocks: Sequence[Edges]) -> "BatchedGraph":
        cliques = self.cliques._replace(weight=None) if self.cliques else None
        return BatchedGraph(self.vertices, self.batch_size, blocks, cliques)

    def residuals(self, scores: np.ndarray) -> list[np.ndarray]:
        """Return each block's `O - δ0 s` (edges, batch_size), for `scores` of this `shape`."""
        residuals = []
        for edges in self.blocks:
            out = aligned_empty((len(edges.heads), self.batch_size), self.dtype)
            _residuals(edges, scores, out, self.width)
            residuals.append(out)
        return residuals

    def edges_and_cyclicity(
        self, scores: np.ndarray, solver: Solver
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each graph's number of edges, and its `‖O - δ0 s‖ / ‖O‖`. Collective.

        That ratio is NaN for a graph that has no flow.
        """
        sums = np.zeros((3, self.batch_size))
        for edges in self.blocks:
            _add_squares(edges, scores, sums, self.width)
        present, residual, flow = solver.sum(sums)
        return present.astype(int), np.sqrt(residual / np.where(flow > 0, flow, np.nan))


def local_edges(starts: np.ndarray, solver: Solver) -> tuple[np.ndarray, slice]:
    """Partition the edges among the ranks by tail, so that each has equal work.

    Returns:
        `starts` (vertices + 1,) for this rank's edges alone, and their slice of all the edges.
    """
    work = starts + TAIL_COST * np.arange(len(starts))
    own_work = solver.share(int(work[-1]))
    first, last = map(int, starts[np.searchsorted(work, own_work)])
    return (np.clip(starts, first, last) - first).astype(Index), slice(first, last)


@compiled
def _reweight(weight: np.ndarray, inconsistency: np.ndarray, floor: float, width: Width) -> None:
    for edge in range(len(weight)):
        value = load(inconsistency, edge, width)
        minimum = full_like(value, floor)
        zero = full_like(value, 0)
        size = where_greater(value, zero, value, zero - value)
        factor = minimum / where_greater(size, minimum, size, minimum)
        store(inconsistency, edge, load(weight, edge, width) * factor)


@compiled
def _residuals(edges: Edges, scores: np.ndarray, out: np.ndarray, width: Width) -> None:
    for row, tail in enumerate(edges.tails):
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            gradient = load(scores, edges.heads[edge], width) - load(scores, tail, width)
            store(out, edge, to_double(load(edges.flow, edge, width)) - gradient)


@compiled
def _add_squares(edges: Edges, scores: np.ndarray, sums: np.ndarray, width: Width) -> None:
    present = load(sums, 0, width)
    residuals = load(sums, 1, width)
    flows = load(sums, 2, width)
    zero = full_like(present, 0)
    one = full_like(present, 1)
    for row, tail in enumerate(edges.tails):
        at_tail = load(scores, tail, width)
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            prefetch(scores, peek(edges.heads, edge + LOOKAHEAD), width)
            weight = to_double(load(edges.weight, edge, width))
            flow = to_double(load(edges.flow, edge, width))
            residual = flow - (load(scores, edges.heads[edge], width) - at_tail)
            present = present + where_greater(weight, zero, one, zero)
            residuals = residuals + weight * residual * residual
            flows = flows + weight * flow * flow
    store(sums, 0, present)
    store(sums, 1, residuals)
    store(sums, 2, flows)
