"""The normal prior: each score is its own deviation plus a part that is smooth over the schedule.

Where like meets like, as in leagues or under matchmaking, nearly every result is close. A prior of
independent scores alone would conclude that all the items are nearly equal.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Modes(NamedTuple):
    """The directions in which the smooth part can vary."""

    vectors: np.ndarray
    """Shape (items, modes). They are orthonormal, and average zero in each component."""
    variances: np.ndarray
    """The variance along each, if the smooth part of a score has a mean variance of 1."""

    @classmethod
    def none(cls, items: int) -> "Modes":
        return cls(np.empty((items, 0)), np.empty(0))

    @classmethod
    def spanning(cls, factor: np.ndarray) -> "Modes":
        """Return the modes of a covariance that is proportional to `factor @ factor.T`."""
        vectors, deviations, _ = np.linalg.svd(factor, full_matrices=False)
        kept = deviations > 1e-9 * deviations[0]
        shares = deviations[kept] ** 2 / np.sum(deviations**2)
        return cls(np.asfortranarray(vectors[:, kept]), len(factor) * shares)

    @property
    def number(self) -> int:
        return len(self.variances)


@dataclass(frozen=True)
class Prior:
    """The prior of all the unknowns. Its variances are in units of the dispersion."""

    strength: float
    """The precision of an item's own deviation."""
    modes: Modes
    smooth_variance: float = 0.0
    """The mean variance of the smooth part of a score."""
    on_effects: float = 0.0
    """The precision of a covariate's effect."""

    @property
    def items(self) -> int:
        return len(self.modes.vectors)

    @cached_property
    def along_modes(self) -> np.ndarray:
        """The precision along each mode. In every other direction it is `strength`."""
        smooth = self.smooth_variance * self.modes.variances
        return self.strength / (1 + self.strength * smooth)

    def times(self, unknowns: np.ndarray) -> np.ndarray:
        """Return the product of the precision with a vector, or with columns."""
        product = self.strength * unknowns
        product[self.items :] = self.on_effects * unknowns[self.items :]
        if self.modes.number:
            vectors = self.modes.vectors
            coordinates = unknowns[: self.items].T @ vectors
            product[: self.items] -= self.strength * (vectors @ coordinates.T)
            # What rounding leaves along the modes could swamp their own tiny precision.
            left_over = product[: self.items].T @ vectors
            product[: self.items] += vectors @ (self.along_modes * coordinates - left_over).T
        return product

    def shrinkage(self, unknowns: np.ndarray) -> float:
        """Return the penalty on the scores."""
        scores = unknowns[: self.items]
        return float(scores @ self.times(scores))

    def diagonal(self, unknowns: int) -> np.ndarray:
        """Return the diagonal of the precision."""
        diagonal = self._diagonal_without_modes(unknowns)
        if self.modes.number:
            relief = self.strength - self.along_modes
            diagonal[: self.items] -= self.modes.vectors**2 @ relief
        return diagonal

    def add_to(self, matrix: np.ndarray) -> None:
        """Add the precision to a dense matrix."""
        matrix[np.diag_indices(len(matrix))] += self._diagonal_without_modes(len(matrix))
        if self.modes.number:
            relief = self.modes.vectors * (self.strength - self.along_modes)
            matrix[: self.items, : self.items] -= relief @ self.modes.vectors.T

    def _diagonal_without_modes(self, unknowns: int) -> np.ndarray:
        diagonal = np.full(unknowns, self.on_effects)
        diagonal[: self.items] = self.strength
        return diagonal

    def draw(self, random: np.random.Generator, unknowns: int) -> np.ndarray:
        """Return a normal vector whose covariance is the scores' precision."""
        noise = random.standard_normal(self.items)
        relief = np.sqrt(self.strength) - np.sqrt(self.along_modes)
        coordinates = noise @ self.modes.vectors
        noise = np.sqrt(self.strength) * noise - self.modes.vectors @ (relief * coordinates)
        return np.pad(noise, (0, unknowns - self.items))
