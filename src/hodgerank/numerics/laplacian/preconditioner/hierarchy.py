"""Choose the clusters that get a coarse correction or an unknown of their own.

Jacobi's method barely sees a cluster whose cut is small beside the weight inside it: the cluster
can be far off while every residual is tiny. So a *weak* cluster adds a coarse term to the
preconditioner, which shifts it as one. A *floating* cluster has so small a cut that rounding inside
it would swamp the flux across it, so it gets an unknown of its own, its offset, whose equation has
only the cut edges. Components and floating clusters are each grounded at one unknown, which makes
the system positive definite without changing any difference of scores.
"""

from dataclasses import dataclass

import numpy as np

from hodgerank.numerics.jit.arrays import Index
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.laplacian.preconditioner.clusters import Clusters
from hodgerank.numerics.laplacian.preconditioner.groups import Groups

WEAK = 0.85  # a cluster's cut, as a fraction of the summed cuts of its parts
DAMPING = 0.5  # the terms of nested clusters overlap
FLOATING = 1e-4  # as a fraction of its volume, the summed degrees of its unknowns
# As a fraction of the smallest cut above the grounded unknown. Any stiffer, and it would distort
# those clusters' terms.
GROUND = 0.03
PLAIN, CORRECTED, OFFSET, COMPONENT = range(4)


@dataclass(frozen=True)
class Hierarchy:
    """The unknowns are the vertices of all graphs, then the offsets.

    Term 0 and floating cluster 0 stand for none.
    """

    degree: np.ndarray
    floating_cut: np.ndarray
    """The diagonal of the system is `degree` followed by this."""
    group_of: np.ndarray
    group_scale: np.ndarray
    """For each group of each graph, the scale of its own correction: zero unless it is weak."""
    term_of: np.ndarray
    """For each group of each graph, and then each offset, the term of the smallest other cluster
    that contains it."""
    term_parent: np.ndarray
    term_scale: np.ndarray
    grounded: np.ndarray
    ground_weight: np.ndarray
    floating_of: np.ndarray
    """For each group of each graph, the smallest floating cluster that contains it. Cluster `h` has
    the offset `h - 1`."""
    floating_parent: np.ndarray
    component_of: np.ndarray
    """For each group of each graph, a label unique to its component, or 0 if it has no edge."""


def build_hierarchy(groups: Groups, clusters: Clusters) -> Hierarchy:
    cut, parent = clusters
    kind, scale, anchor, support = _classify(cut, parent, groups.degree, groups.group_of)

    def nearest(chosen: np.ndarray) -> np.ndarray:
        """Return each node's nearest chosen ancestor, or itself, numbering the chosen from 1."""
        return _inherit((np.cumsum(chosen, dtype=Index) * chosen), parent)

    def by_group(values: np.ndarray) -> np.ndarray:
        return values[1:].reshape(-1, groups.degree.shape[1])[: len(groups.complete)]

    weak_groups = by_group(kind) == CORRECTED
    by_group(kind)[weak_groups] = PLAIN
    terms = np.flatnonzero(kind > PLAIN)
    floating = np.flatnonzero(kind == OFFSET)
    grounded = np.flatnonzero(kind >= OFFSET)
    anchor = anchor[grounded]
    support = support[grounded]
    term_at = nearest(kind > PLAIN)
    floating_at = nearest(kind == OFFSET)
    return Hierarchy(
        degree=groups.degree.ravel(),
        floating_cut=cut[floating],
        group_of=groups.group_of,
        group_scale=by_group(scale) * weak_groups,
        term_of=np.append(by_group(term_at), term_at[parent[floating]]),
        term_parent=np.insert(term_at[parent[terms]] * (kind[terms] == CORRECTED), 0, 0),
        term_scale=np.insert(scale[terms], 0, 0),
        grounded=anchor,
        ground_weight=GROUND * support,
        floating_of=by_group(floating_at),
        floating_parent=np.insert(floating_at[parent[floating]], 0, 0),
        component_of=by_group(nearest(kind == COMPONENT)),
    )


@compiled
def _classify(
    cut: np.ndarray, parent: np.ndarray, degree: np.ndarray, group_of: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Return each cluster's kind and scale, and the unknown to ground it at, with its support."""
    nodes = len(cut)
    batch_size = degree.shape[1]
    unknowns = degree.size
    kind = np.zeros(nodes, np.int8)
    anchor = np.zeros(nodes, Index)
    volume = np.zeros_like(cut)
    support = np.zeros_like(cut)
    for vertex, group in enumerate(group_of):
        for lane in range(batch_size):
            first = np.uint64(1 + group * batch_size + lane)
            volume[first] += degree[vertex, lane]
            anchor[first] = (
                vertex * batch_size + lane
                if degree[vertex, lane] > support[first]
                else anchor[first]
            )
            support[first] = max(support[first], degree[vertex, lane])
    parts = volume.copy()
    scale = volume  # a node's scale takes the place of its volume
    for node in range(1, nodes):
        # These pass to the parent. They start as the values for a single unknown.
        own_parts = own_volume = own_support = cut[node]
        if cut[node] < FLOATING * volume[node]:
            kind[node] = OFFSET if cut[node] > 0 else COMPONENT
            scale[node] = 1 / (GROUND * support[node] + cut[node])
            own_anchor = unknowns
            unknowns += cut[node] > 0
        else:
            own_volume = volume[node]
            own_support = min(support[node], cut[node])
            own_anchor = anchor[node]
            if cut[node] < WEAK * parts[node]:
                kind[node] = CORRECTED
                scale[node] = DAMPING * (1 / cut[node] - 1 / parts[node])
            else:
                own_parts = parts[node]
        up = parent[node]
        parts[up] += own_parts
        volume[up] += own_volume
        if own_support > support[up]:
            support[up] = own_support
            anchor[up] = own_anchor
    return kind, scale, anchor, support


@compiled
def _inherit(labels: np.ndarray, parent: np.ndarray) -> np.ndarray:
    """Give each node that has no label that of its parent."""
    for node in range(len(parent) - 1, 0, -1):
        labels[node] = labels[node] or labels[parent[node]]
    return labels
