"""Plain and unweighted scores, and two re-weightings that trust inconsistent edges less."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hodgerank.numerics.laplacian.batched_graph import BatchedGraph, local_edges
from hodgerank.numerics.laplacian.circulation import circulations
from hodgerank.numerics.laplacian.scores import Scores, solve_scores
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.numerics.topology.complex import Complex


@dataclass(frozen=True)
class Ratings:
    """The ratings of a batch of graphs.

    Attributes:
        scores: By name of rating, an array (wanted vertices, batch_size), with NaN on a vertex that
            has no edge.
        component_of: Component labels of shape (vertices, batch_size), as in `Scores`.
        edges, cyclicity: Each graph's number of edges and `‖O - δ0 s‖ / ‖O‖`, of shape
            (batch_size,).
        iterations: The total over all solves.
    """

    scores: dict[str, np.ndarray]
    component_of: np.ndarray
    edges: np.ndarray
    cyclicity: np.ndarray
    iterations: int

    def components(self, lane: int, order: np.ndarray) -> np.ndarray:
        """Return each vertex's component in graph `lane`, or -1 if it has no edge.

        Component 0 is the largest. Components of equal size are numbered by their least value of
        `order`, which has shape (vertices,).
        """
        labels = self.component_of[:, lane].astype(np.intp)
        sizes = np.bincount(labels, minlength=1)
        least = np.full(len(sizes), np.iinfo(np.intp).max)
        np.minimum.at(least, labels, order.astype(np.intp))
        numbers = np.full(len(sizes), -1)
        largest_first = 1 + np.lexsort((least[1:], -sizes[1:]))
        numbers[largest_first] = np.arange(len(sizes) - 1)
        return numbers[labels]


def rate_batch(
    graph: BatchedGraph,
    names: Collection[str],
    solver: Solver,
    *,
    circulation: Sequence[np.ndarray],
    floors: Sequence[float],
    passes: int,
    tolerance: float,
    wanted: np.ndarray | slice = slice(None),
) -> list[Ratings]:
    """Rate every graph of a batch, at each of the `floors`. Collective.

    The ratings that need no floor are solved once.

    Args:
        graph: This rank's edges.
        names: The ratings wanted, from `hodge`, `local`, `global` and `unweighted`.
        circulation: For `local`, the circulations on each of the graph's blocks. They are
            overwritten.
        floors: Re-weighting counts any smaller inconsistency as the floor.
        passes: How many times `global` re-weights.
        tolerance: The largest error allowed in a score.
        wanted: The vertices whose scores are kept.
    """
    # An error in one solve's residuals becomes a relative error of up to error / floor in the next
    # one's weights.
    finer = tolerance
    if "global" in names:
        finer *= min(max(min(floors) / 100, 1e-5), 1e-2)
    scores: list[dict[str, np.ndarray]] = [{} for _ in floors]
    iterations = np.zeros(len(floors), int)

    def keep(name: str, solved: Scores, variants: slice = slice(None)) -> None:
        values = np.where(solved.component_of[wanted] > 0, solved.values[wanted], np.nan)
        iterations[variants] += solved.iterations
        for each in scores[variants]:
            each[name] = values

    # `hodge` is kept whole, so it comes after the ratings that do not need it.
    hodge = None
    for number, floor in enumerate(floors if "local" in names else ()):
        is_last = number == len(floors) - 1
        overwritten = circulation if is_last else [each.copy() for each in circulation]
        local = graph.reweighted(overwritten, floor)
        if number == 0 and graph.batch_size == 1:
            # Two weightings of one complex cost little more than one.
            both = solve_scores(BatchedGraph.stack(graph, local), solver, finer)
            hodge = both.lane(0)
            keep("local", replace(both.lane(1), iterations=0), slice(1))
        else:
            keep("local", solve_scores(local, solver, tolerance), slice(number, number + 1))
    if "unweighted" in names:
        keep("unweighted", solve_scores(graph.unweighted(), solver, tolerance))
    hodge = hodge or solve_scores(graph, solver, finer)
    keep("hodge", hodge)
    for number, floor in enumerate(floors if "global" in names else ()):
        last = hodge
        for remaining in reversed(range(passes)):
            reweighted = graph.reweighted(graph.residuals(last.values), floor)
            last = solve_scores(reweighted, solver, finer if remaining else tolerance)
            keep("global", last, slice(number, number + 1))
    edges, cyclicity = graph.edges_and_cyclicity(hodge.values, solver)
    rated = []
    for at_floor, taken in zip(scores, iterations, strict=True):
        named = {name: at_floor[name] for name in names}
        rated.append(Ratings(named, hodge.component_of, edges, cyclicity, int(taken)))
    return rated


def rate_complex(
    complex_: Complex,
    names: Collection[str],
    solver: Solver,
    *,
    floor: float,
    passes: int,
    tolerance: float,
) -> Ratings:
    """Rate one complex, which every rank holds. The other arguments are those of `rate_batch`."""
    circulation = []
    if "local" in names:
        _, own = local_edges(complex_.starts, solver)
        on_all_edges, _ = circulations(complex_.starts, complex_.heads, complex_.flow, solver)
        circulation = [on_all_edges[own]]
    graph = BatchedGraph.from_complex(complex_, solver)
    (ratings,) = rate_batch(
        graph,
        names,
        solver,
        circulation=circulation,
        floors=[floor],
        passes=passes,
        tolerance=tolerance,
    )
    return ratings
