"""Find the slow modes of a schedule: patterns of scores that differ little between opponents.

They are the eigenvectors of the normalized Laplacian with small eigenvalues. The smooth part of
the prior has a variance along each that falls as the square of its eigenvalue.
"""

import numpy as np
from scipy.linalg import eigh, eigvalsh_tridiagonal

from hodgerank.pairwise.hodge.model.covariance import fixed_random
from hodgerank.pairwise.hodge.model.hessian import MAX_DENSE_ITEMS, hessian_of
from hodgerank.pairwise.hodge.model.likelihood import Curvature
from hodgerank.pairwise.hodge.model.prior import Modes, Prior

CUTOFF = 0.7  # the largest eigenvalue of a mode
ALWAYS_SLOW = 0.2  # an eigenvalue that counts even if chance could give it
MAX_SPREAD = 2  # of an item's smooth part, over the median
LANCZOS_STEPS = 10
MIN_MODES = 3
MAX_MODES = 64
MODES_BUDGET = 2_000_000  # the modes times the size of the schedule


def is_well_mixed(schedule: Curvature) -> bool:
    """Return whether a Laplacian has no slower mode than random pairs would give it."""
    if schedule.bandwidth:
        return False
    opponents = max(2 * schedule.size / schedule.components.items, 2)
    by_chance = 1 - 2 * np.sqrt(opponents - 1) / opponents  # the bound of Alon and Boppana
    return bool(_smallest_eigenvalue(schedule) >= np.clip(by_chance, ALWAYS_SLOW, CUTOFF))


def slow_modes(schedule: Curvature) -> Modes:
    """Return the slow modes of a Laplacian."""
    components = schedule.components
    wanted = int(np.clip(MODES_BUDGET // schedule.size, MIN_MODES, MAX_MODES))
    basis = _inverse_iteration(schedule, min(wanted, components.items - components.count))
    eigenvalues, rotation = eigh(basis.T @ schedule.times_columns(basis))
    slow = eigenvalues < CUTOFF - 1e-6
    if not slow.any():
        return Modes.none(components.items)
    variances = 1 / eigenvalues[slow].clip(min=1e-15) ** 2 - 1 / CUTOFF**2
    factor = basis @ (rotation[:, slow] * np.sqrt(variances))
    # A few items that hang by a thread would otherwise take nearly all of the variance.
    spreads = np.linalg.norm(factor, axis=1)
    limit = MAX_SPREAD * np.median(spreads[spreads > 1e-6 * spreads.max()])
    factor *= (limit / np.maximum(spreads, limit))[:, None]
    return Modes.spanning(components.centre(factor))


def _without_shifts(schedule: Curvature, vector: np.ndarray) -> np.ndarray:
    """Subtract each component's mean, weighted by degree."""
    means, degree = schedule.components.means, schedule.diagonal
    return vector - means(degree * vector) / means(degree)


def _smallest_eigenvalue(schedule: Curvature) -> float:
    """Return an upper bound from a few steps of Lanczos's method. It is close for an outlier."""
    degree = schedule.diagonal
    vector = _without_shifts(schedule, fixed_random(4).standard_normal(len(degree)))
    vector /= np.sqrt(degree @ vector**2)
    previous = np.zeros(len(degree))
    diagonal, beside = [], [0.0]
    for _ in range(LANCZOS_STEPS):
        product = schedule.times(vector)
        diagonal.append(vector @ product)
        following = product / degree - diagonal[-1] * vector - beside[-1] * previous
        following = _without_shifts(schedule, following)
        beside.append(np.sqrt(degree @ following**2))
        if beside[-1] < 1e-6:
            break
        previous, vector = vector, following / beside[-1]
    return float(eigvalsh_tridiagonal(diagonal, beside[1:-1])[0])


def _inverse_iteration(schedule: Curvature, size: int) -> np.ndarray:
    """Return columns that nearly span the slowest modes, and are orthonormal under the degrees."""
    items = schedule.components.items
    root = np.sqrt(schedule.diagonal)[:, None]
    system = hessian_of(schedule, Prior(0.0, Modes.none(items)), MAX_DENSE_ITEMS)

    def orthonormal(columns: np.ndarray) -> np.ndarray:
        shifted = np.column_stack([_without_shifts(schedule, column) for column in columns.T])
        return np.linalg.qr(root * shifted)[0] / root

    basis = orthonormal(fixed_random(5).standard_normal((items, size)))
    for _ in range(4 if items <= MAX_DENSE_ITEMS else 2):
        basis = orthonormal(system.solve_columns(root**2 * basis))
    return basis
