"""The papers' HodgeRank: least squares on the margins, with no prior, and its two re-weightings."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from hodgerank.hodge.bootstrap import LANES, Bootstrap
from hodgerank.hodge.comparisons import Comparisons
from hodgerank.hodge.model.fitting import Clusters
from hodgerank.laplacian.batched_graph import BatchedGraph, Edges
from hodgerank.laplacian.circulation import circulations
from hodgerank.laplacian.reweighting import rate_batch, rate_complex
from hodgerank.solvers.scipy import ScipySolver


class LeastSquares(NamedTuple):
    data: Comparisons
    name: str
    """`hodge`, `local` or `global`."""
    floor: float
    passes: int

    def solve(self) -> tuple[np.ndarray, np.ndarray, float]:
        """Return each item's score and component, and the cyclicity."""
        data, name, floor, passes = self
        ratings = rate_complex(
            data.complex, [name], ScipySolver(), floor=floor, passes=passes, tolerance=data.tolerance
        )
        return (
            ratings.scores[name][:, 0],
            ratings.components(0, np.arange(len(data.items))),
            float(ratings.cyclicity[0]),
        )

    def resample(self, bootstrap: Bootstrap, count: np.ndarray, clusters: Clusters | None) -> np.ndarray:
        """Return scores of shape (replicates, items)."""
        data, name, floor, passes = self
        whole, a, b, solver, scores = data.complex, data.pairs.a, data.pairs.b, ScipySolver(), []
        numbers = sp.csr_array((np.arange(len(whole.heads)), whole.heads, whole.starts), (whole.vertices,) * 2)
        edge = numbers.sorted_indices()[np.minimum(a, b), np.maximum(a, b)]
        uphill = np.where(a > b, data.pairs.margin, -data.pairs.margin) + 0.0
        for weight, total in bootstrap.resample(edge, uphill, data.weight, count, clusters):
            flow = total / weight
            sums = [
                circulations(whole.starts, whole.heads, each.copy(), solver)[0] for each in flow.T if name == "local"
            ]
            graph = BatchedGraph(whole.vertices, LANES, [Edges.from_starts(whole.starts, whole.heads, weight, flow)])
            circulation = [np.column_stack(sums)] if sums else []
            (ratings,) = rate_batch(
                graph, [name], solver, circulation=circulation, floors=[floor], passes=passes, tolerance=data.tolerance
            )
            scores.append(ratings.scores[name].T)
        return np.concatenate(scores)[: bootstrap.replicates]
