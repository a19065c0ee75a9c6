"""Direct solves on long, thin graphs such as chains, where conjugate gradients take a step for each link."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack
from scipy.sparse.csgraph import reverse_cuthill_mckee

MOST_CELLS, MOST_WORK = 60_000_000, 4e9  # items times the bandwidth, and times its square
LEAST_LENGTH = 30  # items over the bandwidth
PROBE_STEPS = 8


class Ordering(NamedTuple):
    """An order of the items that puts each near all that it met."""

    order: np.ndarray
    position: np.ndarray
    width: int
    """The bandwidth: no two items that met are further apart."""

    def band(self, diagonal: np.ndarray, reach: int = 1) -> np.ndarray:
        """Return a diagonal matrix in LAPACK's band storage, transposed, with room for items `reach` pairs apart."""
        band = np.zeros((len(self.order), reach * self.width + 1))
        band[:, 0] = diagonal[self.order]
        return band

    def add(self, band: np.ndarray, a: np.ndarray, b: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Add `values` to a symmetric `band` at the items `a` and `b`, in place."""
        a, b = self.position[a], self.position[b]
        np.add.at(band.ravel(), np.minimum(a, b) * band.shape[1] + np.abs(a - b), values)
        return band

    def factor(self, band: np.ndarray) -> Callable[[np.ndarray], np.ndarray] | None:
        """Overwrite `band` with its Cholesky factor, and return its solver, or None if it is not positive definite."""
        factor, failed = lapack.dpbtrf(band.T, lower=True, overwrite_ab=True)
        if failed:
            return None
        return lambda rhs: lapack.dpbtrs(factor, rhs[self.order], lower=True, overwrite_b=True)[0][self.position]


def narrow_ordering(items: int, a: np.ndarray, b: np.ndarray) -> Ordering | None:
    """Return an ordering for the pairs `a` and `b`, or None if its band would not be long and thin."""
    widest = min(MOST_CELLS / items, (MOST_WORK / items) ** 0.5, items / LEAST_LENGTH)
    # Most large graphs are ruled out at little cost, since a few steps from one item reach too many others.
    reached = np.arange(items) == a[0]
    for steps in range(1, PROBE_STEPS):
        touched = reached[a] | reached[b]
        reached[a[touched]] = reached[b[touched]] = True
        if np.count_nonzero(reached) > 2 * widest * steps + 1:
            return None
    order = reverse_cuthill_mckee(sp.csr_array((np.ones(len(a), bool), (a, b)), (items, items))).astype(np.intp)
    position = np.empty_like(order)
    position[order] = np.arange(items)
    width = int(np.abs(position[a] - position[b]).max())
    return Ordering(order, position, width) if width <= widest else None
