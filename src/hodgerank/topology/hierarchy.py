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
    cut, above = clusters.cut, np.maximum(clusters.parent - np.int32(leaves - 1), 0)  # 0 is none, 1 the first cluster
    kind, scale, anchor, ground_weight = _classify(cut, above, leaves)

    def nearest(chosen: np.ndarray) -> np.ndarray:
        """For each node, the number of its nearest chosen ancestor, counting them from 1."""
        return _inherit((np.cumsum(chosen) * chosen).astype(np.uint32), above)

    terms, hanging, tied = map(np.flatnonzero, (kind > PLAIN, kind == OFFSET, kind >= OFFSET))
    term_above, hanging_above = nearest(kind > PLAIN), nearest(kind == OFFSET)
    return Hierarchy(
        diagonal=np.concatenate([cut[:leaves], cut[hanging + leaves - 1]]),
        term_of=np.concatenate([term_above[:leaves], term_above[hanging + leaves - 1]]),
        term_parent=np.insert(term_above[terms + leaves - 1] * (kind[terms] == MOVED), 0, 0),
        term_scale=np.insert(scale[terms], 0, 0),
        grounded=anchor[tied],
        ground_weight=ground_weight[tied],
        hanging_of=hanging_above[:leaves],
        hanging_parent=np.insert(hanging_above[hanging + leaves - 1], 0, 0),
        component_of=nearest(kind == COMPONENT)[:leaves],
    )


@compiled
def _classify(cut: np.ndarray, above: np.ndarray, leaves: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """From the vertices up, each cluster's kind, its term's scale, and where and how firmly it would be grounded."""
    clusters, unknowns = len(cut) - leaves + 1, leaves
    kind, anchor = np.zeros(clusters, np.int8), np.zeros(clusters, np.int64)
    parts, volume, support = np.zeros(clusters), np.zeros(clusters), np.zeros(clusters)
    scale, ground_weight = np.zeros(clusters), np.zeros(clusters)
    for node in range(len(cut)):
        # What this node passes to its parent; as they stand, those of a single unknown.
        own_parts = own_volume = own_support = cut[node]
        own, own_anchor = node - leaves + 1, node
        if own > 0 and cut[node] < HANGING * volume[own]:
            ground_weight[own] = GROUND * support[own]
            kind[own], scale[own] = OFFSET if cut[node] > 0 else COMPONENT, 1 / (ground_weight[own] + cut[node])
            own_anchor = unknowns
            unknowns += cut[node] > 0
        elif own > 0:
            own_volume, own_support, own_anchor = volume[own], min(support[own], cut[node]), anchor[own]
            if cut[node] < WEAK * parts[own]:
                kind[own], scale[own] = MOVED, DAMPING * (1 / cut[node] - 1 / parts[own])
            else:
                own_parts = parts[own]
        up = np.uint32(above[node])
        parts[up] += own_parts
        volume[up] += own_volume
        if own_support > support[up]:
            support[up], anchor[up] = own_support, own_anchor
    return kind, scale, anchor, ground_weight


@compiled
def _inherit(labels: np.ndarray, above: np.ndarray) -> np.ndarray:
    """For each node, the label of its nearest ancestor that has one."""
    inherited, leaves = np.empty(len(above), np.uint32), len(above) - len(labels) + 1
    for node in range(len(above) - 1, -1, -1):
        inherited[np.uint64(node)] = labels[np.uint32(above[np.uint64(node)])]
        if node >= leaves and labels[node - leaves + 1] == 0:
            labels[node - leaves + 1] = inherited[node]
    return inherited
