"""The coboundary operators δ0 (gradient) and δ1 (curl) as sparse matrices."""

from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp

if TYPE_CHECKING:  # `rank` uses this module without loading Numba
    from hodgerank.numerics.topology.complex import Complex

SIGNS = np.array([1.0, 1.0, -1.0])


def gradient_matrix(complex_: "Complex") -> sp.csr_array:
    """Return δ0, of shape (edges, vertices), which maps scores to `s[head] - s[tail]`."""
    return -incidence_matrix(complex_.tails, complex_.heads, complex_.vertices)


def incidence_matrix(a: np.ndarray, b: np.ndarray, vertices: int) -> sp.csr_array:
    """Return the matrix, of shape (len(a), vertices), that maps scores to `s[a] - s[b]`."""
    return _signed_rows(np.column_stack([a, b]), np.array([1.0, -1.0]), vertices)


def curl_matrix(triangles: np.ndarray, edges: int) -> sp.csr_array:
    """Return δ1 (len(triangles), edges), which sums a flow round each row of `list_triangles`."""
    return _signed_rows(triangles, SIGNS, edges)


def _signed_rows(columns: np.ndarray, signs: np.ndarray, width: int) -> sp.csr_array:
    starts = np.arange(0, columns.size + 1, len(signs), dtype=np.int32)
    entries = np.tile(signs, len(columns)), columns.ravel().astype(np.int32), starts
    return sp.csr_array(entries, (len(columns), width))
