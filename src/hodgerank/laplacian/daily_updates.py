"""A complex in which a few edges change at each step, with its circulations kept up to date."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from hodgerank.laplacian.batched_graph import Edges, Layers, share_of
from hodgerank.laplacian.cache_blocks import in_panels, pattern_of
from hodgerank.laplacian.edge_history import Track
from hodgerank.solvers.interface import Solver
from hodgerank.topology.complex import Index, Neighbours, neighbours_of, put
from hodgerank.topology.triangles import change_flows, circulations

# What some steps do to an edge. A stirred one keeps its weight and flow, but a triangle on it changes.
ABSENT, STEADY, STIRRED, CHANGED = range(4)


class Change(NamedTuple):
    """New values for some edges, in ascending order. An edge that leaves has weight 0 and flow NaN."""

    edges: np.ndarray
    weight: np.ndarray
    flow: np.ndarray


class Steps(NamedTuple):
    """The complex after each of several steps, a layer a step. Spare layers repeat the last."""

    layers: Layers
    circulation: list[np.ndarray]
    triangles: list[int]


class EvolvingComplex:
    """`starts` and `heads` list every edge that will ever be present, and `first` gives those at the start.

    Each rank is told of the changes to its share of the edges, and holds their weights and circulations. It learns all
    flows, which it needs to find triangles. Weights are rounded to `precision`. Flows never are, since their errors
    would add up along a chain.
    """

    def __init__(
        self, starts: np.ndarray, heads: np.ndarray, first: Change, precision: DTypeLike, solver: Solver
    ) -> None:
        self._starts, self._heads, self._solver = starts, heads, solver
        self._own_starts, self._own = share_of(starts, solver)
        self._flow, self._weight = np.zeros(len(heads)), np.zeros(self._own_starts[-1], precision)
        self._flow[self._own] = np.nan
        put(self._flow, first.edges, first.flow)
        put(self._weight, first.edges - Index(self._own.start), first.weight)
        circulation, self._triangles = circulations(starts, heads, solver.sum(self._flow), solver)
        # Beyond this rank's share, the tally holds only what it has yet to pass on to the others.
        circulation[: self._own.start] = circulation[self._own.stop :] = 0
        self._tally, self._circulation = circulation, circulation[self._own]

    def advance(self, changes: Iterable[Change | None], lanes: int) -> Steps:
        """Take up to `lanes` steps; None changes nothing."""
        weight, flow = Track(self._weight.copy(), lanes), Track(self._flow[self._own].copy(), lanes)
        circulation = Track(self._circulation.astype(self._weight.dtype), lanes)
        kind, triangles = np.uint8(STEADY) * (self._weight > 0), []
        for step, change in enumerate(changes):
            if change is not None:
                stirred, edges = self._change_flows(change), change.edges - Index(self._own.start)
                put(self._weight, edges, change.weight)
                weight.record(step, edges, change.weight)
                flow.record(step, edges, change.flow)
                circulation.record(step, stirred, self._circulation[stirred])
                kind[stirred] = np.maximum(kind[stirred], STIRRED)
                kind[edges] = CHANGED
            triangles.append(self._triangles)

        # Only what varies gets a column for each layer.
        vertices, heads = len(self._starts) - 1, self._heads[self._own]
        parts: list[Edges] = []
        around = []
        for each in (STEADY, STIRRED, CHANGED):
            chosen, panels = in_panels(np.flatnonzero(kind == each).astype(Index), heads, vertices, lanes)
            if each == CHANGED:
                weights, flows = weight.by_step(chosen), np.nan_to_num(flow.by_step(chosen), copy=False)
            else:
                weights, flows = weight.steady(chosen), flow.steady(chosen)
            sums = circulation.steady(chosen) if each == STEADY else circulation.by_step(chosen)
            for panel in panels if len(chosen) or each == STEADY else ():
                parts.append(Edges(*pattern_of(chosen[panel], self._own_starts, heads), weights[panel], flows[panel]))
                around.append(sums[panel])
        return Steps(Layers(vertices, lanes, parts), around, triangles)

    def _change_flows(self, change: Change) -> np.ndarray:
        """Apply every rank's change. Gives this rank's edges whose circulation has changed.

        The flows change in order of edge, so each rank finds its own edges' triangles after the lower ranks' changes.
        """
        own, rank, edges, stirred = self._own, self._solver.rank, change.edges, np.zeros(len(self._flow), bool)
        changes = self._solver.exchange((edges, change.flow))
        for earlier in changes[:rank]:
            put(self._flow, *earlier)
        ends = np.searchsorted(self._starts, edges, side="right") - 1, self._heads[edges]
        gained = change_flows(self._neighbours, *ends, edges, change.flow, self._flow, self._tally, stirred)
        for later in changes[rank + 1 :]:
            put(self._flow, *later)

        foreign = np.append(np.flatnonzero(stirred[: own.start]), own.stop + np.flatnonzero(stirred[own.stop :]))
        for places, amounts, triangles in self._solver.exchange((foreign, self._tally[foreign], gained)):
            mine = slice(*np.searchsorted(places, [own.start, own.stop]))
            self._tally[places[mine]] += amounts[mine]
            stirred[places[mine]] = True
            self._triangles += triangles
        self._tally[foreign] = 0
        return np.flatnonzero(stirred[own])

    @cached_property
    def _neighbours(self) -> Neighbours:
        return neighbours_of(self._starts, self._heads)
