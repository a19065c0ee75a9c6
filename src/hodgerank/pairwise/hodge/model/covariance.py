"""The covariance of the scores and effects: exact for few items, and sampled for many."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtri

RANK_DRAWS = 1_000


def fixed_random(stream: int) -> np.random.Generator:
    """Return the same generator on every run. A small seed could repeat the draws that simulated the data."""
    return np.random.default_rng([0x9E3779B97F4A7C15, stream])


class Covariance(ABC):
    @property
    @abstractmethod
    def variances(self) -> np.ndarray:
        """The variances of the scores, then those of the effects."""

    @abstractmethod
    def of_differences(self, a: np.ndarray, b: np.ndarray, covariates: np.ndarray) -> np.ndarray:
        """Return the variance of `scores[a] - scores[b] + covariates @ effects`, with shape (rows,)."""

    @abstractmethod
    def rank_bounds(
        self, scores: np.ndarray, spread: np.ndarray, component: np.ndarray, level: float
    ) -> np.ndarray:
        """Return the best and worst plausible ranks, shape (2, items), for scores with standard errors `spread`."""


@dataclass(frozen=True)
class FullCovariance(Covariance):
    items: int
    matrix: np.ndarray

    @property
    def variances(self) -> np.ndarray:
        return self.matrix.diagonal().clip(min=0)

    def of_differences(self, a: np.ndarray, b: np.ndarray, covariates: np.ndarray) -> np.ndarray:
        diagonal, border = self.matrix.diagonal(), self.matrix[:, self.items :]
        by_effect = 2 * (border[a] - border[b]) + covariates @ border[self.items :]
        return (
            diagonal[a] + diagonal[b] - 2 * self.matrix[a, b] + (by_effect * covariates).sum(axis=1)
        ).clip(min=0)

    def rank_bounds(
        self, scores: np.ndarray, spread: np.ndarray, component: np.ndarray, level: float
    ) -> np.ndarray:
        """Take percentiles of the ranks of correlated normal draws."""
        deviation = np.sqrt(self.variances[: self.items]) + 1e-150
        correlation = self.matrix[: self.items, : self.items] / np.outer(deviation, deviation)
        np.fill_diagonal(
            correlation, 1
        )  # or rounding would choose the first pivot, and so change every draw
        factor, order, rank, _ = lapack.dpstrf(
            correlation
        )  # with pivots, since centring makes it singular
        noise = (
            fixed_random(0).standard_normal((rank, RANK_DRAWS)).T @ np.triu(factor)[:rank]
        )  # `rank` may vary by one
        draws = scores + spread * noise[:, np.argsort(order)]
        places = np.argsort(np.argsort(component * 2 * np.ptp(draws) - draws, axis=1), axis=1)
        return percentile_ranks(places - _first_places(component) + 1, level)


@dataclass(frozen=True)
class SampledCovariance(Covariance):
    """The scores' covariance is `diag(own) + shared.T @ shared`. The effects are taken to be independent of them."""

    own: np.ndarray
    shared: np.ndarray
    effects: np.ndarray

    @property
    def variances(self) -> np.ndarray:
        return np.append(self.own + np.einsum("ij,ij->j", self.shared, self.shared), self.effects)

    def of_differences(self, a: np.ndarray, b: np.ndarray, covariates: np.ndarray) -> np.ndarray:
        shared = sum((draw[a] - draw[b]) ** 2 for draw in self.shared)
        return self.own[a] + self.own[b] + shared + covariates**2 @ self.effects

    def rank_bounds(
        self, scores: np.ndarray, spread: np.ndarray, component: np.ndarray, level: float
    ) -> np.ndarray:
        """Place the ends of each score's interval among one draw of all the scores."""
        others = scores + spread * fixed_random(0).standard_normal(len(scores))
        ends = scores + np.outer([1, -1], ndtri((1 + level) / 2) * spread)
        offset = component * 2 * (np.ptp(others) + np.ptp(ends))
        above = np.searchsorted(np.sort(offset - others), offset - ends) - (others > ends)
        return above - _first_places(component) + 1


def percentile_ranks(ranks: np.ndarray, level: float) -> np.ndarray:
    """Return the central interval of each column of `ranks`, rounded outwards, with shape (2, items)."""
    tail = (1 - level) / 2
    return np.array(
        [
            np.quantile(ranks, tail, 0, method="lower"),
            np.quantile(ranks, 1 - tail, 0, method="higher"),
        ]
    )


def _first_places(component: np.ndarray) -> np.ndarray:
    sizes = np.bincount(component)
    return (np.cumsum(sizes) - sizes)[component]
