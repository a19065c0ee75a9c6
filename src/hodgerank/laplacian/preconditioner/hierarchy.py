"""Which clusters the solve must treat as one body, and how.

Jacobi's method barely sees a cluster whose cut is small beside the weight inside it: the cluster can be far off while
every residual is tiny. So a *weak* cluster adds a term to the preconditioner, which moves it whole. A *hanging* one has
so small a cut that rounding in the forces inside it would drown the force across it, so it gets an unknown of its own,
its offset, whose equation holds only the cut edges. Components and hanging clusters are each tied to the ground at one
unknown, which makes the system definite without changing any difference of scores.
"""

from dataclasses import dataclass

import numpy as np

from hodgerank.jit.decorator import compiled
from hodgerank.laplacian.preconditioner.clusters import Clusters
from hodgerank.laplacian.preconditioner.groups import Groups
from hodgerank.topology.complex import Index

WEAK = 0.9  # of the summed cuts of its parts
DAMPING = 0.6  # the terms of nested clusters overlap
LOOSE = 0.2  # of the summed cuts of its unknowns
HANGING = 1e-4  # of the summed cuts of its unknowns
GROUND = 0.03  # of the smallest cut above the grounded unknown: any stiffer, and it would distort those clusters' terms
PLAIN, MOVED, OFFSET, COMPONENT = range(4)


@dataclass(frozen=True)
class Hierarchy:
    """The unknowns are the vertices of all layers, then the offsets. Term 0 and hanging cluster 0 stand for none."""

    diagonal: np.ndarray
    group_of: np.ndarray
    groups: int
    term_of: np.ndarray
    """For each group of each layer, and then each offset, the smallest term that holds it."""
    term_parent: np.ndarray
    term_scale: np.ndarray
    grounded: np.ndarray
    ground_weight: np.ndarray
    hanging_of: np.ndarray
    """For each vertex, the smallest hanging cluster that holds it. Cluster `h` has offset `h - 1`."""
    hanging_parent: np.ndarray
    component_of: np.ndarray
    """For each vertex, a label that is unique to its component and layer; 0 on no edge."""
    loose: float
    """How many clusters of a layer are loosely attached, on average."""


def build_hierarchy(groups: Groups, clusters: Clusters) -> Hierarchy:
    # Here nodes are numbered from 1, so that 0 can stand for none.
    cut, above = np.insert(clusters.cut, 0, 0), np.insert(clusters.parent + 1, 0, 0).astype(Index)
    kind, scale, anchor, ground_weight, volume = _classify(cut, above, groups.degree, groups.group_of)

    def nearest(chosen: np.ndarray) -> np.ndarray:
        """For each node, the number of the nearest chosen one at or above it, counting them from 1."""
        return _inherit((np.cumsum(chosen, dtype=Index) * chosen), above)

    def by_vertex(values: np.ndarray) -> np.ndarray:
        return values[1:].reshape(-1, groups.degree.shape[1]).take(groups.group_of, axis=0).ravel()

    terms, hanging, tied = map(np.flatnonzero, (kind > PLAIN, kind == OFFSET, kind >= OFFSET))
    term_at, hanging_at = nearest(kind > PLAIN), nearest(kind == OFFSET)
    return Hierarchy(
        diagonal=np.append(groups.degree, cut[hanging].astype(groups.degree.dtype)),
        group_of=groups.group_of,
        groups=len(groups.settled),
        term_of=np.append(term_at[1 : 1 + len(groups.settled) * groups.degree.shape[1]], term_at[above[hanging]]),
        term_parent=np.insert(term_at[above[terms]] * (kind[terms] == MOVED), 0, 0),
        term_scale=np.insert(scale[terms], 0, 0),
        grounded=anchor[tied],
        ground_weight=ground_weight[tied],
        hanging_of=by_vertex(hanging_at) if len(hanging) else np.zeros(groups.degree.size, Index),
        hanging_parent=np.insert(hanging_at[above[hanging]], 0, 0),
        component_of=by_vertex(nearest(kind == COMPONENT)),
        loose=np.count_nonzero((cut > 0) & (cut < LOOSE * volume)) / groups.degree.shape[1],
    )


@compiled
def _classify(cut: np.ndarray, above: np.ndarray, degree: np.ndarray, group_of: np.ndarray) -> tuple[np.ndarray, ...]:
    """From the vertices up, each cluster's kind, its term's scale, where and how to ground it, and its volume."""
    nodes, count, unknowns = len(cut), degree.shape[1], degree.size
    kind, anchor = np.zeros(nodes, np.int8), np.zeros(nodes, np.int64)
    volume, support, scale, ground_weight = np.zeros(nodes), np.zeros(nodes), np.zeros(nodes), np.zeros(nodes)
    for vertex, group in enumerate(group_of):
        for layer in range(count):
            first = np.uint64(1 + group * count + layer)
            volume[first] += degree[vertex, layer]
            anchor[first] = vertex * count + layer if degree[vertex, layer] > support[first] else anchor[first]
            support[first] = max(support[first], degree[vertex, layer])
    parts = volume.copy()
    for node in range(1, nodes):
        # What this node passes to its parent; as they stand, those of a single unknown.
        own_parts = own_volume = own_support = cut[node]
        if cut[node] < HANGING * volume[node]:
            ground_weight[node] = GROUND * support[node]
            kind[node], scale[node] = OFFSET if cut[node] > 0 else COMPONENT, 1 / (ground_weight[node] + cut[node])
            own_anchor = unknowns
            unknowns += cut[node] > 0
        else:
            own_volume, own_support, own_anchor = volume[node], min(support[node], cut[node]), anchor[node]
            if cut[node] < WEAK * parts[node]:
                kind[node], scale[node] = MOVED, DAMPING * (1 / cut[node] - 1 / parts[node])
            else:
                own_parts = parts[node]
        up = above[node]
        parts[up] += own_parts
        volume[up] += own_volume
        if own_support > support[up]:
            support[up], anchor[up] = own_support, own_anchor
    return kind, scale, anchor, ground_weight, volume


@compiled
def _inherit(labels: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Give each node that has no label that of its parent."""
    for node in range(len(above) - 1, 0, -1):
        labels[node] = labels[node] or labels[above[node]]
    return labels
