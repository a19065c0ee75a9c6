"""McFadden's conditional logit: within a book, an outcome's chance is proportional to exp(β·x)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.errors import ConvergenceError, InputError

MAX_STEPS = 100
SMALLEST_STEP = 1e-9  # in units of a feature's spread within books
NEGLIGIBLE = 1e-10
TIED = 1e-7  # a lead in strength that counts as none


@dataclass(frozen=True)
class Logit:
    """A fitted model, with an estimate and its standard error for each feature."""

    features: tuple[str, ...]
    estimate: np.ndarray
    se: np.ndarray
    loglik: float

    @property
    def aic(self) -> float:
        return 2 * len(self.features) - 2 * self.loglik

    def log_probabilities(self, features: pd.DataFrame, books: Groups) -> np.ndarray:
        strength = features[list(self.features)].to_numpy(float) @ self.estimate
        return log_softmax(strength, books)


def log_softmax(strength: np.ndarray, books: Groups) -> np.ndarray:
    """Turn the outcomes' strengths into the logs of chances that sum to 1 in each book."""
    behind = strength - books.spread(books.max(strength))
    log_total = np.log(books.sum(np.exp(behind)))
    return behind - books.spread(log_total)


def fit_logit(
    features: pd.DataFrame, won: np.ndarray, books: Groups, fixed: Sequence[str] = ()
) -> Logit:
    """Fit the coefficients by maximum likelihood.

    Args:
        features: A row for each outcome. With no columns, a book's outcomes are equally likely.
        won: Each outcome's share of the win. Its sum in a book, usually 1, is the book's weight.
        books: The books of those rows.
        fixed: Features whose coefficient is held at 1.

    Raises:
        InputError: A feature never varies in a book, is collinear with others, or separates the
            winners from the losers.
    """
    free = ~features.columns.isin(fixed)
    names = tuple(features.columns[free])
    x, scale = standardised(features.loc[:, free], books)
    refuse_collinearity(x, names)
    axes = np.eye(len(names))
    for direction in np.vstack([axes, -axes]):
        refuse_separation(direction, x, won, books, names)

    offset = features.loc[:, ~free].to_numpy(float).sum(axis=1)
    found, covariance, loglik = maximise(x, won, books, offset, names=names)
    estimate = np.ones(len(free))
    estimate[free] = found / scale
    se = np.zeros(len(free))
    se[free] = np.sqrt(np.diag(covariance)) / scale
    return Logit(tuple(features.columns), estimate, se, loglik)


def maximise(
    x: np.ndarray,
    won: np.ndarray,
    books: Groups,
    offset: np.ndarray | float = 0.0,
    ridge: float = 0.0,
    names: Sequence[str] = (),
) -> tuple[np.ndarray, np.ndarray, float]:
    """Maximise the log-likelihood, less `ridge * β @ β / 2`, by Newton's method.

    Args:
        x: The features, shape (outcomes, features).
        won: As in `fit_logit`.
        books: The books of those rows.
        offset: The strengths are `offset + x @ β`.
        ridge: The weight of the penalty.
        names: What an error calls the columns of `x`.

    Returns:
        The estimate of β, its covariance, and the maximum.
    """

    def evaluated(estimate: np.ndarray) -> tuple[np.ndarray, float]:
        log_chance = log_softmax(offset + x @ estimate, books)
        penalty = ridge * estimate @ estimate / 2
        return log_chance, float(won @ log_chance - penalty)

    weight = books.spread(books.sum(won))[:, None]
    estimate = np.zeros(x.shape[1])
    log_chance, loglik = evaluated(estimate)
    for _ in range(MAX_STEPS):
        chance = np.exp(log_chance)[:, None]
        centred = x - books.spread(books.sum(chance * x))
        curvature = centred.T @ (weight * chance * centred) + ridge * np.eye(len(estimate))
        covariance = np.linalg.inv(curvature)
        step = covariance @ (won @ centred - ridge * estimate)
        if np.all(np.abs(step) < SMALLEST_STEP * (1 + np.abs(estimate))):
            return estimate, covariance, loglik
        if not ridge:
            # With no maximum, the steps turn to the direction in which the likelihood always rises.
            refuse_separation(step, x, won, books, names)

        least_loglik = loglik * (1 + NEGLIGIBLE)
        log_chance, loglik = evaluated(estimate + step)
        while loglik < least_loglik:
            step /= 2
            log_chance, loglik = evaluated(estimate + step)
        estimate = estimate + step
    what = quoted(names) or "a logit"
    raise ConvergenceError(f"the fit of {what} did not converge in {MAX_STEPS} steps")


def standardised(features: pd.DataFrame, books: Groups) -> tuple[np.ndarray, np.ndarray]:
    """Return the features centred in each book and scaled to unit deviation, and those scales."""
    raw = features.to_numpy(float)
    finite = np.isfinite(raw).all(axis=0)
    if not finite.all():
        raise InputError(f"{quoted(features.columns[~finite])} must be finite for every outcome")
    centred = books.centred(raw)
    scale = np.sqrt(np.mean(centred**2, axis=0))
    flat = scale <= NEGLIGIBLE * np.abs(raw).max(axis=0)
    if flat.any():
        raise InputError(
            f"no training contest has outcomes that differ in {quoted(features.columns[flat])}, "
            "so there is nothing to fit"
        )
    return centred / scale, scale


def refuse_collinearity(x: np.ndarray, names: Sequence[str]) -> None:
    """Raise if a standardised feature is a linear combination of those before it."""
    correlation = x.T @ x / len(x)
    for last in range(1, len(names)):
        with_earlier = correlation[:last, last]
        mix = np.linalg.solve(correlation[:last, :last], with_earlier)
        if 1 - mix @ with_earlier < NEGLIGIBLE:
            raise InputError(
                f"`{names[last]}` is collinear with {involved(mix, names[:last])} in the training "
                "contests, so their effects cannot be told apart"
            )


def adds_nothing(features: pd.DataFrame, books: Groups) -> bool:
    """Say whether, within books, the last feature is constant or a combination of the others."""
    x = books.centred(features.to_numpy(float))
    products = x.T @ x
    mix = np.linalg.lstsq(products[:-1, :-1], products[:-1, -1])[0]
    unexplained = products[-1, -1] - mix @ products[:-1, -1]
    return bool(unexplained <= NEGLIGIBLE * products[-1, -1])


def refuse_separation(
    direction: np.ndarray, x: np.ndarray, won: np.ndarray, books: Groups, names: Sequence[str]
) -> None:
    """Raise if nothing is ever ahead of a winner along `direction`: more is always better."""
    strength = x @ (direction / np.abs(direction).max())
    winners = np.flatnonzero(won > 0)
    # `x` is centred in each book, so a winner below 0 is behind. This test is far quicker.
    if strength[winners].min() <= -TIED:
        return
    behind = books.spread(books.max(strength)) - strength
    if behind[winners].max() < TIED:
        raise InputError(
            f"the winners of all {len(books)} training contests are separated from the losers by "
            f"{involved(direction, names)}, so no finite coefficient fits best: "
            "train on more contests, and check that the result has not leaked into it"
        )


def involved(mix: np.ndarray, names: Sequence[str]) -> str:
    """Name the features that have a real part in a linear combination."""
    parts = np.abs(mix)
    is_real = parts > 1e-5 * parts.max()
    return quoted(name for name, real in zip(names, is_real, strict=True) if real)


def quoted(names: Iterable[str]) -> str:
    return " and ".join(f"`{name}`" for name in names)
