"""The chance that each item is truly the best (Young's equation 7)."""

import math
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.pairwise.consensus.kemeny import TIME_LIMIT, kemeny
from hodgerank.pairwise.consensus.result import Consensus, apply_rule, result_fields
from hodgerank.pairwise.consensus.sampling import sample_first
from hodgerank.pairwise.consensus.sources import Source, read_tally
from hodgerank.pairwise.consensus.subsets import MAX_SUBSET_ITEMS, exact_first
from hodgerank.pairwise.consensus.tally import Tally
from hodgerank.pairwise.consensus.voters import ballot_evidence
from hodgerank.pairwise.readers.ballots import rank_difference
from hodgerank.pairwise.readers.sources import SourceOptions
from hodgerank.ties import rank_scores

MAX_SAMPLED = 500
SAME_CHANCE = 0.01


@dataclass(frozen=True)
class PosteriorResult(Consensus):
    """The result of `posterior`, in which items are ranked by their chance of being first.

    Its `table` also has `probability` and `standard_error`.
    """

    accuracy: float | None
    """The chance that a comparison is right, given or estimated.

    None for ballots, or with reliabilities.
    """
    exact: bool
    """Whether the chances were computed exactly, and not by sampling."""


def posterior(
    source: Source,
    *,
    accuracy: float | None = None,
    seed: int = 0,
    sweeps: int | None = None,
    time_limit: float = TIME_LIMIT,
    **options: Unpack[SourceOptions],
) -> PosteriorResult:
    """Compute each item's chance of being the best: exactly for up to 22 items, and by sampling for
    more.

    Args:
        source: Pairs, ballots or scores, as a DataFrame, a path or a `Tally`.
        accuracy: The chance that a comparison is right. By default it is estimated from Kemeny's
            ranking. For ballots, the default allows for each voter's comparisons being dependent; a
            given accuracy is the chance that a voter orders two neighbours of the true ranking
            rightly, in Mallows's model.
        seed: The seed for sampling.
        sweeps: The length of each sampling run. More give smaller standard errors.
        time_limit: Seconds allowed for finding Kemeny's ranking.
        **options: How to read `source`, as for `read_tally`.

    Returns:
        The items in order of their chances, and the accuracy used.

    >>> import pandas as pd
    >>> votes = pd.DataFrame({"winner": [*"ABBCAC"], "loser": [*"BACBCA"]})
    >>> votes["weight"] = [7, 4, 10, 1, 6, 5]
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
    if tally.log_odds and accuracy is not None:
        raise InputError("the comparisons have reliabilities of their own, so give no accuracy")
    return apply_rule(
        lambda reading: _posterior(reading, accuracy, seed, sweeps, time_limit), tally, _difference
    )


def _posterior(
    tally: Tally, accuracy: float | None, seed: int, sweeps: int | None, time_limit: float
) -> PosteriorResult:
    evidence = tally.margins("the chance of being first", MAX_SAMPLED)
    design_effect = tally.ballots.design_effect() if tally.ballots and accuracy is None else 1.0
    if accuracy:
        evidence *= math.log(accuracy / (1 - accuracy))
    elif tally.ballots and design_effect > 1:
        evidence = ballot_evidence(tally.wins.toarray(), design_effect)
    elif not tally.log_odds:
        accuracy, log_odds = _estimate_accuracy(tally, time_limit)
        evidence *= log_odds

    size = len(evidence)
    exact = size <= MAX_SUBSET_ITEMS
    if exact:
        chances = exact_first(evidence)
        errors = np.zeros(size)
    else:
        chances, errors = sample_first(evidence, seed, sweeps)

    order, ranks = rank_scores(chances, 1e-9 * chances)
    fields = result_fields(tally, order, ranks=ranks, probability=chances, standard_error=errors)
    return PosteriorResult(*fields, accuracy=accuracy, exact=exact)


def _difference(last: pd.DataFrame, unseen: pd.DataFrame) -> str | None:
    """Describe a change of rank, or else the largest change of a chance, if it exceeds
    `SAME_CHANCE`.
    """
    both = last.merge(unseen, on="item")
    noise = 3 * np.hypot(both["standard_error_x"], both["standard_error_y"])
    excess = (both["probability_x"] - both["probability_y"]).abs() - noise
    found = rank_difference(last, unseen)
    if found or excess.max() <= SAME_CHANCE:
        return found
    item, if_last, if_unseen = both.loc[excess.idxmax(), ["item", "probability_x", "probability_y"]]
    return (
        f"{item!r} has a chance of {if_last:.0%} if they come last, and {if_unseen:.0%} if they "
        "are unseen"
    )


def _estimate_accuracy(tally: Tally, time_limit: float) -> tuple[float, float]:
    """Return the accuracy by Laplace's rule, and its log odds, which stay finite if the accuracy
    rounds to 1.
    """
    right = kemeny(tally, time_limit=time_limit).agreements
    wrong = max(tally.total - right, 0)
    accuracy = (right + 1) / (tally.total + 2)
    return accuracy, math.log((right + 1) / (wrong + 1))
