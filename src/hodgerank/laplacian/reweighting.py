"""Plain scores, the two re-weightings that give inconsistent edges less weight, and unweighted scores."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from hodgerank.laplacian.batched_graph import BatchedGraph, local_edges
from hodgerank.laplacian.circulation import circulations
from hodgerank.laplacian.scores import Scores, solve_scores
from hodgerank.solvers.interface import Solver
from hodgerank.topology.complex import Complex


@dataclass(frozen=True)
class Ratings:
    """The ratings of a batch of graphs.

    Attributes:
        scores: By name of rating, an array (vertices, batch_size), with NaN on a vertex that has no edge.
        component_of: Component labels of the same shape, as in `Scores`.
        edges, cyclicity: Each graph's number of edges and `‖O - δ0 s‖ / ‖O‖`, of shape (batch_size,).
        iterations: The total over all solves.
    """

    scores: dict[str, np.ndarray]
    component_of: np.ndarray
    edges: np.ndarray
    cyclicity: np.ndarray
    iterations: int

    def components(self, lane: int, order: np.ndarray) -> np.ndarray:
        """Return each vertex's component in graph `lane`, or -1 if it has no edge. Component 0 is the largest.

        Components of equal size are numbered by their least value of `order`, which has shape (vertices,).
        """
        labels = self.component_of[:, lane].astype(np.intp)
        sizes = np.bincount(labels, minlength=1)
        least = np.full(len(sizes), np.iinfo(np.intp).max)
        np.minimum.at(least, labels, order.astype(np.intp))
        numbers = np.full(len(sizes), -1)
        numbers[1 + np.lexsort((least[1:], -sizes[1:]))] = np.arange(len(sizes) - 1)
        return numbers[labels]


def rate_batch(
    graph: BatchedGraph,
    names: Collection[str],
    solver: Solver,
    *,
    circulation: Sequence[np.ndarray],
    floor: float,
    passes: int,
    tolerance: float,
) -> Ratings:
    """Rate every graph of a batch. Collective.

    Args:
        graph: This rank's edges.
        names: The ratings wanted, from `hodge`, `local`, `global` and `unweighted`.
        circulation: For `local`, the circulations on each of the graph's blocks. They are overwritten.
        floor: Re-weighting counts any smaller inconsistency as this.
        passes: How many times `global` re-weights.
        tolerance: The largest error allowed in a score.
    """
    # An error in one solve's residuals becomes a relative error of up to error / floor in the next one's weights.
    finer = tolerance * min(max(floor / 100, 1e-5), 1e-2)
    first = {"hodge": graph} | ({"local": graph.reweighted(circulation, floor)} if "local" in names else {})
    solved, iterations = _solve_all(first, solver, finer if "global" in names else tolerance)
    edges, cyclicity = graph.edges_and_cyclicity(solved["hodge"].values, solver)
    for remaining in reversed(range(passes if "global" in names else 0)):
        residuals = graph.residuals(solved.get("global", solved["hodge"]).values)
        solved["global"] = solve_scores(graph.reweighted(residuals, floor), solver, finer if remaining else tolerance)
        iterations += solved["global"].iterations
    if "unweighted" in names:
        solved["unweighted"] = solve_scores(graph.unweighted(), solver, tolerance)
        iterations += solved["unweighted"].iterations
    component_of = solved["hodge"].component_of
    scores = {name: np.where(component_of > 0, solved[name].values, np.nan) for name in names}
    return Ratings(scores, component_of, edges, cyclicity, iterations)


def _solve_all(weightings: dict[str, BatchedGraph], solver: Solver, tolerance: float) -> tuple[dict[str, Scores], int]:
    """Solve each weighting. Two weightings of one complex are batched, which costs little more than one."""
    if len(weightings) == 2 and weightings["hodge"].batch_size == 1:
        both = solve_scores(BatchedGraph.stack(*weightings.values()), solver, tolerance)
        return {name: both.lane(lane) for lane, name in enumerate(weightings)}, both.iterations
    solved = {name: solve_scores(graph, solver, tolerance) for name, graph in weightings.items()}
    return solved, sum(scores.iterations for scores in solved.values())


def rate_complex(
    complex_: Complex, names: Collection[str], solver: Solver, *, floor: float, passes: int, tolerance: float
) -> Ratings:
    """Rate one complex, which every rank holds, as a batch of one. The other arguments are those of `rate_batch`."""
    circulation = []
    if "local" in names:
        own = local_edges(complex_.starts, solver)[1]
        circulation = [circulations(complex_.starts, complex_.heads, complex_.flow, solver)[0][own]]
    graph = BatchedGraph.from_complex(complex_, solver)
    return rate_batch(graph, names, solver, circulation=circulation, floor=floor, passes=passes, tolerance=tolerance)
