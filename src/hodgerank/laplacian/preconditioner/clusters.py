"""A hierarchy of clusters for each layer, by Borůvka's method: every cluster joins across its heaviest cut edge.

Vertices that hang on light edges are therefore one cluster before they join the rest, and the top clusters are the
components. Node `c * layers + k` belongs to layer `k`; the first nodes are the groups, and parents follow children.
"""

from dataclasses import dataclass

import numpy as np

from hodgerank.jit.decorator import compiled
from hodgerank.jit.prefetch import AHEAD, prefetch, upcoming
from hodgerank.jit.simd import Width, aligned_zeros, filled, if_above, if_same, load, store
from hodgerank.laplacian.batched_graph import Edges, Layers
from hodgerank.laplacian.preconditioner.groups import Groups, choice_of, chosen_by, tie_breaker
from hodgerank.solvers.interface import Solver
from hodgerank.topology.complex import Index, take, unite

# What a pass keeps for each group, side by side so that an edge touches few cache lines.
CLUSTER, CUT, HEAVIEST, ACROSS = FIELDS = range(4)


@dataclass(frozen=True)
class Clusters:
    cut: np.ndarray
    """The weight of the edges that leave each node. It is summed from those edges alone, so it is accurate."""
    parent: np.ndarray
    """-1 where the cut is zero."""


def find_clusters(layers: Layers, groups: Groups, solver: Solver) -> Clusters:
    count, clusters = layers.count, len(groups.settled)
    state = aligned_zeros((clusters, len(FIELDS), count), layers.precision)
    state[:, CLUSTER] = np.arange(clusters)[:, None]
    parts = [
        edges._replace(tails=groups.group_of[edges.tails], heads=take(groups.group_of, edges.heads))
        for edges in layers.parts
    ]
    cuts, parents, nodes = [], [], 0
    while clusters:
        cut, choice = np.zeros(clusters * count), np.zeros(clusters * count, np.int64)
        if clusters > 1:
            for edges in parts:
                _survey_edges(edges, state, layers.width)
            _collect(state, cut, choice, layers.width)
        if nodes == 0:  # settled groups have taken this step, so they choose themselves
            choice.reshape(-1, count)[groups.settled] = np.flatnonzero(groups.settled)[:, None]
        parent = np.full(len(cut), -1, np.int32)
        nodes += len(cut)
        clusters = _join(solver.sum(cut), solver.max(choice), parent, nodes, state, layers.width)
        cuts.append(cut)
        parents.append(parent)
    return Clusters(np.concatenate([np.zeros(0), *cuts]), np.concatenate([np.zeros(0, np.int32), *parents]))


@compiled
def _survey_edges(edges: Edges, state: np.ndarray, width: Width) -> None:
    """For each group, sum the edges that leave its cluster, and find the heaviest and the cluster across it."""
    for row, tail in enumerate(edges.tails):
        at = 4 * np.int64(tail)
        own, cut = load(state, at + CLUSTER, width), load(state, at + CUT, width)
        heaviest, across = load(state, at + HEAVIEST, width), load(state, at + ACROSS, width)
        zero, jitter = filled(own, 0), filled(own, tie_breaker(tail))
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
    """Pool the groups of each cluster."""
    for group in range(len(state)):
        for layer in range(len(width)):
            if state[group, CUT, layer] > 0:
                node = np.uint64(np.int64(state[group, CLUSTER, layer]) * len(width) + layer)
                cut[node] += state[group, CUT, layer]
                choice[node] = max(choice[node], choice_of(state[group, HEAVIEST, layer], state[group, ACROSS, layer]))


@compiled
def _join(cut: np.ndarray, choice: np.ndarray, parent: np.ndarray, first: int, state: np.ndarray, width: Width) -> int:
    """Join each cluster with its choice, into nodes numbered from `first`. Gives the most clusters in any layer."""
    count = len(width)
    leaders, joined = np.empty(len(cut), Index), np.zeros(count, np.int64)
    for node in range(len(cut)):
        leaders[node] = node
    for node in range(len(cut)):
        if cut[node] > 0:
            chosen = chosen_by(choice[node]) * count + node % count
            unite(leaders, Index(node), Index(chosen))
    for node in range(len(cut)):
        if leaders[node] != node:
            parent[node] = parent[leaders[node]]
        elif cut[node] > 0:
            parent[node] = first + joined[node % count] * count + node % count
            joined[node % count] += 1
    for group in range(len(state)):
        for layer in range(count):
            state[group, CUT, layer] = state[group, HEAVIEST, layer] = 0
            cluster = np.int64(state[group, CLUSTER, layer])
            if cluster >= 0:  # a finished component's is negative
                state[group, CLUSTER, layer] = (parent[np.uint64(cluster * count + layer)] - first) // count
    most = 0
    for layer in range(count):
        most = max(most, joined[layer])
    return most
