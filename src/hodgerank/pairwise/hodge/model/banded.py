"""Direct solves on long, thin graphs, where conjugate gradients would take a step for each link.

A symmetric band has shape (items, bandwidth + 1), and `band[i, k]` is the entry in row `i` and
column `i + k`.
"""

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee

MAX_ENTRIES, MAX_WORK = 60_000_000, 4e9  # items times the bandwidth, and times its square
MIN_LENGTH = 30  # items over the bandwidth
PROBE_STEPS = 8


def narrow_bandwidth(items: int, a: np.ndarray, b: np.ndarray) -> int:
    """Return the largest gap between `a` and `b`, or 0 if the band is not long and thin."""
    width = int(np.abs(a - b).max())
    return width if width <= _widest(items) else 0


def narrow_order(items: int, a: np.ndarray, b: np.ndarray) -> np.ndarray | None:
    """Return an order of the items that gives the pairs a long, thin band, if one is found.

    The components stay in the order of their first items.
    """
    # Most graphs are soon ruled out, since a few steps from one item reach too many others.
    reached = np.arange(items) == a[0]
    some_a = a[: 100 * items]
    some_b = b[: 100 * items]
    for steps in range(1, PROBE_STEPS):
        touched = reached[some_a] | reached[some_b]
        reached[some_a[touched]] = reached[some_b[touched]] = True
        if np.count_nonzero(reached) > 2 * _widest(items) * steps + 1:
            return None
    graph = sp.csr_array((np.ones(len(a), bool), (a, b)), (items, items))
    order = reverse_cuthill_mckee(graph)
    _, component = connected_components(graph, directed=False)
    order = order[np.argsort(component[order], kind="stable")]
    position = np.argsort(order)
    return order if narrow_bandwidth(items, position[a], position[b]) else None


def _widest(items: int) -> float:
    return min(MAX_ENTRIES / items, (MAX_WORK / items) ** 0.5, items / MIN_LENGTH)


def add_to_band(
    band: np.ndarray, row: np.ndarray, column: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Add `values` at or above the diagonal, in place."""
    np.add.at(band.ravel(), row.astype(np.intp) * (band.shape[1] - 1) + column, values)
    return band


class BandCholesky:
    """Factors a band in place. `failed` is true if the band is not positive definite."""

    def __init__(self, band: np.ndarray) -> None:
        self._lower, self.failed = lapack.dpbtrf(band.T, lower=True, overwrite_ab=True)

    def solve(self, rhs: np.ndarray) -> np.ndarray:
        if len(self._lower) == 2:  # a chain, for which LAPACK has a far quicker routine
            root, below = self._lower
            return lapack.dpttrs(root**2, (below / root)[:-1], rhs)[0]
        return lapack.dpbtrs(self._lower, rhs, lower=True)[0]
