"""The chance that each item is truly the best (Young's 7)."""

import math
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from hodgerank.consensus.kemeny import TIME_LIMIT, kemeny
from hodgerank.consensus.result import Consensus, result_fields
from hodgerank.consensus.sampling import sample_first
from hodgerank.consensus.sources import Source, read_tally
from hodgerank.consensus.subsets import MAX_SUBSET_ITEMS, exact_first
from hodgerank.consensus.tally import Tally
from hodgerank.errors import InputError
from hodgerank.io.pairs import PairsOptions
from hodgerank.ties import rank_scores

MAX_SAMPLED = 500


@dataclass(frozen=True)
class PosteriorResult(Consensus):
    """`table` adds `probability` and `standard_error`. Second place is the second likeliest to be first."""

    accuracy: float | None
    """The chance that a comparison is right, given or estimated. None where each source has its own."""
    exact: bool


def posterior(
    source: Source,
    *,
    accuracy: float | None = None,
    seed: int = 0,
    sweeps: int | None = None,
    time_limit: float = TIME_LIMIT,
    **options: Unpack[PairsOptions],
) -> PosteriorResult:
    """Compute each item's chance of being the best: exactly for up to 22 items, and by sampling for more.

    Args:
        source: A DataFrame of pairs, a path or a `Tally`.
        accuracy: The chance that a comparison is right. By default it is estimated from Kemeny's ranking.
        seed: The seed for sampling.
        sweeps: The length of each sampling run. More give smaller standard errors.
        time_limit: Seconds allowed for finding Kemeny's ranking.
        **options: How to read `source`, as for `read_tally`.

    Returns:
        The items in order of their chances, and the accuracy used.

    >>> import pandas as pd
    >>> votes = pd.DataFrame({"winner": [*"ABBCAC"], "loser": [*"BACBCA"], "weight": [7, 4, 10, 1, 6, 5]})
    >>> posterior(votes, accuracy=0.6).table
      item  rank  probability  standard_error
    0    A     1     0.665240             0.0
    1    B     2     0.320185             0.0
    2    C     3     0.014575             0.0
    """
    if accuracy is not None and not 0.5 < accuracy < 1:
        raise InputError(f"accuracy must be above 0.5 and below 1, not {accuracy}")
    if seed < 0 or (sweeps is not None and sweeps < 2):
        raise InputError("seed must be 0 or more, and sweeps 2 or more")
    tally = read_tally(source, **options)
    evidence = tally.margins("the chance of being first", MAX_SAMPLED)
    if not tally.log_odds:
        accuracy, log_odds = (
            (accuracy, math.log(accuracy / (1 - accuracy))) if accuracy else _estimate_accuracy(tally, time_limit)
        )
        evidence *= log_odds
    elif accuracy is not None:
        raise InputError("the comparisons have reliabilities of their own, so give no accuracy")

    exact = len(evidence) <= MAX_SUBSET_ITEMS
    chances, errors = (
        (exact_first(evidence), np.zeros(len(evidence))) if exact else sample_first(evidence, seed, sweeps)
    )
    order, ranks = rank_scores(chances, 1e-9 * chances)
    return PosteriorResult(
        *result_fields(tally, order, ranks=ranks, probability=chances, standard_error=errors),
        accuracy=accuracy,
        exact=exact,
    )


def _estimate_accuracy(tally: Tally, time_limit: float) -> tuple[float, float]:
    """Return the accuracy by Laplace's rule, and its log odds, which stay finite if the accuracy rounds to 1."""
    right = kemeny(tally, time_limit=time_limit).agreements
    return (right + 1) / (tally.total + 2), math.log((right + 1) / (max(tally.total - right, 0) + 1))
