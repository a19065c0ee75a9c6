"""The groups of items that comparisons link. Scores are held to average zero in each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components


@dataclass(frozen=True)
class Components:
    labels: np.ndarray
    """Each item's component. The largest is 0, and those of equal size go by their first item."""

    @classmethod
    def by_size(cls, labels: np.ndarray) -> "Components":
        """Renumber labels that run from 0 in the order of their first items."""
        largest_first = np.argsort(-np.bincount(labels), kind="stable")
        return cls(np.argsort(largest_first)[labels])

    @property
    def items(self) -> int:
        return len(self.labels)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels)

    @property
    def count(self) -> int:
        return len(self.sizes)

    def averaging(self) -> np.ndarray | float:
        """Return the entries of the matrix that replaces each score by its component's mean."""
        if self.count == 1:
            return 1 / self.items
        together = self.labels[:, None] == self.labels
        return together / self.sizes[self.labels]

    @cached_property
    def _to_means(self) -> sp.csr_array:
        shares = 1 / self.sizes[self.labels]
        return sp.csr_array((shares, (self.labels, np.arange(self.items))))

    def means(self, scores: np.ndarray) -> np.ndarray:
        """Return the mean of each item's component, in a shape that broadcasts to `scores`."""
        if self.count == 1:
            return scores.mean(axis=0)
        return (self._to_means @ scores)[self.labels]

    def centre(self, unknowns: np.ndarray) -> np.ndarray:
        """Shift the scores in place, which are the first `items` rows, and return the array."""
        scores = unknowns[: self.items]
        scores -= self.means(scores)
        return unknowns


def strong_components(nodes: int, tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """Label the groups of nodes within which the arrows lead from each to each other."""
    arrows = sp.csr_array((np.ones(len(tails)), (tails, heads)), (nodes, nodes))
    return connected_components(arrows, connection="strong")[1]
