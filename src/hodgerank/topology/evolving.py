"""A complex in which a few edges change at each step, with its circulations kept up to date."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from hodgerank.compiled import compiled
from hodgerank.lanes import Width, aligned_zeros, filled, if_above, load, store, widened
from hodgerank.solvers.seam import Solver
from hodgerank.topology.complex import Index
from hodgerank.topology.layers import Layers, share_of
from hodgerank.topology.triangles import NO_EDGE, circulations


class Change(NamedTuple):
    """New values for some edges, in ascending order. An edge that leaves has weight 0 and flow NaN."""

    edges: np.ndarray
    weight: np.ndarray
    flow: np.ndarray


class Steps(NamedTuple):
    """The complex after each of several steps, a layer a step. Spare layers repeat the last."""

    layers: Layers
    circulation: np.ndarray
    triangles: list[int]


class EvolvingComplex:
    """`starts` and `heads` list every edge that will ever be present, and `first` those present at the start.

    Every rank knows all flows, which it needs to find triangles, but holds weights and circulations for its share only.
    """

    def __init__(
        self, starts: np.ndarray, heads: np.ndarray, first: Change, lanes: int, precision: DTypeLike, solver: Solver
    ) -> None:
        self._starts, self._heads = starts, heads
        self._flow = np.full(len(heads), np.nan)
        self._flow[first.edges] = first.flow
        own_starts, self._own = share_of(starts, solver)
        circulation, self._triangles = circulations(starts, heads, self._flow, solver)
        self._circulation = circulation[self._own].copy()
        shape = (len(self._circulation), lanes)
        weight, flow, self._circulation_layers = (aligned_zeros(shape, precision) for _ in range(3))
        self._layers = Layers(own_starts, heads[self._own], weight, flow)
        self._record(first, np.ones(lanes))

    def advance(self, changes: Iterable[Change | None]) -> Steps:
        """Take up to `lanes` steps; None changes nothing. The arrays are reused by the next call."""
        layers, triangles = self._layers, []
        _repeat_latest(layers.weight, layers.flow, self._circulation, self._circulation_layers, layers.width)
        for step, change in enumerate(changes):
            if change is not None:
                later = (np.arange(len(layers.width)) >= step).astype(float)
                self._record(change, later)
                self._triangles += _change_flows(
                    *self._neighbours,
                    np.searchsorted(self._starts, change.edges, side="right") - 1,
                    self._heads[change.edges],
                    change.edges,
                    change.flow,
                    self._flow,
                    self._own.start,
                    self._circulation,
                    self._circulation_layers,
                    later,
                    layers.width,
                )
            triangles.append(self._triangles)
        return Steps(layers, self._circulation_layers, triangles)

    def _record(self, change: Change, later: np.ndarray) -> None:
        _record(*change, self._own.start, self._layers.weight, self._layers.flow, later, self._layers.width)

    @cached_property
    def _neighbours(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return _both_ways(self._starts, self._heads)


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
def _set_later(layered: np.ndarray, edge: int, value: float, later: np.ndarray, width: Width) -> None:
    """Set an edge's value in the layers where `later` is 1."""
    chosen, old = load(later, 0, width), widened(load(layered, edge, width))
    store(layered, edge, if_above(chosen, filled(chosen, 0), filled(old, value), old))


@compiled
def _record(
    edges: np.ndarray,
    new_weight: np.ndarray,
    new_flow: np.ndarray,
    first_own: int,
    weight: np.ndarray,
    flow: np.ndarray,
    later: np.ndarray,
    width: Width,
) -> None:
    for each in range(len(edges)):
        own = edges[each] - first_own
        if 0 <= own < len(weight):
            _set_later(weight, own, new_weight[each], later, width)
            _set_later(flow, own, new_flow[each] if new_weight[each] > 0 else 0.0, later, width)


@compiled
def _repeat_latest(
    weight: np.ndarray, flow: np.ndarray, circulation: np.ndarray, circulation_layers: np.ndarray, width: Width
) -> None:
    for edge in range(len(weight)):
        like = load(weight, edge, width)
        store(weight, edge, filled(like, weight[edge, len(width) - 1]))
        store(flow, edge, filled(like, flow[edge, len(width) - 1]))
        store(circulation_layers, edge, filled(like, circulation[edge]))


@compiled
def _change_flows(
    bounds: np.ndarray,
    neighbours: np.ndarray,
    edges: np.ndarray,
    tails: np.ndarray,
    heads: np.ndarray,
    changed: np.ndarray,
    new_flow: np.ndarray,
    flow: np.ndarray,
    first_own: int,
    circulation: np.ndarray,
    circulation_layers: np.ndarray,
    later: np.ndarray,
    width: Width,
) -> int:
    """Change the edges uv one at a time, and with each its triangles uvw. Gives the change in their number."""
    edge_to, closing = np.full(len(bounds) - 1, NO_EDGE, Index), np.empty(len(bounds), Index)
    gained = 0
    for each in range(len(changed)):
        u, v, uv = tails[each], heads[each], changed[each]
        if each == 0 or tails[each - 1] != u:
            for at in range(bounds[u], bounds[u + 1]):
                edge_to[neighbours[at]] = edges[at]
        found = np.uint64(0)
        for at in range(bounds[v], bounds[v + 1]):
            closing[found] = at
            found += np.uint64(edge_to[neighbours[at]] != NO_EDGE)
        old, new = flow[uv], new_flow[each]
        flow[uv] = new
        for at in closing[:found]:
            w, vw = neighbours[at], edges[at]
            uw, along_vw, along_uw = edge_to[w], 1.0 if v < w else -1.0, -1.0 if u < w else 1.0
            rest = along_vw * flow[vw] + along_uw * flow[uw]
            if np.isnan(rest):
                continue
            gained += np.int64(np.isnan(old)) - np.int64(np.isnan(new))
            difference = (0.0 if np.isnan(new) else new + rest) - (0.0 if np.isnan(old) else old + rest)
            for edge, along in ((uv, 1.0), (vw, along_vw), (uw, along_uw)):
                own = edge - first_own
                if 0 <= own < len(circulation):
                    circulation[own] += along * difference
                    _set_later(circulation_layers, own, circulation[own], later, width)
        if each == len(changed) - 1 or tails[each + 1] != u:
            for at in range(bounds[u], bounds[u + 1]):
                edge_to[neighbours[at]] = NO_EDGE
    return gained
