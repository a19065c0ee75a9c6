"""The complex of pairwise comparisons: items, the pairs that met, and a weight and a flow on each."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hodgerank.compiled import compiled

# Unsigned, so that compiled loops need not test for negative indices.
Index = np.uint32


class Neighbours(NamedTuple):
    """Vertex `i` meets `vertex[starts[i]:starts[i + 1]]` by the same slice of `edge`."""

    starts: np.ndarray
    vertex: np.ndarray
    edge: np.ndarray


@dataclass(frozen=True)
class Complex:
    """Each edge once, from its lower vertex (the tail) to its higher (the head), in order of tail.

    The edges of tail `i` are `starts[i]:starts[i + 1]`. A flow says how much better the head is than the tail.
    Triangles are implied: they are the 3-cliques.
    """

    starts: np.ndarray
    heads: np.ndarray
    weight: np.ndarray
    flow: np.ndarray

    @classmethod
    def from_comparisons(
        cls, vertices: int, a: np.ndarray, b: np.ndarray, flow: np.ndarray, weight: np.ndarray
    ) -> "Complex":
        """Merge comparisons in which `b` is better than `a` by `flow`: weights add, and flows average by weight.

        `a` and `b` must differ and be below `vertices`. Comparisons without weight are left out.

        >>> merged = Complex.from_comparisons(2, np.array([0, 1]), np.array([1, 0]), np.array([4, 1]), np.array([1, 3]))
        >>> merged.weight, merged.flow
        (array([4.]), array([0.25]))
        """
        ends = (np.ascontiguousarray(end, Index) for end in (a, b))
        values = (np.ascontiguousarray(value, float) for value in (flow, weight))
        return cls(*_merge(vertices, *ends, *values))

    @property
    def vertices(self) -> int:
        return len(self.starts) - 1

    @property
    def tails(self) -> np.ndarray:
        return tails_of(self.starts)

    def neighbours(self) -> Neighbours:
        tails = self.tails
        starts, order = group_by(np.concatenate([tails, self.heads]), self.vertices)
        return Neighbours(starts, np.concatenate([self.heads, tails])[order], order % Index(max(len(tails), 1)))


def tails_of(starts: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(starts) - 1, dtype=Index), np.diff(starts))


@compiled
def group_by(keys: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort: the positions of key `k` are `order[starts[k]:starts[k + 1]]`, ascending."""
    starts, order = np.zeros(groups + 2, Index), np.empty(len(keys), Index)
    for key in keys:
        starts[key + 2] += 1
    for group in range(groups):
        starts[group + 2] += starts[group + 1]
    for position in range(len(keys)):
        order[starts[keys[position] + 1]] = position
        starts[keys[position] + 1] += 1
    return starts[:-1], order


@compiled
def unite(leaders: np.ndarray, one: Index, other: Index) -> bool:
    """Join two sets, if they differ, by Rem's method. A set's least member is its own leader; others lead to it."""
    while leaders[one] != leaders[other]:
        if leaders[one] < leaders[other]:
            one, other = other, one
        above, leaders[one] = leaders[one], leaders[other]
        if above == one:
            return True
        one = above
    return False


@compiled
def _merge(
    vertices: int, a: np.ndarray, b: np.ndarray, flow: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    starts, order = group_by(np.minimum(a, b), vertices)
    heads, weights, flows = np.empty(len(a), Index), np.empty(len(a)), np.empty(len(a))
    edge_to = np.full(vertices, -1, np.int32)
    edges = 0
    for tail in range(vertices):
        comparisons = order[starts[tail] : starts[tail + 1]]
        starts[tail] = edges
        for each in comparisons:
            if weight[each] > 0:
                head, oriented = (b[each], flow[each]) if a[each] == tail else (a[each], -flow[each])
                if edge_to[head] < starts[tail]:
                    edge_to[head], heads[edges], weights[edges], flows[edges] = edges, head, 0.0, 0.0
                    edges += 1
                edge = edge_to[head]
                weights[edge] += weight[each]
                flows[edge] += (oriented - flows[edge]) * (weight[each] / weights[edge])
    starts[vertices] = edges
    return starts, heads[:edges], weights[:edges], flows[:edges]
