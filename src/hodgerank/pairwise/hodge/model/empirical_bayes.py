"""Estimate the sizes of the prior's two parts from the data.

The marginal likelihood is by the variational Gaussian approximation (Opper and Archambeau 2009).
Laplace's is simpler, but shrinks far too hard when items have few votes.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from hodgerank.pairwise.hodge.model.fitting import Fit, StrengthError, safe_share
from hodgerank.pairwise.hodge.model.hessian import curvature_along, hessian_of
from hodgerank.pairwise.hodge.model.likelihood import Curvature, Likelihood
from hodgerank.pairwise.hodge.model.links import LINEAR
from hodgerank.pairwise.hodge.model.prior import Prior

LOG_STRENGTHS = -23.0, 18.0
SMOOTH_SPREADS = np.exp(np.arange(-5, 20, 0.1))  # standard deviations of the smooth part
SHORTEST_SECANT = 0.3  # in the log of the strength
HYPERPRIOR_SHAPE = 0.7  # below 1, to allow for items that are nearly equal
PLAUSIBLE_FALL = 1.35  # in the log posterior, to a one-sided 95% bound on the strength
WALKING_STEP = 0.6  # towards that bound, in the log of the strength
WEAK_ENOUGH = 1.0  # the walk ends here, since only too strong a prior makes intervals fail
MAX_STEPS = 40
MAX_SMOOTH_UPDATES = 10  # after these the smooth part is held, in case it swings to and fro
SETTLED = 0.03  # a change in the log odds that ends the steps at one strength


@dataclass(frozen=True)
class Search:
    """Gives rough fits, whose unknowns are the posterior's mean and not its mode."""

    model: Likelihood
    mostly_smooth: bool = False
    """Whether the smooth part must be the larger."""
    largest_spread: float = np.inf
    """A limit on the standard deviation of the smooth part."""

    def estimate_strength(self, prior: Prior, unknowns: np.ndarray) -> Fit:
        """Find the root of `_imbalance` in the log of the strength, by secants within a bracket."""
        low, high = LOG_STRENGTHS
        position = np.log(prior.strength)
        gain = 1.5
        previous: tuple[float, float] | None = None
        information = None
        while True:
            strength = float(f"{np.exp(position):.3g}")  # so that the reported one is exact
            position = np.log(strength)
            fit = self.at_strength(replace(prior, strength=strength), unknowns, information)
            prior = fit.prior
            own = _own_deviations(fit)
            sensitivity = -fit.hessian.solve(prior.times(own), 3e-2)
            imbalance, size = _imbalance(fit, own)
            if imbalance > 0:
                low = position
            else:
                high = position
            if previous and abs(position - previous[0]) > SHORTEST_SECANT / 2:
                slope = (previous[1] - imbalance) / (position - previous[0])
                gain = 1 / np.clip(slope, 1 / 200, 2)
            step = np.clip(gain * imbalance, -2, 2)
            if not previous:
                # Where the data say little, a small imbalance can be far from the root.
                step = np.copysign(max(abs(step), SHORTEST_SECANT), step)
            if abs(step) < 0.03 or high - low < 0.06:
                error = StrengthError(sensitivity, min(2 * gain / size, 4))
                return replace(fit, strength_error=error)
            if not low + 0.015 < position + step < high - 0.015:
                step = (low + high) / 2 - position
            previous = position, imbalance
            position += step
            unknowns = fit.unknowns + np.clip(step, -1, 1) * sensitivity
            information = fit.hessian.curvature.diagonal[: prior.items]
            del fit  # frees its arrays

    def weakest_plausible(self, fit: Fit) -> Fit:
        """Weaken the estimated prior until its posterior has fallen by `PLAUSIBLE_FALL`.

        That posterior can be nearly flat for a long way, which its curvature does not show.
        """
        fallen = 0.0
        while fallen < PLAUSIBLE_FALL and fit.prior.strength > WEAK_ENOUGH:
            weaker = replace(fit.prior, strength=fit.prior.strength / np.exp(WALKING_STEP))
            fit = self.at_strength(weaker, fit.unknowns)
            imbalance, size = _imbalance(fit, _own_deviations(fit))
            fallen += WALKING_STEP * size * -np.expm1(-imbalance) / 2
        return fit

    def at_strength(
        self, prior: Prior, unknowns: np.ndarray, information: np.ndarray | None = None
    ) -> Fit:
        """Fit the unknowns and the size of the smooth part.

        `information` is the diagonal of the curvature in a fit nearby, if there is one.
        """
        model = self.model
        steps = 0
        while True:
            dispersion = model.dispersion(unknowns, prior.shrinkage(unknowns))
            # Given its opponents' scores, since what they share with it cancels in a comparison.
            variances = None if information is None else dispersion / (information + prior.strength)
            slope, curvature = model.expand(unknowns, variances)
            before = prior.smooth_variance
            if prior.modes.number and steps < MAX_SMOOTH_UPDATES:
                chances = self._smooth_posterior(prior, unknowns, slope, curvature, dispersion)
                spread = float(f"{chances @ SMOOTH_SPREADS:.2g}")
                prior = replace(prior, smooth_variance=spread**2)
            hessian = hessian_of(curvature, prior)
            step = hessian.solve(slope - prior.times(unknowns), 1e-2)
            change = curvature.largest_change(step)
            unknowns = unknowns + safe_share(change) * step
            steps += 1
            settled = change < SETTLED and abs(prior.smooth_variance - before) <= 0.2 * before
            if (settled and variances is not None) or steps == MAX_STEPS:
                return Fit(model, unknowns, hessian)
            information = curvature.diagonal[: prior.items]
            del hessian, curvature  # frees their arrays

    def smooth_quantile(self, fit: Fit, share: float) -> float:
        """Return a quantile of the posterior of the smooth part's variance."""
        prior, unknowns = fit.prior, fit.unknowns
        slope = prior.times(unknowns)  # at the fit, the data's slope balances the prior's
        chances = self._smooth_posterior(
            prior, unknowns, slope, fit.hessian.curvature, fit.dispersion
        )
        return float(SMOOTH_SPREADS[np.searchsorted(np.cumsum(chances), share)] ** 2)

    def _smooth_posterior(
        self,
        prior: Prior,
        unknowns: np.ndarray,
        slope: np.ndarray,
        curvature: Curvature,
        dispersion: float,
    ) -> np.ndarray:
        """Return the chance of each of `SMOOTH_SPREADS`, under a half-Cauchy hyperprior.

        The likelihood is taken as normal along the modes, with the rest of the scores held.
        """
        vectors, variances = prior.modes
        information = curvature_along(curvature, vectors)
        pull = slope[: prior.items] @ vectors + information @ (unknowns[: prior.items] @ vectors)
        # The items' own deviations blur what the data say about the smooth part.
        blur = np.eye(len(variances)) + information / prior.strength
        root = np.sqrt(variances)
        information = np.linalg.solve(blur, information) * np.outer(root, root)
        pull = np.linalg.solve(blur, pull) * root
        precisions, rotation = np.linalg.eigh(information)
        squares = (pull @ rotation) ** 2 / dispersion
        variance = SMOOTH_SPREADS[:, None] ** 2
        growth = 1 + variance * precisions.clip(min=1e-14 * precisions.max())
        log_evidence = np.sum(variance * squares / growth - np.log(growth), axis=1) / 2
        log_hyperprior = np.log(SMOOTH_SPREADS) - np.log1p(SMOOTH_SPREADS**2)
        if self.mostly_smooth:
            log_hyperprior[prior.strength * SMOOTH_SPREADS**2 < 1] = -np.inf
        is_too_large = self.largest_spread < SMOOTH_SPREADS
        if np.isfinite(log_hyperprior[~is_too_large]).any():
            log_hyperprior[is_too_large] = -np.inf
        return softmax(log_evidence + log_hyperprior)


def _own_deviations(fit: Fit) -> np.ndarray:
    """Return the part of each score that is not smooth, and zeros for the effects."""
    own = fit.prior.times(fit.unknowns) / fit.prior.strength
    own[fit.prior.items :] = 0
    return own


def _imbalance(fit: Fit, own: np.ndarray) -> tuple[float, float]:
    """Compare the terms of the marginal posterior's slope that favour a stronger or weaker prior.

    A hyperprior on the standard deviation of `own` keeps the strength finite and above zero on
    small data. For log odds it is a gamma distribution. Margins may have next to no noise, so for
    them it is half-Cauchy.

    Returns:
        The log of the ratio of the two sums, and their size.
    """
    variance = 1 / fit.prior.strength
    stronger = max(fit.hessian.freedom[1], 0)
    weaker = own @ own / variance / fit.dispersion
    if fit.model.link is LINEAR:
        stronger += variance / (1 + variance)
        weaker += 1 / (1 + variance)
    else:
        stronger += np.sqrt(variance)
        weaker += HYPERPRIOR_SHAPE
    return float(np.log(stronger / weaker)), float(stronger)
