"""Test whether the results go round in cycles more than the fitted model would by chance."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import gammaincc

from hodgerank.numerics.topology.operators import incidence_matrix
from hodgerank.pairwise.hodge.model.covariance import FullCovariance, fixed_random
from hodgerank.pairwise.hodge.model.fitting import Fit
from hodgerank.pairwise.hodge.model.hessian import MAX_DENSE_ITEMS
from hodgerank.pairwise.hodge.model.intervals import cluster_sums
from hodgerank.pairwise.hodge.model.links import LINEAR

FEW_REMATCHES = 0.05  # as a share of the pairs
MAX_ITEMS_FOR_SQUARES = 300  # a square is a cycle of four items
FLIPS, BATCH, ENOUGH = (
    1_000,
    50,
    20,
)  # flipping stops once ENOUGH flips have matched the data (Besag and Clifford)


class Cycles(NamedTuple):
    cyclicity: float
    """The weighted norm of what the model leaves of the pairs' mean results, over the norm of those results."""
    chance_cyclicity: float
    """What it would be if the model were true."""
    cycles_p: float
    """The p-value, or NaN where the schedule cannot show cycles."""


def assess_cycles(fit: Fit) -> Cycles:
    """Test whether a pair's rematches stray from the model together. With few rematches, test the cycles of four."""
    model, design = fit.model, fit.model.design
    repeated = design.by_pair(np.bincount(design.cell, model.count)) > 1
    noise = np.bincount(design.cell, design.row_weight * model.decay)
    noise = design.by_pair(
        noise * model.link.variance(model.link.mean(fit.difference)) * fit.dispersion
    )
    residual = design.by_pair(-model.link.mean(fit.difference) * design.weight + design.total)
    weight = design.by_pair(design.weight)
    flow, found = (values / weight @ values for values in (design.by_pair(design.total), residual))
    chance = max((-design.by_pair(fit.leverage()) + 1) / weight @ noise, 0)

    p, has_cycles = np.nan, len(weight) > design.items - len(design.sizes)
    can_flip = not model.clusters or (
        design.items <= MAX_DENSE_ITEMS and model.clusters.copies.sum() >= 2
    )
    testable = has_cycles and can_flip
    if testable and repeated.mean() < FEW_REMATCHES and design.items <= MAX_ITEMS_FOR_SQUARES:
        squares = _squares_statistic(fit)
        if squares(np.ones((len(weight), 1)), backwards=1)[0] > 0.5:  # counts the squares
            p = _flip_signs(fit, residual, noise, squares)
    elif testable and repeated.any():
        if model.link is not LINEAR and design.items <= MAX_DENSE_ITEMS:
            # Between strong components every vote goes one way, so any misfit there is the prior's doing.
            group, (a, b) = design.strong_components(), design.pairs
            repeated &= group[a] == group[b]
        p = (
            _rematch_p(fit, repeated, residual[repeated], noise[repeated] + 1e-150)
            if repeated.any()
            else 1.0
        )
        if (
            model.clusters
        ):  # flips alone would mistake the prior's pull on a perfect order for cycles
            p = max(p, _flip_signs(fit, residual, noise, lambda flows: np.sum(flows**2, axis=0)))
    return Cycles(
        float(found / (flow or np.nan)) ** 0.5, float(chance / (flow or np.nan)) ** 0.5, float(p)
    )


def upper_tail(value: np.ndarray, variance: np.ndarray, third: np.ndarray) -> np.ndarray:
    """Return the chance that a variable of mean zero reaches `value`, by a gamma with its second and third moments."""
    shape = 4 / np.maximum(third / variance**1.5, 1e-3) ** 2
    return gammaincc(shape, np.maximum(shape + value * np.sqrt(shape / variance), 0))


def _rematch_p(fit: Fit, repeated: np.ndarray, residual: np.ndarray, noise: np.ndarray) -> float:
    """Sum the products of the residuals of different comparisons of one pair, and compare the sum with its moments.

    `residual` and `noise` hold the sum of the residuals of each repeated pair, and its variance.
    """
    model, design = fit.model, fit.model.design
    cells = (
        np.repeat(repeated, np.diff(design.pair_starts, append=len(design.a)))
        if len(design.scale)
        else repeated
    )
    starts = np.flatnonzero(np.append(True, np.diff(design.a[cells]) | np.diff(design.b[cells])))
    rows = slice(None) if cells.all() else cells[design.cell]
    cell, count = design.cell[rows], model.count[rows]
    each = design.row_weight[rows] / count  # the weight of one comparison
    mean = model.link.mean(fit.difference)
    squares, mean = (each * (design.result[rows] - mean[cell])) ** 2, mean[cells]
    unit_variance = fit.dispersion * model.link.variance(mean)

    def total(values: np.ndarray, by_cell: np.ndarray | float = 1.0) -> np.ndarray:
        return np.add.reduceat(
            np.bincount(cell, count * values, len(cells))[cells] * by_cell, starts
        )

    weight, leverage = (
        np.add.reduceat(values[cells], starts) for values in (design.weight, fit.leverage())
    )
    sum_of_squares = total(squares)
    cross = (1 - total((each * model.decay[rows]) ** 2, unit_variance**2) / noise**2).clip(
        min=0
    )  # 1 - 1/n
    size, free = noise / weight, (1 - leverage).clip(0, 1)

    # The fit shrinks the square of a pair's sum by `free`, and the sum of its squares by less.
    value = np.sum(
        (residual**2 - sum_of_squares * free / (free + cross * (1 - free) + 1e-12)) / weight
    )
    typical = np.sum(size * cross) / len(repeated)
    variance = 2 * np.sum(size * cross * free * (size * free + typical * (1 - free)))
    third = 8 * np.sum(size**3 * cross * (2 * cross - 1) * free)
    if model.link is LINEAR:  # pairs may differ in their noise
        variance = max(
            variance, 2 * np.sum((sum_of_squares**2 - total(squares**2)) / weight**2 * free)
        )
    else:
        skew = total(each**2 * each, 2 * mean * unit_variance)
        third += 4 * np.sum(skew**2 * cross * free**2 / weight**3)
    return float(upper_tail(value, variance, third)) if variance > 0 else np.nan


def _squares_statistic(fit: Fit) -> Callable[..., np.ndarray]:
    """Return a function that sums the product of the flows round each cycle of four items, for each column."""
    design = fit.model.design
    a, b = design.pairs

    def statistic(flows: np.ndarray, backwards: int = -1) -> np.ndarray:
        matrices = np.zeros((flows.shape[1], design.items, design.items))
        matrices[:, a, b], matrices[:, b, a] = flows.T, backwards * flows.T
        paths = matrices @ matrices
        retraced = 2 * np.sum(paths.diagonal(0, 1, 2) ** 2, axis=1) - 2 * np.sum(flows**4, axis=0)
        return np.einsum("kij,kij->k", paths, paths) - retraced

    return statistic


def _flip_signs(
    fit: Fit, residual: np.ndarray, noise: np.ndarray, statistic: Callable[..., np.ndarray]
) -> float:
    """Return a p-value from random changes of sign of each cluster's residuals, or of each pair's noise."""
    model, design, covariance = fit.model, fit.model.design, fit.covariance
    assert isinstance(covariance, FullCovariance)
    if model.clusters:
        rows = design.row_weight * (design.result - model.link.mean(fit.difference)[design.cell])
        cells = len(design.a)
        to_pairs = sp.csr_array(
            (np.ones(cells), np.arange(cells), np.append(design.pair_starts, cells))
        )
        sources, copies = (
            to_pairs @ cluster_sums(fit, model.clusters, rows).T,
            model.clusters.copies,
        )
    else:
        sources, copies = sp.diags_array(np.sqrt(noise)), np.ones(len(noise))
    incidence = incidence_matrix(*design.pairs, design.items)
    information, root = (
        design.by_pair(fit.hessian.information),
        np.sqrt(design.by_pair(design.weight)),
    )
    inverse = covariance.matrix[: design.items, : design.items]

    def measure(flows: np.ndarray) -> np.ndarray:
        """Return the statistic of what a new fit would leave unexplained, to first order."""
        explained = information[:, None] * (incidence @ (inverse @ (incidence.T @ flows)))
        return statistic((flows - explained) / root[:, None])

    random, found, matched, done = fixed_random(3), measure(residual[:, None])[0], 0, 0
    several = copies > 1
    while done < FLIPS and matched < ENOUGH:
        signs = random.integers(2, size=(len(copies), BATCH)) * 2.0 - 1
        signs[several] = random.standard_normal(
            (several.sum(), BATCH)
        )  # stands for the sum of the copies' signs
        matched, done = (
            matched + np.sum(measure(sources @ signs) >= found - 1e-9 * abs(found)),
            done + BATCH,
        )
    return (matched + 1) / (done + 1)
