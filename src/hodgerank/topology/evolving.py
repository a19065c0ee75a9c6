"""A complex in which a few edges change at each step, with its circulations kept up to date."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from hodgerank.compiled import compiled
from hodgerank.lanes import Width, aligned_zeros, filled, if_above, load, store
from hodgerank.solvers.seam import Solver
from hodgerank.topology.complex import Index, Neighbours, neighbours_of
from hodgerank.topology.layers import Edges, Layers, share_of
from hodgerank.topology.triangles import NO_EDGE, change_flows, circulations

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
    """`starts` and `heads` list every edge that will ever be present, and `first` this rank's share at the start.

    Every rank knows all flows, which it needs to find triangles, but holds weights and circulations for its share only.
    Weights are rounded to `precision`. Flows never are, since their errors would add up along a chain.
    """

    def __init__(
        self, starts: np.ndarray, heads: np.ndarray, first: Change, precision: DTypeLike, solver: Solver
    ) -> None:
        self._starts, self._heads = starts, heads
        self._own_starts, self._own = share_of(starts, solver)
        self._flow, self._weight = np.zeros(len(heads)), np.zeros(self._own_starts[-1], precision)
        self._flow[self._own], own = np.nan, self._own_part(first)
        _put(self._flow[self._own], own.edges, own.flow)
        _put(self._weight, own.edges, own.weight)
        circulation, self._triangles = circulations(starts, heads, solver.sum(self._flow), solver)
        self._circulation = circulation[self._own].copy()

    def advance(self, changes: Iterable[Change | None], lanes: int) -> Steps:
        """Take up to `lanes` steps; None changes nothing."""
        weight, flow = _Track(self._weight.copy(), lanes), _Track(self._flow[self._own].copy(), lanes)
        circulation = _Track(self._circulation.astype(self._weight.dtype), lanes)
        kind, triangles = np.int8(STEADY) * (self._weight > 0), []
        for step, change in enumerate(changes):
            if change is not None:
                stirred, own = self._change_flows(change), self._own_part(change)
                _put(self._weight, own.edges, own.weight)
                weight.record(step, own.edges, own.weight)
                flow.record(step, own.edges, own.flow)
                circulation.record(step, stirred, self._circulation[stirred])
                kind[stirred] = np.maximum(kind[stirred], STIRRED)
                kind[own.edges] = CHANGED
            triangles.append(self._triangles)

        # Only what varies gets a column for each layer.
        steady, stirred, changed = kind == STEADY, kind == STIRRED, kind == CHANGED
        parts = [self._edges(steady, weight.before[steady], flow.before[steady])]
        around = [circulation.before[steady]]
        if stirred.any():
            parts.append(self._edges(stirred, weight.before[stirred], flow.before[stirred]))
            around.append(circulation.by_step(stirred))
        if changed.any():
            parts.append(
                self._edges(changed, weight.by_step(changed), np.nan_to_num(flow.by_step(changed), copy=False))
            )
            around.append(circulation.by_step(changed))
        return Steps(Layers(len(self._starts) - 1, lanes, parts), around, triangles)

    def _edges(self, chosen: np.ndarray, weight: np.ndarray, flow: np.ndarray) -> Edges:
        return Edges.from_starts(_starts_among(chosen, self._own_starts), self._heads[self._own][chosen], weight, flow)

    def _own_part(self, change: Change) -> Change:
        own = slice(*np.searchsorted(change.edges, np.array([self._own.start, self._own.stop], Index)))
        return Change(change.edges[own] - Index(self._own.start), change.weight[own], change.flow[own])

    def _change_flows(self, change: Change) -> np.ndarray:
        """Gives this rank's edges whose circulation has changed."""
        stirred = np.zeros(len(self._circulation), bool)
        ends = np.searchsorted(self._starts, change.edges, side="right") - 1, self._heads[change.edges]
        self._triangles += change_flows(
            self._neighbours, *ends, change.edges, change.flow, self._flow, self._own.start, self._circulation, stirred
        )
        return np.flatnonzero(stirred)

    @cached_property
    def _neighbours(self) -> Neighbours:
        return neighbours_of(self._starts, self._heads)


class _Track:
    """A value on each edge: what it was before the steps, and what each step set."""

    def __init__(self, before: np.ndarray, lanes: int) -> None:
        self.before, self._lanes = before, lanes
        self._log: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []

    def record(self, step: int, edges: np.ndarray, values: np.ndarray) -> None:
        from_then_on = (np.arange(self._lanes)[None] >= step).astype(self.before.dtype)
        self._log.append((from_then_on, edges.astype(Index), values.astype(self.before.dtype)))

    def by_step(self, chosen: np.ndarray) -> np.ndarray:
        """A row for each chosen edge, and a column for each step."""
        table = aligned_zeros((int(np.count_nonzero(chosen)), self._lanes), self.before.dtype)
        rows = np.full(len(chosen), NO_EDGE, Index)
        table[:], rows[chosen] = self.before[chosen, None], np.arange(len(table), dtype=Index)
        for entry in self._log:
            _set_lanes(*entry, rows, table, (0,) * self._lanes)
        return table


@compiled
def _starts_among(chosen: np.ndarray, starts: np.ndarray) -> np.ndarray:
    among, count = np.zeros(len(starts), Index), 0
    for tail in range(len(starts) - 1):
        for edge in range(starts[tail], starts[tail + 1]):
            count += chosen[edge]
        among[tail + 1] = count
    return among


@compiled
def _put(values: np.ndarray, edges: np.ndarray, new: np.ndarray) -> None:
    for each, edge in enumerate(edges):  # NumPy would first copy the indices to a wider type
        values[edge] = new[each]


@compiled
def _set_lanes(
    which: np.ndarray, edges: np.ndarray, values: np.ndarray, rows: np.ndarray, table: np.ndarray, width: Width
) -> None:
    lanes = load(which, 0, width)
    for each, edge in enumerate(edges):
        row = rows[edge]
        if row != NO_EDGE:
            store(table, row, if_above(lanes, filled(lanes, 0), filled(lanes, values[each]), load(table, row, width)))
