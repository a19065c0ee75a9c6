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


def fit_logit(features: pd.DataFrame, won: np.ndarray, races: Races) -> Logit:
    """Fit the coefficients by maximum likelihood, with Newton's method.

    Args:
        features: A row for each runner. With no columns, every runner of a race has the same chance.
        won: Each runner's share of the win, which sums to 1 in a race.
        races: The races of those rows.

    Raises:
        InputError: A feature never varies in a race, is collinear with others, or separates winners from losers.
    """
    names = tuple(features.columns)
    x, scale = standardised(features, races)
    refuse_collinearity(x, names)
    for alone in np.vstack([np.eye(len(names)), -np.eye(len(names))]):
        refuse_separation(alone, x, won, races, names)

    estimate = np.zeros(len(names))
    log_p = log_softmax(x @ estimate, races)
    for _ in range(MAX_STEPS):
        p = np.exp(log_p)[:, None]
        surprise = x - races.spread(races.sum(p * x))
        covariance = np.linalg.inv(surprise.T @ (p * surprise))
        step = covariance @ (won @ surprise)
        loglik = float(won @ log_p)
        if np.all(np.abs(step) < SMALLEST_STEP * (1 + np.abs(estimate))):
            return Logit(names, estimate / scale, np.sqrt(np.diag(covariance)) / scale, loglik)
        # Where the likelihood has no maximum, the steps turn towards the direction in which it rises for ever.
        refuse_separation(step, x, won, races, names)
        while won @ (log_p := log_softmax(x @ (estimate + step), races)) < loglik * (1 + NEGLIGIBLE):
            step /= 2
        estimate = estimate + step
    raise ConvergenceError(f"the fit of {listed(names)} did not converge in {MAX_STEPS} steps")


def standardised(features: pd.DataFrame, races: Races) -> tuple[np.ndarray, np.ndarray]:
    """Return the features centred in each race and scaled to unit deviation, and those scales."""
    raw = features.to_numpy(float)
    if not (finite := np.isfinite(raw).all(axis=0)).all():
        raise InputError(f"{listed(features.columns[~finite])} must be finite for every runner")
    x = races.centred(raw)
    scale = np.sqrt(np.mean(x**2, axis=0))
    if (flat := scale <= NEGLIGIBLE * np.abs(raw).max(axis=0)).any():
        raise InputError(
            f"no training race has runners that differ in {listed(features.columns[flat])}, so there is nothing to fit"
        )
    return x / scale, scale


def refuse_collinearity(x: np.ndarray, names: Sequence[str]) -> None:
    correlation = x.T @ x / len(x)
    for last in range(1, len(names)):
        mix = np.linalg.solve(correlation[:last, :last], correlation[:last, last])
        if 1 - mix @ correlation[:last, last] < NEGLIGIBLE:
            raise InputError(
                f"`{names[last]}` is collinear with {listed(involved(mix, names[:last]))} in the training races, "
                "so their effects cannot be told apart"
            )


def refuse_separation(
    direction: np.ndarray, x: np.ndarray, won: np.ndarray, races: Races, names: Sequence[str]
) -> None:
    """Raise if no runner is ever ahead of a winner along `direction`: then a larger coefficient is always better."""
    strength = x @ (direction / np.abs(direction).max())
    if (races.spread(races.max(strength)) - strength)[won > 0].max() < 1e-7:
        raise InputError(
            f"the winners of all {len(races)} training races are separated from the losers by "
            f"{listed(involved(direction, names))}, so no finite coefficient fits best: "
            "train on more races, and check that the result has not leaked into it"
        )


def involved(mix: np.ndarray, names: Sequence[str]) -> list[str]:
    return [name for name, part in zip(names, np.abs(mix), strict=True) if part > 1e-5 * np.abs(mix).max()]


def listed(names: Iterable[str]) -> str:
    return " and ".join(f"`{name}`" for name in names)
