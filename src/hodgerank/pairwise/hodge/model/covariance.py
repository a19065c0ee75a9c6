"""The covariance of the scores and effects: exact for few items, and sampled for many."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtri

from hodgerank.pairwise.hodge.model.components import Components

RANK_DRAWS = 1_000


def fixed_random(stream: int) -> np.random.Generator:
    """Return the same generator on every run.

    Its seed is large, since a small one could repeat the draws that simulated the data.
    """
    return np.random.default_rng([0x9E3779B97F4A7C15, stream])


class Covariance(ABC):
    @property
    @abstractmethod
    def variances(self) -> np.ndarray:
        """The variances of the scores, then those of the effects."""

    @abstractmethod
    def of_differences(
        self, a: np.ndarray, b: np.ndarray, covariates: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the variance of each `scores[a] - scores[b] + covariates @ effects`."""

    @abstractmethod
    def rank_bounds(
        self, scores: np.ndarray, spread: np.ndarray, components: Components, level: float
    ) -> np.ndarray:
        """Return the best and worst plausible ranks, given the scores' standard errors."""


@dataclass(frozen=True)
class FullCovariance(Covariance):
    items: int
    matrix: np.ndarray

    @property
    def variances(self) -> np.ndarray:
        return self.matrix.diagonal().clip(min=0)

    def of_differences(
        self, a: np.ndarray, b: np.ndarray, covariates: np.ndarray | None = None
    ) -> np.ndarray:
        diagonal = self.matrix.diagonal()
        variance = diagonal[a] + diagonal[b] - 2 * self.matrix[a, b]
        if covariates is not None:
            border = self.matrix[:, self.items :]
            by_effect = 2 * (border[a] - border[b]) + covariates @ border[self.items :]
            variance += np.sum(by_effect * covariates, axis=1)
        return variance.clip(min=0)

    def rank_bounds(
        self, scores: np.ndarray, spread: np.ndarray, components: Components, level: float
    ) -> np.ndarray:
        """Take percentiles of the ranks of correlated normal draws."""
        deviation = np.sqrt(self.variances[: self.items]) + 1e-150
        correlation = self.matrix[: self.items, : self.items] / np.outer(deviation, deviation)
        # Otherwise rounding would choose the first pivot, and so change every draw.
        np.fill_diagonal(correlation, 1)
        # Centring makes it singular, so it needs pivots. Rounding may change its rank by one.
        factor, pivots, rank, _ = lapack.dpstrf(correlation)
        normal = fixed_random(0).standard_normal((rank, RANK_DRAWS))
        noise = normal.T @ np.triu(factor)[:rank]
        draws = scores + spread * noise[:, np.argsort(pivots)]
        order = np.argsort(components.labels * 2 * np.ptp(draws) - draws, axis=1)
        places = np.empty(order.shape, np.int32)
        np.put_along_axis(places, order, np.arange(self.items), axis=1)
        return percentile_ranks(places - _first_places(components) + 1, level)


@dataclass(frozen=True)
class SampledCovariance(Covariance):
    """The scores' covariance is `diag(own) + shared.T @ shared`.

    The effects are taken to be independent of them.
    """

    own: np.ndarray
    shared: np.ndarray
    effects: np.ndarray

    @property
    def variances(self) -> np.ndarray:
        shared = np.einsum("ij,ij->j", self.shared, self.shared)
        return np.append(self.own + shared, self.effects)

    def of_differences(
        self, a: np.ndarray, b: np.ndarray, covariates: np.ndarray | None = None
    ) -> np.ndarray:
        variance = self.own[a] + self.own[b]
        for draw in self.shared:
            variance += (draw[a] - draw[b]) ** 2
        if covariates is not None:
            variance += covariates**2 @ self.effects
        return variance

    def rank_bounds(
        self, scores: np.ndarray, spread: np.ndarray, components: Components, level: float
    ) -> np.ndarray:
        """Place the ends of each score's interval among one draw of all the scores."""
        others = scores + spread * fixed_random(0).standard_normal(len(scores))
        ends = scores + np.outer([1, -1], ndtri((1 + level) / 2) * spread)
        offset = components.labels * 2 * (np.ptp(others) + np.ptp(ends))
        above = np.searchsorted(np.sort(offset - others), offset - ends) - (others > ends)
        return above - _first_places(components) + 1


def percentile_ranks(ranks: np.ndarray, level: float) -> np.ndarray:
    """Return the central interval of each column, rounded outwards, with shape (2, items)."""
    tail = (1 - level) / 2
    last = len(ranks) - 1
    ends = [int(np.floor(last * tail)), int(np.ceil(last * (1 - tail)))]
    return np.sort(ranks, axis=0)[ends]


def _first_places(components: Components) -> np.ndarray:
    sizes = components.sizes
    return (np.cumsum(sizes) - sizes)[components.labels]
