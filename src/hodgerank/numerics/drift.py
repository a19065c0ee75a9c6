"""Estimate drifting strengths from noisy measurements, with random draws of the estimates' errors.

Each entry of a contest measures its competitor's strength, up to a constant for the contest. The
strengths are fitted by least squares with no ridge, so a group that few results link to the rest is
not taken to be average, and its error is as large as it should be.

The errors come from a parametric bootstrap, with a draw in each SIMD lane: the same contests are
fitted again on pure noise, and on strengths that walk at random back from today. The sizes of the
two are those at which their residuals look like the real ones.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from hodgerank.numerics.jit.arrays import Index
from hodgerank.numerics.laplacian.batched_graph import BatchedGraph, Edges
from hodgerank.numerics.laplacian.scores import solve_scores
from hodgerank.numerics.solvers.scipy import ScipySolver

LANES = 16
FEWEST_BATCHES, MOST_BATCHES = 2, 8  # of draws
DRAWN_ENTRIES = 100_000  # between those limits, all the batches together have so many entries
TOLERANCE = 0.02  # in standard deviations of a measurement
MOST_DECAYS = 20  # no entry weighs less than this allows, so single precision serves
RECENT_DAYS = 1095  # those seen in this time set the average, and the sizes of noise and drift
PERIODS = 6  # into which that time is cut, to see whether residuals persist
YEAR = 365.25
DRIFTS = np.linspace(0, 2, 401)  # the sizes of a year's drift to try, as multiples of the noise


class Measurements(NamedTuple):
    """Each array has a value for each entry. The entries are in time order, contest by contest."""

    contest: np.ndarray  # numbered from 0
    competitor: np.ndarray  # numbered from 0, with none missing
    age: np.ndarray  # in days
    value: np.ndarray


class Strengths(NamedTuple):
    """Each array has a row for each competitor."""

    estimate: np.ndarray  # up to a constant for each component
    errors: np.ndarray  # a column for each draw of its error, against the component's average
    component: np.ndarray


class _Residuals(NamedTuple):
    """The residuals of the recent entries. Each array has a column for each lane."""

    of_entries: np.ndarray
    of_periods: np.ndarray  # the sums over each competitor's entries in one period


def estimate_strengths(measured: Measurements, decay_days: float) -> Strengths:
    """Estimate today's strengths. An entry of age `d` weighs `exp(-d / decay_days)`."""
    fit = _Fit(measured, decay_days)
    unit = measured.value.std() or 1.0
    estimate, residuals, component = fit.solve(np.tile(measured.value[:, None] / unit, LANES))
    seen = _products(residuals, residuals)[:, 0]
    del residuals  # each such array has a double for every entry and lane

    rng = np.random.default_rng(0)
    entries = len(measured.value)
    batches = np.clip(DRAWN_ENTRIES // entries, FEWEST_BATCHES, MOST_BATCHES)
    from_noise = []
    from_drift = []
    products = []
    for _ in range(batches):
        noise_errors, noise, _ = fit.solve(rng.standard_normal((entries, LANES)))
        drift_errors, drift, _ = fit.solve(fit.random_walks(rng))
        from_noise.append(noise_errors)
        from_drift.append(drift_errors)
        pairs = [(noise, noise), (noise, drift), (drift, drift)]
        products.append([_products(*pair) for pair in pairs])
        del noise, drift, pairs

    noise_size, drift_size = _sizes(seen, np.concatenate(products, axis=-1))
    errors = noise_size * np.hstack(from_noise) + drift_size * np.hstack(from_drift)
    errors = _less_averages(errors, component, fit.is_recent)
    return Strengths(unit * estimate[:, 0], unit * errors, component)


class _Fit:
    """A graph with a vertex for each contest and each competitor, and an edge for each entry."""

    def __init__(self, measured: Measurements, decay_days: float) -> None:
        contest, competitor, age, _ = measured
        self._measured = measured
        self._contests = contest[-1] + 1
        self._starts = np.searchsorted(contest, np.arange(self._contests + 1))
        self._heads = (self._contests + competitor).astype(Index)
        weight = np.exp(-np.minimum((age - age.min()) / decay_days, MOST_DECAYS))
        self._weight = np.tile(weight[:, None].astype(np.float32), LANES)

        self._recent = np.flatnonzero(age < age.min() + RECENT_DAYS)
        self.is_recent = np.bincount(competitor[self._recent], minlength=competitor.max() + 1) > 0
        recent_age = age[self._recent] - age.min()
        period = PERIODS * recent_age // (recent_age.max() + 1)
        _, periods = np.unique(PERIODS * competitor[self._recent] + period, return_inverse=True)
        self._by_period = _summing(periods)

        # Each competitor's entries, from the latest back, and the years since the one before.
        self._backwards = np.lexsort((age, competitor))
        in_turn = competitor[self._backwards]
        self._latest = np.searchsorted(in_turn, in_turn)
        years = age[self._backwards] / YEAR
        is_latest = self._latest == np.arange(len(years))
        self._gaps = np.where(is_latest, years, np.diff(years, prepend=0))

    def solve(self, values: np.ndarray) -> tuple[np.ndarray, _Residuals, np.ndarray]:
        """Fit entries by lanes. Return the strengths, the recent residuals, and the components."""
        edges = Edges.from_starts(self._starts, self._heads, self._weight, values)
        graph = BatchedGraph(int(self._contests) + len(self.is_recent), LANES, [edges])
        scores = solve_scores(graph, ScipySolver(), TOLERANCE)
        (residuals,) = graph.residuals(scores.values)
        competitors = slice(self._contests, None)
        component = np.unique(scores.component_of[competitors, 0], return_inverse=True)[1]
        recent = residuals[self._recent].astype(float, copy=False)
        summed = _Residuals(recent, self._by_period @ recent)
        return scores.values[competitors].copy(), summed, component

    def random_walks(self, rng: np.random.Generator) -> np.ndarray:
        """Draw each entry's strength less that of today, with a variance of 1 a year."""
        steps = rng.standard_normal((len(self._gaps), LANES)) * np.sqrt(self._gaps)[:, None]
        totals = steps.cumsum(axis=0)
        walks = np.empty_like(totals)
        walks[self._backwards] = totals - (totals - steps)[self._latest]
        return walks


def _products(one: _Residuals, other: _Residuals) -> np.ndarray:
    """Multiply two sets of residuals, and sum each lane.

    The first row pairs each entry with itself, and measures noise. The second pairs it with its
    competitor's other entries of the same period, and measures drift.
    """
    own = np.einsum("ij,ij->j", one.of_entries, other.of_entries)
    in_periods = np.einsum("ij,ij->j", one.of_periods, other.of_periods)
    return np.array([own, in_periods - own])


def _sizes(seen: np.ndarray, drawn: np.ndarray) -> tuple[float, float]:
    """Return the standard deviations of the noise and of a year's drift.

    The drift is averaged over all its likely sizes, since a short history cannot show that there is
    none. The noise starts from one residual as large as the measurements, for where there are few.

    Args:
        seen: The `_products` of the real residuals.
        drawn: Those of noise with noise, of noise with drift and of drift with drift, by draws.
    """
    size = DRIFTS[:, None, None]
    own, others = (drawn[0] + 2 * size * drawn[1] + size**2 * drawn[2]).swapaxes(0, 1)
    persistence = others / (own + 1)
    spread = persistence.std(axis=1) + 1e-3
    gap = (seen[1] / (seen[0] + 1e-9) - persistence.mean(axis=1)) / spread
    log_likelihood = -(gap**2) / 2 - np.log(spread)
    likelihood = np.exp(log_likelihood - log_likelihood.max())

    noise_variance = (seen[0] + 1) / (own.mean(axis=1) + 1)
    variances = [noise_variance, noise_variance * DRIFTS**2]
    noise, drift = np.sqrt(np.average(variances, axis=1, weights=likelihood))
    return noise, drift


def _less_averages(errors: np.ndarray, component: np.ndarray, is_recent: np.ndarray) -> np.ndarray:
    """Subtract each component's mean over those seen lately, or over all if none was."""
    has_recent = np.bincount(component, is_recent) > 0
    counts = is_recent | ~has_recent[component]
    totals = _summing(component) @ (errors * counts[:, None])
    means = totals / np.bincount(component, counts)[:, None]
    return errors - means[component]


def _summing(group: np.ndarray) -> sparse.csr_array:
    """Return the matrix that sums the rows of each group."""
    return sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))))
