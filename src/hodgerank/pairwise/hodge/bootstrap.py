"""Intervals for scores and ranks by the Bayesian bootstrap (Rubin 1981).

It gives each row a random weight, where the plain bootstrap would drop a third of them. So no replicate loses an item
or breaks a component, and the scores of all replicates can be compared.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from hodgerank.errors import InputError
from hodgerank.pairwise.hodge.model.covariance import percentile_ranks
from hodgerank.pairwise.hodge.model.design import group_rows
from hodgerank.pairwise.hodge.model.fitting import Clusters, Fit, Replicate, maximize
from hodgerank.progress import tracked
from hodgerank.ties import rank_scores

BATCH_SIZE = 4  # replicates that are drawn, and for plain scores solved, together
MAX_SCORES = 100_000_000
MERGE_ABOVE = 100_000  # rows. Merging changes which draws a seed gives, and gains little on fewer.


class Bootstrap(NamedTuple):
    replicates: int
    seed: int

    def check_size(self, items: int) -> None:
        if self.replicates * items > MAX_SCORES:
            raise InputError(
                f"bootstrap can be at most {MAX_SCORES // items:,} for {items:,} items"
            )

    def resample(
        self,
        cell: np.ndarray,
        result: np.ndarray,
        weight: np.ndarray,
        count: np.ndarray,
        clusters: Clusters | None,
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the cells' weights and weighted sums of results, each with shape (cells, BATCH_SIZE).

        The arguments have a value for each row, and `count` is the number of separate comparisons in it.
        """
        unit, shape = clusters or (np.arange(len(cell)), count)
        if not clusters and len(cell) > MERGE_ABOVE:
            unit = group_rows(cell, result, weight / count)[0]
            shape = np.bincount(unit, count)
        to_weights, to_totals = (
            sp.csr_array((values / shape[unit], (cell, unit)))
            for values in (weight, weight * result)
        )
        random = np.random.default_rng(self.seed)
        for _ in tracked(range(0, self.replicates, BATCH_SIZE), "Resampling"):
            draws = random.standard_gamma(
                shape[:, None], (len(shape), BATCH_SIZE)
            )  # a sum of `shape` exponentials
            draws += 1e-100
            yield to_weights @ draws, to_totals @ draws

    def refit(self, fit: Fit) -> np.ndarray:
        """Return scores of shape (replicates, items). Each replicate also draws the prior's mean."""
        model, design, penalty = fit.model, fit.model.design, fit.hessian.penalty
        random, scores = np.random.default_rng([self.seed, 1]), []
        # Newton's error is about the square of its last step, which leaves it far below a standard error.
        last_step = 0.2 * np.sqrt(
            fit.dispersion * np.median(fit.covariance.variances[: design.items])
        )
        batches = self.resample(
            design.cell, design.result, design.row_weight, model.count, model.clusters
        )
        for weights, totals in batches:
            for weight, total in zip(weights.T.copy(), totals.T.copy(), strict=True):
                replicate = Replicate(
                    weight, total, np.sqrt(fit.dispersion) * penalty.draw(random), fit.hessian
                )
                scores.append(maximize(model, penalty, fit.unknowns, last_step, replicate).unknowns)
        # Residuals are smaller than the noise by the share of it that the fit absorbed.
        widening = 1 / np.sqrt(max(1 - fit.effective_unknowns / model.sample_size, 0.25))
        return (fit.unknowns + widening * (np.array(scores[: self.replicates]) - fit.unknowns))[
            :, : design.items
        ]


def percentiles(
    scores: np.ndarray, component: np.ndarray, tolerance: float, level: float
) -> list[np.ndarray]:
    """Return the low and high scores and the best and worst ranks, from scores of shape (replicates, items)."""
    ranks = np.array(
        [rank_scores(row, 2 * tolerance, component)[1].astype(np.int32) for row in scores]
    )
    tail = (1 - level) / 2
    return [*np.quantile(scores, [tail, 1 - tail], axis=0), *percentile_ranks(ranks, level)]
