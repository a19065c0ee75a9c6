"""The system of one Newton step: a weighted Laplacian, bordered by the covariates, plus the prior's precision.

Its inverse is the covariance of the unknowns. Scores are held to average zero in each component.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack

from hodgerank.errors import ConvergenceError
from hodgerank.numerics.solvers.scipy import ScipySolver
from hodgerank.pairwise.hodge.model.banded import BandCholesky, add_to_band
from hodgerank.pairwise.hodge.model.covariance import (
    Covariance,
    FullCovariance,
    SampledCovariance,
    fixed_random,
)
from hodgerank.pairwise.hodge.model.priors import BothPrior, MeanPrior

MAX_DENSE_ITEMS = 2_000
MAX_REFACTORED_ITEMS = (
    300  # above this, an old factor and a few iterations cost less than a new factor
)
MAX_ITERATIONS = 50_000
SINGULAR = "the weights span too wide a range for so weak a prior: raise prior, or set plain"
MAX_DRAWS, MAX_DRAWN_CELLS = 100, 40_000_000


@dataclass(frozen=True)
class Penalty:
    """The prior precision of all the unknowns."""

    prior: MeanPrior
    strength: float
    on_effects: float

    def times(self, unknowns: np.ndarray) -> np.ndarray:
        scores, effects = np.split(unknowns, [self.prior.design.items])
        return np.append(self.strength * self.prior.times(scores), self.on_effects * effects)

    def draw(self, random: np.random.Generator) -> np.ndarray:
        """Return a normal vector whose covariance is the scores' precision."""
        return np.append(
            np.sqrt(self.strength) * self.prior.draw(random), np.zeros(len(self.prior.design.scale))
        )

    def hessian(self, information: np.ndarray) -> "Hessian":
        """Return the system for cells that hold this much information."""
        if self.prior.design.items <= MAX_DENSE_ITEMS:
            return DenseHessian(self, information)
        return (BandedHessian if self.prior.design.bandwidth else SparseHessian)(self, information)


class Hessian(ABC):
    """The system for given `information`, which is the negative curvature of each cell's log likelihood."""

    def __init__(self, penalty: Penalty, information: np.ndarray) -> None:
        self.penalty, self.information, self.design = penalty, information, penalty.prior.design
        columns = [
            self.design.backward(information * column) for column in self.design.covariates.T
        ]
        self._border = np.reshape(
            columns, (-1, self.design.unknowns)
        )  # the data's rows for the effects

    @abstractmethod
    def solve(self, rhs: np.ndarray, reduction: float = 1e-3) -> np.ndarray:
        """Solve directly, or iterate until the residual has shrunk by the factor `reduction`."""

    def reweighted(self, information: np.ndarray) -> "Hessian":
        """Return a system to solve, for cells whose information is close to this one's."""
        return self.penalty.hessian(information)

    @cached_property
    def cell_variances(self) -> np.ndarray:
        """The variance of each cell's difference, or a noisy estimate of it that has no bias."""
        return self.covariance().of_differences(
            self.design.a, self.design.b, self.design.covariates
        )

    @abstractmethod
    def covariance(self) -> Covariance:
        """Return the inverse."""

    @abstractmethod
    def sandwich(self, slopes: sp.csr_array) -> Covariance:
        """Return the covariance due to the data alone. `slopes` has a row of log-likelihood slopes per cluster."""

    @abstractmethod
    def variance_from_prior(self) -> np.ndarray:
        """Return the part of each unknown's variance that `sandwich` leaves out."""

    def prior_variance(self) -> float:
        """Return the prior's mean variance of a score, for the hyperprior. It is exact for a ridge."""
        return 1 / self.penalty.strength

    @abstractmethod
    def complexity(self, shrinkage: float) -> float:
        """Return what to add to the deviance to compare two priors. `shrinkage` is the scores' penalty."""


class DenseHessian(Hessian):
    """Solved by its Cholesky factor, which also gives the exact covariance."""

    def __init__(self, penalty: Penalty, information: np.ndarray) -> None:
        super().__init__(penalty, information)
        design, items = self.design, self.design.items
        matrix = np.empty((design.unknowns,) * 2)
        np.multiply(penalty.prior.matrix, penalty.strength, out=matrix[:items, :items])
        design.add_laplacian(matrix, information)
        matrix[items:], matrix[:, items:] = self._border, self._border.T
        matrix[items:, items:] += penalty.on_effects * np.eye(len(design.scale))
        # A shift of a whole component is an eigenvector. Stiffening it changes no centred solution.
        stiffness = matrix.diagonal()[:items].min()
        self._shift = stiffness + penalty.strength * penalty.prior.ridge
        matrix[:items, :items] += stiffness * design.averaging
        self._factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
        if failed:
            raise ConvergenceError(SINGULAR)

    def solve(self, rhs: np.ndarray, reduction: float = 1e-3) -> np.ndarray:
        return self.design.centred(lapack.dpotrs(self._factor, self.design.centred(rhs.copy()))[0])

    @cached_property
    def _inverse(self) -> np.ndarray:
        upper = lapack.dpotri(self._factor)[0]
        inverse = upper + upper.T
        np.fill_diagonal(inverse, upper.diagonal())
        inverse[: self.design.items, : self.design.items] -= self.design.averaging / self._shift
        return inverse

    def reweighted(self, information: np.ndarray) -> Hessian:
        if self.design.items <= MAX_REFACTORED_ITEMS:
            return super().reweighted(information)
        return SparseHessian(self.penalty, information, self.solve)

    def covariance(self) -> Covariance:
        return FullCovariance(self.design.items, self._inverse)

    def sandwich(self, slopes: sp.csr_array) -> Covariance:
        return FullCovariance(
            self.design.items, self._inverse @ (slopes.T @ slopes).toarray() @ self._inverse
        )

    def variance_from_prior(self) -> np.ndarray:
        rows = self._inverse[:, : self.design.items]
        return self.penalty.strength * np.sum(rows @ self.penalty.prior.matrix * rows, axis=1)

    def prior_variance(self) -> float:
        return self.penalty.prior.variance_and_log_det[0] / self.penalty.strength

    def complexity(self, shrinkage: float) -> float:
        """Complete the Laplace approximation to the marginal likelihood, with the half-Cauchy hyperprior."""
        shifts, variance, penalty = len(self.design.sizes), self.prior_variance(), self.penalty
        posterior = 2 * np.log(self._factor.diagonal()).sum() - shifts * np.log(self._shift)
        prior = penalty.prior.variance_and_log_det[1] + (self.design.items - shifts) * np.log(
            penalty.strength
        )
        return float(shrinkage + posterior - prior + 2 * np.log1p(variance) - np.log(variance))


class SparseHessian(Hessian):
    """A `LinearSystem` that is never assembled, preconditioned by `inverse` or its diagonal. Variances are sampled."""

    def __init__(
        self, penalty: Penalty, information: np.ndarray, inverse: Callable | None = None
    ) -> None:
        super().__init__(penalty, information)
        self._approximate_inverse = inverse
        self._graph, self._degree = self.design.graph(information), self.design.by_item(information)
        self._diagonal = np.append(
            self._degree + penalty.strength * penalty.prior.diagonal,
            self._border.diagonal(self.design.items) + penalty.on_effects,
        )

    def solve(self, rhs: np.ndarray, reduction: float = 1e-3) -> np.ndarray:
        rhs = self.design.centred(rhs.copy())
        if not (scale := np.abs(rhs).max()):
            return rhs
        self._reduction, self._goal = reduction, 0.0
        return self.design.centred(
            scale * ScipySolver().solve(self, rhs / scale, MAX_ITERATIONS)[0]
        )

    def check_and_precondition(self, x: np.ndarray, residual: np.ndarray, out: np.ndarray) -> bool:
        out[:] = self._precondition(residual)
        size = float(residual @ out)
        self._goal = self._goal or size * self._reduction**2
        return size <= self._goal

    def multiply(self, x: np.ndarray, out: np.ndarray) -> None:
        items = self.design.items
        scores, effects = x[:items], x[items:]
        out[:] = self.penalty.times(x)
        out[:items] += self._degree * scores - self._graph @ scores - self._graph.T @ scores
        if len(effects):
            out[:items] += effects @ self._border[:, :items]
            out[items:] += self._border @ x

    def _precondition(self, residual: np.ndarray) -> np.ndarray:
        return (
            self._approximate_inverse(residual)
            if self._approximate_inverse
            else residual / self._diagonal
        )

    def _draw(self, random: np.random.Generator) -> np.ndarray:
        """Return a right-hand side whose solution is a draw from the posterior."""
        noise = np.sqrt(self.information)
        noise *= random.standard_normal(len(noise), np.float32)
        return self.design.backward(noise) + self.penalty.draw(random)

    @cached_property
    def cell_variances(self) -> np.ndarray:
        random, draws = fixed_random(1), min(1 + 20_000 // self.design.items, 10)
        total = np.zeros(len(self.information), np.float32)
        for _ in range(draws):
            total += self.design.forward(self.solve(self._draw(random), 1e-2)) ** 2 / draws
        return total

    def covariance(self) -> Covariance:
        effects = np.array([column[index] for index, column in self._effect_columns()])
        return self._sample(self._draw, self._centred(self._diagonal), effects)

    def sandwich(self, slopes: sp.csr_array) -> Covariance:
        effects = np.array([np.sum((slopes @ column) ** 2) for _, column in self._effect_columns()])
        squares = slopes.power(2).sum(axis=0)
        return self._sample(
            lambda random: random.standard_normal(slopes.shape[0]) @ slopes, squares, effects
        )

    def _centred(self, squares: np.ndarray) -> np.ndarray:
        """Correct the variances of the scores' right-hand sides for centring, which matters in a small component."""
        sizes = self.design.sizes[self.design.component]
        return (
            squares[: self.design.items] * (1 - 2 / sizes)
            + self.penalty.strength * self.penalty.prior.ridge / sizes
        )

    def _effect_columns(self) -> list[tuple[int, np.ndarray]]:
        size = self.design.unknowns
        return [
            (index, self.solve(np.eye(1, size, index)[0], 1e-6))
            for index in range(self.design.items, size)
        ]

    def _sample(
        self,
        draw: Callable[[np.random.Generator], np.ndarray],
        squares: np.ndarray,
        effects: np.ndarray,
    ) -> Covariance:
        """Take the variance given the neighbours' scores exactly, and sample only the rest (Rao-Blackwellization)."""
        design, random = self.design, fixed_random(2)
        own = squares[: design.items] / self._diagonal[: design.items] ** 2
        shared = np.empty((np.clip(MAX_DRAWN_CELLS // len(design.a), 2, MAX_DRAWS), design.items))
        draws, needed, total = 0, 2.0, np.zeros(design.items)
        while draws < min(needed, len(shared)):
            rhs = design.centred(draw(random))
            shared[draws] = (self.solve(rhs, 1e-3 / np.sqrt(design.items)) - rhs / self._diagonal)[
                : design.items
            ]
            total += shared[draws] ** 2
            draws += 1
            if draws >= needed:  # enough for standard errors within 3%
                needed = 500 * np.mean(total / (draws * own + total + 1e-300)) ** 2
        shared[:draws] /= np.sqrt(draws)
        return SampledCovariance(own, shared[:draws], effects)

    def variance_from_prior(self) -> np.ndarray:
        effects = np.zeros(len(self.design.scale))
        squares = np.append(self.penalty.strength * self.penalty.prior.diagonal, effects)
        return self._sample(self.penalty.draw, self._centred(squares), effects).variances

    def complexity(self, shrinkage: float) -> float:
        """Complete Akaike's criterion, since the determinants are out of reach."""
        return float(2 * self.information @ self.cell_variances)


class BandedHessian(SparseHessian):
    """Preconditioned by the Cholesky factor of the scores' block, which is a narrow band."""

    def __init__(self, penalty: Penalty, information: np.ndarray) -> None:
        super().__init__(penalty, information)
        band = add_to_band(
            penalty.strength * penalty.prior.band, self.design.a, self.design.b, -information
        )
        band[:, 0] += self._degree * (1 + 1e-13)  # keeps it positive definite with no prior
        self._factor, self._shift = BandCholesky(band), np.ones(1)
        if self._factor.failed:
            raise ConvergenceError(SINGULAR)
        if isinstance(
            penalty.prior, BothPrior
        ):  # under the others, a shift of a component is an eigenvector
            self._shift = self._factor.solve(np.ones(self.design.items))
            self._shift /= self.design.component_means(self._shift)

    def solve(self, rhs: np.ndarray, reduction: float = 1e-3) -> np.ndarray:
        if len(self.design.scale):
            return super().solve(rhs, reduction)
        return self._precondition(self.design.centred(rhs.copy()))

    def _draw(self, random: np.random.Generator) -> np.ndarray:
        return super()._draw(random) if len(self.design.scale) else self._factor.draw(random)

    def _precondition(self, residual: np.ndarray) -> np.ndarray:
        items = self.design.items
        scores = self._factor.solve(residual[:items])
        scores -= self._shift * self.design.component_means(
            scores
        )  # as a Lagrange multiplier would centre them
        return np.append(scores, residual[items:] / self._diagonal[items:])
