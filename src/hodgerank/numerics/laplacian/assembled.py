"""The ratings of one complex from its assembled Laplacian, by any of PETSc's solvers.

This follows the definitions step by step, and shares no arithmetic with the matrix-free solver. So
each checks the other.
"""

from collections.abc import Collection

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from hodgerank.numerics.laplacian.reweighting import Ratings
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.numerics.topology.complex import Complex
from hodgerank.numerics.topology.operators import curl_matrix, gradient_matrix
from hodgerank.numerics.topology.triangles import triangle_blocks


def rate_assembled(
    complex_: Complex,
    names: Collection[str],
    solver: Solver,
    *,
    floor: float,
    passes: int,
    tolerance: float,
) -> Ratings:
    """Stand in for `rate_complex`, with the same arguments. Collective.

    PETSc's options choose the method and when it stops, so `solver` and `tolerance` are not used.
    """
    laplacian = AssembledLaplacian(complex_)
    weight = complex_.weight
    scores = {"hodge": laplacian.solve(weight, "hodge")}
    if "unweighted" in names:
        scores["unweighted"] = laplacian.solve(np.ones_like(weight), "unweighted")
    if "local" in names:
        inconsistency = np.maximum(np.abs(_circulation(complex_)), floor)
        scores["local"] = laplacian.solve(weight / inconsistency, "local")
    if "global" in names:
        scores["global"] = scores["hodge"]
        for _ in range(passes):
            inconsistency = np.maximum(np.abs(laplacian.residual(scores["global"])), floor)
            scores["global"] = laplacian.solve(weight / inconsistency, "global")

    labels = np.where(laplacian.has_edge, laplacian.component + 1, 0)
    columns = {}
    for name in names:
        columns[name] = np.where(laplacian.has_edge, scores[name], np.nan)[:, None]
    unexplained = weight @ laplacian.residual(scores["hodge"]) ** 2
    total = weight @ complex_.flow**2
    cyclicity = np.sqrt(unexplained / total) if total else np.nan
    edges = np.array([len(weight)])
    return Ratings(columns, labels[:, None], edges, np.array([cyclicity]), laplacian.iterations)


class AssembledLaplacian:
    """The least-squares problem on a complex's edges, for any positive weights."""

    def __init__(self, complex_: Complex) -> None:
        self.complex = complex_
        self.gradient = gradient_matrix(complex_)
        shape = (complex_.vertices, complex_.vertices)
        adjacency = sp.csr_array((complex_.weight, complex_.heads, complex_.starts), shape)
        _, self.component = connected_components(adjacency, directed=False)
        self.sizes = np.bincount(self.component)
        self.has_edge = self.sizes[self.component] > 1
        self.iterations = 0

    def solve(self, weight: np.ndarray, name: str) -> np.ndarray:
        """Return the scores, which average zero in each component. `name` is for the log."""
        # Importing PETSc starts MPI, and it may not be installed.
        from hodgerank.numerics.solvers.assembled import own_rows, solve_assembled

        rows, rhs = self.equations(weight, own_rows(self.complex.vertices))
        scores, iterations = solve_assembled(rows, rhs, name)
        self.iterations += iterations
        means = np.bincount(self.component, scores) / self.sizes
        return scores - means[self.component]

    def equations(self, weight: np.ndarray, own: slice) -> tuple[sp.csr_array, np.ndarray]:
        """Return the rows `own` of `δ0ᵀ W δ0 s = δ0ᵀ W O`, made positive definite.

        Each component's scores are free to shift, so its vertex of most weight is also tied to
        zero. That changes no difference between scores.
        """
        vertices = self.complex.vertices
        tails = self.complex.tails
        heads = self.complex.heads
        degree = np.bincount(tails, weight, vertices) + np.bincount(heads, weight, vertices)
        by_component = np.lexsort((degree, self.component))
        anchors = by_component[np.cumsum(self.sizes) - 1]
        diagonal = degree.astype(float)
        diagonal[anchors] += np.where(self.has_edge[anchors], degree[anchors], 1)

        upper = sp.csr_array((weight, heads, self.complex.starts), (vertices, vertices))
        adjacency = upper[own] + upper[:, own].T
        rows = sp.diags_array(diagonal, format="csr")[own] - adjacency
        rhs = self.gradient.T @ (weight * self.complex.flow)
        return rows, rhs[own]

    def residual(self, scores: np.ndarray) -> np.ndarray:
        return self.complex.flow - self.gradient @ scores


def _circulation(complex_: Complex) -> np.ndarray:
    """Return `δ1ᵀ δ1 O`: for each edge, the sum of the flows round its triangles."""
    circulation = np.zeros_like(complex_.flow)
    for triangles in triangle_blocks(complex_):
        curl = curl_matrix(triangles, len(circulation))
        circulation += curl.T @ (curl @ complex_.flow)
    return circulation
