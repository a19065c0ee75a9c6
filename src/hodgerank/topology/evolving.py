"""A complex in which a few edges change at each step, with its circulations kept up to date."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from hodgerank.compiled import compiled
from hodgerank.lanes import Width, aligned_zeros, filled, if_above, load, store
from hodgerank.solvers.seam import Solver
from hodgerank.topology.complex import Index
from hodgerank.topology.layers import Edges, Layers, share_of
from hodgerank.topology.triangles import NO_EDGE, circulations

# What some steps do to an edge. A stirred one keeps its weight and flow, but a triangle on it changes.
ABSENT, STEADY, STIRRED, CHANGED = range(4)
Log = list[tuple[int, np.ndarray, np.ndarray]]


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
    """`starts` and `heads` list every edge that will ever be present, and `first` those present at the start.

    Every rank knows all flows, which it needs to find triangles, but holds weights and circulations for its share only.
    """

    def __init__(
        self, starts: np.ndarray, heads: np.ndarray, first: Change, precision: DTypeLike, solver: Solver
    ) -> None:
        self._starts, self._heads = starts, heads
        self._own_starts, self._own = share_of(starts, solver)
        self._flow, self._weight = np.full(len(heads), np.nan), np.zeros(self._own_starts[-1], precision)
        self._flow[first.edges] = first.flow
        edges, weight, _ = self._own_part(first)
        self._weight[edges] = weight
        circulation, self._triangles = circulations(starts, heads, self._flow, solver)
        self._circulation = circulation[self._own].copy()

    def advance(self, changes: Iterable[Change | None], lanes: int) -> Steps:
        """Take up to `lanes` steps; None changes nothing."""
        # For each of weight, flow and circulation: where it starts, and what each step sets on which edges.
        before = [
            values.astype(self._weight.dtype) for values in (self._weight, self._flow[self._own], self._circulation)
        ]
        logs: list[Log] = [[], [], []]
        kind, triangles = np.where(self._weight > 0, np.int8(STEADY), np.int8(ABSENT)), []
        for step, change in enumerate(changes):
            if change is not None:
                stirred = self._change_flows(change)
                edges, weight, flow = self._own_part(change)
                self._weight[edges] = weight
                kind[stirred], kind[edges] = np.maximum(kind[stirred], STIRRED), CHANGED
                logs[0].append((step, edges, weight))
                logs[1].append((step, edges, flow))
                logs[2].append((step, stirred, self._circulation[stirred].astype(self._weight.dtype)))
            triangles.append(self._triangles)

        parts, circulation = [], []
        for each, varying in ((STEADY, ()), (STIRRED, (2,)), (CHANGED, (0, 1, 2))):
            edges = np.flatnonzero(kind == each)
            if len(edges) or each == STEADY:
                weight, flow, around = (
                    _replay(before[field], logs[field], edges, lanes) if field in varying else before[field][edges]
                    for field in range(3)
                )
                flow[np.isnan(flow)] = 0
                starts = np.searchsorted(edges, self._own_starts)
                parts.append(Edges.from_starts(starts, self._heads[self._own][edges], weight, flow))
                circulation.append(around)
        return Steps(Layers(len(self._starts) - 1, lanes, parts), circulation, triangles)

    def _own_part(self, change: Change) -> Change:
        own = slice(*np.searchsorted(change.edges, np.array([self._own.start, self._own.stop], Index)))
        return Change(change.edges[own] - Index(self._own.start), change.weight[own], change.flow[own])

    def _change_flows(self, change: Change) -> np.ndarray:
        """Gives this rank's edges whose circulation has changed."""
        stirred = np.zeros(len(self._circulation), bool)
        tails = np.searchsorted(self._starts, change.edges, side="right") - 1
        self._triangles += _change_flows(
            *self._neighbours, tails, self._heads, change, self._flow, self._own.start, self._circulation, stirred
        )
        return np.flatnonzero(stirred).astype(Index)

    @cached_property
    def _neighbours(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return _both_ways(self._starts, self._heads)


def _replay(before: np.ndarray, log: Log, edges: np.ndarray, lanes: int) -> np.ndarray:
    """The values on `edges` after each step."""
    table, rows = aligned_zeros((len(edges), lanes), before.dtype), np.full(len(before), NO_EDGE, Index)
    table[:], rows[edges] = before[edges, None], np.arange(len(edges))
    for step, changed, values in log:
        _set_from(step, rows, changed, values, table, (0,) * lanes)
    return table


@compiled
def _both_ways(starts: np.ndarray, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each vertex's neighbours on either side, and the edge to each."""
    vertices = len(starts) - 1
    bounds = np.zeros(vertices + 2, Index)
    for head in heads:
        bounds[head + 2] += 1
    for vertex in range(vertices):
        bounds[vertex + 2] += bounds[vertex + 1] + starts[vertex + 1] - starts[vertex]
    neighbours, edges = np.empty(2 * len(heads), Index), np.empty(2 * len(heads), Index)
    for tail in range(vertices):
        for edge in range(starts[tail], starts[tail + 1]):
            for one, other in ((Index(tail), heads[edge]), (heads[edge], Index(tail))):
                neighbours[bounds[one + 1]], edges[bounds[one + 1]] = other, edge
                bounds[one + 1] += 1
    return bounds[:-1], neighbours, edges


@compiled
def _set_from(
    step: int, rows: np.ndarray, edges: np.ndarray, values: np.ndarray, table: np.ndarray, width: Width
) -> None:
    later = load((np.arange(len(width)) >= step).astype(table.dtype).reshape(1, -1), 0, width)
    for each, edge in enumerate(edges):
        row = rows[edge]
        if row != NO_EDGE:
            store(table, row, if_above(later, filled(later, 0), filled(later, values[each]), load(table, row, width)))


@compiled
def _change_flows(
    bounds: np.ndarray,
    neighbours: np.ndarray,
    edges: np.ndarray,
    tails: np.ndarray,
    heads: np.ndarray,
    change: Change,
    flow: np.ndarray,
    first_own: int,
    circulation: np.ndarray,
    stirred: np.ndarray,
) -> int:
    """Change the edges uv one at a time, and with each its triangles uvw. Gives the change in their number."""
    edge_to, closing = np.full(len(bounds) - 1, NO_EDGE, Index), np.empty(len(bounds), Index)
    gained = 0
    for each, uv in enumerate(change.edges):
        u, v = tails[each], heads[uv]
        if each == 0 or tails[each - 1] != u:
            for at in range(bounds[u], bounds[u + 1]):
                edge_to[neighbours[at]] = edges[at]
        found = np.uint64(0)
        for at in range(bounds[v], bounds[v + 1]):
            closing[found] = at
            found += np.uint64(edge_to[neighbours[at]] != NO_EDGE)
        old, new = flow[uv], change.flow[each]
        flow[uv] = new
        for at in closing[:found]:
            w, vw = neighbours[at], edges[at]
            uw, along_vw, along_uw = edge_to[w], 1.0 if v < w else -1.0, -1.0 if u < w else 1.0
            rest = along_vw * flow[vw] + along_uw * flow[uw]
            if np.isnan(rest):
                continue
            gained += int(np.isnan(old)) - int(np.isnan(new))
            difference = (0.0 if np.isnan(new) else new + rest) - (0.0 if np.isnan(old) else old + rest)
            for edge, along in ((uv, 1.0), (vw, along_vw), (uw, along_uw)):
                own = edge - first_own
                if 0 <= own < len(circulation):
                    circulation[own] += along * difference
                    stirred[own] = True
        if each == len(tails) - 1 or tails[each + 1] != u:
            for at in range(bounds[u], bounds[u + 1]):
                edge_to[neighbours[at]] = NO_EDGE
    return gained
