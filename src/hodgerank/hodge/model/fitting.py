"""Fit scores by Newton's method, with a prior whose strength maximizes the marginal likelihood."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hodgerank.errors import ConvergenceError
from hodgerank.hodge.model.covariance import Covariance
from hodgerank.hodge.model.design import Design
from hodgerank.hodge.model.hessian import Hessian, Penalty
from hodgerank.hodge.model.links import LINEAR, Link
from hodgerank.hodge.model.priors import PRIORS, BothPrior, MeanPrior, OpponentsPrior, assortativity

MAX_STEPS = 200
LONGEST_STEP = 1.5  # in any cell's difference. The logistic likelihood is sure to rise over such a step.
STALE_AFTER = 1e-5  # a smaller change in every cell's difference does not call for a new Hessian
LOG_STRENGTHS = -23.0, 18.0
PILOT_ABOVE, PILOT_SHARE = 50_000, 1 / 16  # items
LEAST_NOISE_SLOPE = 0.05  # a smaller one is not worth a second fit, though it is significant on millions of rows
LEAST_ASSORTATIVITY = 0.35  # below this, only the ridge is tried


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
        part = Design.merge(len(present), a, b, design.result[rows], design.row_weight[rows], covariates)
        return Model(part, self.link, self.count[rows], self.decay[rows])

    def penalty(self, prior: MeanPrior, strength: float) -> Penalty:
        """Add a weak prior on the effects, which keeps them finite if a covariate decides every vote."""
        return Penalty(prior, strength, 1e-9 if self.link is LINEAR else 1e-2)

    @cached_property
    def _ties(self) -> float:
        return float(self.design.row_weight @ (self.design.result == 0))

    def dispersion(self, difference: np.ndarray, shrinkage: float) -> float:
        """Return the noise variance of a margin, or the share of a vote's binomial variance that ties leave."""
        design = self.design
        if self.link is LINEAR:
            squares = design.scatter + self.link.deviance(difference, design.weight, design.total) + shrinkage
            return squares / max(self.sample_size - len(design.scale), 1) + 1e-300
        if not self._ties:
            return 1.0
        binomial = 4 * design.weight @ self.link.variance(self.link.mean(difference))
        return float((max(binomial - self._ties, 0) + 1) / (binomial + 1))


@dataclass(frozen=True)
class Fit:
    model: Model
    unknowns: np.ndarray
    hessian: Hessian
    drift: np.ndarray | float = 0.0
    """The derivative of the unknowns in the log of the prior's strength."""
    strength_variance: float = 0.0
    """The variance of that log, if it was estimated."""
    gain: float = 1.5
    """The step in that log for each unit of `_imbalance`, as the secant method last measured it."""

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
        return self.model.dispersion(self.difference, self.shrinkage)

    @cached_property
    def covariance(self) -> Covariance:
        """In units of the dispersion."""
        return self.hessian.covariance()

    @cached_property
    def skew(self) -> np.ndarray:
        """The gradient in the unknowns of the Hessian's log determinant."""
        design = self.model.design
        slope = self.model.link.curvature_slope(self.difference, design.weight, design.total)
        slope *= self.hessian.cell_variances()
        return design.backward(slope)

    @cached_property
    def posterior_mean(self) -> np.ndarray:
        """The unknowns with a first-order correction for skew, which puts the mean further out than the mode."""
        return self.unknowns - self.dispersion / 2 * self.hessian.solve(self.skew, 1e-2)

    def leverage(self) -> np.ndarray:
        """Return the share of each cell's fitted difference that its own results decide."""
        return self.hessian.information * self.hessian.cell_variances()

    @cached_property
    def freedom(self) -> float:
        """The effective number of unknowns."""
        return float(self.leverage().sum())

    @property
    def residual_freedom(self) -> float:
        """The degrees of freedom of the dispersion."""
        return max(self.model.sample_size - self.freedom, 1) if self.model.link is LINEAR else np.inf

    def leave_one_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's difference as fitted without one of its comparisons, and that difference's variance."""
        model, design = self.model, self.model.design
        variance = self.covariance.of_differences(design.a, design.b, design.covariates)[design.cell]
        difference, weight = self.difference[design.cell], design.row_weight / np.maximum(model.count, 1)
        slope, information = model.link.derivatives(difference, weight, weight * design.result)
        variance /= np.maximum(1 - information * variance, 1e-3)
        return difference - variance * slope, variance * self.dispersion

    def criterion(self, dispersion: float) -> float:
        """Return a measure of misfit by which to choose a prior. Rival fits must be given the same dispersion."""
        design = self.model.design
        deviance = self.model.link.deviance(self.difference, design.weight, design.total)
        return deviance / dispersion + self.hessian.complexity(self.shrinkage / dispersion)


def fit_model(model: Model, strength: float | None, shrink_to: str | None, tolerance: float) -> Fit:
    """Fit the scores and effects.

    Args:
        model: The data and the link.
        strength: That of the prior, or None to estimate it.
        shrink_to: A name in `PRIORS`. With None it is chosen by the data, or is the mean if `strength` is given.
        tolerance: The error to allow in a score.
    """
    design = model.design
    if strength is None and not shrink_to and design.bandwidth:
        shrink_to = "opponents"  # along a chain, the others can fit each step well and still flatten a slow trend
    prior, start = PRIORS[shrink_to or "mean"](design), np.zeros(design.unknowns)
    if strength is not None:
        return maximize(model, model.penalty(prior, strength), start, 100 * tolerance)
    fit = _estimate_strength(model, prior, start)
    if not shrink_to and (alike := assortativity(design, fit.unknowns[: design.items])) > LEAST_ASSORTATIVITY:
        dispersion = fit.dispersion
        # Where the evidence is close, the schedule decides: under tight matchmaking a ridge loses the whole order.
        least = fit.criterion(dispersion) + float(np.interp(alike, [0.5, 1], [-2, 2]))
        for rival in BothPrior, OpponentsPrior:
            other = _estimate_strength(model, rival(design), fit.unknowns)
            if (criterion := other.criterion(dispersion)) < least:
                fit, least = other, criterion
    penalty, start, drift, variance = fit.hessian.penalty, fit.unknowns, fit.drift, fit.strength_variance
    del fit  # frees its arrays
    return replace(maximize(model, penalty, start, 100 * tolerance), drift=drift, strength_variance=variance)


def mismatch_factors(fit: Fit) -> np.ndarray | None:
    """Return a factor for each row's weight if margins are clearly noisier where they are expected to be large.

    The variance is taken to be linear in the square of the expected margin. Without this, one rout can decide a score.
    """
    design, model = fit.model.design, fit.model
    difference, count = fit.difference[design.cell], model.count * model.decay
    # Shrinkage leaves a share of each difference in its residual, which would pass for noise that grows with it.
    residual, weighted = design.result - difference, design.row_weight * difference
    residual -= difference * (weighted @ residual) / (weighted @ difference or 1)
    squares = design.row_weight * residual**2 / count / fit.dispersion
    size = difference**2 / (np.average(difference**2, weights=count) or 1)
    lever, excess = count * (size - 1), squares - np.average(squares, weights=count)
    if lever @ excess <= 4 * np.sqrt(np.sum((lever * excess) ** 2 / model.count)):  # Breusch and Pagan's test
        return None
    slope = min(lever @ excess / (lever @ size) / np.average(squares, weights=count), 0.9)
    return 1 / (1 + slope * (size - 1)) if slope > LEAST_NOISE_SLOPE else None


def maximize(
    model: Model,
    penalty: Penalty,
    start: np.ndarray,
    last_step: float,
    resampled: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None,
    last_change: float = -np.inf,
) -> Fit:
    """Take Newton steps, each a weighted HodgeRank solve, until no unknown moves by more than `last_step`.

    `resampled` gives other weights and totals for the cells, and a shift of the prior's slope. A rough fit may stop
    sooner, once no cell's difference moves by more than `last_change`: small changes add up along a chain.
    """
    design, unknowns, hessian, moved = model.design, start, None, 0.0
    weight, total, pull = resampled or (design.weight, design.total, 0.0)
    difference = design.forward(unknowns)
    for _ in range(MAX_STEPS):
        slope, information = model.link.derivatives(difference, weight, total)
        slope = design.backward(slope) - penalty.times(unknowns) + pull
        if hessian is None or moved > STALE_AFTER:
            hessian, moved = penalty.hessian(information), 0.0
        step = hessian.solve(slope)
        if np.abs(step).max() <= last_step:
            return Fit(model, unknowns + step, hessian)
        change = design.forward(step)
        largest = 0.0 if model.link is LINEAR else max(change.max(), -change.min())  # a quadratic needs no care
        if largest <= last_change:
            return Fit(model, unknowns + step, hessian)
        share, moved = LONGEST_STEP / max(largest, LONGEST_STEP), moved + largest
        unknowns = unknowns + share * step
        difference += share * change
        del change
    raise ConvergenceError(f"the scores did not converge in {MAX_STEPS} Newton steps: raise prior, or leave it out")


def _estimate_strength(model: Model, prior: MeanPrior, unknowns: np.ndarray) -> Fit:
    """Find the root of `_imbalance` in the log of the strength, by a secant method that keeps a bracket."""
    (low, high), position, gain, design = LOG_STRENGTHS, 0.0, Fit.gain, model.design
    if design.bandwidth and design.items > PILOT_ABOVE:  # one stretch of a long graph gives a close start
        part = model.head(int(PILOT_SHARE * design.items))
        fit = _estimate_strength(part, type(prior)(part.design), np.zeros(part.design.unknowns))
        position, gain = np.log(fit.hessian.penalty.strength), fit.gain
    previous: tuple[float, float] | None = None
    while True:
        strength = float(f"{np.exp(position):.3g}")  # a reported strength then reproduces the fit
        position = np.log(strength)
        fit = maximize(model, model.penalty(prior, strength), unknowns, 0.2, last_change=0.01)
        drift = -fit.hessian.solve(fit.hessian.penalty.times(fit.unknowns), 1e-2)
        imbalance, size = _imbalance(fit, drift)
        low, high = (position, high) if imbalance > 0 else (low, position)
        if previous:
            gain = 1 / np.clip((previous[1] - imbalance) / (position - previous[0]), 1 / 50, 2)
        step = np.clip(gain * imbalance, -2, 2)
        if abs(step) < 0.03 or high - low < 0.06:
            return replace(fit, drift=drift, strength_variance=min(2 * gain / size, 4), gain=gain)
        step = step if low + 0.015 < position + step < high - 0.015 else (low + high) / 2 - position
        previous, position, unknowns = (
            (position, imbalance),
            position + step,
            fit.unknowns + np.clip(step, -1, 1) * drift,
        )
        del fit


def _imbalance(fit: Fit, drift: np.ndarray) -> tuple[float, float]:
    """Return the log ratio of the terms that favour a stronger prior to those that favour a weaker, and their size.

    They make up the slope of the Laplace approximation to the marginal likelihood. A half-Cauchy hyperprior on the
    spread of the scores keeps the strength finite and above zero on small data.
    """
    design, hessian = fit.model.design, fit.hessian
    freedom, spread = max(fit.freedom - len(design.scale), 0), hessian.prior_variance()
    bend = fit.skew @ drift
    stronger = freedom + max(-bend, 0) + spread / (1 + spread)
    weaker = fit.shrinkage / fit.dispersion + max(bend, 0) + 1 / (1 + spread)
    return float(np.log(stronger / weaker)), float(stronger)
