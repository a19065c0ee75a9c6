"""The harmonic part of a residual: its W-orthogonal projection on the curl-free flows.

Least squares over the triangles converges slowly and gives no bound on its error. So if the
curl-free flows have a sparse basis, the projection is made on that basis, where the error can be
bounded.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg, gmres, splu

from hodgerank.errors import ConvergenceError, InputError
from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.laplacian.batched_graph import BatchedGraph
from hodgerank.numerics.laplacian.scores import solve_scores
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.numerics.topology.complex import Complex
from hodgerank.numerics.topology.harmonic.cocycles import Cocycles, find_cocycles
from hodgerank.numerics.topology.harmonic.split_vertices import split_vertices
from hodgerank.numerics.topology.operators import gradient_matrix
from hodgerank.numerics.topology.triangles import list_triangles

log = logging.getLogger(__name__)

ACCURACY = 1e-6  # on every edge, as a share of the largest residual
# Over a wider range, rounding on the heavy edges spoils the bound on the light ones.
MAX_WEIGHT_RATIO = 1e6
MAX_ITERATIONS = 50_000
MAX_VISITS = 2_500_000_000  # triangles times iterations: about half a minute
MIN_ITERATION_LIMIT = 500
# With no sparse basis, the share is its upper bound, once the later half of the iterations has
# moved that by no more.
SHARE_ACCURACY = 1e-3
MIN_SETTLING_ITERATIONS = 100
MAX_SHARE_VISITS = 10_000_000_000
NOT_CONVERGED = "the split into curl and harmonic parts did not reach its accuracy"


def residual_flow(complex_: Complex, tolerance: float) -> np.ndarray:
    """Return `O - δ0 s` (edges,) for scores within `tolerance`, or zeros if within their error."""
    solver = ScipySolver()
    graph = BatchedGraph.from_complex(complex_, solver)
    scores = solve_scores(graph, solver, tolerance).values[:, 0]
    residual = complex_.flow - (scores[complex_.heads] - scores[complex_.tails])
    return residual if np.abs(residual).max(initial=0) > 4 * tolerance else np.zeros_like(residual)


def norm_ratio(weight: np.ndarray, part: np.ndarray, flow: np.ndarray) -> float:
    """Return `‖part‖ / ‖flow‖` in the weighted norm, or NaN if the flow is zero.

    All three arrays have shape (edges,).
    """
    denominator = weight @ flow**2
    return float(np.sqrt(weight @ part**2 / denominator)) if denominator else np.nan


def harmonic_part(complex_: Complex, residual: np.ndarray) -> np.ndarray:
    """Return the harmonic part of `residual` (edges,), from `residual_flow`. The rest is curl.

    Raises:
        ConvergenceError: If some edge is not accurate to `ACCURACY` times the largest residual.
    """
    scale = np.abs(residual).max(initial=0)
    if not scale:
        return np.zeros_like(residual)
    split, order = _scaled_and_split(complex_, residual)
    fit = _fit_on_basis(split)
    if fit is None:
        fit = _subtract_curls(split)
    harmonic = np.zeros_like(residual)
    if np.abs(fit).max() > ACCURACY:  # a smaller one is indistinguishable from zero
        harmonic[order] = scale * fit
    return harmonic


def harmonic_share(complex_: Complex, residual: np.ndarray) -> tuple[float, float, float]:
    """Return `‖harmonic‖ / ‖residual‖`, and a lower and an upper bound on it.

    This needs fewer iterations than `harmonic_part`. The share is NaN if it cannot be found to
    `SHARE_ACCURACY`. All three are NaN if `residual` (edges,) is zero.
    """
    if not residual.any():
        return np.nan, np.nan, np.nan
    split, _ = _scaled_and_split(complex_, residual)
    with suppress(ConvergenceError):
        fit = _fit_on_basis(split)
        if fit is not None:
            is_zero = not np.abs(fit).max() > ACCURACY
            share = 0.0 if is_zero else norm_ratio(split.weight, fit, split.flow)
            return share, share, share
    # A gradient on the split vertices is curl-free, so it is part of the harmonic flow.
    gradient = split.flow - residual_flow(split, ACCURACY / 100)
    low = norm_ratio(split.weight, gradient, split.flow)
    highs = [1.0]

    def has_settled(harmonic: np.ndarray) -> bool:
        highs.append(norm_ratio(split.weight, harmonic, split.flow))
        fall = np.inf
        if len(highs) > MIN_SETTLING_ITERATIONS:
            fall = highs[len(highs) // 2] - highs[-1]
        return min(fall, highs[-1] - low) <= SHARE_ACCURACY

    with suppress(ConvergenceError, InputError):
        _CurlEquations(split, has_settled).solve(MAX_SHARE_VISITS)
        return highs[-1], min(low, highs[-1]), highs[-1]
    return np.nan, low, min(highs)


def _scaled_and_split(complex_: Complex, residual: np.ndarray) -> tuple[Complex, np.ndarray]:
    weight = complex_.weight / complex_.weight.max()
    flow = residual / np.abs(residual).max()
    return split_vertices(replace(complex_, weight=weight, flow=flow))


def _fit_on_basis(complex_: Complex) -> np.ndarray | None:
    """Project the flow on the curl-free flows, or return None if they have no sparse basis."""
    cocycles = find_cocycles(complex_)
    if cocycles is None:
        return None
    if len(cocycles.generators) and complex_.weight.min() * MAX_WEIGHT_RATIO >= 1:
        return _fit_jointly(complex_, cocycles)
    return _fit_by_schur_complement(complex_, cocycles)


def _fit_jointly(complex_: Complex, cocycles: Cocycles) -> np.ndarray:
    """Fit scores and cocycles together, until a bound on the error is small.

    The fit is curl-free. Its residual `r` is a pure curl once `f / W` is subtracted, where `f` is
    supported on the free edges and gives the same right-hand side as `W r`. Curls are orthogonal to
    fits, so the fit's error is at most `‖f / W‖` in the weighted norm, and at most that divided by
    `√W` on any one edge.
    """
    basis, generators, forest = cocycles
    weight = complex_.weight
    vertices = complex_.vertices
    gradient = gradient_matrix(complex_)
    design = sp.hstack([gradient, basis], format="csr")
    adjoint = design.T.tocsr()
    adjoint.data *= weight[adjoint.indices]
    normal = adjoint @ design
    jacobi = sp.diags_array(1 / normal.diagonal())

    component = connected_components(gradient[forest].T @ gradient[forest])[1]
    roots = np.unique(component, return_index=True)[1]
    below_roots = np.delete(np.arange(vertices), roots)
    along_forest = splu(gradient[forest][:, below_roots].T.tocsc())

    fit = np.zeros(len(weight))
    reduction = 1e-11
    for _ in range(5):
        rhs = adjoint @ (complex_.flow - fit)
        on_scores = rhs[:vertices]
        on_holes = rhs[vertices:]
        unbalanced = on_scores - gradient[generators].T @ on_holes
        on_forest = along_forest.solve(unbalanced[below_roots])
        squares = on_holes**2 @ (1 / weight[generators]) + on_forest**2 @ (1 / weight[forest])
        bound = np.sqrt(squares / weight.min())
        if bound <= ACCURACY:
            return fit
        means = np.bincount(component, on_scores) / np.bincount(component)
        on_scores -= means[component]  # remove the null space
        reduction = max(reduction, 0.01 * ACCURACY / bound)
        step, _ = cg(normal, rhs, rtol=reduction, maxiter=MAX_ITERATIONS // 5, M=jacobi)
        fit += design @ step
    raise ConvergenceError(NOT_CONVERGED)


def _fit_by_schur_complement(complex_: Complex, cocycles: Cocycles) -> np.ndarray:
    """Fit the cocycles alone, eliminating the scores with `solve_scores`.

    That is accurate for any weights. A cocycle lies on edges no heavier than its generator, so its
    equation divided by that weight is in units of flow.
    """
    basis = cocycles.basis
    holes = len(cocycles.generators)
    adjoint = (sp.diags_array(complex_.weight) @ basis).T
    means = sp.diags_array(1 / (basis.power(2).T @ complex_.weight)) @ adjoint

    def harmonic(coefficients: np.ndarray) -> np.ndarray:
        flow = basis @ coefficients
        if not flow.any():
            return flow
        return residual_flow(replace(complex_, flow=flow), 1e-11 * np.abs(flow).max())

    residual = residual_flow(complex_, ACCURACY / 10_000)
    if not holes:
        return complex_.flow - residual
    system = LinearOperator(
        (holes, holes), lambda coefficients: means @ harmonic(coefficients), dtype=float
    )
    coefficients, unfinished = gmres(
        system, means @ residual, rtol=0, atol=ACCURACY / 1000, restart=500, maxiter=4
    )
    if unfinished:
        raise ConvergenceError(f"{NOT_CONVERGED}: the weights span too wide a range")
    return complex_.flow - residual + harmonic(coefficients)


def _subtract_curls(complex_: Complex) -> np.ndarray:
    """Subtract curls until the flow round every triangle is negligible, however light its edges."""
    equations = _CurlEquations(complex_)
    with suppress(ConvergenceError):
        equations.solve(MAX_VISITS)
    harmonic = equations.remainder
    uv, vw, uw = (harmonic[side] for side in equations.triangles.T)
    if not np.abs(uv + vw - uw).max(initial=0) <= ACCURACY / 1000:
        share = norm_ratio(complex_.weight, harmonic, complex_.flow)
        most = np.fmin(np.ceil(1000 * share) / 1000, 1)
        raise ConvergenceError(
            f"{NOT_CONVERGED} within {equations.iteration_limit(MAX_VISITS):,} iterations, "
            "as the triangles barely fill the holes or the weights span too wide a range. "
            f"All that is known is that the harmonic share is at most {most:g}"
        )
    return harmonic


class _CurlEquations:
    """The equations for the curl part of a flow.

    Conjugate gradients subtract curls from it, leaving `remainder`. The remainder's norm falls at
    each step, towards that of the harmonic part. It falls very slowly where the triangles barely
    fill the holes, so the work is limited, and `enough` may end it early.
    """

    def __init__(
        self, complex_: Complex, enough: Callable[[np.ndarray], bool] = lambda _: False
    ) -> None:
        self._complex = complex_
        self._enough = enough
        self.remainder = complex_.flow.copy()
        self.triangles = triangles = list_triangles(complex_)
        log.info(
            "The holes have no sparse basis, so the split works on all "
            f"{len(triangles):,} triangles, which is slower."
        )
        load = np.bincount(triangles.ravel(), minlength=len(complex_.weight)) / complex_.weight
        # This gives every clique eigenvalues near 1.
        self._triangle_weight = 1 / load[triangles].sum(axis=1)
        self._rhs = np.empty_like(self.remainder)
        self.multiply(complex_.flow, self._rhs)
        self._negligible = 1e-26 * (self._rhs @ self._rhs)

    def iteration_limit(self, visits: int) -> int:
        affordable = visits // max(len(self.triangles), 1)
        return min(max(affordable, MIN_ITERATION_LIMIT), MAX_ITERATIONS)

    def solve(self, visits: int) -> None:
        ScipySolver().solve(self, self._rhs, self.iteration_limit(visits))

    def multiply(self, x: np.ndarray, out: np.ndarray) -> None:
        out.fill(0)
        _add_curl_laplacian(self.triangles, self._triangle_weight, x, out)

    def check_and_precondition(self, x: np.ndarray, residual: np.ndarray, out: np.ndarray) -> bool:
        np.subtract(self._complex.flow, x, out=self.remainder)
        np.divide(residual, self._complex.weight, out=out)
        return self._enough(self.remainder) or residual @ residual <= self._negligible


@compiled
def _add_curl_laplacian(
    triangles: np.ndarray, weight: np.ndarray, flow: np.ndarray, product: np.ndarray
) -> None:
    for each in range(len(triangles)):
        uv = triangles[each, 0]
        vw = triangles[each, 1]
        uw = triangles[each, 2]
        curl = weight[each] * (flow[uv] + flow[vw] - flow[uw])
        product[uv] += curl
        product[vw] += curl
        product[uw] -= curl
