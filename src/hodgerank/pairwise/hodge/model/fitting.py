"""Find the posterior mode of the scores and effects by Newton's method, for a given prior."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hodgerank.errors import ConvergenceError
from hodgerank.pairwise.hodge.model.covariance import Covariance
from hodgerank.pairwise.hodge.model.hessian import (
    MAX_DENSE_ITEMS,
    DenseHessian,
    Hessian,
    hessian_of,
)
from hodgerank.pairwise.hodge.model.likelihood import Likelihood
from hodgerank.pairwise.hodge.model.links import LINEAR
from hodgerank.pairwise.hodge.model.prior import Prior

MAX_STEPS = 200
MAX_INVERTED_ITEMS = 500
LONGEST_STEP = 1.5  # in any log odds. The logistic likelihood is sure to rise over such a step.
STALE_AFTER = 1e-5  # a smaller change in every log odds does not call for a new Hessian
ROUNDING = 1e-7  # of a step, as a share of the largest score. It matters on very long chains.
NOT_CONVERGED = (
    f"the scores did not converge in {MAX_STEPS} Newton steps: raise prior, or leave it out"
)


class StrengthError(NamedTuple):
    """The error in the log of the prior's strength. There is none if the user gave the strength."""

    sensitivity: np.ndarray | None = None
    """The derivative of the unknowns in that log."""
    variance: float = 0.0


@dataclass(frozen=True)
class Fit:
    model: Likelihood
    unknowns: np.ndarray
    hessian: Hessian
    strength_error: StrengthError = field(default_factory=StrengthError)
    centre: str = "mean"
    """What the prior draws a score towards: one of `CENTRES`, or `exposure`."""
    rivals: tuple["Fit", ...] = ()
    """Fits under other priors that the data cannot rule out. Intervals span these too."""

    @property
    def prior(self) -> Prior:
        return self.hessian.prior

    @property
    def scores(self) -> np.ndarray:
        return self.unknowns[: self.model.items]

    @property
    def smooth_part(self) -> np.ndarray:
        """The part of the scores that lies along the prior's modes."""
        vectors = self.prior.modes.vectors
        return vectors @ (self.scores @ vectors)

    @cached_property
    def dispersion(self) -> float:
        return self.model.dispersion(self.unknowns, self.prior.shrinkage(self.unknowns))

    @cached_property
    def exact_hessian(self) -> Hessian:
        """The Hessian as a dense matrix, unless that would be too large."""
        if isinstance(self.hessian, DenseHessian) or self.model.items > MAX_DENSE_ITEMS:
            return self.hessian
        return hessian_of(self.hessian.curvature, self.prior, MAX_DENSE_ITEMS)

    @property
    def quick_hessian(self) -> Hessian:
        """The Hessian in the form that gives good variances soonest.

        On a well-mixed schedule a few samples do as well as the whole inverse.
        """
        if self.model.items > MAX_INVERTED_ITEMS and not self.prior.modes.number:
            return self.hessian
        return self.exact_hessian

    @cached_property
    def covariance(self) -> Covariance:
        """The posterior covariance of the unknowns, in units of the dispersion."""
        return self.exact_hessian.covariance()

    @property
    def _own_variances(self) -> np.ndarray:
        """The variance of each score, given its opponents'."""
        return self.dispersion / self.hessian.diagonal[: self.model.items]

    def averaged(self) -> "Fit":
        """Return the fit at the posterior's mean, with the curvature averaged over its spread.

        With few votes an item, the curvature at the mode makes the posterior look too narrow.
        """
        if self.model.link is LINEAR:
            return self
        _, curvature = self.model.expand(self.posterior_mean, self._own_variances)
        return Fit(self.model, self.posterior_mean, hessian_of(curvature, self.prior))

    @cached_property
    def posterior_mean(self) -> np.ndarray:
        """The unknowns with a correction for skew, which puts the mean outside the mode."""
        if self.model.link is LINEAR:
            return self.unknowns
        slope, _ = self.model.expand(self.unknowns, self._own_variances)
        return self.unknowns + self.hessian.solve(slope - self.prior.times(self.unknowns), 1e-2)

    @property
    def effective_unknowns(self) -> float:
        return self.hessian.freedom[0]

    @property
    def residual_freedom(self) -> float:
        """The degrees of freedom of the dispersion."""
        if self.model.link is not LINEAR:
            return np.inf
        return max(self.model.sample_size - self.effective_unknowns, 1)


def maximize(
    model: Likelihood,
    prior: Prior,
    start: np.ndarray,
    last_step: float,
    shift: np.ndarray | float = 0.0,
) -> Fit:
    """Take Newton steps, each a weighted HodgeRank solve.

    Args:
        model: The likelihood.
        prior: The prior.
        start: The first unknowns.
        last_step: Stop once no unknown moves by more than this.
        shift: Is added to the slope, which moves the prior's mean.
    """

    def slope_at(unknowns: np.ndarray) -> np.ndarray:
        return model.expand(unknowns)[0] - prior.times(unknowns) + shift

    unknowns = start
    hessian = None
    moved = 0.0
    for _ in range(MAX_STEPS):
        slope, curvature = model.expand(unknowns)
        if hessian is None or moved > STALE_AFTER:
            hessian = hessian_of(curvature, prior)
            moved = 0.0
        del curvature  # frees its arrays
        step = hessian.solve(slope - prior.times(unknowns) + shift)
        if np.abs(step).max() <= max(last_step, ROUNDING * np.abs(unknowns).max()):
            return Fit(model, unknowns + step, hessian)
        change = hessian.curvature.largest_change(step)
        moved += change
        share = safe_share(change)
        # Where results are nearly certain, scores have far to go, and safe steps are too short.
        while share < 1 / 2 and slope_at(unknowns + 2 * share * step) @ step > 0:
            share *= 2
        unknowns = unknowns + share * step
    raise ConvergenceError(NOT_CONVERGED)


def safe_share(change: float) -> float:
    """Return the share to take of a step that would change some log odds by `change`."""
    return LONGEST_STEP / max(change, LONGEST_STEP)
