"""Links from a difference of scores to the expected result.

Results are centred, so that swapping the two items only changes signs: a vote is 1/2 for a win,
0 for a tie and -1/2 for a loss.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import log_ndtr, logit, ndtr, ndtri

Derivatives = tuple[np.ndarray, np.ndarray]


class Link(ABC):
    name: str
    tie = 0.5
    """The result of a tie before centring."""
    information_scale = 1.0
    """The Fisher information of a close comparison, over `variance`."""
    jod = np.nan
    """The difference that wins 75% of comparisons: one just-objectionable difference."""

    @abstractmethod
    def mean(self, difference: np.ndarray, variance: np.ndarray | float = 0.0) -> np.ndarray:
        """Return the expected result, averaged over a normal error in the difference."""

    @abstractmethod
    def derivatives(
        self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> Derivatives:
        """Return the log likelihood's slope and negative curvature.

        `total` is the weighted sum of the results.
        """

    @abstractmethod
    def mean_derivatives(
        self, difference: np.ndarray, variance: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> Derivatives:
        """Return `derivatives`, averaged over a normal error in the difference."""

    def variance(self, mean: np.ndarray) -> np.ndarray:
        """Return the variance of one result, up to the dispersion."""
        return -(mean**2) + 0.25  # in this order NumPy reuses the temporary array


class Logit(Link):
    """Bradley-Terry. Its averages are by MacKay's (1992) approximation."""

    name = "logit"
    jod = float(logit(0.75))

    def mean(self, difference: np.ndarray, variance: np.ndarray | float = 0.0) -> np.ndarray:
        return np.tanh(difference / (2 * self._flattening(variance))) / 2

    def derivatives(
        self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> Derivatives:
        mean = self.mean(difference)
        curvature = self.variance(mean)
        curvature *= weight
        mean *= weight  # in place, since ten million cells take 80 MB an array
        return np.subtract(total, mean, out=mean), curvature

    def mean_derivatives(
        self, difference: np.ndarray, variance: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> Derivatives:
        flattening = self._flattening(variance)
        slope, curvature = self.derivatives(difference / flattening, weight, total)
        curvature /= flattening
        return slope, curvature

    @staticmethod
    def _flattening(variance: np.ndarray | float) -> np.ndarray:
        return np.sqrt(np.pi / 8 * variance + 1)


class Probit(Link):
    """Thurstone's case V."""

    name = "probit"
    information_scale = 8 / np.pi
    jod = float(ndtri(0.75))

    def mean(self, difference: np.ndarray, variance: np.ndarray | float = 0.0) -> np.ndarray:
        return ndtr(difference / np.sqrt(1 + variance)) - 0.5

    def derivatives(
        self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> Derivatives:
        log_density = -(difference**2 + np.log(2 * np.pi)) / 2
        up = np.exp(log_density - log_ndtr(difference))
        down = np.exp(log_density - log_ndtr(-difference))
        wins = (weight / 2 + total) * up
        losses = (weight / 2 - total) * down
        return wins - losses, wins * (up + difference) + losses * (down - difference)

    def mean_derivatives(
        self, difference: np.ndarray, variance: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> Derivatives:
        error = np.sqrt(variance)  # Gauss-Hermite quadrature with two points
        low_slope, low_curvature = self.derivatives(difference - error, weight, total)
        high_slope, high_curvature = self.derivatives(difference + error, weight, total)
        return (low_slope + high_slope) / 2, (low_curvature + high_curvature) / 2


class Linear(Link):
    """Least squares on margins."""

    name = "linear"
    tie = 0.0

    def mean(self, difference: np.ndarray, variance: np.ndarray | float = 0.0) -> np.ndarray:
        return difference

    def derivatives(
        self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> Derivatives:
        return total - weight * difference, weight

    def mean_derivatives(
        self, difference: np.ndarray, variance: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> Derivatives:
        return self.derivatives(difference, weight, total)

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return np.broadcast_to(1.0, mean.shape)


LOGIT = Logit()
LINEAR = Linear()
LINKS = {link.name: link for link in (LOGIT, Probit(), LINEAR)}
