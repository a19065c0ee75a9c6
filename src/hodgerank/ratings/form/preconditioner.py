"""The preconditioner of `form`: a rough solve in single precision, by conjugate gradients.

Each lane has its own step lengths, and stops moving once it has gone far enough.
"""

from typing import NamedTuple

import numpy as np

from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.simd import (
    Width,
    aligned_zeros,
    full_like,
    load,
    store,
    to_double,
    where_greater,
)
from hodgerank.numerics.solvers.interface import Solver
from hodgerank.ratings.form.design import Design, Problems
from hodgerank.ratings.form.products import ContestShare

REDUCTION = 3e-5  # of a residual; single precision cannot be trusted for much more
MOST_STEPS = 300
NEGLIGIBLE = 1e-3  # a contest's weight, as a share of the ridge and of the greatest weight


class _Terms(NamedTuple):
    offsets: np.ndarray  # as in `Design`
    ridges: np.ndarray  # terms by lanes
    width: Width


class _Vectors(NamedTuple):
    """Each is unknowns by lanes."""

    inverse: np.ndarray  # of the diagonal scaling
    x: np.ndarray
    residual: np.ndarray
    direction: np.ndarray
    product: np.ndarray  # of the contests' part of the matrix with `direction`


class Preconditioner:
    """Each rank applies its share of the contests, and updates the whole of each vector.

    Attributes:
        is_seen: Whether any contest of each lane bears on each unknown.
    """

    def __init__(
        self, design: Design, problems: Problems, shape: tuple[int, int], solver: Solver
    ) -> None:
        self._terms = _Terms(design.offsets, problems.ridge.astype(np.float32), problems.width)
        self._solver = solver
        first_contest = _first_that_matters(problems)
        self._contests = ContestShare(design, problems, first_contest, np.float32, solver)
        self._vectors = _Vectors(*(aligned_zeros(shape, np.float32) for _ in _Vectors._fields))
        self._no_step = np.zeros((1, shape[1]), np.float32)

        scales = self._vectors.inverse
        ContestShare(design, problems, 0, np.float32, solver).add_scales(scales)
        solver.sum(scales)
        self.is_seen = scales > 0
        _invert(scales, self._terms)

    def load(self, residual: np.ndarray) -> np.ndarray:
        """Take this rank's part of a residual, and return each lane's size.

        A size is the largest element of the residual, each taken over its ridge.
        """
        self._solver.local_part(self._vectors.residual)[:] = residual
        self._solver.allgather(self._vectors.residual)
        self._energy, sizes = _descend(self._vectors, self._terms, self._no_step)
        self._sizes = self._solver.max(sizes)
        return self._sizes

    def solve(self, enough: float) -> np.ndarray:
        """Solve for that residual, until each size is `enough` or has fallen as far as it can."""
        vectors = self._vectors
        goal = np.maximum(enough, REDUCTION * self._sizes)
        is_open = self._sizes > goal
        vectors.x.fill(0)
        means = _turn(vectors, self._terms, self._no_step, self._no_step)
        energy = self._energy
        for _ in range(MOST_STEPS):
            self._contests.add_product(vectors.direction, vectors.product)
            self._solver.sum(vectors.product)
            means, energy, sizes = _step(vectors, self._terms, means, energy, is_open)
            is_open &= self._solver.max(sizes) > goal
            if not is_open.any():
                break
        return vectors.x


def _first_that_matters(problems: Problems) -> int:
    """Return the first contest that has not decayed to nothing in every lane."""
    scale = np.minimum(problems.ridge.min(axis=0), problems.weight.max(axis=0))
    matters = problems.weight > NEGLIGIBLE * scale
    return int(matters.argmax()) // len(problems.column)


@compiled
def _invert(scales: np.ndarray, terms: _Terms) -> None:
    """Add the ridges to `scales`, and take their reciprocals."""
    offsets, ridges, width = terms
    for term in range(len(ridges)):
        ridge = load(ridges, term, width)
        for row in range(offsets[term], offsets[term + 1]):
            store(scales, row, full_like(ridge, 1.0) / (load(scales, row, width) + ridge))


@compiled
def _step(
    vectors: _Vectors, terms: _Terms, means: np.ndarray, energy: np.ndarray, is_open: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Step the open lanes. Return the results of `_turn` and of `_descend`."""
    curvature = _curvature(vectors, terms, means)
    moves = is_open & (curvature > 0)
    length = np.where(moves, energy / curvature, 0).astype(np.float32).reshape(1, -1)
    new_energy, sizes = _descend(vectors, terms, length)
    memory = np.where(moves, new_energy / energy, 0).astype(np.float32).reshape(1, -1)
    return _turn(vectors, terms, length, memory), new_energy, sizes


@compiled
def _curvature(vectors: _Vectors, terms: _Terms, means: np.ndarray) -> np.ndarray:
    """Add the ridge's part to `product`, and return each lane's `direction · product`."""
    offsets, ridges, width = terms
    curvature = np.zeros((1, len(width)))
    total = load(curvature, 0, width)
    for term in range(len(ridges)):
        ridge = load(ridges, term, width)
        mean = load(means, term, width)
        for row in range(offsets[term], offsets[term + 1]):
            direction = load(vectors.direction, row, width)
            product = load(vectors.product, row, width) + ridge * (direction - mean)
            store(vectors.product, row, product)
            total = total + to_double(direction * product)
    store(curvature, 0, total)
    return curvature[0]


@compiled
def _descend(
    vectors: _Vectors, terms: _Terms, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Take steps of those lengths off `residual`, and clear `product`.

    Returns:
        Each lane's energy, which sums the residual's squares times `inverse`, and its size.
    """
    offsets, ridges, width = terms
    length = load(lengths, 0, width)
    zero = full_like(length, 0.0)
    energy = to_double(zero)
    squares = np.empty_like(ridges)  # the largest of each term
    sizes = np.zeros(len(width))
    for term in range(len(ridges)):
        largest = zero
        for row in range(offsets[term], offsets[term + 1]):
            change = length * load(vectors.product, row, width)
            residual = load(vectors.residual, row, width) - change
            store(vectors.residual, row, residual)
            store(vectors.product, row, zero)
            square = residual * residual
            energy = energy + to_double(square * load(vectors.inverse, row, width))
            largest = where_greater(largest, square, largest, square)
        store(squares, term, largest)
        sizes = np.maximum(sizes, np.sqrt(squares[term]) / ridges[term])
    energies = np.empty((1, len(width)))
    store(energies, 0, energy)
    return energies[0], sizes


@compiled
def _turn(
    vectors: _Vectors, terms: _Terms, lengths: np.ndarray, memories: np.ndarray
) -> np.ndarray:
    """Add steps of those lengths to `x`, and turn to the next direction.

    Returns:
        The new direction's means, terms by lanes.
    """
    offsets, ridges, width = terms
    length = load(lengths, 0, width)
    memory = load(memories, 0, width)
    means = np.empty_like(ridges)
    for term in range(len(ridges)):
        total = full_like(length, 0.0)
        for row in range(offsets[term], offsets[term + 1]):
            direction = load(vectors.direction, row, width)
            store(vectors.x, row, load(vectors.x, row, width) + length * direction)
            scaled = load(vectors.inverse, row, width) * load(vectors.residual, row, width)
            direction = scaled + memory * direction
            store(vectors.direction, row, direction)
            total = total + direction
        store(means, term, total / full_like(total, offsets[term + 1] - offsets[term]))
    return means
