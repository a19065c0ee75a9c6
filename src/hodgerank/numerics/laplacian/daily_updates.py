"""A complex in which a few edges change at each step, with its circulations kept up to date."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from hodgerank.numerics.jit.arrays import Index, put, take
from hodgerank.numerics.laplacian.batched_graph import BatchedGraph, Edges, local_edges
from hodgerank.numerics.laplacian.circulation import circulations, update_flows
from hodgerank.numerics.laplacian.edge_history import EdgeHistory
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.numerics.topology.complex import neighbours_of

# How a batch of steps affects an edge. An adjacent edge keeps its weight and flow, but one of its
# triangles changes.
ABSENT, UNCHANGED, ADJACENT, CHANGED = range(4)


class EdgeUpdate(NamedTuple):
    """New values for some of a rank's edges, which are numbered within it and ascend.

    A removed edge has the weight 0 and the flow NaN.
    """

    edges: np.ndarray
    weight: np.ndarray
    flow: np.ndarray


class Snapshots(NamedTuple):
    """The complex after each of several steps.

    If the batch is larger, its spare lanes repeat the last step. `circulation` has an array for
    each of the graph's blocks, and `triangles` a count for each step.
    """

    graph: BatchedGraph
    circulation: list[np.ndarray]
    triangles: list[int]


class EvolvingComplex:
    """A complex whose weights, flows and circulations are updated incrementally.

    Every call is collective. Each rank is given the updates to its `local_edges`, and holds their
    weights, flows and circulations. It holds the other ranks' edges and flows only while it finds
    triangles.

    Args:
        starts: The row pointers, as in `Complex`, of every edge that will ever be present.
        heads: The heads of this rank's edges.
        first: This rank's edges at the start.
        dtype: The type of the weights. Flows stay float64, since their errors would add up along a
            chain.
    """

    def __init__(
        self,
        starts: np.ndarray,
        heads: np.ndarray,
        first: EdgeUpdate,
        dtype: DTypeLike,
        solver: Solver,
    ) -> None:
        self._starts = starts
        self._heads = heads
        self._solver = solver
        self._local_starts, self._local = local_edges(starts, solver)
        self._flow = np.full(len(heads), np.nan)
        self._weight = np.zeros(len(heads), dtype)
        put(self._flow, first.edges, first.flow)
        put(self._weight, first.edges, first.weight)
        all_heads = self._gather(heads)
        all_flows = self._gather(self._flow)
        circulation, self._triangles = circulations(starts, all_heads, all_flows, solver)
        self._circulation = circulation[self._local].copy()

    def advance(self, updates: Sequence[EdgeUpdate], batch_size: int) -> Snapshots:
        """Apply up to `batch_size` updates, and return the complex after each."""
        weight = EdgeHistory(self._weight.copy(), batch_size)
        flow = EdgeHistory(self._flow, batch_size)
        circulation = EdgeHistory(self._circulation.astype(self._weight.dtype), batch_size)
        kind = np.uint8(UNCHANGED) * (self._weight > 0)
        triangles = []
        for step, (update, affected, sums) in enumerate(self._update_flows(updates)):
            put(self._weight, update.edges, update.weight)
            weight.record(step, update.edges, update.weight)
            flow.record(step, update.edges, update.flow)
            circulation.record(step, affected, sums)
            kind[affected] = np.maximum(kind[affected], ADJACENT)
            kind[update.edges] = CHANGED
            triangles.append(self._triangles)

        # Only values that vary between steps get a column for each step.
        edge_blocks = []
        circulation_blocks = []
        for each in (UNCHANGED, ADJACENT, CHANGED):
            chosen = np.flatnonzero(kind == each).astype(Index)
            if each != UNCHANGED and not len(chosen):
                continue
            if each == CHANGED:
                weights = weight.by_step(chosen)
                flows = np.nan_to_num(flow.by_step(chosen), copy=False)
            else:
                weights = weight.initial(chosen)
                flows = flow.initial(chosen)
            sums = circulation.initial(chosen) if each == UNCHANGED else circulation.by_step(chosen)
            starts = np.searchsorted(chosen, self._local_starts)
            heads = take(self._heads, chosen)
            edge_blocks.append(Edges.from_starts(starts, heads, weights, flows))
            circulation_blocks.append(sums)
        graph = BatchedGraph(len(self._starts) - 1, batch_size, edge_blocks)
        return Snapshots(graph, circulation_blocks, triangles)

    def _update_flows(
        self, updates: Sequence[EdgeUpdate]
    ) -> Iterator[tuple[EdgeUpdate, np.ndarray, np.ndarray]]:
        """Apply all ranks' updates.

        Yield each with this rank's edges whose circulation it changed, and their values. Flows
        change in order of edge, so each rank finds its own edges' triangles after the lower ranks'
        updates.
        """
        local = self._local
        rank = self._solver.rank
        solver = self._solver
        changes = sum(len(update.edges) for update in updates)
        if not solver.sum(np.array([changes]))[0]:
            yield from ((update, update.edges, update.flow) for update in updates)
            return
        starts = self._local_starts
        heads = self._heads
        ends = []
        for update in updates:
            tails = np.searchsorted(starts, update.edges, side="right") - 1
            ends.append((tails, heads[update.edges]))
        touched = np.bincount(np.hstack(ends).ravel(), minlength=len(starts) - 1) > 0
        neighbours = neighbours_of(self._starts, self._gather(heads), touched)
        # On other ranks' edges, the sums hold only the increments that have not been sent yet.
        flow = self._gather(self._flow)
        sums = self._on_all_edges(self._circulation)
        for update, (tail, head) in zip(updates, ends, strict=True):
            edges = update.edges + Index(local.start)
            affected = np.zeros(len(flow), bool)
            everyones = solver.allgather_objects((edges, update.flow))
            for earlier in everyones[:rank]:
                put(flow, *earlier)
            gained = update_flows(neighbours, tail, head, edges, update.flow, flow, sums, affected)
            for later in everyones[rank + 1 :]:
                put(flow, *later)

            before = np.flatnonzero(affected[: local.start])
            after = local.stop + np.flatnonzero(affected[local.stop :])
            remote = np.concatenate([before, after])
            increments = solver.allgather_objects((remote, sums[remote], gained))
            for indices, amounts, triangles in increments:
                mine = slice(*np.searchsorted(indices, [local.start, local.stop]))
                sums[indices[mine]] += amounts[mine]
                affected[indices[mine]] = True
                self._triangles += triangles
            sums[remote] = 0
            changed = np.flatnonzero(affected[local])
            yield update, changed, sums[local][changed]
        self._flow = flow[local].copy()
        self._circulation[:] = sums[local]

    def _on_all_edges(self, values: np.ndarray) -> np.ndarray:
        """Pad the values on this rank's edges with zeros for the other ranks' edges."""
        return np.pad(values, (self._local.start, int(self._starts[-1]) - self._local.stop))

    def _gather(self, values: np.ndarray) -> np.ndarray:
        """Return every rank's values, given those on this rank's edges."""
        return self._solver.sum(self._on_all_edges(values))
