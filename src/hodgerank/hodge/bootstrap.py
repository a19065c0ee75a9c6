"""Intervals for scores and ranks by the Bayesian bootstrap (Rubin 1981).

It gives each row a random weight, where the plain bootstrap would drop a third of them. So no replicate loses an item
or breaks a component, and the scores of all replicates can be compared.
"""

from collections.abc import Callable, Sequence

import numpy as np
import scipy.sparse as sp

from hodgerank.errors import InputError
from hodgerank.hodge.comparisons import Comparisons
from hodgerank.laplacian.batched_graph import BatchedGraph, Edges
from hodgerank.laplacian.circulation import circulations
from hodgerank.progress import tracked
from hodgerank.solvers.scipy import ScipySolver
from hodgerank.ties import rank_scores

LANES = 4
MOST_SCORES = 100_000_000


def replicate_scores(
    data: Comparisons,
    rate: Callable[[BatchedGraph, Sequence[np.ndarray]], np.ndarray],
    replicates: int,
    seed: int,
    *,
    counts: bool,
    local: bool,
) -> np.ndarray:
    """Return scores of shape (replicates, items). `rate` takes a batch of graphs and, if `local`, circulations."""
    whole, rows = data.complex, len(data.a)
    if replicates * whole.vertices > MOST_SCORES:
        raise InputError(f"bootstrap can be at most {MOST_SCORES // whole.vertices:,} for {whole.vertices:,} items")
    if counts and (data.given_weight != np.rint(data.given_weight)).any():
        raise InputError("with counts, every weight must be a whole number")
    numbers = sp.csr_array((np.arange(len(whole.heads)), whole.heads, whole.starts), (whole.vertices,) * 2)
    numbers = numbers.sorted_indices()
    edge = numbers[np.minimum(data.a, data.b), np.maximum(data.a, data.b)]
    shape = np.array(data.given_weight)[:, None] if counts else 1.0
    to_weights = sp.csr_array((data.weight / np.ravel(shape), (edge, np.arange(rows))))
    to_moments = to_weights @ sp.diags_array(np.where(data.a > data.b, data.margin, -data.margin))

    random, scores = np.random.default_rng(seed), np.empty((replicates, whole.vertices))
    for first in tracked(range(0, replicates, LANES), "Resampling"):
        draws = random.standard_gamma(shape, (rows, LANES))  # a sum of `shape` exponentials
        weight = to_weights @ draws
        flow = to_moments @ draws / weight
        sums = [circulations(whole.starts, whole.heads, lane.copy(), ScipySolver())[0] for lane in flow.T if local]
        graph = BatchedGraph(whole.vertices, LANES, [Edges.from_starts(whole.starts, whole.heads, weight, flow)])
        scores[first : first + LANES] = rate(graph, [np.column_stack(sums)] if local else []).T[: replicates - first]
    return scores


def intervals(scores: np.ndarray, component: np.ndarray, tolerance: float, level: float) -> dict[str, np.ndarray]:
    """Return percentile intervals from the replicates' scores, rounding those of ranks outwards."""
    ranks = np.array([rank_scores(row, 2 * tolerance, component)[1].astype(np.int32) for row in scores])
    tail = (1 - level) / 2
    low, high = np.quantile(scores, [tail, 1 - tail], axis=0)
    return {
        "score_low": low,
        "score_high": high,
        "rank_low": np.quantile(ranks, tail, axis=0, method="lower"),
        "rank_high": np.quantile(ranks, 1 - tail, axis=0, method="higher"),
    }
