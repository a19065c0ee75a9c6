"""What the fit needs from any kind of data: pairs, rankings or ratings.

The unknowns are the items' scores, followed by the effects of any covariates.
"""

from abc import ABC, abstractmethod

import numpy as np

from hodgerank.pairwise.hodge.model.components import Components
from hodgerank.pairwise.hodge.model.links import Link


class Curvature(ABC):
    """The negative Hessian of a log likelihood. Among the scores it is a weighted Laplacian."""

    components: Components
    diagonal: np.ndarray
    bandwidth = 0
    """That of the Laplacian if the graph is long and thin, and otherwise 0."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of terms in one product, as a measure of its cost."""

    @abstractmethod
    def times(self, vector: np.ndarray) -> np.ndarray:
        """Return the product with a vector."""

    @abstractmethod
    def dense(self) -> np.ndarray:
        """Return the matrix, which the caller must not change."""

    @abstractmethod
    def draw(self, random: np.random.Generator) -> np.ndarray:
        """Return a normal vector with this matrix as its covariance."""

    def band(self) -> np.ndarray:
        """Return the Laplacian as a new band, if it has a `bandwidth`."""
        raise NotImplementedError

    def largest_change(self, step: np.ndarray) -> float:
        """Return the most that a step changes the log odds of any result."""
        return 0.0

    def times_columns(self, columns: np.ndarray) -> np.ndarray:
        """Return the product with a matrix."""
        product = np.empty(columns.shape, order="F")
        for index, column in enumerate(columns.T):
            product[:, index] = self.times(column)
        return product


class Likelihood(ABC):
    link: Link
    """How a difference of two scores gives the expected result of comparing them."""

    @property
    @abstractmethod
    def components(self) -> Components: ...

    @property
    def items(self) -> int:
        return self.components.items

    @property
    def effects(self) -> int:
        return 0

    @property
    @abstractmethod
    def sample_size(self) -> float:
        """The number of independent results."""

    @abstractmethod
    def expand(
        self, unknowns: np.ndarray, variances: np.ndarray | None = None
    ) -> tuple[np.ndarray, Curvature]:
        """Return the slope and curvature of the log likelihood.

        With `variances`, both are averaged over independent normal errors in the items' scores.
        """

    @abstractmethod
    def schedule(self) -> Curvature:
        """Return the Laplacian of who met whom, which owes nothing to the results."""

    @abstractmethod
    def exposure(self) -> np.ndarray:
        """Return how often each item took part, by a count that winning does not raise."""

    def dispersion(self, unknowns: np.ndarray, shrinkage: float) -> float:
        """Return the factor on every variance, given the prior's penalty on the scores."""
        return 1.0

    def without_decay(self) -> "Likelihood":
        """Return the likelihood in which old results count in full."""
        return self

    def has_maximum(self) -> bool:
        """Return whether the scores are finite with no prior."""
        return True
