"""Which clusters the solve must treat as one body, and how.

Jacobi's method barely sees a cluster whose cut is small beside the weight inside it: the cluster can be far off while
every residual is tiny. So a *weak* cluster adds a term to the preconditioner, which moves it whole. A *hanging* one has
so small a cut that rounding in the forces inside it would drown the force across it, so it gets an unknown of its own,
its offset, whose equation holds only the cut edges. Components and hanging clusters are each tied to the ground at one
unknown, which makes the system definite without changing any difference of scores.
"""

from dataclasses import dataclass

import numpy as np

from hodgerank.compiled import compiled
from hodgerank.topology.clusters import Clusters

WEAK = 0.9  # of the summed cuts of its parts
DAMPING = 0.6  # the terms of nested clusters overlap
HANGING = 1e-4  # of the summed cuts of its unknowns
GROUND = 0.03  # of the smallest cut above the grounded unknown: any stiffer, and it would distort those clusters' terms
PLAIN, MOVED, OFFSET, COMPONENT = range(4)


@dataclass(frozen=True)
class Hierarchy:
    """The unknowns are the vertices of all layers, then the offsets. Term 0 and hanging cluster 0 stand for none."""

    diagonal: np.ndarray
    term_of: np.ndarray
    """For each unknown, the smallest term that holds it."""
    term_parent: np.ndarray
    term_scale: np.ndarray
    grounded: np.ndarray
    ground_weight: np.ndarray
    hanging_of: np.ndarray
    """For each vertex, the smallest hanging cluster that holds it. Cluster `h` has offset `h - 1`."""
    hanging_parent: np.ndarray
    component_of: np.ndarray
    """For each vertex, a label that is unique to its component and layer; 0 on no edge."""


def build_hierarchy(clusters: Clusters, leaves: int) -> Hierarchy:
    cut, parent = clusters.cut, clusters.parent
    kind, scale, grounded, ground_weight = _classify(cut, parent, leaves)
    kind, scale, above = kind[leaves:], scale[leaves:], np.maximum(parent - leaves + 1, 0)

    def nearest(chosen: np.ndarray) -> np.ndarray:
        """For each node, the number of its nearest chosen ancestor, counting them from 1."""
        return _inherit(np.concatenate([[0], np.cumsum(chosen) * chosen]).astype(np.uint32), above[leaves:])[above]

    terms, hanging, tied = (leaves + np.flatnonzero(each) for each in (kind > PLAIN, kind == OFFSET, kind >= OFFSET))
    term_above, hanging_above = nearest(kind > PLAIN), nearest(kind == OFFSET)
    return Hierarchy(
        diagonal=np.concatenate([cut[:leaves], cut[hanging]]),
        term_of=np.concatenate([term_above[:leaves], term_above[hanging]]),
        term_parent=np.insert(term_above[terms] * (kind[terms - leaves] == MOVED), 0, 0),
        term_scale=np.insert(scale[terms - leaves], 0, 0),
        grounded=grounded[tied],
        ground_weight=ground_weight[tied],
        hanging_of=hanging_above[:leaves],
        hanging_parent=np.insert(hanging_above[hanging], 0, 0),
        component_of=nearest(kind == COMPONENT)[:leaves],
    )


@compiled
def _classify(
    cut: np.ndarray, parent: np.ndarray, leaves: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """From the vertices up, each node's kind, the scale of its term, and where and how firmly it would be grounded."""
    nodes, unknowns = len(cut), leaves
    kind, anchor = np.zeros(nodes, np.int8), np.zeros(nodes, np.int64)
    parts, volume, support = np.zeros(nodes), np.zeros(nodes), np.zeros(nodes)
    scale, ground_weight = np.zeros(nodes), np.zeros(nodes)
    for node in range(nodes):
        # What this node passes to its parent; as they stand, those of a single unknown.
        own_parts = own_volume = own_support = cut[node]
        own_anchor = node
        if node >= leaves and cut[node] < HANGING * volume[node]:
            ground_weight[node] = GROUND * support[node]
            kind[node], scale[node] = OFFSET if cut[node] > 0 else COMPONENT, 1 / (ground_weight[node] + cut[node])
            own_anchor = unknowns
            unknowns += cut[node] > 0
        elif node >= leaves:
            own_volume, own_support, own_anchor = volume[node], min(support[node], cut[node]), anchor[node]
            if cut[node] < WEAK * parts[node]:
                kind[node], scale[node] = MOVED, DAMPING * (1 / cut[node] - 1 / parts[node])
            else:
                own_parts = parts[node]
        up = parent[node]
        if up >= 0:
            parts[up] += own_parts
            volume[up] += own_volume
            if own_support > support[up]:
                support[up], anchor[up] = own_support, own_anchor
    return kind, scale, anchor, ground_weight


@compiled
def _inherit(labels: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Give each unlabelled cluster its parent's label. `labels` has one more entry, at its start, for no parent."""
    for cluster in range(len(above), 0, -1):
        if labels[cluster] == 0:
            labels[cluster] = labels[above[cluster - 1]]
    return labels
