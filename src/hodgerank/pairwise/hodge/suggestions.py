"""Choose the comparisons that are most worth making next."""

from typing import Unpack

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from hodgerank.errors import InputError
from hodgerank.pairwise.hodge.checks import check_count
from hodgerank.pairwise.hodge.fitted import Group, ModelOptions
from hodgerank.pairwise.hodge.groups import for_each_group
from hodgerank.pairwise.hodge.model.covariance import FullCovariance
from hodgerank.pairwise.hodge.model.fitting import Fit
from hodgerank.pairwise.readers.pairs import PairsSource

MAX_SUGGESTED = 1_000

Chosen = tuple[np.ndarray, np.ndarray, np.ndarray]


def next_pairs(source: PairsSource, top: int = 10, **options: Unpack[ModelOptions]) -> pd.DataFrame:
    """Suggest the comparisons that would teach most: close ones whose difference is uncertain.

    Args:
        source: A DataFrame or a file of results.
        top: How many different pairs to suggest, for each group of `by`; at most 1,000.
        **options: As for `rank`.

    Returns:
        One row per pair, most useful first: `a`, `b`, and the `information` in bits that one
        comparison is expected to give. Each pair allows for what those above it will teach.
    """
    check_count("top", top, 1)
    if top > MAX_SUGGESTED:
        raise InputError(
            f"top can be at most {MAX_SUGGESTED:,}: ask again once those pairs have been compared"
        )
    if options.get("cluster") is not None:
        raise InputError("cluster has no effect on the pairs to ask next")

    def compute(group: Group) -> pd.DataFrame:
        covariance = group.fit.covariance
        if isinstance(covariance, FullCovariance):
            a, b, gain = _choose_in_turn(group.fit, covariance, top)
        else:
            a, b, gain = _choose_neighbours(group.fit, top)
        bits = np.log2(1 + gain) / 2
        return pd.DataFrame({"a": group.items[a], "b": group.items[b], "information": bits})

    return for_each_group(source, options, compute)


def _level_variance(fit: Fit) -> float:
    """Return the variance of a component's level, which centring has hidden."""
    return 1 / max(fit.prior.strength, 1e-3)


def _information_and_variance(
    fit: Fit, a: np.ndarray, b: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the information in one comparison of each pair, and its difference's variance."""
    link = fit.model.link
    component = fit.model.components.labels
    variance = fit.covariance.of_differences(a, b)
    variance += 2 * _level_variance(fit) * (component[a] != component[b])
    mean = link.mean(fit.scores[a] - fit.scores[b], fit.dispersion * variance)
    return link.variance(mean) * link.information_scale, variance


def _choose_neighbours(fit: Fit, top: int) -> Chosen:
    """With many items, only neighbours in rank are candidates."""
    paired = fit.model.items // 2 * 2
    a, b = np.argsort(-fit.scores)[:paired].reshape(-1, 2).T
    information, variance = _information_and_variance(fit, a, b)
    gain = information * variance
    best = np.argsort(-gain, kind="stable")[:top]
    return a[best], b[best], gain[best]


def _choose_in_turn(fit: Fit, covariance: FullCovariance, top: int) -> Chosen:
    """Pick the best of all pairs, update the covariance as if it had been compared, and repeat."""
    items = fit.model.items
    a, b = np.triu_indices(items, 1)
    information, variance = _information_and_variance(fit, a, b)
    component = fit.model.components.labels
    together = component[:, None] == component
    matrix = covariance.matrix[:items, :items] + _level_variance(fit) * together
    top = min(top, len(a))
    chosen = np.empty(top, int)
    gains = np.empty(top)
    updates = np.empty((top, items))
    for turn in range(top):
        done = updates[:turn]  # the covariance is now `matrix - done.T @ done`
        best = np.argmax(information * variance)
        chosen[turn] = best
        gains[turn] = information[best] * variance[best]
        first, second = a[best], b[best]
        column = matrix[first] - matrix[second] - (done[:, first] - done[:, second]) @ done
        updates[turn] = column * np.sqrt(information[best] / (1 + gains[turn]))
        variance -= pdist(updates[turn, :, None], "sqeuclidean")
        variance[best] = -np.inf
    return a[chosen], b[chosen], gains
