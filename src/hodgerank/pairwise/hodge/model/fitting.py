"""Find the posterior mode of the scores and effects by Newton's method, for a given prior."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hodgerank.errors import ConvergenceError
from hodgerank.pairwise.hodge.model.covariance import Covariance
from hodgerank.pairwise.hodge.model.design import Design
from hodgerank.pairwise.hodge.model.hessian import Hessian, Penalty
from hodgerank.pairwise.hodge.model.links import LINEAR, Link
from hodgerank.pairwise.hodge.model.priors import MeanPrior

MAX_STEPS = 200
LONGEST_STEP = (
    1.5  # in any cell's difference. The logistic likelihood is sure to rise over such a step.
)
STALE_AFTER = 1e-5  # a smaller change in every cell's difference does not call for a new Hessian


class Clusters(NamedTuple):
    """Groups of rows, such as one voter's, that are independent of each other but not within themselves."""

    of_row: np.ndarray
    copies: np.ndarray
    """How many identical clusters each stands for, as when several voters cast one ballot."""


@dataclass(frozen=True)
class Model:
    design: Design
    link: Link
    count: np.ndarray
    """How many separate comparisons each row stands for."""
    decay: np.ndarray
    """The factor by which each row's age lowered its weight."""
    clusters: Clusters | None = None

    @cached_property
    def sample_size(self) -> float:
        return float(np.sum(self.count * self.decay))

    def head(self, items: int) -> "Model":
        """Return the model of the rows among the first `items` items, without clusters."""
        design = self.design
        cell = design.cell[rows := design.b[design.cell] < items]
        present, ends = np.unique(np.append(design.a[cell], design.b[cell]), return_inverse=True)
        (a, b), covariates = ends.reshape(2, -1), design.covariates[cell]
        part = Design.merge(
            len(present), a, b, design.result[rows], design.row_weight[rows], covariates
        )
        return Model(part, self.link, self.count[rows], self.decay[rows])

    def penalty(self, prior: MeanPrior, strength: float) -> Penalty:
        """Add a weak prior on the effects, which keeps them finite if a covariate decides every vote."""
        return Penalty(prior, strength, 1e-9 if self.link is LINEAR else 1e-2)


class StrengthEstimate(NamedTuple):
    """The error in the log of the prior's strength. The defaults are for a strength that the user gave."""

    sensitivity: np.ndarray | float = 0.0
    """The derivative of the unknowns in that log."""
    variance: float = 0.0
    gain: float = 1.5
    """The secant method's last step in that log, for each unit of the function whose root it seeks."""


@dataclass(frozen=True)
class Fit:
    model: Model
    unknowns: np.ndarray
    hessian: Hessian
    estimate: StrengthEstimate = field(default_factory=StrengthEstimate)

    @cached_property
    def difference(self) -> np.ndarray:
        return self.model.design.forward(self.unknowns)

    @cached_property
    def shrinkage(self) -> float:
        """The prior's penalty on the scores."""
        scores, penalty = self.unknowns[: self.model.design.items], self.hessian.penalty
        return float(penalty.strength * scores @ penalty.prior.times(scores))

    @cached_property
    def dispersion(self) -> float:
        """The noise variance of a margin, or the share of a vote's binomial variance that ties leave."""
        design, link = self.model.design, self.model.link
        if link is LINEAR:
            squares = (
                design.scatter
                + link.deviance(self.difference, design.weight, design.total)
                + self.shrinkage
            )
            return squares / max(self.model.sample_size - len(design.scale), 1) + 1e-300
        if not design.ties:
            return 1.0
        binomial = 4 * design.weight @ link.variance(link.mean(self.difference))
        return float((max(binomial - design.ties, 0) + 1) / (binomial + 1))

    @cached_property
    def covariance(self) -> Covariance:
        """The posterior covariance of the unknowns, in units of the dispersion."""
        return self.hessian.covariance()

    @cached_property
    def log_det_gradient(self) -> np.ndarray:
        """The gradient in the unknowns of the Hessian's log determinant."""
        design = self.model.design
        slope = self.model.link.curvature_slope(self.difference, design.weight, design.total)
        slope *= self.hessian.cell_variances
        return design.backward(slope)

    @cached_property
    def posterior_mean(self) -> np.ndarray:
        """The unknowns with a first-order correction for skew, which puts the mean further out than the mode."""
        return self.unknowns - self.dispersion / 2 * self.hessian.solve(self.log_det_gradient, 1e-2)

    def leverage(self) -> np.ndarray:
        """Return the share of each cell's fitted difference that its own results decide."""
        return self.hessian.information * self.hessian.cell_variances

    @cached_property
    def effective_unknowns(self) -> float:
        return float(self.leverage().sum())

    @property
    def residual_freedom(self) -> float:
        """The degrees of freedom of the dispersion."""
        return (
            max(self.model.sample_size - self.effective_unknowns, 1)
            if self.model.link is LINEAR
            else np.inf
        )

    def leave_one_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's difference as fitted without one of its comparisons, and that difference's variance."""
        model, design = self.model, self.model.design
        variance = self.covariance.of_differences(design.a, design.b, design.covariates)[
            design.cell
        ]
        difference, weight = (
            self.difference[design.cell],
            design.row_weight / np.maximum(model.count, 1),
        )
        slope, information = model.link.derivatives(difference, weight, weight * design.result)
        variance /= np.maximum(1 - information * variance, 1e-3)
        return difference - variance * slope, variance * self.dispersion

    def criterion(self, dispersion: float) -> float:
        """Return a measure of misfit by which to choose a prior. Rival fits must be given the same dispersion."""
        design = self.model.design
        deviance = self.model.link.deviance(self.difference, design.weight, design.total)
        return deviance / dispersion + self.hessian.complexity(self.shrinkage / dispersion)


class Replicate(NamedTuple):
    """The cells' weights and totals in a bootstrap replicate, and its shift of the prior's slope."""

    weight: np.ndarray
    total: np.ndarray
    shift: np.ndarray
    original: Hessian


def maximize(
    model: Model,
    penalty: Penalty,
    start: np.ndarray,
    last_step: float,
    replicate: Replicate | None = None,
    last_change: float = -np.inf,
) -> Fit:
    """Take Newton steps, each a weighted HodgeRank solve, until no unknown moves by more than `last_step`.

    A rough fit can stop once no cell's difference moves by more than `last_change`, which is sooner on a chain.
    """
    design, unknowns, hessian, moved = model.design, start, None, 0.0
    weight, total, shift, original = replicate or (design.weight, design.total, 0.0, None)
    difference = design.forward(unknowns)
    for _ in range(MAX_STEPS):
        slope, information = model.link.derivatives(difference, weight, total)
        slope = design.backward(slope) - penalty.times(unknowns) + shift
        if hessian is None or moved > STALE_AFTER:
            hessian, moved = (
                (original.reweighted if original else penalty.hessian)(information),
                0.0,
            )
        step = hessian.solve(slope)
        if np.abs(step).max() <= last_step:
            return Fit(model, unknowns + step, hessian)
        change = design.forward(step)
        largest = (
            0.0 if model.link is LINEAR else max(change.max(), -change.min())
        )  # a quadratic needs no limit
        if largest <= last_change:
            return Fit(model, unknowns + step, hessian)
        share, moved = LONGEST_STEP / max(largest, LONGEST_STEP), moved + largest
        unknowns = unknowns + share * step
        difference += share * change
        del change
    raise ConvergenceError(
        f"the scores did not converge in {MAX_STEPS} Newton steps: raise prior, or leave it out"
    )
