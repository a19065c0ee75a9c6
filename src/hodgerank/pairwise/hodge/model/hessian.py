"""The system of one Newton step: the data's curvature plus the prior's precision.

Its inverse is the covariance of the unknowns. Scores are held to average zero in each component.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack

from hodgerank.errors import ConvergenceError
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.pairwise.hodge.model.banded import BandCholesky
from hodgerank.pairwise.hodge.model.covariance import (
    Covariance,
    FullCovariance,
    SampledCovariance,
    fixed_random,
)
from hodgerank.pairwise.hodge.model.likelihood import Curvature
from hodgerank.pairwise.hodge.model.prior import Prior

MAX_DENSE_ITEMS = 2_000  # for a matrix that is factored once
MAX_REFACTORED_ITEMS = 200  # for one that is factored at each step
MAX_ITERATIONS = 50_000
MAX_DRAWS = 100
MAX_DRAWN_TERMS = 40_000_000
PROBED_ITEMS = 2_000  # the items times the probes of a trace
SINGULAR = "the weights span too wide a range for so weak a prior: raise prior, or set plain"


def hessian_of(curvature: Curvature, prior: Prior, dense_up_to: int | None = None) -> "Hessian":
    """Return the system in the form that is quickest to solve.

    It is a dense matrix up to `dense_up_to` items, which by default suits a single step.
    """
    if prior.items <= min(dense_up_to or MAX_REFACTORED_ITEMS, MAX_DENSE_ITEMS):
        return DenseHessian(curvature, prior)
    if curvature.bandwidth:
        return BandedHessian(curvature, prior)
    return SparseHessian(curvature, prior)


class Hessian(ABC):
    def __init__(self, curvature: Curvature, prior: Prior) -> None:
        self.curvature = curvature
        self.prior = prior
        self.components = curvature.components
        self.items = prior.items
        self.unknowns = len(curvature.diagonal)

    @abstractmethod
    def solve(self, rhs: np.ndarray, reduction: float = 1e-3) -> np.ndarray:
        """Solve directly, or iterate until the residual has shrunk by the factor `reduction`."""

    def solve_columns(self, columns: np.ndarray, reduction: float = 1e-3) -> np.ndarray:
        return np.column_stack([self.solve(column, reduction) for column in columns.T])

    @cached_property
    def diagonal(self) -> np.ndarray:
        return self.curvature.diagonal + self.prior.diagonal(self.unknowns)

    @abstractmethod
    def _probed(self) -> tuple[np.ndarray, np.ndarray]:
        """Return probes Z, for which Z Zᵀ is near the identity, and the hat matrix times Z.

        The hat matrix, the inverse times the curvature, takes true unknowns to their estimates.
        """

    @cached_property
    def freedom(self) -> tuple[float, float]:
        """The effective number of unknowns, and the part of it that is items' own deviations."""
        probes, fitted = self._probed()
        own = self.prior.times(fitted)[: self.items] / (self.prior.strength or 1)
        return float(np.sum(probes * fitted)), float(np.sum(probes[: self.items] * own))

    @abstractmethod
    def covariance(self) -> Covariance:
        """Return the inverse."""

    @abstractmethod
    def sandwich(self, slopes: sp.csr_array) -> Covariance:
        """Return the covariance due to the data alone, from a row of slopes for each cluster."""

    @abstractmethod
    def covariance_from_prior(self) -> Covariance:
        """Return the part of the covariance that `sandwich` leaves out."""


class DenseHessian(Hessian):
    """Solved by its Cholesky factor, which also gives the exact covariance."""

    def __init__(self, curvature: Curvature, prior: Prior) -> None:
        super().__init__(curvature, prior)
        self._from_data = curvature.dense()
        matrix = self._from_data.copy()
        prior.add_to(matrix)
        # A shift of a whole component is an eigenvector. Stiffening it changes no centred solution.
        stiffness = matrix.diagonal()[: self.items].min()
        self._shift = stiffness + prior.strength
        matrix[: self.items, : self.items] += stiffness * self.components.averaging()
        self._factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
        if failed:
            raise ConvergenceError(SINGULAR)

    def solve(self, rhs: np.ndarray, reduction: float = 1e-3) -> np.ndarray:
        solution, _ = lapack.dpotrs(self._factor, self.components.centre(rhs.copy()))
        return self.components.centre(solution)

    def solve_columns(self, columns: np.ndarray, reduction: float = 1e-3) -> np.ndarray:
        return self.solve(columns)

    @cached_property
    def _inverse(self) -> np.ndarray:
        upper, _ = lapack.dpotri(self._factor)
        inverse = upper + upper.T
        np.fill_diagonal(inverse, upper.diagonal())
        inverse[: self.items, : self.items] -= self.components.averaging() / self._shift
        return inverse

    def _probed(self) -> tuple[np.ndarray, np.ndarray]:
        return np.eye(self.unknowns), self.solve(self._from_data)

    def covariance(self) -> Covariance:
        return FullCovariance(self.items, self._inverse)

    def sandwich(self, slopes: sp.csr_array) -> Covariance:
        filling = (slopes.T @ slopes).toarray()
        return FullCovariance(self.items, self._inverse @ filling @ self._inverse)

    def covariance_from_prior(self) -> Covariance:
        rows = self._inverse[: self.items]
        return FullCovariance(self.items, rows.T @ self.prior.times(rows))


class SparseHessian(Hessian):
    """A `LinearSystem` that is never assembled. Its traces and variances are sampled."""

    def solve(self, rhs: np.ndarray, reduction: float = 1e-3) -> np.ndarray:
        rhs = self.components.centre(rhs.copy())
        scale = np.abs(rhs).max()
        if not scale:
            return rhs
        self._reduction = reduction
        self._goal = 0.0
        solution, _ = ScipySolver().solve(self, rhs / scale, MAX_ITERATIONS)
        return self.components.centre(scale * solution)

    def check_and_precondition(self, x: np.ndarray, residual: np.ndarray, out: np.ndarray) -> bool:
        out[:] = self._precondition(residual)
        size = float(residual @ out)
        self._goal = self._goal or size * self._reduction**2
        return size <= self._goal

    def multiply(self, x: np.ndarray, out: np.ndarray) -> None:
        np.add(self.curvature.times(x), self.prior.times(x), out=out)

    def _precondition(self, residual: np.ndarray) -> np.ndarray:
        """Divide by the diagonal, and solve along the slow modes, where that would do little."""
        solution = residual / self.diagonal
        if self.prior.modes.number:
            vectors = self.prior.modes.vectors
            coordinates = residual[: self.items] @ vectors
            solution[: self.items] += vectors @ (self._covariance_of_modes @ coordinates)
        return solution

    @cached_property
    def _covariance_of_modes(self) -> np.ndarray:
        from_data = curvature_along(self.curvature, self.prior.modes.vectors)
        return np.linalg.inv(from_data + np.diag(self.prior.along_modes))

    def _probed(self) -> tuple[np.ndarray, np.ndarray]:
        """Use random signs (Hutchinson 1989), which leave no noise from the diagonal."""
        number = 1 + PROBED_ITEMS // self.items
        signs = fixed_random(6).integers(2, size=(self.unknowns, number)) * 2 - 1
        probes = signs / np.sqrt(number)
        return probes, self.solve_columns(self.curvature.times_columns(probes), 1e-2)

    def _draw(self, random: np.random.Generator) -> np.ndarray:
        """Return a right-hand side whose solution is a draw from the posterior."""
        return self.curvature.draw(random) + self.prior.draw(random, self.unknowns)

    def draw_error(self, random: np.random.Generator) -> np.ndarray:
        """Return a rough draw from the posterior, less its mean."""
        return self.solve(self._draw(random), 1e-2)

    def covariance(self) -> Covariance:
        effects = self._effect_columns[self.items :].diagonal()
        return self._sample(self._draw, self._centred(self.diagonal), effects)

    def sandwich(self, slopes: sp.csr_array) -> Covariance:
        def draw(random: np.random.Generator) -> np.ndarray:
            return random.standard_normal(slopes.shape[0]) @ slopes

        effects = np.sum((slopes @ self._effect_columns) ** 2, axis=0)
        return self._sample(draw, slopes.power(2).sum(axis=0), effects)

    def covariance_from_prior(self) -> Covariance:
        def draw(random: np.random.Generator) -> np.ndarray:
            return self.prior.draw(random, self.unknowns)

        squares = self._centred(self.prior.diagonal(self.unknowns))
        return self._sample(draw, squares, np.zeros(self.unknowns - self.items))

    def _centred(self, squares: np.ndarray) -> np.ndarray:
        """Correct the right-hand sides' variances for centring, as a small component needs."""
        sizes = self.components.sizes[self.components.labels]
        return squares[: self.items] * (1 - 2 / sizes) + self.prior.strength / sizes

    @cached_property
    def _effect_columns(self) -> np.ndarray:
        """The columns of the inverse for the effects."""
        units = np.eye(self.unknowns, self.unknowns - self.items, -self.items)
        return self.solve_columns(units, 1e-6) if units.size else units

    def _sample(
        self,
        draw: Callable[[np.random.Generator], np.ndarray],
        squares: np.ndarray,
        effects: np.ndarray,
    ) -> Covariance:
        """Take the variance given the neighbours' scores exactly, and sample only the rest.

        Args:
            draw: Gives a random right-hand side.
            squares: The variances of its entries.
            effects: The variances of the effects.
        """
        items = self.items
        random = fixed_random(2)
        own = squares[:items] / self.diagonal[:items] ** 2
        most = np.clip(MAX_DRAWN_TERMS // max(self.curvature.size, 10 * items), 2, MAX_DRAWS)
        shared = np.empty((most, items))
        total = np.zeros(items)
        draws = 0
        needed = 2.0
        while draws < min(needed, most):
            rhs = self.components.centre(draw(random))
            solution = self.solve(rhs, 1e-3 / np.sqrt(items))
            shared[draws] = (solution - rhs / self.diagonal)[:items]
            total += shared[draws] ** 2
            draws += 1
            if draws >= needed:
                sampled_share = np.mean(total / (draws * own + total + 1e-300))
                needed = 500 * sampled_share**2  # enough for standard errors within 3%
        shared[:draws] /= np.sqrt(draws)
        return SampledCovariance(own, shared[:draws], effects)


class BandedHessian(SparseHessian):
    """The scores' block is a narrow band less a matrix of low rank, and is solved directly."""

    def __init__(self, curvature: Curvature, prior: Prior) -> None:
        super().__init__(curvature, prior)
        band = curvature.band()
        band[:, 0] *= 1 + 1e-13  # keeps it positive definite with no prior
        band[:, 0] += prior.strength
        self._factor = BandCholesky(band)
        if self._factor.failed:
            raise ConvergenceError(SINGULAR)

    def solve(self, rhs: np.ndarray, reduction: float = 1e-3) -> np.ndarray:
        if self.unknowns > self.items:
            return super().solve(rhs, reduction)
        return self._precondition(self.components.centre(rhs.copy()))

    def _precondition(self, residual: np.ndarray) -> np.ndarray:
        scores = self._factor.solve(residual[: self.items])
        if self.prior.modes.number:
            solved, middle = self._woodbury
            scores += solved @ (middle @ (residual[: self.items] @ solved))
        self.components.centre(scores)
        if self.unknowns == self.items:
            return scores
        return np.append(scores, residual[self.items :] / self.diagonal[self.items :])

    @cached_property
    def _woodbury(self) -> tuple[np.ndarray, np.ndarray]:
        """The two factors of the correction for the modes, in Woodbury's identity."""
        prior = self.prior
        solved = prior.strength * self._factor.solve(prior.modes.vectors)
        # The usual form subtracts two nearly equal matrices where the data say little.
        from_data = solved.T @ _padded_product(self.curvature, prior.modes.vectors)
        smooth = prior.smooth_variance * prior.modes.variances
        middle = np.linalg.inv(from_data + np.diag(1 / smooth))
        return solved, middle


def _padded_product(curvature: Curvature, vectors: np.ndarray) -> np.ndarray:
    """Return the product of the scores' block of the curvature with columns of scores."""
    items = len(vectors)
    effects = len(curvature.diagonal) - items
    padded = np.pad(vectors, [(0, effects), (0, 0)]) if effects else vectors
    return curvature.times_columns(padded)[:items]


def curvature_along(curvature: Curvature, vectors: np.ndarray) -> np.ndarray:
    """Return the curvature in the coordinates of some columns of scores."""
    return vectors.T @ _padded_product(curvature, vectors)
