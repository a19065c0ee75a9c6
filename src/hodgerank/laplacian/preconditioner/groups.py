"""The first step of Borůvka's method, taken once for all layers, which leaves the later steps far less to do.

A vertex joins across the edge that is heaviest in its lightest layer. Where another of its edges is ever heavier, it
waits instead, and each layer finishes the step for itself. So a group is connected in every layer, and lies within one
of the clusters that the layer would have found alone.
"""

from dataclasses import dataclass

import numpy as np

from hodgerank.jit.decorator import compiled
from hodgerank.jit.prefetch import AHEAD, prefetch, upcoming
from hodgerank.jit.simd import Width, aligned_zeros, highest, load, lowest, store
from hodgerank.laplacian.batched_graph import Edges, Layers
from hodgerank.solvers.interface import Solver
from hodgerank.topology.complex import Index, unite

TIE = 1.02  # weights within this factor count as equal
CHOICE, HEAVIEST = range(2)


@dataclass(frozen=True)
class Groups:
    degree: np.ndarray
    """Of each vertex in each layer."""
    group_of: np.ndarray
    settled: np.ndarray
    """For each group, whether none of its vertices waits."""


def find_groups(layers: Layers, solver: Solver) -> Groups:
    degree, best = aligned_zeros(layers.shape, layers.precision), np.zeros((layers.vertices, 2), np.int64)
    for edges in layers.parts:
        _survey_vertices(edges, degree, best, layers.width)
    choice, heaviest = solver.max(best).T
    waits = choice < heaviest
    group_of, count = _join_vertices(choice, ~waits & (heaviest > 0))
    return Groups(solver.sum(degree), group_of, np.bincount(group_of[waits], minlength=count) == 0)


@compiled
def choice_of(weight: float, across: int) -> np.int64:
    """A weight's leading bits over a number, so that the greatest choice has the number of the greatest weight."""
    return np.float64(weight).view(np.int64) >> 31 << 31 | np.int64(across)


@compiled
def chosen_by(choice: int) -> int:
    return choice & 0x7FFFFFFF


@compiled
def tie_breaker(tail: int) -> float:
    """A random factor just over 1. Without it, a chain of equal weights would become one cluster in one step."""
    return 1 + (np.int64(tail) * 4 * 2654435761 >> 12 & 4095) / 2**20


@compiled
def _survey_vertices(edges: Edges, degree: np.ndarray, best: np.ndarray, width: Width) -> None:
    for row, tail in enumerate(edges.tails):
        total, choice, heaviest = load(degree, tail, width), best[tail, CHOICE], best[tail, HEAVIEST]
        jitter = tie_breaker(tail)
        for edge in range(edges.starts[row], edges.starts[row + 1]):
            prefetch(degree, upcoming(edges.heads, edge + AHEAD), width)
            head, weight = edges.heads[edge], load(edges.weight, edge, width)
            total = total + weight
            store(degree, head, load(degree, head, width) + weight)
            least, most = choice_of(lowest(weight) * jitter, 0), choice_of(highest(weight) / TIE, 0)
            choice, heaviest = max(choice, least | head), max(heaviest, most)
            best[head, CHOICE], best[head, HEAVIEST] = (
                max(best[head, CHOICE], least | tail),
                max(best[head, HEAVIEST], most),
            )
        store(degree, tail, total)
        best[tail, CHOICE], best[tail, HEAVIEST] = choice, heaviest


@compiled
def _join_vertices(choice: np.ndarray, joins: np.ndarray) -> tuple[np.ndarray, int]:
    leaders, group_of, groups = np.arange(len(choice)).astype(Index), np.empty(len(choice), Index), 0
    for vertex in range(len(choice)):
        if joins[vertex]:
            unite(leaders, Index(vertex), Index(chosen_by(choice[vertex])))
    for vertex in range(len(choice)):
        group_of[vertex] = groups if leaders[vertex] == vertex else group_of[leaders[vertex]]
        groups += leaders[vertex] == vertex
    return group_of, groups
