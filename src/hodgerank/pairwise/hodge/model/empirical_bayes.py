"""Choose the prior, its strength and the margins' noise model from the data."""

from dataclasses import replace

import numpy as np

from hodgerank.pairwise.hodge.model.fitting import Fit, Model, StrengthEstimate, maximize
from hodgerank.pairwise.hodge.model.priors import (
    PRIORS,
    BothPrior,
    MeanPrior,
    OpponentsPrior,
    assortativity,
)

LOG_STRENGTHS = -23.0, 18.0
PILOT_ABOVE, PILOT_SHARE = 50_000, 1 / 16  # items
MIN_NOISE_SLOPE = (
    0.05  # a smaller one is not worth a second fit, though it is significant on millions of rows
)
MIN_ASSORTATIVITY = 0.35  # below this, only the ridge is tried


def fit_model(model: Model, strength: float | None, shrink_to: str | None, tolerance: float) -> Fit:
    """Fit the scores and effects to within `tolerance`, estimating the prior's `strength` if it is None.

    `shrink_to` is a name in `PRIORS`. With None it is chosen by the data, or is the mean if `strength` is given.
    """
    design = model.design
    if strength is None and not shrink_to and design.bandwidth:
        shrink_to = "opponents"  # along a chain, the others can fit each step well and still flatten a slow trend
    prior, start = PRIORS[shrink_to or "mean"](design), np.zeros(design.unknowns)
    if strength is not None:
        return maximize(model, model.penalty(prior, strength), start, 100 * tolerance)
    fit = _estimate_strength(model, prior, start)
    if (
        not shrink_to
        and (similarity := assortativity(design, fit.unknowns[: design.items])) > MIN_ASSORTATIVITY
    ):
        dispersion = fit.dispersion
        # Where the evidence is close, the schedule decides: under tight matchmaking a ridge flattens the ranking.
        least = fit.criterion(dispersion) + float(np.interp(similarity, [0.5, 1], [-2, 2]))
        for rival in BothPrior, OpponentsPrior:
            other = _estimate_strength(model, rival(design), fit.unknowns)
            if (criterion := other.criterion(dispersion)) < least:
                fit, least = other, criterion
    penalty, start, estimate = fit.hessian.penalty, fit.unknowns, fit.estimate
    del fit  # frees its arrays
    return replace(maximize(model, penalty, start, 100 * tolerance), estimate=estimate)


def _estimate_strength(model: Model, prior: MeanPrior, unknowns: np.ndarray) -> Fit:
    """Find the root of `_imbalance` in the log of the strength, by a secant method that keeps a bracket."""
    (low, high), position, gain, design = LOG_STRENGTHS, 0.0, StrengthEstimate().gain, model.design
    if (
        design.bandwidth and design.items > PILOT_ABOVE
    ):  # one stretch of a long graph gives a close start
        part = model.head(int(PILOT_SHARE * design.items))
        fit = _estimate_strength(part, type(prior)(part.design), np.zeros(part.design.unknowns))
        position, gain = np.log(fit.hessian.penalty.strength), fit.estimate.gain
    previous: tuple[float, float] | None = None
    while True:
        strength = float(f"{np.exp(position):.3g}")  # a reported strength then reproduces the fit
        position = np.log(strength)
        fit = maximize(model, model.penalty(prior, strength), unknowns, 0.2, last_change=0.01)
        sensitivity = -fit.hessian.solve(fit.hessian.penalty.times(fit.unknowns), 1e-2)
        imbalance, size = _imbalance(fit, sensitivity)
        low, high = (position, high) if imbalance > 0 else (low, position)
        if previous:
            gain = 1 / np.clip((previous[1] - imbalance) / (position - previous[0]), 1 / 50, 2)
        step = np.clip(gain * imbalance, -2, 2)
        if abs(step) < 0.03 or high - low < 0.06:
            return replace(
                fit, estimate=StrengthEstimate(sensitivity, min(2 * gain / size, 4), gain)
            )
        step = step if low + 0.015 < position + step < high - 0.015 else (low + high) / 2 - position
        previous, position = (position, imbalance), position + step
        unknowns = fit.unknowns + np.clip(step, -1, 1) * sensitivity
        del fit  # frees its arrays


def _imbalance(fit: Fit, sensitivity: np.ndarray) -> tuple[float, float]:
    """Return the log ratio of the terms that favour a stronger prior to those that favour a weaker, and their size.

    They make up the slope of the Laplace approximation to the marginal likelihood. A half-Cauchy hyperprior on the
    spread of the scores keeps the strength finite and above zero on small data.
    """
    design, hessian = fit.model.design, fit.hessian
    fitted, spread = max(fit.effective_unknowns - len(design.scale), 0), hessian.prior_variance()
    log_det_slope = fit.log_det_gradient @ sensitivity
    stronger = fitted + max(-log_det_slope, 0) + spread / (1 + spread)
    weaker = fit.shrinkage / fit.dispersion + max(log_det_slope, 0) + 1 / (1 + spread)
    return float(np.log(stronger / weaker)), float(stronger)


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
    centred_size, excess = count * (size - 1), squares - np.average(squares, weights=count)
    # This is Breusch and Pagan's test, at four standard errors.
    if centred_size @ excess <= 4 * np.sqrt(np.sum((centred_size * excess) ** 2 / model.count)):
        return None
    slope = min(
        centred_size @ excess / (centred_size @ size) / np.average(squares, weights=count), 0.9
    )
    return 1 / (1 + slope * (size - 1)) if slope > MIN_NOISE_SLOPE else None
