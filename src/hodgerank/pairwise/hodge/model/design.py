"""Comparisons merged into cells, and the matrix that takes the unknowns to each cell's difference of scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.csgraph import breadth_first_order, connected_components

from hodgerank.pairwise.hodge.model.banded import narrow_bandwidth


@dataclass(frozen=True)
class Design:
    """A cell holds the rows with the same two items and covariates. Cells are sorted, and have `a < b`.

    The unknowns are the items' scores, followed by the covariates' effects.
    """

    items: int
    a: np.ndarray
    b: np.ndarray
    covariates: np.ndarray
    """Shape (cells, covariates), divided by `scale`. A positive value favours `a`."""
    scale: np.ndarray
    """Each covariate's mean absolute value."""
    cell: np.ndarray
    """Each row's cell."""
    result: np.ndarray
    """Each row's result for its cell's `a`."""
    row_weight: np.ndarray

    @classmethod
    def merge(
        cls,
        items: int,
        a: np.ndarray,
        b: np.ndarray,
        result: np.ndarray,
        weight: np.ndarray,
        covariates: np.ndarray,
    ) -> "Design":
        """Merge rows in which `a` had `result` against `b`. Every item must be in some row."""
        sign = np.where(a < b, np.int8(1), np.int8(-1))
        low, high, oriented = np.minimum(a, b), np.maximum(a, b), covariates * sign[:, None] + 0.0
        cell, sample = group_rows(low.astype(np.int64) * items + high, *oriented.T)
        scale = np.abs(covariates).mean(axis=0)
        scale[scale == 0] = 1
        return cls(
            items,
            low[sample],
            high[sample],
            oriented[sample] / scale,
            scale,
            cell,
            result * sign,
            weight,
        )

    @property
    def unknowns(self) -> int:
        return self.items + len(self.scale)

    @cached_property
    def weight(self) -> np.ndarray:
        return np.bincount(self.cell, self.row_weight)

    @cached_property
    def total(self) -> np.ndarray:
        """Each cell's weighted sum of results."""
        return np.bincount(self.cell, self.row_weight * self.result)

    @cached_property
    def scatter(self) -> float:
        """The weighted sum of the results' squared distances from the means of their cells."""
        return float(self.row_weight @ (self.result - (self.total / self.weight)[self.cell]) ** 2)

    @cached_property
    def ties(self) -> float:
        return float(self.row_weight @ (self.result == 0))

    @property
    def pair_starts(self) -> np.ndarray:
        """The first cell of each pair of items."""
        return np.flatnonzero(np.append(True, np.diff(self.a) | np.diff(self.b)))

    @property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The two items of each pair."""
        starts = self.pair_starts if len(self.scale) else slice(None)
        return self.a[starts], self.b[starts]

    def by_pair(self, values: np.ndarray) -> np.ndarray:
        """Sum the cells' values over each pair."""
        return np.add.reduceat(values, self.pair_starts) if len(self.scale) else values

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.searchsorted(self.a, np.arange(self.items + 1, dtype=self.a.dtype)).astype(
            self.b.dtype
        )

    def graph(self, values: np.ndarray) -> sp.csr_array:
        """Return the upper triangle of the items' adjacency matrix, with the cells' values. Nothing is copied."""
        return sp.csr_array((values, self.b, self._starts), (self.items,) * 2)

    def by_item(self, values: np.ndarray, sign_of_b: float = 1.0) -> np.ndarray:
        """Sum the cells' values over the cells that each item is in."""
        graph, ones = self.graph(values), np.ones(self.items)
        return graph @ ones + sign_of_b * (graph.T @ ones)

    @cached_property
    def degree(self) -> np.ndarray:
        return self.by_item(self.weight)

    def forward(self, unknowns: np.ndarray) -> np.ndarray:
        """Return each cell's difference of scores, with the covariates' effects."""
        difference = np.repeat(unknowns[: self.items], np.diff(self._starts))
        difference -= unknowns[self.b]
        return (
            difference + self.covariates @ unknowns[self.items :] if len(self.scale) else difference
        )

    def backward(self, values: np.ndarray) -> np.ndarray:
        """Apply the transpose of `forward`."""
        return np.append(self.by_item(values, -1.0), self.covariates.T @ values)

    def laplacian_times(self, scores: np.ndarray) -> np.ndarray:
        graph = self.graph(self.weight)
        return self.degree * scores - graph @ scores - graph.T @ scores

    def add_laplacian(self, matrix: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Add the Laplacian of these cell weights to the start of a dense matrix, in place."""
        (a, b), by_pair = self.pairs, self.by_pair(weight)
        matrix[a, b] -= by_pair
        matrix[b, a] -= by_pair
        matrix[np.diag_indices(self.items)] += np.bincount(a, by_pair, self.items) + np.bincount(
            b, by_pair, self.items
        )
        return matrix

    @cached_property
    def component(self) -> np.ndarray:
        """Each item's component. The largest is 0, and those of equal size go by their first item."""
        labels = connected_components(self.graph(self.weight), directed=False)[1]
        return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]

    @cached_property
    def bandwidth(self) -> int:
        """The bandwidth of the Laplacian if the graph is long and thin, and otherwise 0."""
        return narrow_bandwidth(self.items, self.a, self.b)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of items in each component."""
        return np.bincount(self.component)

    @cached_property
    def averaging(self) -> np.ndarray:
        """The dense matrix that replaces each score by its component's mean."""
        return (self.component[:, None] == self.component) / self.sizes[self.component]

    def component_means(self, scores: np.ndarray) -> np.ndarray | float:
        """Return the mean score of each item's component."""
        if len(self.sizes) == 1:
            return float(scores.mean())
        return (np.bincount(self.component, scores) / self.sizes)[self.component]

    def centred(self, unknowns: np.ndarray) -> np.ndarray:
        """Shift the scores in place so that they average zero in each component."""
        scores = unknowns[: self.items]
        scores -= self.component_means(scores)
        return unknowns

    def strong_components(self) -> np.ndarray:
        """Label the groups within which each item has beaten each other, perhaps by way of others.

        With no prior, votes would put these groups infinitely far apart.
        """
        won, lost = (
            self.total > -self.weight / 2 * (1 - 1e-12),
            self.total < self.weight / 2 * (1 - 1e-12),
        )
        ends = np.append(self.a[won], self.b[lost]), np.append(self.b[won], self.a[lost])
        beat = sp.csr_array((np.ones(len(ends[0])), ends), (self.items,) * 2)
        return connected_components(beat, connection="strong")[1]

    def exact_scores(self, tolerance: float) -> np.ndarray | None:
        """Return the scores that explain every result to within `tolerance`, or None if there are none.

        They do not depend on the weights, so they are summed along a spanning forest.
        """
        flow = self.total / self.weight
        if len(self.scale) or np.abs(self.result - flow[self.cell]).max() > tolerance:
            return None
        root, firsts = self.items, np.unique(self.component, return_index=True)[1]
        ends = np.append(self.a, np.full(len(firsts), root)), np.append(self.b, firsts)
        graph = sp.csr_array((np.ones(len(ends[0])), ends), (root + 1,) * 2)
        parent = breadth_first_order(graph, root, directed=False)[1]
        parent[root], scores = root, np.zeros(root + 1)
        for child, other, sign in (self.a, self.b, 1), (self.b, self.a, -1):
            in_tree = parent[child] == other
            scores[child[in_tree]] = sign * flow[in_tree]
        while (parent != root).any():  # each pass doubles the length of the paths summed
            scores, parent = scores + scores[parent], parent[parent]
        return (
            self.centred(scores[:root])
            if np.abs(self.forward(scores) - flow).max() <= tolerance
            else None
        )


def group_rows(key: np.ndarray, *columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct rows in order of `key`, integers from 0. Return each row's group, and a row of each.

    >>> group_rows(np.array([7, 3, 7, 7]), np.array([0.5, 0.5, 1.5, 0.5]))[0]
    array([1, 0, 2, 1], dtype=int32)
    """
    if key.max() < 4 * len(key):  # counting is quicker than sorting
        group = (np.cumsum(np.bincount(key) > 0, dtype=np.int32) - 1)[key]
    else:
        group = np.empty(len(key), np.int32)
        group[np.argsort(key)] = (
            np.cumsum(np.diff(np.sort(key), prepend=-1) > 0, dtype=np.int32) - 1
        )
    if columns:
        codes, values = pd.factorize(columns[0], sort=True)
        return group_rows(group.astype(np.int64) * len(values) + codes, *columns[1:])
    sample = np.empty(group.max() + 1, np.int32)
    sample[group] = np.arange(len(key), dtype=np.int32)
    return group, sample
