"""Multiply by a batch's Laplacians, in whichever way reads the least memory.

By edges, a product visits a vertex in memory once for each of its edges. By cliques, it does so
once for each of its cliques, which in racing is about a quarter as often.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from hodgerank.numerics.jit.arrays import Index, group_by
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.prefetch import LOOKAHEAD, peek, prefetch
from hodgerank.numerics.jit.simd import Width, full_like, load, store
from hodgerank.numerics.laplacian.batched_graph import BatchedGraph, Cliques, Edges
from hodgerank.numerics.solvers.interface import Solver

# Cliques list a pair as often as it met. With more pairs than this, edges are quicker.
MAX_PAIRS_PER_EDGE = 1.7

Term = Callable[[np.ndarray, np.ndarray, Width], None]
"""A function of `(x, out, width)` that adds a part of the product with `x` to `out`."""


def product_terms(graph: BatchedGraph, solver: Solver) -> list[Term]:
    """Return this rank's terms. Those of all the ranks add up to the product. Collective."""
    cliques = graph.cliques
    if cliques is None:
        return [partial(_add_edge_product, edges) for edges in graph.blocks]

    first, last = solver.share(len(cliques.starts) - 1)
    own_starts = cliques.starts[first : last + 1]
    if cliques.weight is not None:
        own_weight = cliques.weight[first:last]
        return [partial(_add_clique_product, own_starts, cliques.members, own_weight)]

    sizes = np.diff(cliques.starts).astype(int)
    pair_starts = np.append(0, np.cumsum(sizes * (sizes - 1) // 2))
    terms: list[Term] = []
    for edges in graph.blocks:
        if _is_quicker_by_pair(edges, pair_starts[-1], solver):
            weight = solver.sum(_weights_by_pair(edges, cliques, graph.vertices))
            own_weight = weight[pair_starts[first] : pair_starts[last]]
            terms.append(partial(_add_pair_product, own_starts, cliques.members, own_weight))
        else:
            terms.append(partial(_add_edge_product, edges))
    return terms


def _is_quicker_by_pair(edges: Edges, pairs: int, solver: Solver) -> bool:
    if edges.weight.ndim > 1:  # the product by pairs needs weights that all the graphs share
        return False
    edge_count = solver.sum(np.array([len(edges.heads)]))[0]
    return bool(pairs <= MAX_PAIRS_PER_EDGE * edge_count)


def _weights_by_pair(edges: Edges, cliques: Cliques, vertices: int) -> np.ndarray:
    """List the edges' weights clique by clique, each as the upper triangle of a matrix, by rows.

    An edge that lies in several cliques has its weight in one of them, and zero in the others.
    """
    clique_ends = np.repeat(cliques.starts[1:], np.diff(cliques.starts))
    row_starts = np.zeros(len(cliques.members) + 1, Index)
    later_members = clique_ends - np.arange(1, len(row_starts), dtype=Index)
    np.cumsum(later_members, out=row_starts[1:])
    weight = np.zeros(row_starts[-1], edges.weight.dtype)
    place_starts, places = group_by(cliques.members, vertices)
    _fill_pairs(edges, cliques.members, place_starts, places, row_starts, weight)
    return weight


@compiled
def _fill_pairs(
    edges: Edges,
    members: np.ndarray,
    place_starts: np.ndarray,
    places: np.ndarray,
    row_starts: np.ndarray,
    weight: np.ndarray,
) -> None:
    """Copy each edge's weight to the first of its tail's cliques that holds its head.

    Vertex `v` is at the positions `places[place_starts[v]:place_starts[v + 1]]` of `members`. The
    pairs of the member at position `p` with the later ones of its clique start at `row_starts[p]`.
    """
    weight_to = np.zeros(len(place_starts), weight.dtype)
    for row, tail in enumerate(edges.tails):
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            weight_to[edges.heads[edge]] = edges.weight[edge]
        for at in range(place_starts[tail], place_starts[tail + 1]):
            prefetch(row_starts, peek(places, at + 2 * LOOKAHEAD), (0,))
            prefetch(members, peek(places, at + 2 * LOOKAHEAD), (0,))
            prefetch(weight, row_starts[peek(places, at + LOOKAHEAD)], (0,))
            place = np.uint64(places[at])
            for pair in range(row_starts[place], row_starts[place + np.uint64(1)]):
                place += np.uint64(1)
                weight[pair] = weight_to[members[place]]
                weight_to[members[place]] = 0


@compiled
def _add_edge_product(edges: Edges, x: np.ndarray, out: np.ndarray, width: Width) -> None:
    for row, tail in enumerate(edges.tails):
        at_tail = load(x, tail, width)
        total = load(out, tail, width)
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            if len(width) > 4:  # narrower vectors stay in the cache
                prefetch(x, peek(edges.heads, edge + 4 * LOOKAHEAD), width)
                prefetch(out, peek(edges.heads, edge + 4 * LOOKAHEAD), width)
                if edges.weight.ndim > 1:
                    prefetch(edges.weight, edge + 4 * LOOKAHEAD, width)
            head = edges.heads[edge]
            flux = load(edges.weight, edge, width) * (at_tail - load(x, head, width))
            total = total + flux
            store(out, head, load(out, head, width) - flux)
        store(out, tail, total)


@compiled
def _add_clique_product(
    starts: np.ndarray,
    members: np.ndarray,
    weights: np.ndarray,
    x: np.ndarray,
    out: np.ndarray,
    width: Width,
) -> None:
    """Apply cliques in which every pair has the same weight, in time by the member."""
    for clique in range(len(weights)):
        # Differences from one member keep the rounding error independent of the level of x.
        origin = load(x, members[starts[clique]], width)
        weight = load(weights, clique, width)
        total = full_like(origin, 0)
        size = full_like(origin, starts[clique + 1] - starts[clique])
        for at in range(starts[clique], starts[clique + 1]):
            prefetch(x, peek(members, at + 4 * LOOKAHEAD), width)
            prefetch(out, peek(members, at + 4 * LOOKAHEAD), width)
            total = total + (load(x, members[at], width) - origin)
        for at in range(starts[clique], starts[clique + 1]):
            flux = weight * (size * (load(x, members[at], width) - origin) - total)
            store(out, members[at], load(out, members[at], width) + flux)


@compiled
def _add_pair_product(
    starts: np.ndarray,
    members: np.ndarray,
    weights: np.ndarray,
    x: np.ndarray,
    out: np.ndarray,
    width: Width,
) -> None:
    """Apply cliques with the `_weights_by_pair`.

    It takes two rows at once, those of the members u and v, which halves the loads and stores.
    """
    one = np.uint64(1)  # with a signed number, Numba would test each index for a negative value
    uw = np.uint64(0)
    for clique in range(len(starts) - 1):
        at = np.uint64(starts[clique])
        stop = np.uint64(starts[clique + 1])
        while at + one < stop:
            for ahead in (2 * LOOKAHEAD, 2 * LOOKAHEAD + 1):
                prefetch(x, peek(members, np.int64(at) + ahead), width)
                prefetch(out, peek(members, np.int64(at) + ahead), width)
            u = members[at]
            v = members[at + one]
            at_u = load(x, u, width)
            at_v = load(x, v, width)
            flux = load(weights, uw, width) * (at_u - at_v)
            total_u = load(out, u, width) + flux
            total_v = load(out, v, width) - flux
            at += one + one
            uw += one
            row_length = stop - at
            for other in range(at, stop):
                w = members[other]
                at_w = load(x, w, width)
                flux_u = load(weights, uw, width) * (at_u - at_w)
                flux_v = load(weights, uw + row_length, width) * (at_v - at_w)
                total_u = total_u + flux_u
                total_v = total_v + flux_v
                store(out, w, load(out, w, width) - flux_u - flux_v)
                uw += one
            uw += row_length
            store(out, u, total_u)
            store(out, v, total_v)
