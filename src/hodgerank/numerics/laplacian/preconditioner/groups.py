"""Take the first step of Borůvka's algorithm once for the whole batch.

That leaves later steps far less to do. A vertex merges across the edge whose least weight over the
batch is greatest. If another of its edges is much heavier in some graph, it is deferred, and each
graph finishes the step separately. So a group is connected in every graph, by edges that are nearly
as heavy as those that the graph would have chosen alone.
"""

from dataclasses import dataclass

import numpy as np

from hodgerank.numerics.jit.arrays import Index, union
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.prefetch import LOOKAHEAD, peek, prefetch
from hodgerank.numerics.jit.simd import Width, aligned_zeros, load, reduce_max, reduce_min, store
from hodgerank.numerics.laplacian.batched_graph import BatchedGraph, Edges
from hodgerank.numerics.solvers.interface import Solver

TIE = 2.0  # weights within this factor count as equal
CHOICE, HEAVIEST = range(2)


@dataclass(frozen=True)
class Groups:
    degree: np.ndarray
    """The weighted degrees, of shape (vertices, batch_size)."""
    group_of: np.ndarray
    complete: np.ndarray
    """For each group, whether none of its vertices is deferred."""


def find_groups(graph: BatchedGraph, solver: Solver) -> Groups:
    degree = aligned_zeros(graph.shape, graph.dtype)
    best = np.zeros((graph.vertices, 2), np.int64)
    for edges in graph.blocks:
        _scan_edges(edges, degree, best, graph.width)
    choice, heaviest = solver.max(best).T
    deferred = choice < heaviest
    group_of, groups = _join_vertices(choice, ~deferred & (heaviest > 0))
    complete = np.bincount(group_of[deferred], minlength=groups) == 0
    return Groups(solver.sum(degree), group_of, complete)


@compiled
def pack_choice(weight: float, across: int) -> np.int64:
    """Pack a weight's leading bits above a node's number, so that a maximum finds the heaviest."""
    return np.float64(weight).view(np.int64) >> 31 << 31 | np.int64(across)


@compiled
def chosen_node(choice: int) -> int:
    return choice & 0x7FFFFFFF


@compiled
def tie_breaker(tail: int) -> float:
    """Return a pseudo-random factor just over 1, lest a chain of equal weights merge at once."""
    return 1 + (np.int64(tail) * 4 * 2654435761 >> 12 & 4095) / 2**20


@compiled
def _scan_edges(edges: Edges, degree: np.ndarray, best: np.ndarray, width: Width) -> None:
    for row, tail in enumerate(edges.tails):
        total = load(degree, tail, width)
        choice = best[tail, CHOICE]
        heaviest = best[tail, HEAVIEST]
        jitter = tie_breaker(tail)
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            prefetch(degree, peek(edges.heads, edge + LOOKAHEAD), width)
            head = edges.heads[edge]
            weight = load(edges.weight, edge, width)
            total = total + weight
            store(degree, head, load(degree, head, width) + weight)
            least = pack_choice(reduce_min(weight) * jitter, 0)
            most = pack_choice(reduce_max(weight) / TIE, 0)
            choice = max(choice, least | head)
            heaviest = max(heaviest, most)
            best[head, CHOICE] = max(best[head, CHOICE], least | tail)
            best[head, HEAVIEST] = max(best[head, HEAVIEST], most)
        store(degree, tail, total)
        best[tail, CHOICE] = choice
        best[tail, HEAVIEST] = heaviest


@compiled
def _join_vertices(choice: np.ndarray, joins: np.ndarray) -> tuple[np.ndarray, int]:
    parents = np.arange(len(choice)).astype(Index)
    group_of = np.empty(len(choice), Index)
    groups = 0
    for vertex in range(len(choice)):
        if joins[vertex]:
            union(parents, Index(vertex), Index(chosen_node(choice[vertex])))
    for vertex in range(len(choice)):
        group_of[vertex] = groups if parents[vertex] == vertex else group_of[parents[vertex]]
        groups += parents[vertex] == vertex
    return group_of, groups
