"""McFadden's conditional logit: within a book, an outcome's chance is proportional to exp(β·x)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodgerank.contests.groups import Groups
from hodgerank.errors import ConvergenceError, InputError

MAX_STEPS = 100
SMALLEST_STEP = 1e-9  # in units of a feature's spread within books
NEGLIGIBLE = 1e-10
BLOCK_ROWS = 8192  # about so many are worked on at once, so that no copy is large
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
    ridge: np.ndarray | float = 0.0,
    names: Sequence[str] = (),
) -> tuple[np.ndarray, np.ndarray, float]:
    """Maximise the log-likelihood, less `β @ (ridge * β) / 2`, by Newton's method.

    Args:
        x: The features, shape (outcomes, features).
        won: As in `fit_logit`.
        books: The books of those rows.
        offset: The strengths are `offset + x @ β`.
        ridge: The weight of the penalty, for all the features or for each.
        names: What an error calls the columns of `x`.

    Returns:
        The estimate of β, its covariance, and the maximum.
    """
    ridge = np.broadcast_to(ridge, x.shape[1])
    offset = np.broadcast_to(offset, len(x))
    blocks = list(_blocks(books))

    def expanded(estimate: np.ndarray) -> _Expansion:
        loglik = -estimate @ (ridge * estimate) / 2
        slope = -ridge * estimate
        curvature = np.diag(ridge).astype(float)
        for rows, own_books in blocks:
            part = _expand(x[rows], won[rows], own_books, offset[rows], estimate)
            loglik += part.loglik
            slope += part.slope
            curvature += part.curvature
        return _Expansion(float(loglik), slope, curvature)

    estimate = np.zeros(x.shape[1])
    here = expanded(estimate)
    for _ in range(MAX_STEPS):
        covariance = np.linalg.inv(here.curvature)
        step = covariance @ here.slope
        if np.all(np.abs(step) < SMALLEST_STEP * (1 + np.abs(estimate))):
            return estimate, covariance, here.loglik
        if not ridge.any():
            # With no maximum, the steps turn to the direction in which the likelihood always rises.
            refuse_separation(step, x, won, books, names)

        least_loglik = here.loglik * (1 + NEGLIGIBLE)
        here = expanded(estimate + step)
        while here.loglik < least_loglik:
            step /= 2
            here = expanded(estimate + step)
        estimate = estimate + step
    what = quoted(names) or "a logit"
    raise ConvergenceError(f"the fit of {what} did not converge in {MAX_STEPS} steps")


class _Expansion(NamedTuple):
    """A log-likelihood to second order in the coefficients."""

    loglik: float
    slope: np.ndarray
    curvature: np.ndarray  # the negative of the second derivative


def _expand(
    x: np.ndarray, won: np.ndarray, books: Groups, offset: np.ndarray, estimate: np.ndarray
) -> _Expansion:
    """Expand the log-likelihood of some books. The arguments are as in `maximise`."""
    # Sums over books are much quicker with a row for each feature.
    features = np.ascontiguousarray(x.T, float)
    log_chance = log_softmax(offset + estimate @ features, books)
    chance = np.exp(log_chance)
    means = np.add.reduceat(chance * features, books.start, axis=1)
    centred = features - means.repeat(books.size, axis=1)
    weight = chance * books.spread(books.sum(won))
    return _Expansion(won @ log_chance, centred @ won, (weight * centred) @ centred.T)


def _blocks(books: Groups) -> Iterator[tuple[slice, Groups]]:
    """Yield the rows and the books of each block of whole books."""
    count = 1 + books.size.sum() // BLOCK_ROWS
    first_row = 0
    for sizes in np.array_split(books.size, count):
        end = first_row + sizes.sum()
        yield slice(first_row, end), Groups.of_sizes(sizes)
        first_row = end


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
    unexplained, whole = unexplained_squares(features, books)
    return unexplained <= NEGLIGIBLE * whole


def unexplained_squares(features: pd.DataFrame, books: Groups) -> tuple[float, float]:
    """Return the last feature's sum of squares within books: beyond the others, and in all."""
    x = books.centred(features.to_numpy(float))
    products = x.T @ x
    mix = np.linalg.lstsq(products[:-1, :-1], products[:-1, -1])[0]
    whole = float(products[-1, -1])
    return whole - float(mix @ products[:-1, -1]), whole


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
