"""The complex of pairwise results as SciPy matrices, with the labels of their rows and columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Unpack

import numpy as np
import pandas as pd
import scipy.sparse as sp

from hodgerank.errors import InputError
from hodgerank.numerics.topology.complex import Complex
from hodgerank.numerics.topology.operators import curl_matrix, gradient_matrix
from hodgerank.numerics.topology.triangles import corners, list_triangles
from hodgerank.pairwise.hodge.comparisons import ComparisonOptions, read_comparisons
from hodgerank.pairwise.readers.pairs import PairsSource

MAX_ENTRIES = 200_000_000


@dataclass(frozen=True)
class Operators:
    """The operators of a complex, each built on first use.

    Items, edges and triangles are in sorted order.

    Edges carry the inner product `Σ W x y`, and items and triangles the plain one.
    """

    items: pd.Index
    """The items' labels."""
    _complex: Complex

    @cached_property
    def edges(self) -> pd.MultiIndex:
        """Each pair `a, b` that was compared."""
        return self._labels(np.column_stack([self._complex.tails, self._complex.heads]))

    @cached_property
    def triangles(self) -> pd.MultiIndex:
        """Each `a, b, c` whose three pairs were all compared."""
        return self._labels(corners(self._complex, self._sides))

    @cached_property
    def weight(self) -> pd.Series:
        """Each edge's weight: the diagonal of `W`."""
        return pd.Series(self._complex.weight, self.edges, name="weight", copy=True)

    @cached_property
    def flow(self) -> pd.Series:
        """How much better `b` is than `a`."""
        return pd.Series(self._complex.flow, self.edges, name="flow", copy=True)

    @cached_property
    def d0(self) -> sp.csr_array:
        """δ0, edges by items: `s[b] - s[a]`."""
        return gradient_matrix(self._complex)

    @cached_property
    def d1(self) -> sp.csr_array:
        """δ1, triangles by edges: `O[a, b] + O[b, c] - O[a, c]`."""
        return curl_matrix(self._sides, len(self._complex.heads))

    @cached_property
    def laplacian0(self) -> sp.csr_array:
        """`δ0ᵀ W δ0`, on items."""
        return _product(self.d0.T, self._weights @ self.d0)

    @cached_property
    def laplacian1_down(self) -> sp.csr_array:
        """`δ0 δ0ᵀ W`, on edges."""
        return _product(self.d0, self.d0.T @ self._weights)

    @cached_property
    def laplacian1_up(self) -> sp.csr_array:
        """`W⁻¹ δ1ᵀ δ1`, on edges."""
        return _product(self._weights.power(-1) @ self.d1.T, self.d1)

    @cached_property
    def laplacian1(self) -> sp.csr_array:
        """The Hodge Laplacian, down plus up. Its kernel is the harmonic flows."""
        return self.laplacian1_down + self.laplacian1_up

    @cached_property
    def laplacian2(self) -> sp.csr_array:
        """`δ1 W⁻¹ δ1ᵀ`, on triangles."""
        return _product(self.d1, self._weights.power(-1) @ self.d1.T)

    @cached_property
    def _sides(self) -> np.ndarray:
        return list_triangles(self._complex)

    @property
    def _weights(self) -> sp.csr_array:
        return sp.diags_array(self._complex.weight, format="csr")

    def _labels(self, vertices: np.ndarray) -> pd.MultiIndex:
        width = vertices.shape[1]
        return pd.MultiIndex(
            [self.items] * width, list(vertices.T.astype(np.intp)), names=[*"abc"[:width]]
        )


def operators(source: PairsSource, **options: Unpack[ComparisonOptions]) -> Operators:
    """Build δ0, δ1 and the Laplacians of pairwise results.

    Args:
        source: A DataFrame or a file of pairs.
        **options: As for `decompose`.

    Returns:
        The sparse matrices and their labels. The edges are in the order of `decompose`.

    >>> matrices = operators(pd.DataFrame({"winner": [*"ABC"], "loser": [*"BCA"]}))
    >>> list(matrices.edges), list(matrices.triangles), matrices.d1.toarray()
    ([('A', 'B'), ('A', 'C'), ('B', 'C')], [('A', 'B', 'C')], array([[ 1., -1.,  1.]]))
    """
    data = read_comparisons(source, options)
    complex_ = data.complex
    order = complex_.sorted_edges()
    in_order = Complex(
        complex_.starts,
        complex_.heads[order],
        complex_.weight[order] * data.unit,
        complex_.flow[order],
    )
    return Operators(data.items, in_order)


def _product(left: sp.sparray, right: sp.sparray) -> sp.csr_array:
    left, right = sp.csr_array(left), sp.csr_array(right)
    entries = np.diff(right.indptr)[left.indices].sum()
    if entries > MAX_ENTRIES:
        raise InputError(
            f"this Laplacian would have about {entries:,} entries: apply d0 and d1 in turn instead"
        )
    return left @ right
