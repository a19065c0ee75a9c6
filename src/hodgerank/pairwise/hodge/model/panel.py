"""Data with an entry for each voter and item: rankings or ratings. No list of pairs is made."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from hodgerank.pairwise.hodge.model.components import Components
from hodgerank.pairwise.hodge.model.likelihood import Curvature, Likelihood


@dataclass(frozen=True)
class Panel:
    """Who judged what. Every item has an entry, and every voter at least two."""

    items: int
    starts: np.ndarray
    """Where each voter's entries start, and where the last one's end."""
    item: np.ndarray
    """Each entry's item."""

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def spread(self, by_voter: np.ndarray) -> np.ndarray:
        """Give each entry its voter's value."""
        return np.repeat(by_voter, self.lengths)

    def by_voter(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts[:-1])

    def by_item(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.item, values, self.items)

    def mean_of_others(self, values: np.ndarray) -> np.ndarray:
        """Give each entry the mean value of its voter's other entries."""
        return (self.spread(self.by_voter(values)) - values) / self.spread(self.lengths - 1)

    def matrix(self, values: np.ndarray) -> sp.csr_array:
        """Return the entries' values with shape (voters, items). Nothing is copied."""
        return sp.csr_array((values, self.item, self.starts), (len(self.lengths), self.items))

    @cached_property
    def components(self) -> Components:
        first_item = self.spread(self.item[self.starts[:-1]])
        links = np.ones(len(self.item), bool)
        graph = sp.csr_array((links, (first_item, self.item)), (self.items, self.items))
        return Components.by_size(connected_components(graph, directed=False)[1])


class VoterLaplacian(Curvature):
    """Each voter links each two items, by the product of their weights over the sum of all."""

    def __init__(self, panel: Panel, weight: np.ndarray) -> None:
        self.components = panel.components
        self._panel = panel
        self._weight = weight
        self._matrix = panel.matrix(weight)
        self._transposed = self._matrix.T
        self._by_voter = panel.by_voter(weight) + 1e-300
        self._by_item = panel.by_item(weight)
        self.diagonal = panel.by_item(weight * (1 - weight / panel.spread(self._by_voter)))

    @property
    def size(self) -> int:
        return len(self._weight)

    def times(self, vector: np.ndarray) -> np.ndarray:
        voters_means = self._matrix @ vector / self._by_voter
        return self._by_item * vector - self._transposed @ voters_means

    @cached_property
    def _dense(self) -> np.ndarray:
        shares = self._panel.matrix(self._weight / self._panel.spread(self._by_voter))
        return np.diag(self._by_item) - (self._transposed @ shares).toarray()

    def dense(self) -> np.ndarray:
        return self._dense

    def draw(self, random: np.random.Generator) -> np.ndarray:
        noise = np.sqrt(self._weight) * random.standard_normal(self.size)
        voters_means = self._panel.by_voter(noise) / self._by_voter
        return self._panel.by_item(noise) - self._transposed @ voters_means


@dataclass(frozen=True)
class PanelLikelihood(Likelihood):
    panel: Panel
    values: np.ndarray
    """Each entry's place or rating."""
    counts: np.ndarray
    """How many identical voters each voter stands for."""
    decay: np.ndarray
    """The factor by which each voter's age lowers its weight."""

    @property
    def components(self) -> Components:
        return self.panel.components

    @property
    def weight(self) -> np.ndarray:
        """The weight of each entry."""
        return self.panel.spread(self.counts * self.decay)

    @cached_property
    def sample_size(self) -> float:
        return float((self.counts * self.decay) @ (self.panel.lengths - 1))

    @abstractmethod
    def residuals(self, unknowns: np.ndarray) -> np.ndarray:
        """Return how much better each entry did than its score predicts, times its weight."""

    def schedule(self) -> Curvature:
        return VoterLaplacian(self.panel, self.weight)

    def exposure(self) -> np.ndarray:
        return self.panel.by_item(self.weight)

    def without_decay(self) -> Self:
        if self.decay.min() == 1:
            return self
        return replace(self, decay=np.ones(len(self.decay)))
