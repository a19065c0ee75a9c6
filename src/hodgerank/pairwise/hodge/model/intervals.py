"""Analytic intervals: from the posterior's curvature, or from a sandwich estimate where rows come in clusters."""

import numpy as np
import scipy.sparse as sp
from scipy.special import ndtri, stdtrit

from hodgerank.numerics.topology.operators import incidence_matrix
from hodgerank.pairwise.hodge.model.covariance import Covariance
from hodgerank.pairwise.hodge.model.fitting import Clusters, Fit


def analytic_intervals(fit: Fit, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the bounds of the unknowns, shape (2, unknowns), and of the ranks, shape (2, items), at coverage `level`.

    The first are NaN for an item that only one cluster has seen.
    """
    design, clusters = fit.model.design, fit.model.clusters
    if clusters is None:
        covariance = fit.covariance
        variance, freedom = fit.dispersion * covariance.variances, np.full(1, fit.residual_freedom)
    else:
        covariance, variance, freedom = _clustered(fit, clusters)
    # An error in the prior's strength changes the variances, which costs degrees of freedom, and moves the scores
    # (Kass and Steffey). The long tail of that move is on the side of a weaker prior.
    prior_share = max(1 - fit.effective_unknowns / (design.unknowns - len(design.sizes)), 0)
    sensitivity, strength_variance, _ = fit.estimate
    freedom = 1 / (1 / freedom + min(prior_share**2 * strength_variance / 2, 1 / 3) + 1e-9)
    quantile = stdtrit(freedom, (1 + level) / 2)
    sides = np.array([[-1], [1]])
    half_width = quantile * np.sqrt(
        variance + strength_variance * np.minimum(sides * sensitivity, 0) ** 2
    )
    skew = fit.posterior_mean - fit.unknowns
    bounds = fit.unknowns + sides * np.maximum(half_width + sides * skew, half_width / 2)
    spread = np.nan_to_num(quantile * np.sqrt(variance))[: design.items] / ndtri((1 + level) / 2)
    return bounds, covariance.rank_bounds(
        fit.unknowns[: design.items], spread, design.component, level
    )


def cluster_sums(fit: Fit, clusters: Clusters, values: np.ndarray) -> sp.csr_array:
    """Sum the rows' values into shape (clusters, cells), scaled so that squares add up over a cluster's copies."""
    design, shape = fit.model.design, (len(clusters.copies), len(fit.model.design.a))
    return sp.csr_array(
        (values / np.sqrt(clusters.copies)[clusters.of_row], (clusters.of_row, design.cell)), shape
    )


def _clustered(fit: Fit, clusters: Clusters) -> tuple[Covariance, np.ndarray, np.ndarray]:
    """Return the data's covariance, and each unknown's whole variance and degrees of freedom.

    An unknown that rests on few clusters gets Satterthwaite's degrees of freedom and the matching correction of bias.
    """
    design, weight = fit.model.design, fit.model.design.row_weight
    slope, information = fit.model.link.derivatives(
        fit.difference[design.cell], weight, weight * design.result
    )
    incidence = incidence_matrix(design.a, design.b, design.items)
    to_unknowns = sp.hstack([incidence, sp.csr_array(design.covariates)], format="csr")
    covariance = fit.hessian.sandwich(cluster_sums(fit, clusters, slope) @ to_unknowns)
    shares = cluster_sums(fit, clusters, information) @ to_unknowns.power(2)
    with np.errstate(divide="ignore", invalid="ignore"):
        effective = (np.sqrt(clusters.copies) @ shares) ** 2 / shares.power(2).sum(axis=0)
        effective[effective < 1 + 1e-9] = np.nan
        from_data = covariance.variances * effective / (effective - 1)
        variance = from_data + fit.dispersion * fit.hessian.variance_from_prior()
        return covariance, variance, np.maximum((effective - 1) * (variance / from_data) ** 2, 1)
