"""A hierarchy of clusters for each layer, by Borůvka's method: every cluster joins across its heaviest cut edge.

A group that hangs on light edges is therefore whole before it joins the rest, and the top clusters are the connected
components. Node `c * layers + k` belongs to layer `k`; the first nodes are the vertices, and parents follow children.
"""

from dataclasses import dataclass

import numpy as np

from hodgerank.compiled import compiled
from hodgerank.lanes import Width, aligned_zeros, filled, if_above, if_same, load, store
from hodgerank.prefetch import AHEAD, prefetch, upcoming
from hodgerank.solvers.seam import Solver
from hodgerank.topology.complex import Index, unite
from hodgerank.topology.layers import Edges, Layers

# What a pass keeps for each vertex, side by side so that an edge touches few cache lines.
CLUSTER, CUT, HEAVIEST, ACROSS = FIELDS = range(4)


@dataclass(frozen=True)
class Clusters:
    cut: np.ndarray
    """The weight of the edges that leave each node. It is summed from those edges alone, so it is accurate."""
    parent: np.ndarray
    """-1 where the cut is zero."""


def find_clusters(layers: Layers, solver: Solver) -> Clusters:
    vertices, count = layers.shape
    state = aligned_zeros((vertices, len(FIELDS), count), layers.precision)
    state[:, CLUSTER] = np.arange(vertices)[:, None]
    cuts, parents, clusters, nodes = [], [], vertices, 0
    while clusters:
        cut, choice = np.zeros(clusters * count), np.zeros(clusters * count, np.int64)
        if clusters > 1:
            for edges in layers.parts:
                _survey_edges(edges, state, layers.width)
            _collect(state, cut, choice, layers.width)
        parent = np.full(len(cut), -1, np.int32)
        nodes += len(cut)
        clusters = _join(solver.sum(cut), solver.max(choice), parent, nodes, state, layers.width)
        cuts.append(cut)
        parents.append(parent)
    return Clusters(np.concatenate([np.zeros(0), *cuts]), np.concatenate([np.zeros(0, np.int32), *parents]))


@compiled
def _survey_edges(edges: Edges, state: np.ndarray, width: Width) -> None:
    """For each vertex, sum the edges that leave its cluster, and find the heaviest and the cluster across it."""
    for row, tail in enumerate(edges.tails):
        at = 4 * np.int64(tail)
        own, cut = load(state, at + CLUSTER, width), load(state, at + CUT, width)
        heaviest, across = load(state, at + HEAVIEST, width), load(state, at + ACROSS, width)
        # Break ties at random, or a chain of equal weights would become one cluster in one step.
        zero, jitter = filled(own, 0), filled(own, 1 + (at * 2654435761 >> 12 & 4095) / 2**20)
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            prefetch(state, upcoming(edges.heads, edge + AHEAD), width + width + width + width)
            head = 4 * np.int64(edges.heads[edge])
            other = load(state, head + CLUSTER, width)
            w = if_same(own, other, zero, load(edges.weight, edge, width))
            cut = cut + w
            store(state, head + CUT, load(state, head + CUT, width) + w)
            w, rival = w * jitter, load(state, head + HEAVIEST, width)
            across, heaviest = if_above(w, heaviest, other, across), if_above(w, heaviest, w, heaviest)
            store(state, head + ACROSS, if_above(w, rival, own, load(state, head + ACROSS, width)))
            store(state, head + HEAVIEST, if_above(w, rival, w, rival))
        store(state, at + CUT, cut)
        store(state, at + HEAVIEST, heaviest)
        store(state, at + ACROSS, across)


@compiled
def _collect(state: np.ndarray, cut: np.ndarray, choice: np.ndarray, width: Width) -> None:
    """Pool the vertices of each cluster. A choice has a weight's leading bits over a cluster, so `max` picks one."""
    for vertex in range(len(state)):
        for layer in range(len(width)):
            if state[vertex, CUT, layer] > 0:
                node = np.uint64(np.int64(state[vertex, CLUSTER, layer]) * len(width) + layer)
                cut[node] += state[vertex, CUT, layer]
                leading = np.float64(state[vertex, HEAVIEST, layer]).view(np.int64) >> 31 << 31
                choice[node] = max(choice[node], leading | np.int64(state[vertex, ACROSS, layer]))


@compiled
def _join(cut: np.ndarray, choice: np.ndarray, parent: np.ndarray, first: int, state: np.ndarray, width: Width) -> int:
    """Join each cluster with its choice, into nodes numbered from `first`. Gives the most clusters in any layer."""
    count = len(width)
    leaders, joined = np.empty(len(cut), Index), np.zeros(count, np.int64)
    for node in range(len(cut)):
        leaders[node] = node
    for node in range(len(cut)):
        if cut[node] > 0:
            chosen = (choice[node] & 0x7FFFFFFF) * count + node % count
            unite(leaders, Index(node), Index(chosen))
    for node in range(len(cut)):
        if leaders[node] != node:
            parent[node] = parent[leaders[node]]
        elif cut[node] > 0:
            parent[node] = first + joined[node % count] * count + node % count
            joined[node % count] += 1
    for vertex in range(len(state)):
        for layer in range(count):
            state[vertex, CUT, layer] = state[vertex, HEAVIEST, layer] = 0
            cluster = np.int64(state[vertex, CLUSTER, layer])
            if cluster >= 0:  # a finished component's is negative
                state[vertex, CLUSTER, layer] = (parent[np.uint64(cluster * count + layer)] - first) // count
    most = 0
    for layer in range(count):
        most = max(most, joined[layer])
    return most
