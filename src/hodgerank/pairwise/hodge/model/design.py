"""Comparisons merged into cells, and the map from the unknowns to the cells' differences."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import breadth_first_order, connected_components

from hodgerank.pairwise.hodge.model.banded import narrow_bandwidth
from hodgerank.pairwise.hodge.model.components import Components, strong_components
from hodgerank.pairwise.hodge.model.rows import cached_slices, group_rows, starts_of_pairs


@dataclass(frozen=True)
class Design:
    """A cell holds the rows with the same two items and covariates.

    Cells are sorted, and have `a < b`.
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
        low = np.minimum(a, b)
        high = np.maximum(a, b)
        oriented = covariates * sign[:, None] + 0.0  # no negative zero
        cell, sample = group_rows(low.astype(np.int64) * items + high, *oriented.T)
        scale = np.abs(covariates).mean(axis=0)
        scale[scale == 0] = 1
        scaled = oriented[sample] / scale
        return cls(items, low[sample], high[sample], scaled, scale, cell, result * sign, weight)

    @property
    def effects(self) -> int:
        return len(self.scale)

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
        means = self.total / self.weight
        return float(self.row_weight @ (self.result - means[self.cell]) ** 2)

    @cached_property
    def ties(self) -> float:
        return float(self.row_weight @ (self.result == 0))

    @property
    def pair_starts(self) -> np.ndarray:
        """The first cell of each pair of items."""
        return starts_of_pairs(self.a, self.b)

    @property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The two items of each pair."""
        if not self.effects:
            return self.a, self.b
        starts = self.pair_starts
        return self.a[starts], self.b[starts]

    def by_pair(self, values: np.ndarray) -> np.ndarray:
        """Sum the cells' values over each pair."""
        return np.add.reduceat(values, self.pair_starts) if self.effects else values

    @cached_property
    def _starts(self) -> np.ndarray:
        items = np.arange(self.items + 1, dtype=self.a.dtype)
        return np.searchsorted(self.a, items).astype(self.b.dtype)

    def graph(self, values: np.ndarray) -> sp.csr_array:
        """Return the upper triangle of the adjacency matrix, which shares the cells' values."""
        return sp.csr_array((values, self.b, self._starts), (self.items, self.items))

    def by_item(self, values: np.ndarray, sign_of_b: float = 1.0) -> np.ndarray:
        """Sum the cells' values over the cells that each item is in."""
        graph = self.graph(values)
        ones = np.ones(self.items)
        return graph @ ones + sign_of_b * (graph.T @ ones)

    def of_items(self, values: np.ndarray, sign_of_b: float = 1.0) -> np.ndarray:
        """Add the values of each cell's two items."""
        signed = sign_of_b * values
        total = np.empty(len(self.a))
        for cells in cached_slices(len(total)):
            np.add(values.take(self.a[cells]), signed.take(self.b[cells]), out=total[cells])
        return total

    def forward(self, unknowns: np.ndarray) -> np.ndarray:
        """Return each cell's difference of scores, with the covariates' effects."""
        difference = self.of_items(unknowns, -1.0)
        if self.effects:
            difference += self.covariates @ unknowns[self.items :]
        return difference

    def backward(self, values: np.ndarray) -> np.ndarray:
        """Apply the transpose of `forward`."""
        return np.append(self.by_item(values, -1.0), self.covariates.T @ values)

    @cached_property
    def components(self) -> Components:
        _, labels = connected_components(self.graph(self.weight), directed=False)
        return Components.by_size(labels)

    @cached_property
    def bandwidth(self) -> int:
        """The bandwidth of the Laplacian if the graph is long and thin, and otherwise 0."""
        return narrow_bandwidth(self.items, self.a, self.b)

    def strong_components(self) -> np.ndarray:
        """Label the groups within which each item has beaten each other, perhaps by way of others.

        With no prior, votes would put these groups infinitely far apart.
        """
        unanimous = self.weight / 2 * (1 - 1e-12)
        won = self.total > -unanimous
        lost = self.total < unanimous
        winners = np.append(self.a[won], self.b[lost])
        losers = np.append(self.b[won], self.a[lost])
        return strong_components(self.items, winners, losers)

    def exact_scores(self, tolerance: float) -> np.ndarray | None:
        """Return the scores that explain every result to within `tolerance`, if there are any."""
        flow = self.total / self.weight
        if self.effects or np.abs(self.result - flow[self.cell]).max() > tolerance:
            return None
        scores = self._sum_along_forest(flow)
        if np.abs(self.forward(scores) - flow).max() > tolerance:
            return None
        return self.components.centre(scores)

    def _sum_along_forest(self, flow: np.ndarray) -> np.ndarray:
        """Return scores that fit the flow on a spanning forest, whose trees hang from one root."""
        root = self.items
        _, firsts = np.unique(self.components.labels, return_index=True)
        tails = np.append(self.a, np.full(len(firsts), root))
        heads = np.append(self.b, firsts)
        graph = sp.csr_array((np.ones(len(tails)), (tails, heads)), (root + 1, root + 1))
        _, parent = breadth_first_order(graph, root, directed=False)
        parent[root] = root
        scores = np.zeros(root + 1)
        for child, other, sign in (self.a, self.b, 1), (self.b, self.a, -1):
            in_tree = parent[child] == other
            scores[child[in_tree]] = sign * flow[in_tree]
        while (parent != root).any():  # each pass doubles the length of the paths summed
            scores = scores + scores[parent]
            parent = parent[parent]
        return scores[:root]
