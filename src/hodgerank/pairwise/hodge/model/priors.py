"""Normal priors on the scores. Each gives a precision matrix, which the fit multiplies by a strength."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack

from hodgerank.pairwise.hodge.model.banded import MIN_LENGTH, add_to_band
from hodgerank.pairwise.hodge.model.design import Design


class MeanPrior:
    """Each score is near the mean of all. This is a ridge."""

    name = "mean"
    ridge = 1.0
    """The precision of a shift of all the scores."""

    def __init__(self, design: Design) -> None:
        self.design = design

    def times(self, scores: np.ndarray) -> np.ndarray:
        return self.ridge * scores

    def draw(self, random: np.random.Generator) -> np.ndarray:
        """Return a normal vector whose covariance is the precision matrix."""
        return np.sqrt(self.ridge) * random.standard_normal(self.design.items)

    @cached_property
    def diagonal(self) -> np.ndarray:
        return np.ones(self.design.items)

    @cached_property
    def matrix(self) -> np.ndarray:
        return np.eye(self.design.items)

    @cached_property
    def band(self) -> np.ndarray:
        """The precision matrix for centred scores, as a band, for a design that has a `bandwidth`."""
        return np.eye(1, self.design.bandwidth + 1).repeat(self.design.items, axis=0)

    @cached_property
    def variance_and_log_det(self) -> tuple[float, float]:
        """The scores' mean variance and the precision's log determinant, with each component's mean held at zero."""
        return 1.0, 0.0


class OpponentsPrior(MeanPrior):
    """Each score is near the mean of its opponents' scores: a simultaneous autoregression on the schedule.

    Where like meets like, nearly every result is close, so a ridge would conclude that all the items are equal.
    """

    name = "opponents"
    pseudo_opponents = 0.0
    """The mean of all scores counts as this many further opponents."""

    def __init__(self, design: Design) -> None:
        self.design, self._degree = design, design.degree
        # A ridge keeps the prior proper. It must not flatten a steady trend, whose precision falls as length⁻⁴.
        length = design.items / design.bandwidth if design.bandwidth else MIN_LENGTH
        self.ridge = max(1e-5 * (MIN_LENGTH / length) ** 4, 1e-13)

    def _sum_of_squared_weights(self, factor: np.ndarray) -> np.ndarray:
        """Sum over each item's opponents the square of the pair's weight times the opponent's `factor`."""
        design, weight = self.design, self.design.by_pair(self.design.weight)
        ends = design.pairs
        as_a, as_b = (
            np.bincount(own, (weight * factor[to]) ** 2, design.items)
            for own, to in (ends, ends[::-1])
        )
        return as_a + as_b

    @cached_property
    def _opponents_share(self) -> np.ndarray:
        """The share of each item's prior mean that comes from its opponents."""
        opponents = self._degree**2 / self._sum_of_squared_weights(np.ones(self.design.items))
        return opponents / (opponents + self.pseudo_opponents)

    def _root(self, scores: np.ndarray) -> np.ndarray:
        """Return each score less its prior mean."""
        return self.design.laplacian_times(scores) / self._degree

    def _root_transposed(self, values: np.ndarray) -> np.ndarray:
        return self.design.laplacian_times(values / self._degree)

    def times(self, scores: np.ndarray) -> np.ndarray:
        return self._root_transposed(self._root(scores)) + super().times(scores)

    def draw(self, random: np.random.Generator) -> np.ndarray:
        return self._root_transposed(random.standard_normal(self.design.items)) + super().draw(
            random
        )

    @cached_property
    def diagonal(self) -> np.ndarray:
        return 1 + self.ridge + self._sum_of_squared_weights(self._opponents_share / self._degree)

    @cached_property
    def matrix(self) -> np.ndarray:
        design, share, identity = (
            self.design,
            self._opponents_share[:, None],
            np.eye(self.design.items),
        )
        root = design.add_laplacian(0 * identity, design.weight) * (share / self._degree[:, None])
        root += (1 - share) * (identity - design.averaging)
        return root.T @ root + self.ridge * identity

    @cached_property
    def band(self) -> np.ndarray:
        design, identity = self.design, sp.eye_array(self.design.items)
        graph = design.graph(design.weight)
        root = identity - sp.diags_array(self._opponents_share / self._degree) @ (graph + graph.T)
        upper = sp.triu(root.T @ root + self.ridge * identity)
        return add_to_band(
            np.zeros((design.items, 2 * design.bandwidth + 1)), upper.row, upper.col, upper.data
        )

    @cached_property
    def variance_and_log_det(self) -> tuple[float, float]:
        shifts, lower = (
            len(self.design.sizes),
            np.linalg.cholesky(self.matrix + self.design.averaging),
        )
        trace = np.sum(lapack.dtrtri(lower, lower=True)[0] ** 2) - shifts / (1 + self.ridge)
        return trace / (self.design.items - shifts), 2 * np.log(
            lower.diagonal()
        ).sum() - shifts * np.log1p(self.ridge)


class BothPrior(OpponentsPrior):
    """Each score is near its opponents' if it has many, and near the mean of all if it has few.

    This suits a knockout, where the strong meet each other often but a newcomer may be drawn against the champion.
    """

    name = "both"
    pseudo_opponents = 8.0

    def _root(self, scores: np.ndarray) -> np.ndarray:
        share = self._opponents_share
        return share * super()._root(scores) + (1 - share) * self.design.centred(scores.copy())

    def _root_transposed(self, values: np.ndarray) -> np.ndarray:
        share = self._opponents_share
        return super()._root_transposed(share * values) + self.design.centred((1 - share) * values)


def assortativity(design: Design, scores: np.ndarray) -> float:
    """Return the correlation of opponents along the smoothest direction in which `scores` vary.

    It is near 1 under matchmaking, and small where opponents are drawn at random.
    """
    component, degree = design.component, design.degree
    smooth = (
        scores
        - (np.bincount(component, degree * scores) / np.bincount(component, degree))[component]
    )
    for _ in range(8):  # steps of a lazy random walk
        size, roughness = degree @ smooth**2, design.laplacian_times(smooth)
        correlation = 1 - smooth @ roughness / size if size else 0
        smooth = smooth - roughness / degree / 2
    return float(correlation)


PRIORS = {prior.name: prior for prior in (MeanPrior, BothPrior, OpponentsPrior)}
