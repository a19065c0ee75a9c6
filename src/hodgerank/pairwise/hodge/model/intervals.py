"""Analytic intervals: from the posterior's curvature, or by a sandwich if rows form clusters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import ndtri, stdtrit

from hodgerank.numerics.topology.operators import incidence_matrix
from hodgerank.pairwise.hodge.model.design import Design
from hodgerank.pairwise.hodge.model.fitting import Fit
from hodgerank.pairwise.hodge.model.paired import Clusters, Paired
from hodgerank.pairwise.hodge.model.reference import Reference
from hodgerank.pairwise.hodge.model.rows import group_rows

SIDES = np.array([[-1], [1]])
SHORT_TAIL = 0.6  # the move of a score under a stronger prior, over that under a weaker one


class Intervals(NamedTuple):
    """Each array has a row of lower bounds and a row of upper bounds."""

    unknowns: np.ndarray
    ranks: np.ndarray


def span(intervals: Sequence[Intervals]) -> Intervals:
    """Return the least intervals that hold all of these."""

    def outermost(bounds: list[np.ndarray]) -> np.ndarray:
        return SIDES * np.max(SIDES * np.array(bounds), axis=0)

    unknowns = outermost([each.unknowns for each in intervals])
    return Intervals(unknowns, outermost([each.ranks for each in intervals]))


def analytic_intervals(fit: Fit, level: float, reference: Reference) -> Intervals:
    """Return the intervals of one fit. They are NaN for an item that only one cluster has seen."""
    model = fit.model
    errors = _errors(fit)

    variance, freedom = errors.measure(Reference())
    quantile = _quantile(fit, freedom, level)
    spread = np.nan_to_num(quantile * np.sqrt(variance)) / ndtri((1 + level) / 2)
    ranks = errors.covariance.rank_bounds(
        fit.scores, spread[: model.items], model.components, level
    )
    if len(reference.linked):
        variance, freedom = errors.measure(reference)
        quantile = _quantile(fit, freedom, level)

    # An error in the prior's strength moves the scores (Kass and Steffey 1989). The long tail of
    # that move is on the side of a weaker prior.
    sensitivity, strength_variance = fit.strength_error
    if sensitivity is not None:
        stronger = SIDES * reference.measure(sensitivity)
        move = np.where(stronger > 0, SHORT_TAIL * stronger, stronger)
        variance = variance + strength_variance * move**2
    half_width = quantile * np.sqrt(variance)
    skew = reference.measure(fit.posterior_mean - fit.unknowns)
    reach = np.maximum(half_width + SIDES * skew, half_width / 2)
    return Intervals(reference.measure(fit.unknowns) + SIDES * reach, ranks)


def _errors(fit: Fit) -> "_Posterior | _Clustered":
    if isinstance(fit.model, Paired) and fit.model.clusterings:
        return _Clustered(fit, fit.model)
    return _Posterior(fit)


def _quantile(fit: Fit, freedom: np.ndarray, level: float) -> np.ndarray:
    """Return Student's quantile. An error in the prior's strength costs degrees of freedom."""
    free_unknowns = len(fit.unknowns) - fit.model.components.count
    prior_share = max(1 - fit.effective_unknowns / free_unknowns, 0)
    cost = min(prior_share**2 * fit.strength_error.variance / 2, 1 / 3)
    return stdtrit(1 / (1 / freedom + cost + 1e-9), (1 + level) / 2)


class _Posterior:
    """The errors if the rows are independent."""

    def __init__(self, fit: Fit) -> None:
        self._fit = fit
        self.covariance = fit.averaged().quick_hessian.covariance()

    def measure(self, reference: Reference) -> tuple[np.ndarray, np.ndarray]:
        """Return each unknown's variance, and the degrees of freedom."""
        variance = self._fit.dispersion * reference.variances(self.covariance)
        return variance, np.full(1, self._fit.residual_freedom)


class _Clustered:
    """The errors if the rows form clusters, in one way or in two.

    An unknown that rests on few clusters gets Satterthwaite's degrees of freedom, and the matching
    correction of bias. Two ways are combined as by Cameron, Gelbach and Miller (2011).
    """

    def __init__(self, fit: Fit, model: Paired) -> None:
        design = model.design
        weight = design.row_weight
        difference = design.forward(fit.unknowns)[design.cell]
        slope, information = model.link.derivatives(difference, weight, weight * design.result)
        incidence = incidence_matrix(design.a, design.b, design.items)
        to_unknowns = sp.hstack([incidence, sp.csr_array(design.covariates)], format="csr")
        hessian = fit.exact_hessian

        self._ways = []
        for clusters in model.clusterings:
            covariance = hessian.sandwich(cluster_sums(design, clusters, slope) @ to_unknowns)
            shares = cluster_sums(design, clusters, information) @ to_unknowns.power(2)
            self._ways.append((covariance, _effective_clusters(shares, clusters)))
        self._counted_twice = None
        if len(model.clusterings) == 2:
            both = _intersection(*model.clusterings)
            self._counted_twice = hessian.sandwich(cluster_sums(design, both, slope) @ to_unknowns)
        self._from_prior = hessian.covariance_from_prior()
        self._dispersion = fit.dispersion
        covariances = [covariance for covariance, _ in self._ways]
        self.covariance = max(covariances, key=lambda covariance: covariance.variances.sum())

    def measure(self, reference: Reference) -> tuple[np.ndarray, np.ndarray]:
        """Return each unknown's variance and degrees of freedom."""
        parts = []
        fewest = np.full(1, np.inf)
        for covariance, effective in self._ways:
            effective = reference.lesser(effective)
            parts.append(reference.variances(covariance) * effective / (effective - 1))
            fewest = np.minimum(fewest, effective)
        from_data = np.max(parts, axis=0)
        if self._counted_twice:
            combined = np.sum(parts, axis=0) - reference.variances(self._counted_twice)
            from_data = np.maximum(from_data, combined)
        variance = from_data + self._dispersion * reference.variances(self._from_prior)
        inflation = variance / np.maximum(from_data, 1e-9 * variance + 1e-300)
        return variance, np.maximum((fewest - 1) * inflation**2, 1)


def cluster_sums(design: Design, clusters: Clusters, values: np.ndarray) -> sp.csr_array:
    """Sum the rows' values into shape (clusters, cells).

    They are scaled so that their squares add up over a cluster's copies.
    """
    scaled = values / np.sqrt(clusters.copies)[clusters.of_row]
    shape = len(clusters.copies), len(design.a)
    return sp.csr_array((scaled, (clusters.of_row, design.cell)), shape)


def _effective_clusters(shares: sp.csr_array, clusters: Clusters) -> np.ndarray:
    """Return how many equal clusters each unknown rests on, or NaN if it is only one."""
    with np.errstate(divide="ignore", invalid="ignore"):
        effective = (np.sqrt(clusters.copies) @ shares) ** 2 / shares.power(2).sum(axis=0)
    effective[effective < 1 + 1e-9] = np.nan
    return effective


def _intersection(first: Clusters, second: Clusters) -> Clusters:
    of_row, sample = group_rows(first.of_row, second.of_row)
    return Clusters(of_row, np.ones(len(sample)))
