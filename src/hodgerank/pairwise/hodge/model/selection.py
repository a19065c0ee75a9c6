"""Decide how far the prior may learn from the schedule, and fit the model.

Opponents may be alike because the schedule knows their strength, or only because it followed
their results. The results alone cannot always say which. So the scores take the smooth part only
if nothing speaks against it, and the intervals span both answers.
"""

from dataclasses import dataclass, replace

import numpy as np

from hodgerank.pairwise.hodge.model.empirical_bayes import Search
from hodgerank.pairwise.hodge.model.feedback import sign_of_feedback
from hodgerank.pairwise.hodge.model.fitting import Fit, maximize
from hodgerank.pairwise.hodge.model.hessian import curvature_along
from hodgerank.pairwise.hodge.model.likelihood import Curvature, Likelihood
from hodgerank.pairwise.hodge.model.links import LINEAR
from hodgerank.pairwise.hodge.model.modes import is_well_mixed, slow_modes
from hodgerank.pairwise.hodge.model.paired import Paired
from hodgerank.pairwise.hodge.model.prior import Modes, Prior

CENTRES = ("mean", "opponents", "both")
# The spread of the items' own deviations over that of the smooth part, and the sign of feedback
# that is enough to doubt the smooth part at each. A sign of 1 is clear.
OWN_SHARES = 0.4, 0.65
ENOUGH_SIGN = 1.0, 0.45
LARGE_SMOOTH_PART = 0.85  # the quantile of its size that the intervals allow for
CLEAR_CORRELATION = 3.0  # standard errors
LARGEST_GAP = 3.0  # typically, in log odds. Votes in a perfect order would ask for no end of it.
SELDOM_SEEN = 3.0  # results, with which an item has half of its share in the smooth part
MOST_EXPLAINED = 2.5  # the variance of the line in exposure, over that of all scores without it
VAGUE_STRENGTH = 1.0  # a variance of its log, beyond which the intervals allow for a weaker prior


def fit_model(
    model: Likelihood, strength: float | None, shrink_to: str | None, tolerance: float
) -> Fit:
    """Fit the scores and effects.

    Args:
        model: The likelihood.
        strength: The precision of an item's own deviation, or None to estimate it.
        shrink_to: One of `CENTRES`. With None the data choose, unless `strength` is given.
        tolerance: The goal for the error in a score.
    """
    # Decay stands for drift. It does not make results noisier, so it would hide their spread.
    search = Search(model.without_decay(), mostly_smooth=shrink_to == "opponents")
    fitter = _Fitter(model, search, strength, 100 * tolerance)
    if shrink_to == "mean" or (shrink_to is None and strength is not None):
        return fitter.finish(fitter.rough(Modes.none(model.items)), "mean")
    schedule = search.model.schedule()
    if shrink_to is None and is_well_mixed(schedule):
        del schedule  # frees its arrays
        return fitter.without_smooth_part()
    modes = slow_modes(schedule)
    if modes.number and model.link is not LINEAR:
        search = replace(search, largest_spread=LARGEST_GAP / _typical_gap(schedule, modes))
        fitter = replace(fitter, search=search)
    rough = fitter.rough(modes)
    if not rough.prior.modes.number:
        return fitter.finish(rough, shrink_to) if shrink_to else fitter.without_smooth_part()

    centre = shrink_to or "both"
    variance = search.smooth_quantile(rough, LARGE_SMOOTH_PART)
    smoother = fitter.finish(rough, centre, replace(rough.prior, smooth_variance=variance))
    if shrink_to is None and _is_doubtful(rough):
        return _spanning(fitter.without_smooth_part(), smoother)
    if shrink_to or _is_forest(model):
        return _spanning(fitter.finish(rough, centre), smoother)
    plain = fitter.without_smooth_part()
    if plain.centre == "exposure":
        # Otherwise an item with one result would take its rank from its one opponent.
        rough = fitter.rough(_favouring_regulars(rough, plain))
    return _spanning(fitter.finish(rough, centre), smoother, plain)


def _typical_gap(schedule: Curvature, modes: Modes) -> float:
    """Return the root mean square gap between opponents in a smooth part of variance 1."""
    squares = curvature_along(schedule, modes.vectors).diagonal() @ modes.variances
    return float(np.sqrt(2 * squares / schedule.diagonal.sum()))


def _favouring_regulars(smooth: Fit, sloping: Fit) -> Modes:
    """Add a line in exposure to a fit's modes, in which those seldom seen then share less."""
    model = smooth.model
    vectors, variances = smooth.prior.modes
    exposure = model.exposure()
    share = exposure / (exposure + SELDOM_SEEN)
    factor = share[:, None] * vectors * np.sqrt(smooth.prior.smooth_variance * variances)
    line = sloping.smooth_part / np.sqrt(sloping.dispersion)
    return Modes.spanning(model.components.centre(np.column_stack([factor, line])))


def _spanning(fit: Fit, *others: Fit) -> Fit:
    """Add other fits, and their own rivals, to those that a fit's intervals span."""
    rivals = [each for other in others for each in (other, *other.rivals)]
    return replace(fit, rivals=(*fit.rivals, *rivals))


def _is_doubtful(fit: Fit) -> bool:
    """Return whether the smooth part may only be repeating the results.

    Where it is not the main part, less is lost without it, so it takes less to doubt it.
    """
    own_share = 1 / np.sqrt(fit.prior.strength * fit.prior.smooth_variance)
    return sign_of_feedback(fit) > np.interp(own_share, OWN_SHARES, ENOUGH_SIGN)


def _is_forest(model: Likelihood) -> bool:
    """Return whether the pairs form no cycle, as in a chain. Pairing by results makes cycles."""
    if not isinstance(model, Paired):
        return False
    return len(model.design.pairs[0]) == model.items - model.components.count


@dataclass(frozen=True)
class _Fitter:
    model: Likelihood
    search: Search
    strength: float | None
    last_step: float

    def rough(self, modes: Modes) -> Fit:
        """Estimate the prior with these modes."""
        # A weak prior on the effects keeps them finite if a covariate decides every vote.
        on_effects = 1e-9 if self.model.link is LINEAR else 1e-2
        prior = Prior(1.0, modes, on_effects=on_effects)
        start = np.zeros(self.model.items + self.model.effects)
        if self.strength is None:
            return self.search.estimate_strength(prior, start)
        prior = replace(prior, strength=self.strength)
        if modes.number:
            return self.search.at_strength(prior, start)
        return maximize(self.model, prior, start, self.last_step)

    def finish(self, rough: Fit, centre: str, prior: Prior | None = None) -> Fit:
        """Find the posterior's mode, under the rough fit's prior unless another is given."""
        fit = maximize(self.model, prior or rough.prior, rough.unknowns, self.last_step)
        return replace(fit, strength_error=rough.strength_error, centre=centre)

    def without_smooth_part(self) -> Fit:
        """Shrink towards the mean, or a line in log exposure if regulars are clearly stronger.

        Good results may have earned that exposure, as in heats and a final. The line then repeats
        the results, which shows in its spreading the scores far more than the results alone do.
        """
        model = self.search.model
        rough = self.rough(Modes.none(model.items))
        exposure = model.components.centre(np.log1p(model.exposure()))
        lengths = np.linalg.norm(exposure) * np.linalg.norm(rough.scores)
        is_uneven = np.ptp(exposure) > 1e-6
        if is_uneven and exposure @ rough.scores > CLEAR_CORRELATION * lengths / model.items**0.5:
            sloping = self.finish(self.rough(Modes.spanning(exposure[:, None])), "exposure")
            if sloping.smooth_part.var() < MOST_EXPLAINED * rough.dispersion / rough.prior.strength:
                return sloping

        level = self.finish(rough, "mean")
        if rough.strength_error.variance > VAGUE_STRENGTH:
            return _spanning(level, self.finish(self.search.weakest_plausible(rough), "mean"))
        return level
