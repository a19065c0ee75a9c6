"""Build a hierarchy of clusters for each graph by Borůvka's algorithm.

Each cluster merges across its heaviest cut edge. Vertices that are attached by light edges
therefore form one cluster before they join the rest, and the top clusters are the components. Node
`1 + c * batch_size + k` belongs to graph `k`, and node 0 stands for none. The groups come first,
and parents follow children.
"""

from typing import NamedTuple

import numpy as np

from hodgerank.numerics.jit.arrays import Index, group_by, take, union, unique_rows
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.prefetch import LOOKAHEAD, peek, prefetch
from hodgerank.numerics.jit.simd import (
    Width,
    aligned_empty,
    aligned_zeros,
    full_like,
    load,
    store,
    where_equal,
    where_greater,
)
from hodgerank.numerics.laplacian.batched_graph import BatchedGraph, Edges
from hodgerank.numerics.laplacian.preconditioner.groups import (
    Groups,
    chosen_node,
    pack_choice,
    tie_breaker,
)
from hodgerank.numerics.solvers.interface import Solver

# The state of each group in a pass, interleaved so that an edge touches few cache lines.
FIELDS = 4
CLUSTER, CUT, HEAVIEST, ACROSS = range(FIELDS)


class Clusters(NamedTuple):
    cut: np.ndarray
    """The weight of the edges that leave each node. It is summed from those alone, for accuracy."""
    parent: np.ndarray
    """0 where the cut is zero."""


def find_clusters(graph: BatchedGraph, groups: Groups, solver: Solver) -> Clusters:
    batch_size = graph.batch_size
    clusters = len(groups.complete)
    state = _initial_state(np.arange(clusters)[:, None], graph)
    parts = [
        _between_groups(edges, groups.group_of, clusters, graph.width) for edges in graph.blocks
    ]
    cuts = [np.zeros(1, graph.dtype)]
    parents = [np.zeros(1, Index)]
    nodes = 0
    while clusters:
        cut = np.zeros(clusters * batch_size)
        choice = np.zeros(clusters * batch_size, np.int64)
        if clusters > 1:
            for edges in parts:
                _scan_cut_edges(edges, state, graph.width)
            _collect(state, cut, choice, graph.width)
        if nodes == 0:  # complete groups have taken this step, so they choose themselves
            complete = np.flatnonzero(groups.complete)
            choice.reshape(-1, batch_size)[complete] = complete[:, None]
        parent = np.full(len(cut), -1, np.int32)
        nodes += len(cut)
        clusters = _join(solver.sum(cut), solver.max(choice), parent, nodes, state, graph.width)
        cuts.append(cut.astype(graph.dtype))
        parents.append((parent + 1).view(Index))
        # Groups that lie in the same cluster in every graph become one. A large cluster then
        # chooses by summed weights, where one heavy edge could tie part of a loosely attached
        # group, such as a year's new horses, to the rest.
        if clusters > 1:
            cluster_of, group_of = unique_rows(state[:, CLUSTER].astype(np.int32))
            parts = [
                _between_groups(edges, group_of, len(cluster_of), graph.width) for edges in parts
            ]
            state = _initial_state(cluster_of, graph)
    return Clusters(np.concatenate(cuts), np.concatenate(parents))


def _initial_state(cluster_of: np.ndarray, graph: BatchedGraph) -> np.ndarray:
    state = aligned_zeros((len(cluster_of), FIELDS, graph.batch_size), graph.dtype)
    state[:, CLUSTER] = cluster_of
    return state


def _between_groups(edges: Edges, group_of: np.ndarray, groups: int, width: Width) -> Edges:
    """Contract each group to one vertex, and merge its parallel edges. The flows are not kept."""
    row_starts, rows = group_by(take(group_of, edges.tails), groups)
    starts = np.zeros(len(row_starts), Index)
    heads = np.empty(len(edges.heads) + 1, Index)
    weight = aligned_empty(edges.weight.shape, edges.weight.dtype)
    sums = aligned_zeros((len(starts), *weight.shape[1:]), weight.dtype)
    lanes = width if weight.ndim > 1 else (0,)
    _contract(edges, group_of, row_starts, rows, sums, starts, heads, weight, lanes)
    return Edges.from_starts(starts, heads[: starts[-1]], weight[: starts[-1]], edges.flow[:0])


@compiled
def _contract(
    edges: Edges,
    group_of: np.ndarray,
    row_starts: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
    starts: np.ndarray,
    heads: np.ndarray,
    weight: np.ndarray,
    width: Width,
) -> None:
    met = np.full(len(starts), -1, np.int32)
    count = np.uint64(0)
    for group in range(len(starts) - 1):
        met[group] = group  # so that the edges inside it are left out
        for row in rows[row_starts[group] : row_starts[group + 1]]:
            for edge in range(edges.starts[row], edges.starts[row + 1]):
                heads[count] = other = group_of[edges.heads[edge]]
                count += np.uint64(met[other] != group)
                met[other] = group
                store(sums, other, load(sums, other, width) + load(edges.weight, edge, width))
        starts[group + 1] = count
        zero = full_like(load(sums, group, width), 0)
        for edge in range(starts[group], starts[group + 1]):
            store(weight, edge, load(sums, heads[edge], width))
            store(sums, heads[edge], zero)
        store(sums, group, zero)


@compiled
def _scan_cut_edges(edges: Edges, state: np.ndarray, width: Width) -> None:
    """Sum each group's edges that leave its cluster, and find the heaviest and where it leads."""
    for row, tail in enumerate(edges.tails):
        at = FIELDS * np.int64(tail)
        own = load(state, at + CLUSTER, width)
        cut = load(state, at + CUT, width)
        heaviest = load(state, at + HEAVIEST, width)
        across = load(state, at + ACROSS, width)
        zero = full_like(own, 0)
        jitter = full_like(own, tie_breaker(tail))
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            prefetch(state, peek(edges.heads, edge + LOOKAHEAD), width + width + width + width)
            head = FIELDS * np.int64(edges.heads[edge])
            other = load(state, head + CLUSTER, width)
            w = where_equal(own, other, zero, load(edges.weight, edge, width))
            cut = cut + w
            store(state, head + CUT, load(state, head + CUT, width) + w)
            w = w * jitter
            rival = load(state, head + HEAVIEST, width)
            across = where_greater(w, heaviest, other, across)
            heaviest = where_greater(w, heaviest, w, heaviest)
            rival_across = load(state, head + ACROSS, width)
            store(state, head + ACROSS, where_greater(w, rival, own, rival_across))
            store(state, head + HEAVIEST, where_greater(w, rival, w, rival))
        store(state, at + CUT, cut)
        store(state, at + HEAVIEST, heaviest)
        store(state, at + ACROSS, across)


@compiled
def _collect(state: np.ndarray, cut: np.ndarray, choice: np.ndarray, width: Width) -> None:
    """Reduce the groups' cuts and heaviest edges to those of their clusters."""
    for group in range(len(state)):
        for lane in range(len(width)):
            if state[group, CUT, lane] > 0:
                node = np.uint64(np.int64(state[group, CLUSTER, lane]) * len(width) + lane)
                cut[node] += state[group, CUT, lane]
                own = pack_choice(state[group, HEAVIEST, lane], state[group, ACROSS, lane])
                choice[node] = max(choice[node], own)


@compiled
def _join(
    cut: np.ndarray,
    choice: np.ndarray,
    parent: np.ndarray,
    first: int,
    state: np.ndarray,
    width: Width,
) -> int:
    """Merge each cluster with its choice, into nodes numbered from `first`.

    Return the most clusters that any graph has left.
    """
    batch_size = len(width)
    forest = np.empty(len(cut), Index)
    joined = np.zeros(batch_size, np.int64)
    for node in range(len(cut)):
        forest[node] = node
    for node in range(len(cut)):
        if cut[node] > 0:
            chosen = chosen_node(choice[node]) * batch_size + node % batch_size
            union(forest, Index(node), Index(chosen))
    for node in range(len(cut)):
        if forest[node] != node:
            parent[node] = parent[forest[node]]
        elif cut[node] > 0:
            parent[node] = first + joined[node % batch_size] * batch_size + node % batch_size
            joined[node % batch_size] += 1
    for group in range(len(state)):
        for lane in range(batch_size):
            state[group, CUT, lane] = state[group, HEAVIEST, lane] = 0
            cluster = np.int64(state[group, CLUSTER, lane])
            if cluster >= 0:  # a finished component has a negative number
                above = parent[np.uint64(cluster * batch_size + lane)]
                state[group, CLUSTER, lane] = (above - first) // batch_size
    most = 0
    for lane in range(batch_size):
        most = max(most, joined[lane])
    return most
