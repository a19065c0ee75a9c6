"""What solved scores say of the past entries: their fits, and the mean of their residuals."""

import numpy as np

from hodgerank.numerics.jit.decorator import compiled
from hodgerank.numerics.jit.simd import Width, full_like, load, store, to_double
from hodgerank.ratings.form.design import Design, Problems


def mean_residuals(design: Design, problems: Problems, scores: np.ndarray) -> np.ndarray:
    """Return each lane's weighted mean of flow less fit, or NaN if it has no contest."""
    total_weight = np.diff(design.start) @ problems.weight
    contest_flows = np.add.reduceat(problems.flows, design.start[:-1])
    flows = (contest_flows.T @ problems.weight)[problems.column, np.arange(len(problems.column))]
    fits = _weighted_fits(design.start, design.unknowns, problems.weight, scores, problems.width)
    return (flows - fits) / np.where(total_weight > 0, total_weight, np.nan)


@compiled
def _weighted_fits(
    start: np.ndarray, unknowns: np.ndarray, weight: np.ndarray, scores: np.ndarray, width: Width
) -> np.ndarray:
    """Return each lane's sum of the entries' fits, times the weights of their contests."""
    sums = np.zeros((1, len(width)))
    total = load(sums, 0, width)
    for contest in range(len(weight)):
        w = load(weight, contest, width)
        for entry in range(start[contest], start[contest + 1]):
            for term in range(unknowns.shape[1]):
                total = total + w * to_double(load(scores, unknowns[entry, term], width))
    store(sums, 0, total)
    return sums[0]


@compiled
def centred_fits(
    design: Design,
    scores: np.ndarray,
    entries: np.ndarray,
    contests: np.ndarray,
    lanes: np.ndarray,
    width: Width,
) -> np.ndarray:
    """Return each entry's fit less its contest's mean, by its lane of `scores`."""
    start = design.start
    unknowns = design.unknowns
    means = np.empty((len(start), len(width)))
    known = np.zeros(len(start), np.bool_)
    fits = np.empty(len(entries))
    for at, contest in enumerate(contests):
        if not known[contest]:
            total = full_like(load(means, contest, width), 0.0)
            for entry in range(start[contest], start[contest + 1]):
                for term in range(unknowns.shape[1]):
                    total = total + to_double(load(scores, unknowns[entry, term], width))
            size = start[contest + 1] - start[contest]
            store(means, contest, total * full_like(total, 1 / size))
            known[contest] = True
        fits[at] = -means[contest, lanes[at]]
        for term in range(unknowns.shape[1]):
            fits[at] += scores[unknowns[entries[at], term], lanes[at]]
    return fits
