"""The equations of the floating clusters' offsets, built from their cut edges alone."""

import numpy as np
import scipy.sparse as sp

from hodgerank.numerics.jit.arrays import take, unique_rows
from hodgerank.numerics.laplacian.batched_graph import BatchedGraph, Edges
from hodgerank.numerics.laplacian.preconditioner.hierarchy import Hierarchy


class Offsets:
    """A vertex's score is its own unknown plus the offsets of the floating clusters around it."""

    def __init__(self, graph: BatchedGraph, hierarchy: Hierarchy) -> None:
        floating_of = hierarchy.floating_of[hierarchy.group_of]
        self._floating_of = floating_of.ravel()
        self._ancestors = _ancestors(hierarchy.floating_parent)
        # An edge can be cut only if its ends lie in different clusters in some graph.
        _, label_of_group = unique_rows(hierarchy.floating_of)
        label = take(label_of_group, hierarchy.group_of)
        cuts = [_cut_edges(edges, floating_of, label) for edges in graph.blocks]
        tail, head, weight, self._flow = map(np.concatenate, zip(*cuts, strict=True))
        vertices = sp.eye_array(len(self._floating_of), format="csr")
        self._gradient = vertices[head] - vertices[tail]
        around_head = self._ancestors[self._floating_of[head]]
        around_tail = self._ancestors[self._floating_of[tail]]
        crossing = around_head - around_tail
        self._divergence = (sp.diags_array(weight) @ crossing).T.tocsr()
        mixed = self._divergence @ self._gradient
        among_offsets = self._divergence @ crossing
        self.coupling = sp.block_array([[None, mixed.T], [mixed, among_offsets]], format="coo")
        """The entries that this rank's cut edges add to the Laplacian."""

    def residual(self, scores: np.ndarray) -> np.ndarray:
        """Return the residual of each offset's equation, summed over this rank's cut edges."""
        return self._divergence @ (self._flow - self._gradient @ scores)

    def prolong(self, offsets: np.ndarray) -> np.ndarray:
        """Return the amount that the offsets add to each vertex's score."""
        return (self._ancestors @ offsets)[self._floating_of]


def _cut_edges(edges: Edges, floating_of: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the ends (as unknowns), weight and flow of each edge out of a floating cluster."""
    batch_size = floating_of.shape[1]
    tails = np.repeat(edges.tails, np.diff(edges.starts))
    candidates = np.flatnonzero(take(label, tails) != take(label, edges.heads))
    tails = tails[candidates].astype(int)
    heads = edges.heads[candidates].astype(int)
    shape = (batch_size, len(candidates))
    weight = np.broadcast_to(edges.weight[candidates].T, shape).T
    flow = np.broadcast_to(edges.flow[candidates].T, shape).T
    cut = np.nonzero((floating_of[tails] != floating_of[heads]) & (weight > 0))
    edge, lane = cut
    return (
        tails[edge] * batch_size + lane,
        heads[edge] * batch_size + lane,
        weight[cut].astype(float),
        flow[cut].astype(float),
    )


def _ancestors(parent: np.ndarray) -> sp.csr_array:
    """Return a row for each floating cluster, with ones at its own offset and its ancestors'."""
    offsets = sp.eye_array(len(parent), len(parent) - 1, k=-1, format="csr")
    ancestors = offsets
    ancestor = parent
    while ancestor.any():
        ancestors = ancestors + offsets[ancestor]
        ancestor = parent[ancestor]
    return ancestors
