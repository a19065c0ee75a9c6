"""The papers' HodgeRank: least squares on the margins, with no prior, and its two re-weightings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.pairwise.hodge.bootstrap import BATCH_SIZE, Bootstrap
from hodgerank.pairwise.hodge.comparisons import Comparisons
from hodgerank.pairwise.hodge.model.banded import BandCholesky, add_to_band, narrow_bandwidth
from hodgerank.pairwise.hodge.model.design import Design
from hodgerank.pairwise.hodge.model.paired import Clusters

SMALL_ITEMS, SMALL_ROWS = 500, 20_000  # up to these, a direct solve takes a few milliseconds
MAX_REFINEMENTS = 20


class Solution(NamedTuple):
    scores: np.ndarray
    component: np.ndarray
    cyclicity: float


class LeastSquares(NamedTuple):
    name: str
    """`hodge`, `local` or `global`."""
    floor: float
    passes: int

    def solve(self, data: Comparisons) -> Solution:
        solution = _solve_directly(data) if self.name == "hodge" else None
        if solution:
            return solution
        # Numba is slow to import, and slower to compile.
        from hodgerank.numerics.laplacian.reweighting import rate_complex

        ratings = rate_complex(
            data.complex,
            [self.name],
            ScipySolver(),
            floor=self.floor,
            passes=self.passes,
            tolerance=data.tolerance,
        )
        component = ratings.components(0, np.arange(len(data.items)))
        return Solution(ratings.scores[self.name][:, 0], component, float(ratings.cyclicity[0]))

    def resample(
        self,
        data: Comparisons,
        bootstrap: Bootstrap,
        count: np.ndarray,
        clusterings: Sequence[Clusters],
    ) -> np.ndarray:
        """Return scores of shape (replicates, items)."""
        # These import Numba too.
        from hodgerank.numerics.laplacian.batched_graph import BatchedGraph, Edges
        from hodgerank.numerics.laplacian.circulation import circulations
        from hodgerank.numerics.laplacian.reweighting import rate_batch

        starts, heads = data.complex.starts, data.complex.heads
        pairs = data.pairs
        edge = data.find_edges(pairs.a, pairs.b)
        uphill = np.where(pairs.a > pairs.b, pairs.margin, -pairs.margin) + 0.0
        solver = ScipySolver()
        scores = []
        for weight, total in bootstrap.resample(edge, uphill, data.weight, count, clusterings):
            flow = total / weight
            circulation = []
            if self.name == "local":
                sums = [circulations(starts, heads, each.copy(), solver)[0] for each in flow.T]
                circulation.append(np.column_stack(sums))
            edges = Edges.from_starts(starts, heads, weight, flow)
            (ratings,) = rate_batch(
                BatchedGraph(data.complex.vertices, BATCH_SIZE, [edges]),
                [self.name],
                solver,
                circulation=circulation,
                floors=[self.floor],
                passes=self.passes,
                tolerance=data.tolerance,
            )
            scores.append(ratings.scores[self.name].T)
        return np.concatenate(scores)[: bootstrap.replicates]


def _solve_directly(data: Comparisons) -> Solution | None:
    """Solve a small or narrow graph by Cholesky's method and refinement, if that suits it."""
    items = len(data.items)
    a, b = data.pairs.a, data.pairs.b
    if (items > SMALL_ITEMS or len(a) > SMALL_ROWS) and not narrow_bandwidth(items, a, b):
        return None
    design = Design.merge(items, a, b, data.pairs.margin, data.weight, np.empty((len(a), 0)))
    weight = design.weight
    degree = design.by_item(weight)
    # Rounding acts as a small weight on each item. If that swamps a pair, refinement stalls.
    if np.finfo(float).eps * degree.sum() * items > 10 * weight.min():
        return None
    components = design.components
    _, firsts = np.unique(components.labels, return_index=True)
    band = np.zeros((items, (design.b - design.a).max() + 1))
    band[:, 0] = degree
    band[firsts, 0] *= 2  # grounds each component
    factor = BandCholesky(add_to_band(band, design.a, design.b, -weight))
    if factor.failed:
        return None
    flow = design.total / weight
    residual = flow
    scores = np.zeros(items)
    for _ in range(MAX_REFINEMENTS):
        step = components.centre(factor.solve(design.backward(weight * residual)))
        scores += step
        residual = flow - design.forward(scores)
        if np.abs(step).max() <= max(data.tolerance / 100, 1e-15 * np.abs(scores).max()):
            squares = weight @ residual**2 / (weight @ flow**2 or np.nan)
            return Solution(components.centre(scores), components.labels, float(np.sqrt(squares)))
    return None
