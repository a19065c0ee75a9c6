"""Score and rank items from pairwise results, with intervals and a test for cycles."""

import logging
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.pairwise.hodge.bootstrap import Bootstrap, percentiles
from hodgerank.pairwise.hodge.checks import check_count, check_needs
from hodgerank.pairwise.hodge.fitted import Group, ModelOptions
from hodgerank.pairwise.hodge.groups import for_each_group
from hodgerank.pairwise.hodge.model.cycles import assess_cycles
from hodgerank.pairwise.hodge.model.intervals import analytic_intervals
from hodgerank.pairwise.hodge.plain import LeastSquares
from hodgerank.pairwise.readers.ballots import rank_difference
from hodgerank.pairwise.readers.pairs import PairsSource
from hodgerank.ties import rank_scores

log = logging.getLogger(__name__)

FEW_COMPARISONS = 10
MIN_REPLICATES = 40  # with fewer, no replicate falls outside a 95% interval
ELO_MEAN, ELO_POINTS = 1000, 400 / np.log(10)
BOUNDS = ["score_low", "score_high", "rank_low", "rank_high"]


def rank(
    source: PairsSource,
    *,
    level: float | None = None,
    elo: bool = False,
    bootstrap: int = 0,
    seed: int | None = None,
    plain: bool = False,
    reweight: Literal["local", "global"] | None = None,
    floor: float | None = None,
    passes: int | None = None,
    **options: Unpack[ModelOptions],
) -> pd.DataFrame:
    """Score and rank the items of pairwise results or ballots.

    Args:
        source: A DataFrame or a file.
        level: The coverage of the intervals. The default is 0.95.
        elo: Put logit scores on the Elo scale, with a mean of 1000.
        bootstrap: Take the intervals from this many replicates, drawn from `seed`, instead of analytically.
        seed: The default is 0.
        plain: Give the papers' least squares: no link, no prior, and no intervals without `bootstrap`.
        reweight: As `plain`, but trust a pair less as its triangles (`local`) or all cycles (`global`) disagree.
        floor: Re-weighting counts any smaller inconsistency as this, in the margins' unit. The default is 1.
        passes: How many times `global` re-weights. The default is 1.
        **options: The columns to read, as in `PairsOptions` and `BallotOptions`, and these:

            - model: `logit` (the default for votes), `probit`, or `linear` (the default for margins).
            - prior: The strength of the normal prior on the scores; 0 for none. By default it is estimated.
            - shrink_to: The prior's centre: the `mean` of all scores, that of an item's `opponents`, or `both`.
            - decay_days: Weigh a row by `exp(-age / decay_days)`, counting age from the latest date.
            - counts: A margin of weight n is n comparisons, not one precise one. A vote's weight always is.
            - covariate: Columns of numbers that may favour the first item. A pair of columns gives its difference.
            - home: Estimate the first item's advantage, except where the column `neutral` is true.
            - cluster: A column, such as the voter, whose rows are not independent of each other.
            - by: A column whose groups are ranked separately.

    Returns:
        One row per item, best first: `item, score, rank, component, score_low, score_high, rank_low, rank_high,
        comparisons`. Scores and ranks compare only within a component, and 0 is the largest. `attrs` holds the
        `model`, `prior` and `shrink_to` used; each covariate's estimate and interval in `effects`; `uneven_noise`, true
        if mismatches were given less weight; the test for cycles, as `cyclicity`, `chance_cyclicity` and `cycles_p`;
        and the scores' `accuracy`. With `by`, it holds only `groups`: the `attrs` of each.

    >>> votes = pd.DataFrame({"winner": [*"ABBCA"], "loser": [*"BACBC"], "weight": [8, 2, 7, 3, 9]})
    >>> rank(votes)[["item", "score", "rank", "comparisons"]].round(1)
      item  score  rank  comparisons
    0    A    1.2     1           19
    1    B   -0.2     2           20
    2    C   -1.1     3           19
    """
    plain = plain or reweight is not None
    check_needs("reweight", reweight, floor=floor, passes=passes)
    check_needs("bootstrap", bootstrap, seed=seed)
    if plain:
        check_needs(
            "bootstrap",
            bootstrap,
            level=level,
            counts=options.get("counts"),
            cluster=options.get("cluster"),
        )
        unused = {
            name: options.get(name) for name in ("model", "prior", "shrink_to", "covariate", "home")
        }
        check_needs("a model, which plain and reweight leave out", False, elo=elo, **unused)
    method = LeastSquares(
        reweight or "hodge", 1.0 if floor is None else floor, 1 if passes is None else passes
    )
    coverage, resampling = (
        0.95 if level is None else level,
        Bootstrap(bootstrap, 0 if seed is None else seed),
    )
    _check_settings(reweight, method.floor, method.passes, coverage, resampling)

    def compute(group: Group) -> pd.DataFrame:
        resampling.check_size(len(group.data.items))
        if plain:
            return _plain_table(group, method, coverage, resampling)
        if elo and group.model_name != "logit":
            raise InputError(f"the Elo scale needs model to be logit, not {group.model_name}")
        table = _model_table(group, coverage, resampling)
        return _on_elo_scale(table) if elo else table

    return for_each_group(source, options, compute, rank_difference)


def _check_settings(
    reweight: str | None, floor: float, passes: int, level: float, bootstrap: Bootstrap
) -> None:
    if reweight not in (None, "local", "global"):
        raise InputError(f"reweight must be local or global, not {reweight}")
    if not 0 < floor < np.inf:
        raise InputError(f"floor must be a number above zero, not {floor}")
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.95, not {level}")
    check_count("passes", passes, 1)
    if passes > 1 and reweight != "global":
        raise InputError("passes has no effect unless reweight is global")
    check_count("seed", bootstrap.seed, 0)
    check_count("bootstrap", bootstrap.replicates, MIN_REPLICATES if bootstrap.replicates else 0)


def _model_table(group: Group, level: float, bootstrap: Bootstrap) -> pd.DataFrame:
    design, comparisons = group.model.design, _count_comparisons(group, group.model.count)
    attrs: dict[str, Any] = {
        "model": group.model_name,
        "prior": 0.0,
        "shrink_to": "mean",
        "effects": {},
    }
    attrs["uneven_noise"] = False
    if (scores := group.exact_scores) is not None:
        table = _table(
            group,
            scores,
            design.component,
            [np.full(design.items, np.nan)] * 4,
            comparisons,
            group.tolerance,
        )
        exact = {
            "cyclicity": 0.0 if group.data.largest else np.nan,
            "chance_cyclicity": np.nan,
            "cycles_p": np.nan,
        }
        table.attrs = attrs | exact | {"accuracy": group.data.tolerance}
        return table

    fit = group.fit
    ends, ranks = analytic_intervals(fit, level)
    estimates = np.array([fit.unknowns, *ends])
    scores, *bounds = estimates[:, : design.items]
    bounds += [*ranks]
    if bootstrap.replicates:
        bounds = percentiles(bootstrap.refit(fit), design.component, group.tolerance, level)
    bounds = [np.where(np.isnan(ends[0, : design.items]), np.nan, bound) for bound in bounds]
    table = _table(group, scores, design.component, bounds, comparisons, group.tolerance)
    table["rank_low"] = np.minimum(table["rank_low"], table["rank"])
    table["rank_high"] = np.maximum(table["rank_high"], table["rank"])
    for name, values in zip(
        group.data.pairs.covariates, (estimates[:, design.items :] / design.scale).T, strict=True
    ):
        attrs["effects"][name] = dict(
            zip(["estimate", "low", "high"], values.tolist(), strict=True)
        )
    penalty = fit.hessian.penalty
    attrs |= {
        "prior": penalty.strength * group.weight_unit(fit.model.count),
        "shrink_to": penalty.prior.name,
    }
    attrs["uneven_noise"] = fit.model is not group.model
    table.attrs = attrs | assess_cycles(fit)._asdict() | {"accuracy": 100 * group.tolerance}
    return table


def _plain_table(
    group: Group, method: LeastSquares, level: float, bootstrap: Bootstrap
) -> pd.DataFrame:
    (scores, component, cyclicity), counts = (
        method.solve(group.data),
        bool(group.options.get("counts")),
    )
    weight, comparisons, bounds = (
        group.data.pairs.weight,
        _count_comparisons(group, group.count(counts)),
        [],
    )
    if bootstrap.replicates:
        if counts and (weight % 1).any():
            raise InputError("with counts, every weight must be a whole number")
        if not (counts or group.clusters) and weight.max() > 1 and not (weight % 1).any():
            log.warning(
                "Each row was resampled as one comparison. If the weights count separate ones, set counts."
            )
        if few := (comparisons < FEW_COMPARISONS).sum():
            share = f"{few:,} of {len(scores):,}"
            log.warning(
                f"Items with under {FEW_COMPARISONS} comparisons, whose intervals are too narrow: {share}."
            )
        replicates = method.resample(group.data, bootstrap, group.count(counts), group.clusters)
        bounds = percentiles(replicates, component, group.data.tolerance, level)
        varies = (comparisons > 1) & (not group.clusters or group.clusters.copies.sum() > 1)
        bounds = [
            np.where(varies, bound, np.nan) for bound in bounds
        ]  # a lone comparison or cluster cannot vary
    table = _table(group, scores, component, bounds, comparisons, group.data.tolerance)
    table.attrs = {"model": "plain", "cyclicity": cyclicity, "accuracy": group.data.tolerance}
    return table


def _count_comparisons(group: Group, count: np.ndarray) -> np.ndarray:
    pairs = group.data.pairs
    weights = None if count.min() == count.max() == 1 else count
    met = np.bincount(pairs.a, weights, len(pairs.items)) + np.bincount(
        pairs.b, weights, len(pairs.items)
    )
    return met if (met % 1).any() or met.max() > 2**62 else met.astype(np.int64)


def _table(
    group: Group,
    scores: np.ndarray,
    component: np.ndarray,
    bounds: list[np.ndarray],
    count: np.ndarray,
    error: float,
) -> pd.DataFrame:
    """Sort the items by rank, and put those with no score last. `error` bounds the numerical error in a score."""
    by_name = group.by_name
    order, ranks = rank_scores(scores[by_name], 2 * error, component[by_name])
    order, ranks = by_name[order], ranks[np.argsort(by_name)]
    columns = {
        "score": scores,
        "rank": ranks,
        "component": component,
        **dict(zip(BOUNDS, bounds, strict=False)),
    }
    table = pd.DataFrame(
        {name: values[order] for name, values in (columns | {"comparisons": count}).items()}
    )
    table = table.astype(dict.fromkeys(BOUNDS[2 : len(bounds)], "Int64"))
    items = group.data.items[order]
    if len(group.unrated):
        items = items.append(group.unrated)
        table = table.astype(dict.fromkeys(table.select_dtypes("integer"), "Int64")).reindex(
            range(len(items))
        )
        table = table.fillna({"comparisons": 0})
    table.insert(0, "item", items)
    return table


def _on_elo_scale(table: pd.DataFrame) -> pd.DataFrame:
    columns = ["score", *BOUNDS[:2]]
    table[columns] = ELO_MEAN + ELO_POINTS * table[columns]
    for effect in table.attrs["effects"].values():
        effect |= {name: float(ELO_POINTS * value) for name, value in effect.items()}
    table.attrs["accuracy"] *= ELO_POINTS
    return table
