"""The likelihood of comparisons of two items: votes or margins, perhaps with covariates."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hodgerank.pairwise.hodge.model.banded import add_to_band
from hodgerank.pairwise.hodge.model.components import Components
from hodgerank.pairwise.hodge.model.design import Design
from hodgerank.pairwise.hodge.model.likelihood import Curvature, Likelihood
from hodgerank.pairwise.hodge.model.links import LINEAR, Link


class Clusters(NamedTuple):
    """Groups of rows, such as one voter's, that are independent only of each other."""

    of_row: np.ndarray
    copies: np.ndarray
    """How many identical clusters each stands for, as when several voters cast one ballot."""


class Laplacian(Curvature):
    """The Laplacian of the cells, each with a weight that is its `information`."""

    def __init__(self, design: Design, information: np.ndarray) -> None:
        self.design = design
        self.information = information
        self.components = design.components
        self.bandwidth = design.bandwidth
        self._upper = design.graph(information)
        self._lower = self._upper.T
        ones = np.ones(design.items)
        self._degree = self._upper @ ones + self._lower @ ones
        self.diagonal = self._degree

    @property
    def size(self) -> int:
        return len(self.information)

    def times(self, vector: np.ndarray) -> np.ndarray:
        return self._degree * vector - self._upper @ vector - self._lower @ vector

    def times_columns(self, columns: np.ndarray) -> np.ndarray:
        columns = np.ascontiguousarray(columns)  # or else each product would copy them
        product = self._degree[:, None] * columns
        product -= self._upper @ columns
        product -= self._lower @ columns
        return product

    def dense(self) -> np.ndarray:
        upper = self._upper.toarray()
        return np.diag(self._degree) - upper - upper.T

    def band(self) -> np.ndarray:
        band = np.zeros((self.design.items, self.bandwidth + 1))
        band[:, 0] = self._degree
        return add_to_band(band, self.design.a, self.design.b, -self.information)

    def draw(self, random: np.random.Generator) -> np.ndarray:
        noise = np.sqrt(self.information)
        noise *= random.standard_normal(len(noise), np.float32)
        return self.design.backward(noise)[: len(self.diagonal)]


class PairCurvature(Laplacian):
    """The Laplacian, bordered by a row and a column for each covariate."""

    def __init__(self, design: Design, information: np.ndarray, link: Link) -> None:
        super().__init__(design, information)
        self._link = link
        self._border = np.empty((design.effects, design.items + design.effects))
        for row, covariate in zip(self._border, design.covariates.T, strict=True):
            row[:] = design.backward(information * covariate)
        self.diagonal = np.append(self._degree, self._border.diagonal(design.items))

    def times(self, vector: np.ndarray) -> np.ndarray:
        return self._bordered(vector, super().times(vector[: self.design.items]))

    def times_columns(self, columns: np.ndarray) -> np.ndarray:
        return self._bordered(columns, super().times_columns(columns[: self.design.items]))

    def _bordered(self, unknowns: np.ndarray, product: np.ndarray) -> np.ndarray:
        if not self.design.effects:
            return product
        items = self.design.items
        product += self._border[:, :items].T @ unknowns[items:]
        return np.concatenate([product, self._border @ unknowns])

    def dense(self) -> np.ndarray:
        if not self.design.effects:
            return super().dense()
        beside = self._border[:, : self.design.items].T
        return np.block([[super().dense(), beside], [self._border]])

    def largest_change(self, step: np.ndarray) -> float:
        if self._link is LINEAR:
            return 0.0
        change = self.design.forward(step)
        return float(max(change.max(), -change.min()))


@dataclass(frozen=True)
class Paired(Likelihood):
    design: Design
    link: Link
    count: np.ndarray
    """How many separate comparisons each row stands for."""
    decay: np.ndarray
    """The factor by which each row's age lowered its weight."""
    clusterings: tuple[Clusters, ...] = ()
    resampled: tuple[np.ndarray, np.ndarray] | None = None
    """The cells' weights and totals in a bootstrap replicate."""

    @property
    def components(self) -> Components:
        return self.design.components

    @property
    def effects(self) -> int:
        return self.design.effects

    @cached_property
    def sample_size(self) -> float:
        return float(np.sum(self.tallied.count * self.tallied.decay))

    @property
    def tallied(self) -> "Paired":
        """The same likelihood, in fewer rows if many are the same vote. Their order is lost."""
        return self._tallied or self

    @cached_property
    def _tallied(self) -> "Paired | None":
        design = self.design
        if self.link is LINEAR or self.clusterings or len(self.count) < 4 * len(design.a):
            return None
        if not np.array_equal(design.row_weight, self.count):
            return None
        kind = (2 * design.result + 1).astype(np.intp)  # a loss, a tie or a win
        kind += 3 * design.cell
        votes = np.bincount(kind, self.count)
        kinds = np.flatnonzero(votes)
        count = votes[kinds]
        merged = replace(design, cell=kinds // 3, result=(kinds % 3 - 1) / 2, row_weight=count)
        return Paired(merged, self.link, count, np.ones(len(count)))

    def expand(
        self, unknowns: np.ndarray, variances: np.ndarray | None = None
    ) -> tuple[np.ndarray, PairCurvature]:
        design = self.design if self.resampled else self.tallied.design
        weight, total = self.resampled or (design.weight, design.total)
        if self.link is LINEAR:
            curvature = self._linear_curvature
            return self._slope_at_zero - curvature.times(unknowns), curvature
        difference = design.forward(unknowns)
        if variances is None:
            slope, information = self.link.derivatives(difference, weight, total)
        else:
            variance = design.of_items(variances)
            slope, information = self.link.mean_derivatives(difference, variance, weight, total)
        return design.backward(slope), PairCurvature(design, information, self.link)

    @cached_property
    def _linear_curvature(self) -> PairCurvature:
        weight = self.resampled[0] if self.resampled else self.design.weight
        return PairCurvature(self.design, weight, self.link)

    @cached_property
    def _slope_at_zero(self) -> np.ndarray:
        return self.design.backward(self.resampled[1] if self.resampled else self.design.total)

    def schedule(self) -> Curvature:
        design, count = self.tallied.design, self.tallied.count
        return Laplacian(design, np.bincount(design.cell, count))

    def exposure(self) -> np.ndarray:
        """Count the losses, since in a knockout each win earns another game."""
        design, count = self.tallied.design, self.tallied.count
        net_wins = np.bincount(design.cell, count * np.sign(design.result))
        games = np.bincount(design.cell, count)
        return (design.by_item(games) - design.by_item(net_wins, -1.0)) / 2

    def dispersion(self, unknowns: np.ndarray, shrinkage: float) -> float:
        """Return the noise variance of a margin, or the share of a vote's that ties leave."""
        design = self.tallied.design
        if self.link is LINEAR:
            residual = design.total / design.weight - design.forward(unknowns)
            squares = design.scatter + design.weight @ residual**2 + shrinkage
            return float(squares / max(self.sample_size - self.effects, 1) + 1e-300)
        if not design.ties:
            return 1.0
        mean = self.link.mean(design.forward(unknowns))
        binomial = 4 * design.weight @ self.link.variance(mean)
        return float((max(binomial - design.ties, 0) + 1) / (binomial + 1))

    def without_decay(self) -> "Paired":
        if self.decay.min() == 1:
            return self
        design = replace(self.design, row_weight=self.design.row_weight / self.decay)
        return replace(self, design=design, decay=np.ones(len(self.decay)))

    def has_maximum(self) -> bool:
        if self.link is LINEAR:
            return True
        return self.design.strong_components().max() < self.components.count
