"""The equations of the hanging clusters' offsets, built from their cut edges alone."""

import numpy as np
import scipy.sparse as sp

from hodgerank.topology.complex import tails_of
from hodgerank.topology.hierarchy import Hierarchy
from hodgerank.topology.layers import Layers


class Offsets:
    """A vertex's score is its own unknown plus the offsets of the hanging clusters that hold it."""

    def __init__(self, layers: Layers, hierarchy: Hierarchy) -> None:
        self._hanging_of, self._holders = hierarchy.hanging_of, _holders(hierarchy.hanging_parent)
        count, hanging = len(layers.width), hierarchy.hanging_of.reshape(layers.shape)
        tails = tails_of(layers.starts)
        edge, layer = np.nonzero((hanging[tails] != hanging[layers.heads]) & (layers.weight > 0))
        tail, head = (ends[edge].astype(int) * count + layer for ends in (tails, layers.heads))
        vertices = sp.eye_array(hanging.size, format="csr")
        self._flow = layers.flow[edge, layer].astype(float)
        self._gradient = vertices[head] - vertices[tail]
        crossing = self._holders[self._hanging_of[head]] - self._holders[self._hanging_of[tail]]
        self._force = (sp.diags_array(layers.weight[edge, layer].astype(float)) @ crossing).T.tocsr()
        mixed = self._force @ self._gradient
        self.coupling = sp.block_array([[None, mixed.T], [mixed, self._force @ crossing]], format="coo")
        """What this rank's cut edges add to the Laplacian."""

    def forces(self, scores: np.ndarray) -> np.ndarray:
        """The net force that this rank's cut edges put on each hanging cluster."""
        return self._force @ (self._flow - self._gradient @ scores)

    def spread(self, offsets: np.ndarray) -> np.ndarray:
        """What the offsets add to each vertex's score."""
        return (self._holders @ offsets)[self._hanging_of]


def _holders(parent: np.ndarray) -> sp.csr_array:
    """A row for each hanging cluster, with ones at its own offset and its ancestors'."""
    offsets = sp.eye_array(len(parent), len(parent) - 1, k=-1, format="csr")
    holders, ancestor = offsets, parent
    while ancestor.any():
        holders, ancestor = holders + offsets[ancestor], parent[ancestor]
    return holders
