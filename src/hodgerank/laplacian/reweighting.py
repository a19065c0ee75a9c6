"""The plain scores, the two re-weightings that trust inconsistent edges less, and scores that ignore the weights."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from hodgerank.laplacian.batched_graph import Layers, share_of
from hodgerank.laplacian.scores import Scores, solve_scores
from hodgerank.solvers.interface import Solver
from hodgerank.topology.complex import Complex
from hodgerank.topology.triangles import circulations


@dataclass(frozen=True)
class Ratings:
    """Scores with a row a vertex and a column a layer, NaN on a vertex that has no edge, and figures for each layer."""

    scores: dict[str, np.ndarray]
    component_of: np.ndarray
    edges: np.ndarray
    cyclicity: np.ndarray
    iterations: int

    def components(self, layer: int, order: np.ndarray) -> np.ndarray:
        """Each vertex's component: 0 is the largest, ties go by their least value of `order`, and -1 is no edge."""
        labels = self.component_of[:, layer].astype(np.intp)
        sizes = np.bincount(labels, minlength=1)
        least = np.full(len(sizes), np.iinfo(np.intp).max)
        np.minimum.at(least, labels, order.astype(np.intp))
        numbers = np.full(len(sizes), -1)
        numbers[1 + np.lexsort((least[1:], -sizes[1:]))] = np.arange(len(sizes) - 1)
        return numbers[labels]


def rate_layers(
    layers: Layers,
    names: Collection[str],
    solver: Solver,
    *,
    circulation: Sequence[np.ndarray],
    floor: float,
    passes: int,
    tolerance: float,
) -> Ratings:
    """Solve for `hodge`, and `local`, `global` and `unweighted` if named. `local` uses up each part's `circulation`."""
    # An error in one solve's residuals is an error in the next one's weights, of up to its share of the floor.
    finer = tolerance * min(max(floor / 100, 1e-5), 1e-2)
    first = {"hodge": layers} | ({"local": layers.distrusted(circulation, floor)} if "local" in names else {})
    solved, iterations = _solve_all(first, solver, finer if "global" in names else tolerance)
    edges, cyclicity = layers.edges_and_cyclicity(solved["hodge"].values, solver)
    for remaining in reversed(range(passes if "global" in names else 0)):
        residuals = layers.residuals(solved.get("global", solved["hodge"]).values)
        solved["global"] = solve_scores(layers.distrusted(residuals, floor), solver, finer if remaining else tolerance)
        iterations += solved["global"].iterations
    if "unweighted" in names:
        solved["unweighted"] = solve_scores(layers.unweighted(), solver, tolerance)
        iterations += solved["unweighted"].iterations
    component_of = solved["hodge"].component_of
    scores = {name: np.where(component_of > 0, solved[name].values, np.nan) for name in names}
    return Ratings(scores, component_of, edges, cyclicity, iterations)


def _solve_all(weightings: dict[str, Layers], solver: Solver, tolerance: float) -> tuple[dict[str, Scores], int]:
    """Two weightings of a lone complex are solved in step, for little more than the cost of one."""
    if len(weightings) == 2 and weightings["hodge"].count == 1:
        both = solve_scores(Layers.side_by_side(*weightings.values()), solver, tolerance)
        return {name: both.layer(layer) for layer, name in enumerate(weightings)}, both.iterations
    solved = {name: solve_scores(layers, solver, tolerance) for name, layers in weightings.items()}
    return solved, sum(scores.iterations for scores in solved.values())


def rate_complex(
    whole: Complex, names: Collection[str], solver: Solver, *, floor: float, passes: int, tolerance: float
) -> Ratings:
    """`rate_layers` for one complex, which every rank holds and which becomes layer 0."""
    circulation = []
    if "local" in names:
        own = share_of(whole.starts, solver)[1]
        circulation = [circulations(whole.starts, whole.heads, whole.flow, solver)[0][own]]
    layers = Layers.of(whole, solver)
    return rate_layers(layers, names, solver, circulation=circulation, floor=floor, passes=passes, tolerance=tolerance)
