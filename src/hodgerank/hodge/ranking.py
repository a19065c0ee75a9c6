"""HodgeRank's ranking: the scores whose differences best fit the margins."""

import logging
from collections.abc import Sequence
from typing import Literal, Unpack

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.hodge.bootstrap import intervals, replicate_scores
from hodgerank.hodge.comparisons import Comparisons, check_count, check_needs, read_comparisons
from hodgerank.io.pairs import PairsOptions, PairsSource
from hodgerank.laplacian.batched_graph import BatchedGraph
from hodgerank.laplacian.reweighting import rate_batch, rate_complex
from hodgerank.solvers.scipy import ScipySolver
from hodgerank.ties import rank_scores

log = logging.getLogger(__name__)

FEW = 10  # comparisons
FEWEST_REPLICATES = 40  # with fewer, no replicate falls outside a 95% interval


def rank(
    source: PairsSource,
    *,
    reweight: Literal["local", "global"] | None = None,
    floor: float | None = None,
    passes: int | None = None,
    decay_days: float | None = None,
    bootstrap: int = 0,
    level: float | None = None,
    seed: int | None = None,
    counts: bool = False,
    **options: Unpack[PairsOptions],
) -> pd.DataFrame:
    """Score and rank the items of pairwise results.

    A difference of scores is an expected margin. Scores and ranks compare only within a component.

    Args:
        source: A DataFrame or a file of pairs.
        reweight: Trust a pair less as the triangles (`local`) or all cycles (`global`) through it disagree.
        floor: Re-weighting counts any smaller inconsistency as this, in the margins' unit. The default is 1.
        passes: How many times `global` re-weights.
        decay_days: A row weighs `exp(-age / decay_days)`, its age counted from the latest date.
        bootstrap: With this many replicates, add intervals at `level` for scores and ranks, drawn from `seed`.
        counts: For the bootstrap, a row of weight n is n separate comparisons, not one that matters more.
        **options: The columns to read, as in `PairsOptions`.

    Returns:
        `item, score, rank, component`, best first; component 0 is the largest. `attrs` holds the `cyclicity` of the
        data and the `accuracy` of the scores.

    >>> games = pd.DataFrame({"a": ["Ayr", "Bath", "Ayr"], "b": ["Bath", "Cork", "Cork"], "margin": [1, 4, 2]})
    >>> rank(games).round(6)
       item  score  rank  component
    0   Ayr    1.0     1          0
    1  Bath    1.0     1          0
    2  Cork   -2.0     3          0
    """
    check_needs("reweight", reweight, floor=floor, passes=passes)
    check_needs("bootstrap", bootstrap, level=level, seed=seed, counts=counts or None)
    floor, passes = 1.0 if floor is None else floor, 1 if passes is None else passes
    level, seed = 0.95 if level is None else level, seed or 0
    _check_settings(reweight, floor, passes, bootstrap, level, seed)
    data, name, solver = read_comparisons(source, decay_days, options), reweight or "hodge", ScipySolver()
    tolerance = data.tolerance
    ratings = rate_complex(data.complex, [name], solver, floor=floor, passes=passes, tolerance=tolerance)
    component = ratings.components(0, np.arange(len(data.items)))
    rated = np.flatnonzero(component >= 0)
    scores, component = ratings.scores[name][rated, 0], component[rated]
    order, ranks = rank_scores(scores, 2 * tolerance, component)
    table = pd.DataFrame({"score": scores, "rank": ranks, "component": component}, rated, copy=False)

    def rate(graph: BatchedGraph, circulation: Sequence[np.ndarray]) -> np.ndarray:
        (again,) = rate_batch(
            graph, [name], solver, circulation=circulation, floors=[floor], passes=passes, tolerance=tolerance
        )
        return again.scores[name]

    if bootstrap:
        replicates = replicate_scores(data, rate, bootstrap, seed, counts=counts, local=reweight == "local")
        bounds = pd.DataFrame(intervals(replicates[:, rated], component, tolerance, level), rated)
        table = table.join(_with_comparisons(bounds, data, counts))
    table = table.take(order)
    if len(rated) < len(data.items):
        whole_numbers = dict.fromkeys(table.select_dtypes("integer"), "Int64")
        table = table.astype(whole_numbers).reindex(np.append(table.index, np.setdiff1d(range(len(data.items)), rated)))
    table.insert(0, "item", data.items[table.index])
    table.attrs = {"cyclicity": float(ratings.cyclicity[0]), "accuracy": tolerance}
    return table.reset_index(drop=True)


def _check_settings(reweight: str | None, floor: float, passes: int, bootstrap: int, level: float, seed: int) -> None:
    if reweight not in (None, "local", "global"):
        raise InputError(f"reweight must be local or global, not {reweight}")
    if not 0 < floor < np.inf:
        raise InputError(f"floor must be a number above zero, not {floor}")
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.95, not {level}")
    check_count("passes", passes, 1)
    if passes > 1 and reweight != "global":
        raise InputError("passes has no effect unless reweight is global")
    check_count("seed", seed, 0)
    check_count("bootstrap", bootstrap, FEWEST_REPLICATES if bootstrap else 0)


def _with_comparisons(bounds: pd.DataFrame, data: Comparisons, counts: bool) -> pd.DataFrame:
    """Add each item's number of comparisons. A lone one cannot be resampled, so its item gets no interval."""
    times = data.given_weight if counts else None
    met = sum(np.bincount(side, times, len(data.items)) for side in (data.a, data.b))
    comparisons = pd.Series(met)[bounds.index].astype(np.int64)
    if few := (comparisons < FEW).sum():
        log.warning(f"Items with under {FEW} comparisons, whose intervals are too narrow: {few:,} of {len(bounds):,}.")
    if not counts and (data.given_weight > 1).any() and (data.given_weight % 1 == 0).all():
        log.warning("Each row was resampled as one comparison. If the weights count separate ones, set counts.")
    bounds = bounds.astype({"rank_low": "Int64", "rank_high": "Int64"})
    return bounds.where(comparisons > 1, axis=0).assign(comparisons=comparisons)
