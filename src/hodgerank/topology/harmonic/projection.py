"""The harmonic part of a residual: its W-orthogonal projection on the flows that cancel round every triangle.

Least squares over the triangles creeps towards that answer and gives no sign of how far off it still is. So wherever
those flows have a sparse basis the projection is made on the basis, where the error can be bounded.
"""

import logging
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg, gmres, splu

from hodgerank.errors import ConvergenceError
from hodgerank.jit.decorator import compiled
from hodgerank.laplacian.batched_graph import Layers
from hodgerank.laplacian.scores import solve_scores
from hodgerank.solvers.scipy import ScipySolver
from hodgerank.topology.complex import Complex
from hodgerank.topology.harmonic.cocycles import Cocycles, find_cocycles
from hodgerank.topology.harmonic.split_vertices import unpinched
from hodgerank.topology.operators import gradient_matrix, list_triangles

log = logging.getLogger(__name__)

ACCURACY = 1e-6  # on every edge, as a share of the largest residual
WIDE = 1e6  # over a wider range of weights, rounding on the heavy edges spoils the bound on the light ones
MOST_ITERATIONS = 50_000
MOST_VISITS = 2_500_000_000  # to triangles, in all iterations: about half a minute
ALWAYS_ALLOWED = 500  # iterations
UNFINISHED = "the split into curl and harmonic parts did not reach its accuracy"


def residual_flow(whole: Complex, tolerance: float) -> np.ndarray:
    """`O - δ0 s`, from scores within `tolerance`. All zeros if they cannot tell it from that."""
    solver = ScipySolver()
    scores = solve_scores(Layers.of(whole, solver), solver, tolerance).values[:, 0]
    residual = whole.flow - (scores[whole.heads] - scores[whole.tails])
    return residual if np.abs(residual).max(initial=0) > 4 * tolerance else np.zeros_like(residual)


def norm_ratio(weight: np.ndarray, part: np.ndarray, flow: np.ndarray) -> float:
    """`‖part‖ / ‖flow‖` in the weighted norm; NaN where the flow is zero."""
    below = weight @ flow**2
    return float(np.sqrt(weight @ part**2 / below)) if below else np.nan


def harmonic_part(whole: Complex, residual: np.ndarray) -> np.ndarray:
    """The rest of the residual is its curl."""
    scale = np.abs(residual).max(initial=0)
    if not scale:
        return np.zeros_like(residual)
    opened, order = unpinched(replace(whole, weight=whole.weight / whole.weight.max(), flow=residual / scale))
    cocycles = find_cocycles(opened)
    if cocycles is None:
        fit = _by_triangles(opened)
    elif len(cocycles.generators) and opened.weight.min() * WIDE >= 1:
        fit = _with_scores(opened, cocycles)
    else:
        fit = _around_scores(opened, cocycles)
    harmonic = np.zeros_like(residual)
    if np.abs(fit).max() > ACCURACY:  # else it cannot be told from none
        harmonic[order] = scale * fit
    return harmonic


def _with_scores(whole: Complex, cocycles: Cocycles) -> np.ndarray:
    """Fit scores and holes together, until the error is proved small.

    The fit cancels round every triangle. What it leaves, `r`, is a pure curl once `f / W` is taken from it, where `f`
    lives on the free edges and has the same forces as `W r`. Curls and fits are orthogonal, so the fit's error is at
    most `‖f / W‖` in the weighted norm, and at most that over `√W` on any one edge.
    """
    basis, generators, forest = cocycles
    weight, vertices, gradient = whole.weight, whole.vertices, gradient_matrix(whole)
    design = sp.hstack([gradient, basis], format="csr")
    pull = design.T.tocsr()
    pull.data *= weight[pull.indices]
    normal = pull @ design
    jacobi = sp.diags_array(1 / normal.diagonal())

    component = connected_components(gradient[forest].T @ gradient[forest])[1]
    below_roots = np.delete(np.arange(vertices), np.unique(component, return_index=True)[1])
    along_forest = splu(gradient[forest][:, below_roots].T.tocsc())

    fit, reduction = np.zeros(len(weight)), 1e-11
    for _ in range(5):
        forces = pull @ (whole.flow - fit)
        on_scores, on_holes = forces[:vertices], forces[vertices:]
        on_forest = along_forest.solve((on_scores - gradient[generators].T @ on_holes)[below_roots])
        bound = np.sqrt((on_holes**2 @ (1 / weight[generators]) + on_forest**2 @ (1 / weight[forest])) / weight.min())
        if bound <= ACCURACY:
            return fit
        on_scores -= (np.bincount(component, on_scores) / np.bincount(component))[component]  # rounding, unsolvable
        reduction = max(reduction, 0.01 * ACCURACY / bound)
        fit += design @ cg(normal, forces, rtol=reduction, maxiter=MOST_ITERATIONS // 5, M=jacobi)[0]
    raise ConvergenceError(UNFINISHED)


def _around_scores(whole: Complex, cocycles: Cocycles) -> np.ndarray:
    """Fit the holes alone, leaving the scores of each step to the solver that copes with any weights.

    A hole's flow lies on edges no heavier than its generator, so its equation over that weight is in units of flow.
    """
    basis, holes = cocycles.basis, len(cocycles.generators)
    pull = (sp.diags_array(whole.weight) @ basis).T
    means = sp.diags_array(1 / (basis.power(2).T @ whole.weight)) @ pull

    def harmonic(amounts: np.ndarray) -> np.ndarray:
        flow = basis @ amounts
        return residual_flow(replace(whole, flow=flow), 1e-11 * np.abs(flow).max()) if flow.any() else flow

    residual = residual_flow(whole, ACCURACY / 10_000)
    if not holes:
        return whole.flow - residual
    system = LinearOperator((holes, holes), lambda amounts: means @ harmonic(amounts), dtype=float)
    amounts, unfinished = gmres(system, means @ residual, rtol=0, atol=ACCURACY / 1000, restart=500, maxiter=4)
    if unfinished:
        raise ConvergenceError(f"{UNFINISHED}: the weights span too wide a range")
    return whole.flow - residual + harmonic(amounts)


def _by_triangles(whole: Complex) -> np.ndarray:
    """Take curls away, by conjugate gradients, until no triangle has more than a trace of flow round it.

    The test is unweighted, so light edges cannot hide from it. Where the triangles barely fill the holes it would take
    hours to pass, so the work is limited. What is left at any step is still no smaller than the harmonic part.
    """
    triangles, weight = list_triangles(whole), whole.weight
    log.info("The holes have no sparse basis, so the split works on all %s triangles: slower.", f"{len(triangles):,}")
    crowding = np.bincount(triangles.ravel(), minlength=len(weight)) / weight
    stiffness = 1 / crowding[triangles].sum(axis=1)  # gives every clique eigenvalues near 1
    shape = (len(weight),) * 2
    system = LinearOperator(shape, lambda flow: _curl_forces(triangles, stiffness, flow), dtype=float)
    iterations = min(max(MOST_VISITS // max(len(triangles), 1), ALWAYS_ALLOWED), MOST_ITERATIONS)
    curl = cg(system, system @ whole.flow, rtol=1e-13, maxiter=iterations, M=sp.diags_array(1 / weight))[0]
    harmonic = whole.flow - curl
    uv, vw, uw = (harmonic[side] for side in triangles.T)
    if not np.abs(uv + vw - uw).max(initial=0) <= ACCURACY / 1000:
        most = np.fmin(np.ceil(1000 * norm_ratio(weight, harmonic, whole.flow)) / 1000, 1)
        raise ConvergenceError(
            f"{UNFINISHED} within {iterations:,} iterations, as the triangles barely fill the holes or the weights "
            f"span too wide a range. All that is known is that the harmonic share is at most {most:g}"
        )
    return harmonic


@compiled
def _curl_forces(triangles: np.ndarray, stiffness: np.ndarray, flow: np.ndarray) -> np.ndarray:
    forces = np.zeros_like(flow)
    for each in range(len(triangles)):
        uv, vw, uw = triangles[each, 0], triangles[each, 1], triangles[each, 2]
        force = stiffness[each] * (flow[uv] + flow[vw] - flow[uw])
        forces[uv] += force
        forces[vw] += force
        forces[uw] -= force
    return forces
