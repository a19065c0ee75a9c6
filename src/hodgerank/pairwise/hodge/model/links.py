"""Links from a difference of scores to the expected result.

Results are centred, so that swapping the two items only changes signs: a vote is 1/2, 0 for a tie, or -1/2.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import log_ndtr, ndtr


class Link(ABC):
    name: str
    tie = 0.5
    """The result of a tie before centring."""
    information_scale = 1.0
    """The Fisher information of a close comparison, over `variance`."""

    @abstractmethod
    def mean(self, difference: np.ndarray, variance: np.ndarray | float = 0.0) -> np.ndarray:
        """Return the expected result, averaged over a normal error of this variance in the difference."""

    @abstractmethod
    def derivatives(
        self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """Return the log likelihood's slope and negative curvature, given the weight and weighted sum of results."""

    @abstractmethod
    def deviance(self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray) -> float:
        """Return -2 times the log likelihood, up to a constant."""

    def curvature_slope(
        self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> np.ndarray:
        """Return the derivative of the negative curvature."""
        below, above = (
            self.derivatives(difference + step, weight, total)[1] for step in (-1e-4, 1e-4)
        )
        return (above - below) / 2e-4

    def variance(self, mean: np.ndarray) -> np.ndarray:
        """Return the variance of one result, up to the dispersion."""
        return -(mean**2) + 0.25


class Logit(Link):
    """Bradley-Terry."""

    name = "logit"

    def mean(self, difference: np.ndarray, variance: np.ndarray | float = 0.0) -> np.ndarray:
        return (
            np.tanh(difference / (2 * np.sqrt(1 + np.pi / 8 * variance))) / 2
        )  # MacKay's approximation

    def derivatives(
        self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        mean = self.mean(difference)
        curvature = self.variance(mean)
        curvature *= weight
        mean *= weight  # in place, since ten million cells take 80 MB an array
        return np.subtract(total, mean, out=mean), curvature

    def curvature_slope(
        self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> np.ndarray:
        mean = self.mean(difference)
        return self.variance(mean) * mean * weight * -2

    def deviance(self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray) -> float:
        return float(
            2 * (weight @ np.logaddexp(difference / 2, -difference / 2) - total @ difference)
        )


class Probit(Link):
    """Thurstone's case V."""

    name, information_scale = "probit", 8 / np.pi

    def mean(self, difference: np.ndarray, variance: np.ndarray | float = 0.0) -> np.ndarray:
        return ndtr(difference / np.sqrt(1 + variance)) - 0.5

    def derivatives(
        self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        log_density = -(difference**2 + np.log(2 * np.pi)) / 2
        up, down = (
            np.exp(log_density - log_ndtr(difference)),
            np.exp(log_density - log_ndtr(-difference)),
        )
        wins, losses = (weight / 2 + total) * up, (weight / 2 - total) * down
        return wins - losses, wins * (up + difference) + losses * (down - difference)

    def deviance(self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray) -> float:
        return float(
            -(weight + 2 * total) @ log_ndtr(difference)
            - (weight - 2 * total) @ log_ndtr(-difference)
        )


class Linear(Link):
    """Least squares on margins."""

    name, tie = "linear", 0.0

    def mean(self, difference: np.ndarray, variance: np.ndarray | float = 0.0) -> np.ndarray:
        return difference

    def derivatives(
        self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        return total - weight * difference, weight

    def deviance(self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray) -> float:
        return float(weight @ (total / weight - difference) ** 2)

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return np.broadcast_to(1.0, mean.shape)

    def curvature_slope(
        self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> np.ndarray:
        return np.zeros(len(difference))


LINEAR = Linear()
LINKS = {link.name: link for link in (Logit(), Probit(), LINEAR)}
