"""McFadden's conditional logit: within a race, a runner's chance is proportional to exp(β·x)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hodgerank.errors import ConvergenceError, InputError
from hodgerank.market.races import Races

MAX_STEPS = 100
SMALLEST_STEP = 1e-9  # in units of a feature's spread within races
NEGLIGIBLE = 1e-10
TIED = 1e-7  # a lead in strength that counts as none


@dataclass(frozen=True)
class Logit:
    features: tuple[str, ...]
    estimate: np.ndarray
    se: np.ndarray
    loglik: float

    @property
    def aic(self) -> float:
        return 2 * len(self.features) - 2 * self.loglik

    def log_probabilities(self, features: pd.DataFrame, races: Races) -> np.ndarray:
        return log_softmax(features[list(self.features)].to_numpy(float) @ self.estimate, races)


def log_softmax(strength: np.ndarray, races: Races) -> np.ndarray:
    """Turn the runners' strengths into log chances that sum to 1 in each race."""
    behind = strength - races.spread(races.max(strength))
    return behind - races.spread(np.log(races.sum(np.exp(behind))))


def fit_logit(
    features: pd.DataFrame, won: np.ndarray, races: Races, fixed: Sequence[str] = ()
) -> Logit:
    """Fit the coefficients by maximum likelihood.

    Args:
        features: A row for each runner. With no columns, every runner of a race has the same chance.
        won: Each runner's share of the win, which sums to 1 in a race.
        races: The races of those rows.
        fixed: Features whose coefficient is held at 1.

    Raises:
        InputError: A feature never varies in a race, is collinear with others, or separates winners from losers.
    """
    free = ~features.columns.isin(fixed)
    names = tuple(features.columns[free])
    x, scale = standardised(features.loc[:, free], races)
    refuse_collinearity(x, names)
    for alone in np.vstack([np.eye(len(names)), -np.eye(len(names))]):
        refuse_separation(alone, x, won, races, names)
    found, covariance, loglik = maximise(
        x, won, races, features.loc[:, ~free].to_numpy(float).sum(axis=1), names=names
    )
    estimate, se = np.ones(len(free)), np.zeros(len(free))
    estimate[free], se[free] = found / scale, np.sqrt(np.diag(covariance)) / scale
    return Logit(tuple(features.columns), estimate, se, loglik)


def maximise(
    x: np.ndarray,
    won: np.ndarray,
    races: Races,
    offset: np.ndarray | float = 0.0,
    ridge: float = 0.0,
    names: Sequence[str] = (),
) -> tuple[np.ndarray, np.ndarray, float]:
    """Maximise the log-likelihood of the strengths `offset + x @ β`, less `ridge * β @ β / 2`, by Newton's method.

    Returns:
        The estimate of β, its covariance, and the maximum. An error calls the columns of `x` by their `names`.
    """

    def evaluated(estimate: np.ndarray) -> tuple[np.ndarray, float]:
        log_p = log_softmax(offset + x @ estimate, races)
        return log_p, float(won @ log_p - ridge * estimate @ estimate / 2)

    estimate = np.zeros(x.shape[1])
    log_p, loglik = evaluated(estimate)
    for _ in range(MAX_STEPS):
        p = np.exp(log_p)[:, None]
        centred = x - races.spread(races.sum(p * x))
        covariance = np.linalg.inv(centred.T @ (p * centred) + ridge * np.eye(len(estimate)))
        step = covariance @ (won @ centred - ridge * estimate)
        if np.all(np.abs(step) < SMALLEST_STEP * (1 + np.abs(estimate))):
            return estimate, covariance, loglik
        if not ridge:  # without a maximum, the steps turn towards the direction in which the likelihood rises for ever
            refuse_separation(step, x, won, races, names)
        while (moved := evaluated(estimate + step))[1] < loglik * (1 + NEGLIGIBLE):
            step /= 2
        estimate, (log_p, loglik) = estimate + step, moved
    raise ConvergenceError(
        f"the fit of {quoted(names) or 'a logit'} did not converge in {MAX_STEPS} steps"
    )


def standardised(features: pd.DataFrame, races: Races) -> tuple[np.ndarray, np.ndarray]:
    """Return the features centred in each race and scaled to unit deviation, and those scales."""
    raw = features.to_numpy(float)
    if not (finite := np.isfinite(raw).all(axis=0)).all():
        raise InputError(f"{quoted(features.columns[~finite])} must be finite for every runner")
    x = races.centred(raw)
    scale = np.sqrt(np.mean(x**2, axis=0))
    if (flat := scale <= NEGLIGIBLE * np.abs(raw).max(axis=0)).any():
        raise InputError(
            f"no training race has runners that differ in {quoted(features.columns[flat])}, so there is nothing to fit"
        )
    return x / scale, scale


def refuse_collinearity(x: np.ndarray, names: Sequence[str]) -> None:
    correlation = x.T @ x / len(x)
    for last in range(1, len(names)):
        mix = np.linalg.solve(correlation[:last, :last], correlation[:last, last])
        if 1 - mix @ correlation[:last, last] < NEGLIGIBLE:
            raise InputError(
                f"`{names[last]}` is collinear with {involved(mix, names[:last])} in the training races, "
                "so their effects cannot be told apart"
            )


def refuse_separation(
    direction: np.ndarray, x: np.ndarray, won: np.ndarray, races: Races, names: Sequence[str]
) -> None:
    """Raise if no runner is ever ahead of a winner along `direction`: then a larger coefficient is always better."""
    strength = x @ (direction / np.abs(direction).max())
    winners = np.flatnonzero(won > 0)
    # The first test is implied by the second, since `x` is centred in each race, and is far quicker.
    if (
        strength[winners].min() > -TIED
        and (races.spread(races.max(strength)) - strength)[winners].max() < TIED
    ):
        raise InputError(
            f"the winners of all {len(races)} training races are separated from the losers by "
            f"{involved(direction, names)}, so no finite coefficient fits best: "
            "train on more races, and check that the result has not leaked into it"
        )


def involved(mix: np.ndarray, names: Sequence[str]) -> str:
    """Name the features that have a real part in a linear combination."""
    return quoted(
        name
        for name, part in zip(names, np.abs(mix), strict=True)
        if part > 1e-5 * np.abs(mix).max()
    )


def quoted(names: Iterable[str]) -> str:
    return " and ".join(f"`{name}`" for name in names)
