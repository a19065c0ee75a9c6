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


def next_pairs(source: PairsSource, top: int = 10, **options: Unpack[ModelOptions]) -> pd.DataFrame:
    """Suggest the comparisons that would teach most: close ones whose difference of scores is uncertain.

    Args:
        source: A DataFrame or a file of results.
        top: How many different pairs to suggest, for each group of `by`; at most 1,000.
        **options: As for `rank`.

    Returns:
        One row per pair, most useful first: `a`, `b`, and the `information` in bits that one comparison is expected
        to give. Each pair allows for what those above it will teach.
    """
    check_count("top", top, 1)
    if top > MAX_SUGGESTED:
        raise InputError(
            f"top can be at most {MAX_SUGGESTED:,}: ask again once those pairs have been compared"
        )
    if options.get("cluster") is not None:
        raise InputError("cluster has no effect on the pairs to ask next")

    def compute(group: Group) -> pd.DataFrame:
        a, b, gain = _choose(group.fit, top)
        return pd.DataFrame(
            {
                "a": group.data.items[a],
                "b": group.data.items[b],
                "information": np.log2(1 + gain) / 2,
            }
        )

    return for_each_group(source, options, compute)


def _choose(fit: Fit, top: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pick pairs greedily by information times variance. With many items, only neighbours in rank are candidates."""
    design, covariance = fit.model.design, fit.covariance
    scores, component = fit.unknowns[: design.items], design.component
    if isinstance(covariance, FullCovariance):
        a, b = np.triu_indices(design.items, 1)
    else:
        a, b = np.argsort(-scores)[: design.items // 2 * 2].reshape(-1, 2).T
    variance = covariance.of_differences(a, b, np.zeros((len(a), len(design.scale))))
    # Nothing is known of the levels of two components, which centring has hidden.
    level = 1 / max(fit.hessian.penalty.strength, 1e-3)
    variance += 2 * level * (component[a] != component[b])
    mean = fit.model.link.mean(scores[a] - scores[b], fit.dispersion * variance)
    information = fit.model.link.variance(mean) * fit.model.link.information_scale
    if not isinstance(covariance, FullCovariance):
        order = np.argsort(-information * variance, kind="stable")[:top]
        return a[order], b[order], (information * variance)[order]

    matrix = covariance.matrix[: design.items, : design.items] + level * (
        component[:, None] == component
    )
    top = min(top, len(a))
    chosen, gains, updates = np.empty(top, int), np.empty(top), np.empty((top, design.items))
    for turn in range(top):  # the covariance is now `matrix - done.T @ done`
        best, done = np.argmax(information * variance), updates[:turn]
        chosen[turn], gains[turn] = best, information[best] * variance[best]
        column = matrix[a[best]] - matrix[b[best]] - (done[:, a[best]] - done[:, b[best]]) @ done
        updates[turn] = column * np.sqrt(information[best] / (1 + gains[turn]))
        variance -= pdist(updates[turn, :, None], "sqeuclidean")
        variance[best] = -np.inf
    return a[chosen], b[chosen], gains
