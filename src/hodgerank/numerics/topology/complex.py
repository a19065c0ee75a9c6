"""The complex of pairwise comparisons: items, the pairs that met, and their weights and flows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hodgerank.numerics.jit.arrays import Index, group_by
from hodgerank.numerics.jit.decorator import compiled

BUCKETS = 256  # comparisons are sorted in two steps, so that each stays in the cache
_Rows = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # tails, heads, weights and flows


class Neighbours(NamedTuple):
    """Adjacency lists.

    Vertex `i` is joined to `vertex[starts[i]:starts[i + 1]]` by the same slice of `edge`.
    """

    starts: np.ndarray
    vertex: np.ndarray
    edge: np.ndarray


@dataclass(frozen=True)
class Complex:
    """A weighted graph with a flow, in compressed sparse rows.

    Its triangles are its 3-cliques, and are not stored.

    Attributes:
        starts: Shape (vertices + 1,). The edges `starts[i]:starts[i + 1]` have the tail `i`, their
            lower vertex.
        heads: Shape (edges,). Each edge's higher vertex.
        weight, flow: Shape (edges,). A flow says how much better the head is than the tail.
    """

    starts: np.ndarray
    heads: np.ndarray
    weight: np.ndarray
    flow: np.ndarray

    @classmethod
    def from_comparisons(
        cls, vertices: int, a: np.ndarray, b: np.ndarray, flow: np.ndarray, weight: np.ndarray
    ) -> "Complex":
        """Merge comparisons in which `b` is better than `a` by `flow`.

        Weights add, and flows average by weight. The arrays have shape (comparisons,). `a` and `b`
        must differ and be below `vertices`. Comparisons of zero weight are left out.

        >>> a, b = np.array([0, 1]), np.array([1, 0])
        >>> merged = Complex.from_comparisons(2, a, b, np.array([4, 1]), np.array([1, 3]))
        >>> merged.weight, merged.flow
        (array([4.]), array([0.25]))
        """
        a = np.ascontiguousarray(a, Index)
        b = np.ascontiguousarray(b, Index)
        flow = np.ascontiguousarray(flow, float)
        weight = np.ascontiguousarray(weight, float)
        rows = np.empty(len(a), Index), np.empty(len(a), Index), np.empty(len(a)), np.empty(len(a))
        starts = np.empty(vertices + 1, Index)
        shift = (int(vertices) // BUCKETS).bit_length()
        buckets = _distribute(a, b, flow, weight, shift, rows)
        _merge(buckets, shift, rows, starts)
        return cls(starts, *(column[: starts[-1]] for column in rows[1:]))

    @property
    def vertices(self) -> int:
        return len(self.starts) - 1

    @property
    def tails(self) -> np.ndarray:
        return tails_of(self.starts)

    def sorted_edges(self) -> np.ndarray:
        """Return the edges' numbers in order of tail, then head."""
        return np.lexsort((self.heads, self.tails))


def neighbours_of(
    starts: np.ndarray, heads: np.ndarray, wanted: np.ndarray | None = None
) -> Neighbours:
    """Return the adjacency lists, in both directions, of edges that are stored as in `Complex`.

    If a mask `wanted` of shape (vertices,) is given, the other vertices' lists are left empty.
    """
    if wanted is None:
        wanted = np.ones(len(starts) - 1, bool)
    return Neighbours(*_list_neighbours(starts, heads, wanted))


@compiled
def _list_neighbours(
    starts: np.ndarray, heads: np.ndarray, wanted: np.ndarray
) -> tuple[np.ndarray, ...]:
    bounds = np.zeros(len(starts) + 1, Index)
    for head in heads:
        bounds[head + 2] += 1
    for tail in range(len(wanted)):
        degree = bounds[tail + 2] + starts[tail + 1] - starts[tail]
        bounds[tail + 2] = bounds[tail + 1] + wanted[tail] * degree
    spare = bounds[-1]  # takes the unwanted entries, which saves an unpredictable branch
    vertex = np.empty(spare + 1, Index)
    edge = np.empty(spare + 1, Index)
    for tail in range(len(wanted)):
        for each in range(starts[tail], starts[tail + 1]):
            for one, other in ((Index(tail), heads[each]), (heads[each], Index(tail))):
                at = max(bounds[one + 1], Index(spare * (not wanted[one])))
                vertex[at] = other
                edge[at] = each
                bounds[one + 1] += wanted[one]
    return bounds[:-1], vertex[:spare], edge[:spare]


def tails_of(starts: np.ndarray) -> np.ndarray:
    """Expand the row pointers `starts` (rows + 1,) to the row of each of their entries."""
    return np.repeat(np.arange(len(starts) - 1, dtype=Index), np.diff(starts))


@compiled
def _distribute(
    a: np.ndarray, b: np.ndarray, flow: np.ndarray, weight: np.ndarray, shift: int, rows: _Rows
) -> np.ndarray:
    """Orient the comparisons that have weight, and bucket them by `tail >> shift`.

    Return the buckets' starts.
    """
    starts = np.zeros(BUCKETS + 2, np.uint64)
    for each in range(len(a)):
        starts[(min(a[each], b[each]) >> Index(shift)) + Index(2)] += np.uint64(weight[each] > 0)
    for bucket in range(BUCKETS):
        starts[bucket + 2] += starts[bucket + 1]
    tails, heads, weights, flows = rows
    for each in range(len(a)):
        if weight[each] > 0:
            tail = min(a[each], b[each])
            head = max(a[each], b[each])
            bucket = (tail >> Index(shift)) + Index(1)
            at = starts[bucket]
            tails[at] = tail
            heads[at] = head
            weights[at] = weight[each]
            flows[at] = flow[each] * (2 * (a[each] < b[each]) - 1)
            starts[bucket] = at + np.uint64(1)
    return starts[:-1].astype(np.int64)


@compiled
def _merge(buckets: np.ndarray, shift: int, rows: _Rows, starts: np.ndarray) -> None:
    """Sort each bucket by tail, and merge its repeated pairs towards the front of `rows`."""
    tails, heads, weights, flows = rows
    vertices = len(starts) - 1
    edges = 0
    edge_to = np.full(vertices, -1, np.int32)
    for bucket in range((vertices >> shift) + 1):
        own = slice(buckets[bucket], buckets[bucket + 1])
        first = bucket << shift
        own_heads = heads[own].copy()
        own_weights = weights[own].copy()
        own_flows = flows[own].copy()
        own_tails = tails[own]
        for each in range(len(own_tails)):
            own_tails[each] -= first
        within, order = group_by(own_tails, 1 << shift)
        for tail in range(first, min(first + (1 << shift), vertices)):
            starts[tail] = edges
            for at in range(within[tail - first], within[tail - first + 1]):
                head = own_heads[order[at]]
                weight = own_weights[order[at]]
                flow = own_flows[order[at]]
                edge = edge_to[head]
                if edge < starts[tail]:
                    edge_to[head] = edges
                    heads[edges] = head
                    weights[edges] = weight
                    flows[edges] = flow + 0.0
                    edges += 1
                else:
                    weights[edge] += weight
                    flows[edge] += (flow - flows[edge]) * (weight / weights[edge])
    starts[vertices] = edges
