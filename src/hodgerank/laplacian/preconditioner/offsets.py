"""The equations of the hanging clusters' offsets, built from their cut edges alone."""

import numpy as np
import scipy.sparse as sp

from hodgerank.laplacian.batched_graph import Edges, Layers
from hodgerank.laplacian.preconditioner.hierarchy import Hierarchy


class Offsets:
    """A vertex's score is its own unknown plus the offsets of the hanging clusters that hold it."""

    def __init__(self, layers: Layers, hierarchy: Hierarchy) -> None:
        self._hanging_of, self._holders = hierarchy.hanging_of, _holders(hierarchy.hanging_parent)
        cuts = [_cut_edges(edges, hierarchy.hanging_of.reshape(layers.shape)) for edges in layers.parts]
        tail, head, weight, self._flow = map(np.concatenate, zip(*cuts, strict=True))
        vertices = sp.eye_array(len(self._hanging_of), format="csr")
        self._gradient = vertices[head] - vertices[tail]
        crossing = self._holders[self._hanging_of[head]] - self._holders[self._hanging_of[tail]]
        self._force = (sp.diags_array(weight) @ crossing).T.tocsr()
        mixed = self._force @ self._gradient
        self.coupling = sp.block_array([[None, mixed.T], [mixed, self._force @ crossing]], format="coo")
        """What this rank's cut edges add to the Laplacian."""

    def forces(self, scores: np.ndarray) -> np.ndarray:
        """The net force that this rank's cut edges put on each hanging cluster."""
        return self._force @ (self._flow - self._gradient @ scores)

    def spread(self, offsets: np.ndarray) -> np.ndarray:
        """What the offsets add to each vertex's score."""
        return (self._holders @ offsets)[self._hanging_of]


def _cut_edges(edges: Edges, hanging_of: np.ndarray) -> tuple[np.ndarray, ...]:
    """The tail and head, as unknowns, and the weight and flow of each edge that leaves a hanging cluster."""
    count, tails = hanging_of.shape[1], np.repeat(edges.tails, np.diff(edges.starts))
    hangs = hanging_of.any(axis=1)
    near = np.flatnonzero(hangs[tails] | hangs[edges.heads])
    tails, heads = tails[near].astype(int), edges.heads[near].astype(int)
    weight, flow = (np.broadcast_to(values[near].T, (count, len(near))).T for values in (edges.weight, edges.flow))
    edge, layer = cut = np.nonzero((hanging_of[tails] != hanging_of[heads]) & (weight > 0))
    return tails[edge] * count + layer, heads[edge] * count + layer, weight[cut].astype(float), flow[cut].astype(float)


def _holders(parent: np.ndarray) -> sp.csr_array:
    """A row for each hanging cluster, with ones at its own offset and its ancestors'."""
    offsets = sp.eye_array(len(parent), len(parent) - 1, k=-1, format="csr")
    holders, ancestor = offsets, parent
    while ancestor.any():
        holders, ancestor = holders + offsets[ancestor], parent[ancestor]
    return holders
