"""Intervals for scores and ranks by the Bayesian bootstrap (Rubin 1981).

It gives each row a random weight, where the plain bootstrap would drop a third of them. So no
replicate loses an item or breaks a component, and the scores of all replicates can be compared.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from hodgerank.errors import InputError
from hodgerank.pairwise.hodge.model.covariance import percentile_ranks
from hodgerank.pairwise.hodge.model.fitting import Fit, maximize
from hodgerank.pairwise.hodge.model.intervals import Intervals
from hodgerank.pairwise.hodge.model.likelihood import Likelihood
from hodgerank.pairwise.hodge.model.paired import Clusters, Paired
from hodgerank.pairwise.hodge.model.panel import PanelLikelihood
from hodgerank.pairwise.hodge.model.reference import Reference
from hodgerank.pairwise.hodge.model.rows import group_rows
from hodgerank.progress import tracked
from hodgerank.ties import rank_scores

BATCH_SIZE = 4  # replicates that are drawn, and for plain scores solved, together
MAX_SCORES = 100_000_000
MERGE_ABOVE = 100_000  # rows. Merging changes which draws a seed gives, and gains little on fewer.
LEAST_WEIGHT = 1e-100


class Bootstrap(NamedTuple):
    replicates: int
    seed: int

    def check_size(self, items: int) -> None:
        if self.replicates * items > MAX_SCORES:
            raise InputError(
                f"bootstrap can be at most {MAX_SCORES // items:,} for {items:,} items"
            )

    def _draws(self, sizes: np.ndarray) -> Iterator[np.ndarray]:
        """Yield weights of shape (units, BATCH_SIZE). Each is a sum of `sizes` exponentials."""
        random = np.random.default_rng(self.seed)
        for _ in tracked(range(0, self.replicates, BATCH_SIZE), "Resampling"):
            draws = random.standard_gamma(sizes[:, None], (len(sizes), BATCH_SIZE))
            draws += LEAST_WEIGHT
            yield draws

    def resample(
        self,
        cell: np.ndarray,
        result: np.ndarray,
        weight: np.ndarray,
        count: np.ndarray,
        clusterings: Sequence[Clusters],
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the cells' weights and weighted sums of results, with shape (cells, BATCH_SIZE).

        The arrays have a value for each row. `count` is the number of separate comparisons in it.
        """
        if len(clusterings) > 1:
            raise InputError("bootstrap takes one cluster: leave it out to cluster in two ways")
        if clusterings:
            unit, sizes = clusterings[0]
        elif len(cell) > MERGE_ABOVE:
            unit, _ = group_rows(cell, result, weight / count)
            sizes = np.bincount(unit, count)
        else:
            unit = np.arange(len(cell))
            sizes = count
        to_weights = sp.csr_array((weight / sizes[unit], (cell, unit)))
        to_totals = sp.csr_array((weight * result / sizes[unit], (cell, unit)))
        for draws in self._draws(sizes):
            yield to_weights @ draws, to_totals @ draws

    def _models(self, model: Likelihood) -> Iterator[Likelihood]:
        if isinstance(model, PanelLikelihood):
            for draws in self._draws(model.counts):
                for counts in draws.T:
                    yield replace(model, counts=counts)
            return
        assert isinstance(model, Paired)
        design = model.design
        batches = self.resample(
            design.cell, design.result, design.row_weight, model.count, model.clusterings
        )
        for weights, totals in batches:
            for resampled in zip(weights.T.copy(), totals.T.copy(), strict=True):
                yield replace(model, resampled=resampled)

    def refit(self, fit: Fit) -> np.ndarray:
        """Return scores of shape (replicates, items). A replicate also draws the prior's mean."""
        items = fit.model.items
        random = np.random.default_rng([self.seed, 1])
        # Newton's error is about the square of its last step, so it ends far below a standard
        # error.
        variance = fit.dispersion * np.median(fit.quick_hessian.covariance().variances[:items])
        last_step = 0.2 * np.sqrt(variance)
        scores = []
        for model in self._models(fit.model):
            shift = np.sqrt(fit.dispersion) * fit.prior.draw(random, len(fit.unknowns))
            scores.append(maximize(model, fit.prior, fit.unknowns, last_step, shift).scores)
        # Residuals are smaller than the noise by the share of it that the fit absorbed.
        left = max(1 - fit.effective_unknowns / fit.model.sample_size, 0.25)
        return fit.scores + (np.array(scores[: self.replicates]) - fit.scores) / np.sqrt(left)


def percentiles(
    scores: np.ndarray, component: np.ndarray, tolerance: float, level: float, reference: Reference
) -> Intervals:
    """Return the intervals, from scores of shape (replicates, items)."""
    ranks = np.empty(scores.shape, np.int32)
    for replicate, row in enumerate(scores):
        _, ranks[replicate] = rank_scores(row, 2 * tolerance, component)
    tail = (1 - level) / 2
    bounds = np.quantile(reference.measure(scores), [tail, 1 - tail], axis=0)
    return Intervals(bounds, percentile_ranks(ranks, level))
