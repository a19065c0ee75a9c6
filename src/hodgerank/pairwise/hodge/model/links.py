"""Links from a difference of scores to the expected result.

Results are centred, so that swapping the two items only changes signs: a vote is 1/2 for a win,
0 for a tie and -1/2 for a loss.
"""

from abc import ABC, abstractmethod

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import erfcx, logit, ndtr, ndtri

from hodgerank.pairwise.hodge.model.rows import cached_slices

Derivatives = tuple[np.ndarray, np.ndarray]

SMALL_VARIANCE = 0.6  # of a difference of scores. Below it, three nodes of quadrature are enough.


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

    def mean_derivatives(
        self, difference: np.ndarray, variance: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> Derivatives:
        """Return `derivatives`, averaged over a normal error in the difference.

        It takes Gauss-Hermite quadrature. A closed form that is 2% out can halve the spread that is
        estimated from a Swiss event.
        """
        nodes, shares = hermegauss(3 if variance.mean() < SMALL_VARIANCE else 5)
        shares /= shares.sum()
        slope, curvature = np.zeros((2, len(difference)))
        for cells in cached_slices(len(difference)):
            error = np.sqrt(variance[cells])
            for node, share in zip(nodes, shares, strict=True):
                at_node = difference[cells] + node * error
                terms = self.derivatives(at_node, weight[cells], total[cells])
                slope[cells] += share * terms[0]
                curvature[cells] += share * terms[1]
        return slope, curvature

    def variance(self, mean: np.ndarray) -> np.ndarray:
        """Return the variance of one result, up to the dispersion."""
        return -(mean**2) + 0.25  # in this order NumPy reuses the temporary array


class Logit(Link):
    """Bradley-Terry. Its mean result is by MacKay's (1992) approximation."""

    name = "logit"
    jod = float(logit(0.75))

    def mean(self, difference: np.ndarray, variance: np.ndarray | float = 0.0) -> np.ndarray:
        flattening = np.sqrt(np.pi / 8 * variance + 1)
        # This is tanh(x / 2) / 2 at half the cost. The sign keeps it exactly odd.
        odds_against = np.exp(np.abs(difference) / -flattening)
        return np.copysign(1 / (1 + odds_against) - 0.5, difference)

    def derivatives(
        self, difference: np.ndarray, weight: np.ndarray, total: np.ndarray
    ) -> Derivatives:
        mean = self.mean(difference)
        curvature = self.variance(mean)
        curvature *= weight
        mean *= weight  # in place, since ten million cells take 80 MB an array
        return np.subtract(total, mean, out=mean), curvature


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
        # The normal density over its distribution function, in a form that cannot overflow.
        up = np.sqrt(2 / np.pi) / erfcx(-difference / np.sqrt(2))
        down = np.sqrt(2 / np.pi) / erfcx(difference / np.sqrt(2))
        wins = (weight / 2 + total) * up
        losses = (weight / 2 - total) * down
        return wins - losses, wins * (up + difference) + losses * (down - difference)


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

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return np.broadcast_to(1.0, mean.shape)


LOGIT = Logit()
LINEAR = Linear()
LINKS = {link.name: link for link in (LOGIT, Probit(), LINEAR)}
