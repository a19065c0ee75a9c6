"""Test whether one score for each item fits the results, and find a cycle of clear majorities."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import breadth_first_order
from scipy.special import gammaincc

from hodgerank.numerics.topology.operators import incidence_matrix
from hodgerank.pairwise.hodge.model.components import strong_components
from hodgerank.pairwise.hodge.model.covariance import FullCovariance, fixed_random
from hodgerank.pairwise.hodge.model.fitting import Fit
from hodgerank.pairwise.hodge.model.hessian import MAX_DENSE_ITEMS, SparseHessian
from hodgerank.pairwise.hodge.model.intervals import cluster_sums
from hodgerank.pairwise.hodge.model.links import LINEAR
from hodgerank.pairwise.hodge.model.paired import Clusters, Laplacian, Paired
from hodgerank.pairwise.hodge.model.rows import starts_of_pairs

FEW_REMATCHES = 0.05  # as a share of the pairs
MAX_ITEMS_FOR_SQUARES = 300  # a square is a cycle of four items
FLIPS = 1_000
BATCH = 50
ENOUGH = 20  # flipping stops once this many flips have matched the data (Besag and Clifford 1991)
POOR_FIT = 0.05  # a p-value
CLEAR_MAJORITY = 2.0  # standard errors

Statistic = Callable[[np.ndarray], np.ndarray]


class Misfit(NamedTuple):
    cyclicity: float = np.nan
    """The weighted norm of what the model leaves of the pairs' mean results, over their norm."""
    chance_cyclicity: float = np.nan
    """What it would be if the model were true."""
    cycles_p: float = np.nan
    """The p-value of the test of fit, or NaN where the schedule allows none."""
    cycle: tuple[int, ...] = ()
    """Items that each beat the next by a clear majority, as the last beat the first."""


def assess_fit(fit: Fit, model: Paired) -> Misfit:
    """Test the fit. If it is poor, look for a cycle."""
    design = model.design
    residuals = _Residuals(fit, model)
    weight = design.by_pair(design.weight)
    total = design.by_pair(design.total)
    # Squared weighted norms: of the flow, of its residual, and of the residual that chance gives.
    flow = (total / weight) @ total or np.nan
    found = (residuals.sums / weight) @ residuals.sums
    chance = max(((1 - residuals.leverage) / weight) @ residuals.noise, 0)
    p = residuals.p_value()
    cycle: tuple[int, ...] = ()
    if p <= POOR_FIT:
        even = fit.dispersion * model.link.variance(np.zeros(1))
        variance = even * design.by_pair(residuals.squared_weight)
        cycle = find_cycle(design.items, *design.pairs, total / np.sqrt(variance + 1e-300))
    return Misfit(float(np.sqrt(found / flow)), float(np.sqrt(chance / flow)), float(p), cycle)


def find_cycle(
    items: int, a: np.ndarray, b: np.ndarray, lead: np.ndarray, least: float = CLEAR_MAJORITY
) -> tuple[int, ...]:
    """Return a short cycle of leads above `least`, given each `a`'s lead in standard errors."""
    clear = np.abs(lead) > least
    winner = np.where(lead > 0, a, b)[clear]
    loser = np.where(lead > 0, b, a)[clear]
    group = strong_components(items, winner, loser)
    on_cycles = np.flatnonzero(group[winner] == group[loser])
    if not len(on_cycles):
        return ()
    clearest = on_cycles[np.argmax(np.abs(lead[clear][on_cycles]))]
    arrows = sp.csr_array((np.ones(len(winner)), (winner, loser)), (items, items))
    _, beaten_by = breadth_first_order(arrows, loser[clearest])
    backwards = [int(winner[clearest])]
    while backwards[-1] != loser[clearest]:
        backwards.append(int(beaten_by[backwards[-1]]))
    return tuple(reversed(backwards))


def upper_tail(value: np.ndarray, variance: np.ndarray, third: np.ndarray) -> np.ndarray:
    """Return the chance that a variable of mean zero reaches `value`.

    It is that of a gamma variable with the same second and third moments.
    """
    skewness = np.maximum(third / variance**1.5, 1e-3)
    shape = 4 / skewness**2
    return gammaincc(shape, np.maximum(shape + value * np.sqrt(shape / variance), 0))


class _Residuals:
    """What a fit leaves of each pair's results."""

    def __init__(self, fit: Fit, model: Paired) -> None:
        assert isinstance(fit.hessian.curvature, Laplacian)
        self.fit = fit
        self.model = model
        self.design = design = model.design
        self.information = fit.hessian.curvature.information
        self.mean = model.link.mean(design.forward(fit.unknowns))
        self.sums = design.by_pair(-self.mean * design.weight + design.total)
        variance = model.link.variance(self.mean) * fit.dispersion
        self.noise = design.by_pair(self.squared_weight * variance)

    @property
    def squared_weight(self) -> np.ndarray:
        """The variance of each cell's total, over that of one result."""
        return np.bincount(self.design.cell, self.design.row_weight * self.model.decay)

    @cached_property
    def leverage(self) -> np.ndarray:
        """The share of each pair's fitted difference that its own results decide."""
        design, hessian = self.design, self.fit.quick_hessian
        if isinstance(hessian, SparseHessian):
            random = fixed_random(1)
            draws = min(1 + 20_000 // design.items, 10)
            variance = np.zeros(len(design.a), np.float32)
            for _ in range(draws):
                variance += design.forward(hessian.draw_error(random)) ** 2 / draws
        else:
            variance = hessian.covariance().of_differences(design.a, design.b, design.covariates)
        return design.by_pair(self.information * variance)

    def p_value(self) -> float:
        """Test whether a pair's rematches stray together or, with few of those, cycles of four."""
        design, clusterings = self.design, self.model.clusterings
        if len(self.sums) <= design.items - design.components.count:
            return np.nan
        too_few = any(clusters.copies.sum() < 2 for clusters in clusterings)
        if clusterings and (too_few or design.items > MAX_DENSE_ITEMS):
            return np.nan
        repeated = design.by_pair(np.bincount(design.cell, self.model.count)) > 1
        if repeated.mean() < FEW_REMATCHES and design.items <= MAX_ITEMS_FOR_SQUARES:
            squares = self._round_squares(np.ones((len(self.sums), 1)), backwards=1)
            return self._flip_p(self._round_squares) if squares[0] > 0.5 else np.nan
        if not repeated.any():
            return np.nan
        if self.model.link is not LINEAR and design.items <= MAX_DENSE_ITEMS:
            # Between strong components every vote goes one way, so any misfit is the prior's doing.
            group = design.strong_components()
            a, b = design.pairs
            repeated &= group[a] == group[b]
        p = self._rematch_p(repeated) if repeated.any() else 1.0
        if clusterings:  # flips alone would take the prior's pull on a perfect order for misfit
            p = max(p, self._flip_p(lambda flows: np.sum(flows**2, axis=0)))
        return p

    def _rematch_p(self, repeated: np.ndarray) -> float:
        """Sum the products of the residuals within each pair, and compare that with its moments."""
        model, design = self.model, self.design
        cells = repeated
        if design.effects:
            cells = np.repeat(repeated, np.diff(design.pair_starts, append=len(design.a)))
        starts = starts_of_pairs(design.a[cells], design.b[cells])
        rows = slice(None) if cells.all() else cells[design.cell]
        cell = design.cell[rows]
        count = model.count[rows]

        def total(by_row: np.ndarray, by_cell: np.ndarray | float = 1.0) -> np.ndarray:
            sums = np.bincount(cell, count * by_row, len(cells))[cells]
            return np.add.reduceat(sums * by_cell, starts)

        each = design.row_weight[rows] / count  # the weight of one comparison
        squares = (each * (design.result[rows] - self.mean[cell])) ** 2
        sum_of_squares = total(squares)
        unit_variance = self.fit.dispersion * model.link.variance(self.mean[cells])
        weight = design.by_pair(design.weight)[repeated]
        noise = self.noise[repeated] + 1e-150
        own_products = total((each * model.decay[rows]) ** 2, unit_variance**2)
        cross = (1 - own_products / noise**2).clip(min=0)  # 1 - 1/n for n equal comparisons
        size = noise / weight
        free = (1 - self.leverage[repeated]).clip(0, 1)

        # The fit shrinks the square of a pair's sum by `free`, and the sum of its squares by less.
        shrinking = free / (free + cross * (1 - free) + 1e-12)
        value = np.sum((self.sums[repeated] ** 2 - sum_of_squares * shrinking) / weight)
        typical = np.sum(size * cross) / len(repeated)
        variance = 2 * np.sum(size * cross * free * (size * free + typical * (1 - free)))
        third = 8 * np.sum(size**3 * cross * (2 * cross - 1) * free)
        if model.link is LINEAR:  # pairs may differ in their noise
            products = sum_of_squares**2 - total(squares**2)
            variance = max(variance, 2 * np.sum(products / weight**2 * free))
        else:
            skew = total(each**2 * each, 2 * self.mean[cells] * unit_variance)
            third += 4 * np.sum((skew * free / weight) ** 2 * cross / weight)
        if not variance > 0:
            return np.nan
        # A very skewed gamma seldom reaches even its mean, so one squared normal sets a floor.
        thirds = np.array([third, min(third, np.sqrt(8) * variance**1.5)])
        return float(upper_tail(value, variance, thirds).max())

    def _round_squares(self, flows: np.ndarray, backwards: int = -1) -> np.ndarray:
        """Sum the product of the flows round each cycle of four items, for each column."""
        a, b = self.design.pairs
        matrix = np.zeros((self.design.items, self.design.items))
        sums = np.empty(flows.shape[1])
        for column, flow in enumerate(flows.T):
            matrix[a, b] = flow
            matrix[b, a] = backwards * flow
            paths = matrix @ matrix.T  # its square but for the sign, in half the time
            retraced = 2 * np.sum(paths.diagonal() ** 2) - 2 * np.sum(np.square(flow**2))
            sums[column] = np.vdot(paths, paths) - retraced
        return sums

    def _flip_p(self, statistic: Statistic) -> float:
        """Return a p-value from random changes of sign, for each cluster or else for each pair."""
        if not self.model.clusterings:
            noise = sp.diags_array(np.sqrt(self.noise))
            return self._flip(statistic, noise, np.ones(len(self.noise)))
        return max(
            self._flip(statistic, self._by_cluster(clusters), clusters.copies)
            for clusters in self.model.clusterings
        )

    def _by_cluster(self, clusters: Clusters) -> sp.csr_array:
        """Return the residuals with shape (pairs, clusters)."""
        design = self.design
        by_row = design.row_weight * (design.result - self.mean[design.cell])
        cells = len(design.a)
        starts = np.append(design.pair_starts, cells)
        to_pairs = sp.csr_array((np.ones(cells), np.arange(cells), starts))
        return to_pairs @ cluster_sums(design, clusters, by_row).T

    def _flip(self, statistic: Statistic, sources: sp.sparray, copies: np.ndarray) -> float:
        design, covariance = self.design, self.fit.covariance
        assert isinstance(covariance, FullCovariance)
        incidence = incidence_matrix(*design.pairs, design.items)
        information = design.by_pair(self.information)[:, None]
        root = np.sqrt(design.by_pair(design.weight))[:, None]
        inverse = covariance.matrix[: design.items, : design.items]

        def measure(flows: np.ndarray) -> np.ndarray:
            """Return the statistic of what a new fit would leave unexplained, to first order."""
            explained = information * (incidence @ (inverse @ (incidence.T @ flows)))
            return statistic((flows - explained) / root)

        random = fixed_random(3)
        found = measure(self.sums[:, None])[0]
        several = copies > 1
        matched = done = 0
        while done < FLIPS and matched < ENOUGH:
            signs = random.integers(2, size=(len(copies), BATCH)) * 2.0 - 1
            # A normal draw stands for the sum of the signs of several copies.
            signs[several] = random.standard_normal((several.sum(), BATCH))
            matched += np.sum(measure(sources @ signs) >= found - 1e-9 * abs(found))
            done += BATCH
        return (matched + 1) / (done + 1)
