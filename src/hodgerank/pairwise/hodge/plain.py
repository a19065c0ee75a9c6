"""The papers' HodgeRank: least squares on the margins, with no prior, and its two re-weightings."""

from typing import NamedTuple

import numpy as np

from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.pairwise.hodge.bootstrap import BATCH_SIZE, Bootstrap
from hodgerank.pairwise.hodge.comparisons import Comparisons
from hodgerank.pairwise.hodge.model.banded import BandCholesky, add_to_band, narrow_bandwidth
from hodgerank.pairwise.hodge.model.design import Design
from hodgerank.pairwise.hodge.model.fitting import Clusters

SMALL_ITEMS, SMALL_ROWS = 500, 20_000  # up to these, a direct solve takes a few milliseconds
MAX_REFINEMENTS = 20


class LeastSquares(NamedTuple):
    name: str
    """`hodge`, `local` or `global`."""
    floor: float
    passes: int

    def solve(self, data: Comparisons) -> tuple[np.ndarray, np.ndarray, float]:
        """Return each item's score and component, and the cyclicity."""
        name, floor, passes = self
        if name == "hodge" and (solved := _solve_directly(data)):
            return solved
        from hodgerank.numerics.laplacian.reweighting import (
            rate_complex,  # Numba is slow to import, and slower to compile
        )

        ratings = rate_complex(
            data.complex,
            [name],
            ScipySolver(),
            floor=floor,
            passes=passes,
            tolerance=data.tolerance,
        )
        component = ratings.components(0, np.arange(len(data.items)))
        return ratings.scores[name][:, 0], component, float(ratings.cyclicity[0])

    def resample(
        self, data: Comparisons, bootstrap: Bootstrap, count: np.ndarray, clusters: Clusters | None
    ) -> np.ndarray:
        """Return scores of shape (replicates, items)."""
        from hodgerank.numerics.laplacian.batched_graph import BatchedGraph, Edges
        from hodgerank.numerics.laplacian.circulation import circulations
        from hodgerank.numerics.laplacian.reweighting import rate_batch

        name, floor, passes = self
        complex_, a, b, solver, scores = data.complex, data.pairs.a, data.pairs.b, ScipySolver(), []
        uphill = np.where(a > b, data.pairs.margin, -data.pairs.margin) + 0.0
        for weight, total in bootstrap.resample(
            data.find_edges(a, b), uphill, data.weight, count, clusters
        ):
            flow = total / weight
            sums = [
                circulations(complex_.starts, complex_.heads, each.copy(), solver)[0]
                for each in flow.T
                if name == "local"
            ]
            graph = BatchedGraph(
                complex_.vertices,
                BATCH_SIZE,
                [Edges.from_starts(complex_.starts, complex_.heads, weight, flow)],
            )
            circulation = [np.column_stack(sums)] if sums else []
            (ratings,) = rate_batch(
                graph,
                [name],
                solver,
                circulation=circulation,
                floors=[floor],
                passes=passes,
                tolerance=data.tolerance,
            )
            scores.append(ratings.scores[name].T)
        return np.concatenate(scores)[: bootstrap.replicates]


def _solve_directly(data: Comparisons) -> tuple[np.ndarray, np.ndarray, float] | None:
    """Solve a small or narrow graph by Cholesky's method and refinement. Return None if it is not suited to that."""
    items, a, b = len(data.items), data.pairs.a, data.pairs.b
    if (items > SMALL_ITEMS or len(a) > SMALL_ROWS) and not narrow_bandwidth(items, a, b):
        return None
    design = Design.merge(items, a, b, data.pairs.margin, data.weight, np.empty((len(a), 0)))
    weight, flow = design.weight, design.total / design.weight
    # Rounding acts as a small weight on each item. If those swamp the lightest pairs, refinement stalls unnoticed.
    if np.finfo(float).eps * design.degree.sum() * items > 10 * weight.min():
        return None
    band = np.zeros((items, (design.b - design.a).max() + 1))
    band[:, 0] = design.degree
    band[np.unique(design.component, return_index=True)[1], 0] *= 2  # grounds each component
    if (factor := BandCholesky(add_to_band(band, design.a, design.b, -weight))).failed:
        return None
    scores = np.zeros(items)
    for _ in range(MAX_REFINEMENTS):
        scores += (
            step := design.centred(
                factor.solve(design.backward(weight * (flow - design.forward(scores))))
            )
        )
        if np.abs(step).max() <= max(data.tolerance / 100, 1e-15 * np.abs(scores).max()):
            squares = weight @ (flow - design.forward(scores)) ** 2 / (weight @ flow**2 or np.nan)
            return design.centred(scores), design.component, float(np.sqrt(squares))
    return None
