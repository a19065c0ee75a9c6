"""A batch of graphs on the same vertices, stored so that one pass over the edges serves all, in a SIMD lane each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hodgerank.numerics.jit.arrays import Index
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.prefetch import LOOKAHEAD, peek, prefetch
from hodgerank.numerics.jit.simd import (
    Width,
    aligned_zeros,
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
    """A block of edges in compressed sparse rows: the edges `starts[row]:starts[row + 1]` have the tail `tails[row]`.

    `heads` has shape (edges,). `weight` and `flow` have shape (edges, batch_size), or (edges,) where all graphs agree.
    A graph lacks the edges on which its weight is zero.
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
        """Build a block from `starts` of shape (vertices + 1,), as in `Complex`, by dropping the empty rows."""
        tails = np.flatnonzero(np.diff(starts))
        return cls(
            tails.astype(Index),
            np.append(starts[tails], starts[-1]).astype(Index),
            heads,
            weight,
            flow,
        )


class Cliques(NamedTuple):
    """Clique `c` adds `weight[c]`, of shape (batch_size,), to every pair of `members[starts[c]:starts[c + 1]]`."""

    starts: np.ndarray
    members: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True)
class BatchedGraph:
    """This rank's edges of `batch_size` graphs on the same vertices. `batch_size` must be a power of two.

    If the weights are also given as a sum of all ranks' `cliques`, a product takes time by the member, not by the pair.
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
        pairs = zip(one.blocks, other.blocks, strict=True)
        return cls(
            one.vertices,
            2,
            [a._replace(weight=np.column_stack([a.weight, b.weight])) for a, b in pairs],
        )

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

        `inconsistency` has an array for each block, shaped as weights are, and is overwritten with the new weights.
        """
        blocks = []
        for edges, values in zip(self.blocks, inconsistency, strict=True):
            _reweight(edges.weight, values, floor, self.width if values.ndim == 2 else (0,))
            blocks.append(edges._replace(weight=values))
        return BatchedGraph(self.vertices, self.batch_size, blocks)

    def unweighted(self) -> "BatchedGraph":
        """Return the graphs with weight 1 on each of their edges."""
        return BatchedGraph(
            self.vertices,
            self.batch_size,
            [edges._replace(weight=np.sign(edges.weight)) for edges in self.blocks],
        )

    def residuals(self, scores: np.ndarray) -> list[np.ndarray]:
        """Return `O - δ0 s` for each block, of shape (edges, batch_size), from `scores` (vertices, batch_size)."""
        residuals = [
            aligned_zeros((len(edges.heads), self.batch_size), self.dtype) for edges in self.blocks
        ]
        for edges, out in zip(self.blocks, residuals, strict=True):
            _residuals(edges, scores, out, self.width)
        return residuals

    def edges_and_cyclicity(
        self, scores: np.ndarray, solver: Solver
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each graph's number of edges, and its `‖O - δ0 s‖ / ‖O‖` (NaN if it has no flow). Collective."""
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
    first, last = map(
        int, starts[np.searchsorted(work, work[-1] * (solver.rank + np.arange(2)) // solver.size)]
    )
    return (np.clip(starts, first, last) - first).astype(Index), slice(first, last)


@compiled
def _reweight(weight: np.ndarray, inconsistency: np.ndarray, floor: float, width: Width) -> None:
    for edge in range(len(weight)):
        value = load(inconsistency, edge, width)
        minimum, zero = full_like(value, floor), full_like(value, 0)
        size = where_greater(value, zero, value, zero - value)
        store(
            inconsistency,
            edge,
            load(weight, edge, width) * (minimum / where_greater(size, minimum, size, minimum)),
        )


@compiled
def _residuals(edges: Edges, scores: np.ndarray, out: np.ndarray, width: Width) -> None:
    for row, tail in enumerate(edges.tails):
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            gradient = load(scores, edges.heads[edge], width) - load(scores, tail, width)
            store(out, edge, to_double(load(edges.flow, edge, width)) - gradient)


@compiled
def _add_squares(edges: Edges, scores: np.ndarray, sums: np.ndarray, width: Width) -> None:
    present, residuals, flows = load(sums, 0, width), load(sums, 1, width), load(sums, 2, width)
    zero, one = full_like(present, 0), full_like(present, 1)
    for row, tail in enumerate(edges.tails):
        at_tail = load(scores, tail, width)
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            prefetch(scores, peek(edges.heads, edge + LOOKAHEAD), width)
            weight, flow = (
                to_double(load(edges.weight, edge, width)),
                to_double(load(edges.flow, edge, width)),
            )
            residual = flow - (load(scores, edges.heads[edge], width) - at_tail)
            present = present + where_greater(weight, zero, one, zero)
            residuals = residuals + weight * residual * residual
            flows = flows + weight * flow * flow
    store(sums, 0, present)
    store(sums, 1, residuals)
    store(sums, 2, flows)
