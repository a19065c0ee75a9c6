"""Score and rank items from votes, margins, rankings or ratings, with intervals."""

import logging
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.pairwise.hodge.bootstrap import Bootstrap, percentiles
from hodgerank.pairwise.hodge.checks import check_count, check_needs
from hodgerank.pairwise.hodge.fitted import Group, ModelOptions
from hodgerank.pairwise.hodge.groups import for_each_group
from hodgerank.pairwise.hodge.model.cycles import Misfit
from hodgerank.pairwise.hodge.model.fitting import Fit
from hodgerank.pairwise.hodge.model.intervals import Intervals, analytic_intervals, span
from hodgerank.pairwise.hodge.model.links import LINEAR, LOGIT
from hodgerank.pairwise.hodge.model.reference import Reference
from hodgerank.pairwise.hodge.pair_group import PairGroup
from hodgerank.pairwise.hodge.plain import LeastSquares
from hodgerank.pairwise.readers.ballots import rank_difference
from hodgerank.pairwise.readers.pairs import PairsSource
from hodgerank.ties import rank_scores

log = logging.getLogger(__name__)

FEW_COMPARISONS = 10
MIN_REPLICATES = 40  # with fewer, no replicate falls outside a 95% interval
ELO_MEAN = 1000
ELO_POINTS = 400 / np.log(10)


def rank(
    source: PairsSource,
    *,
    level: float | None = None,
    reference: Hashable = None,
    elo: bool = False,
    jod: bool = False,
    bootstrap: int = 0,
    seed: int | None = None,
    plain: bool = False,
    reweight: Literal["local", "global"] | None = None,
    floor: float | None = None,
    passes: int | None = None,
    **options: Unpack[ModelOptions],
) -> pd.DataFrame:
    """Score and rank the items of pairwise results, rankings or ratings.

    Args:
        source: A DataFrame or a file.
        level: The coverage of the intervals. The default is 0.95.
        reference: An item to measure the scores and their intervals against.
        elo: Put logit scores on the Elo scale, with the mean or the reference at 1000.
        jod: Give scores in just-objectionable differences, where 1 is a 75% preference.
        bootstrap: Take the intervals from this many replicates, instead of analytically.
        seed: For the bootstrap. The default is 0.
        plain: Give the papers' least squares: no link, no prior, and only bootstrap intervals.
        reweight: As `plain`, but trust a pair less as its triangles (`local`) or all cycles
            (`global`) disagree.
        floor: Re-weighting counts any smaller inconsistency as this margin. The default is 1.
        passes: How many times `global` re-weights. The default is 1.
        **options: The columns to read, as in `PairsOptions` (such as `names` with `wins`),
            `BallotOptions` (such as `format`) and `EntryOptions` (`voter` and `item`, with `place`
            or `rating`); and these:

            - model: `logit` (the default for votes, and Plackett-Luce for rankings), `probit`, or
              `linear` (the default for margins and ratings).
            - prior: The strength of the normal prior on the scores; 0 for none. By default it is
              estimated.
            - shrink_to: The prior's centre: the `mean` of all scores, mostly an item's
              `opponents`, or `both`. By default the intervals allow for either.
            - decay_days: Weigh a row by `exp(-age / decay_days)`, from the latest date.
            - counts: A margin of weight n is n comparisons, not one precise one.
            - covariate: Columns of numbers that may favour the first item. A tuple of two columns
              among them gives their difference.
            - relative: Divide each such difference by the sum of its two columns.
            - home: Estimate the first item's advantage, except where the column `neutral` is true.
            - cluster: One or two columns, such as the voter, whose rows are not independent.
            - by: A column whose groups are ranked separately.

    Returns:
        One row per item, best first: `item, score, rank, component, score_low, score_high,
        rank_low, rank_high, comparisons`. Scores and ranks compare only within a component, and 0
        is the largest. With `by`, `attrs` holds only `groups`: the `attrs` of each. Otherwise:

        - model, prior, shrink_to: What was used.
        - favours_regulars: Whether the prior expects more of items that take part often.
        - spans_both: Whether the intervals allow both for opponents being alike and for not.
        - effects: Each covariate's estimate and interval.
        - uneven_noise: Whether mismatches were given less weight.
        - cyclicity, chance_cyclicity, cycles_p: The test of fit.
        - cycle: Items that each beat the next by a clear majority, and the last the first.
        - accuracy: The bound on a score's numerical error.

    >>> votes = pd.DataFrame({"a": [*"ABA"], "b": [*"BCC"], "won": [8, 7, 9], "lost": [2, 3, 1]})
    >>> rank(votes, wins=("won", "lost"))[["item", "score", "rank", "comparisons"]].round(1)
      item  score  rank  comparisons
    0    A    0.9     1           20
    1    B   -0.1     2           20
    2    C   -0.8     3           20
    """
    plain = plain or reweight is not None
    check_needs("reweight", reweight, floor=floor, passes=passes)
    check_needs("bootstrap", bootstrap, seed=seed)
    if elo and jod:
        raise InputError("give elo or jod, not both")
    if plain:
        _check_plain(options, bootstrap, level, elo=elo, jod=jod)
    method = _least_squares(reweight, floor, passes)
    ranker = _Ranker(
        0.95 if level is None else level,
        Bootstrap(bootstrap, 0 if seed is None else seed),
        reference,
    )

    def compute(group: Group) -> pd.DataFrame:
        ranker.bootstrap.check_size(len(group.items))
        if plain:
            assert isinstance(group, PairGroup)
            return ranker.by_least_squares(group, method)
        link = group.model.link
        if elo and link is not LOGIT:
            raise InputError(f"the Elo scale needs model to be logit, not {link.name}")
        if jod and link is LINEAR:
            raise InputError("jod needs model to be logit or probit, not linear")
        table = ranker.by_model(group)
        if elo:
            _rescale(table, ELO_POINTS, ELO_MEAN)
        if jod:
            _rescale(table, 1 / link.jod, 0)
        return table

    return for_each_group(source, options, compute, rank_difference, as_pairs=plain)


def _check_plain(options: ModelOptions, bootstrap: int, level: float | None, **units: bool) -> None:
    resampling = {name: options.get(name) for name in ("counts", "cluster")}
    check_needs("bootstrap", bootstrap, level=level, **resampling)
    modelling = ("model", "prior", "shrink_to", "covariate", "home")
    unused = {name: options.get(name) for name in modelling}
    check_needs("a model, which plain and reweight leave out", False, **units, **unused)
    if bootstrap and options.get("rating") is not None:
        raise InputError("the plain scores of ratings have no bootstrap: leave out plain")


def _least_squares(reweight: str | None, floor: float | None, passes: int | None) -> LeastSquares:
    if reweight not in (None, "local", "global"):
        raise InputError(f"reweight must be local or global, not {reweight}")
    floor = 1.0 if floor is None else floor
    if not 0 < floor < np.inf:
        raise InputError(f"floor must be a number above zero, not {floor}")
    passes = 1 if passes is None else passes
    check_count("passes", passes, 1)
    if passes > 1 and reweight != "global":
        raise InputError("passes has no effect unless reweight is global")
    return LeastSquares(reweight or "hodge", floor, passes)


@dataclass(frozen=True)
class _Ranker:
    level: float
    bootstrap: Bootstrap
    reference: Hashable

    def __post_init__(self) -> None:
        if not 0 < self.level < 1:
            raise InputError(f"level must be between 0 and 1, such as 0.95, not {self.level}")
        check_count("seed", self.bootstrap.seed, 0)
        replicates = self.bootstrap.replicates
        check_count("bootstrap", replicates, MIN_REPLICATES if replicates else 0)

    def _find_reference(self, group: Group, component: np.ndarray) -> Reference:
        if self.reference is None:
            return Reference()
        # A file's labels are text, even if they look like numbers.
        found = np.flatnonzero(group.items.astype(str) == str(self.reference))
        if not len(found):
            raise InputError(f"the reference {self.reference!r} is not an item with a score")
        return Reference.at(found[0], component)

    def by_model(self, group: Group) -> pd.DataFrame:
        component = group.model.components.labels
        reference = self._find_reference(group, component)
        attrs: dict[str, Any] = {
            "model": group.model_name,
            "prior": 0.0,
            "shrink_to": "mean",
            "favours_regulars": False,
            "spans_both": False,
            "effects": {},
            "uneven_noise": False,
            "accuracy": group.tolerance,
        }
        scores = group.exact_scores
        if scores is not None:
            unknown = np.full((2, len(scores)), np.nan)
            intervals = Intervals(unknown, unknown)
            misfit = Misfit(cyclicity=0.0 if scores.any() else np.nan)
        else:
            fit = group.fit
            scores = fit.scores
            fits = fit, *fit.rivals
            intervals = span([self._intervals(group, each, reference) for each in fits])
            misfit = group.misfit()
            attrs |= _describe(group, intervals)

        scores = reference.measure(scores)
        table = _table(group, scores, component, intervals, group.comparisons, group.tolerance)
        table["rank_low"] = np.minimum(table["rank_low"], table["rank"])
        table["rank_high"] = np.maximum(table["rank_high"], table["rank"])
        table.attrs = attrs | misfit._asdict()
        table.attrs["cycle"] = group.items[list(misfit.cycle)].tolist()
        return table

    def _intervals(self, group: Group, fit: Fit, reference: Reference) -> Intervals:
        items = fit.model.items
        bounds, ranks = analytic_intervals(fit, self.level, reference)
        is_known = ~np.isnan(bounds[0, :items])
        if self.bootstrap.replicates:
            component = fit.model.components.labels
            replicates = self.bootstrap.refit(fit)
            resampled = percentiles(replicates, component, group.tolerance, self.level, reference)
            bounds[:, :items] = np.where(is_known, resampled.unknowns, np.nan)
            ranks = resampled.ranks
        return Intervals(bounds, np.where(is_known, ranks, np.nan))

    def by_least_squares(self, group: PairGroup, method: LeastSquares) -> pd.DataFrame:
        data = group.data
        scores, component, cyclicity = method.solve(data)
        reference = self._find_reference(group, component)
        count = group.count(bool(group.options.get("counts")))
        comparisons = group.count_by_item(count)
        intervals = None
        if self.bootstrap.replicates:
            _check_resampling(group, comparisons)
            replicates = method.resample(data, self.bootstrap, count, group.clusterings)
            found = percentiles(replicates, component, data.tolerance, self.level, reference)
            # A lone comparison or cluster cannot vary.
            has_clusters = all(clusters.copies.sum() > 1 for clusters in group.clusterings)
            varies = (comparisons > 1) & has_clusters
            intervals = Intervals(*np.where(varies, found, np.nan))
        scores = reference.measure(scores)
        table = _table(group, scores, component, intervals, comparisons, data.tolerance)
        table.attrs = {"model": "plain", "cyclicity": cyclicity, "accuracy": data.tolerance}
        return table


def _describe(group: Group, intervals: Intervals) -> dict[str, Any]:
    """Return the attributes of a fitted model's table."""
    fit = group.fit
    estimates = np.vstack([fit.unknowns, intervals.unknowns])[:, fit.model.items :]
    effects = {}
    for (name, scale), values in zip(group.covariate_scales.items(), estimates.T, strict=True):
        estimate, low, high = (values / scale).tolist()
        effects[name] = {"estimate": estimate, "low": low, "high": high}
    return {
        "prior": fit.prior.strength * group.weight_unit,
        "shrink_to": _shrink_to(fit),
        "favours_regulars": fit.centre == "exposure",
        "spans_both": any(_shrink_to(rival) != _shrink_to(fit) for rival in fit.rivals),
        "effects": effects,
        "uneven_noise": fit.model is not group.model,
        "accuracy": 100 * group.tolerance,
    }


def _shrink_to(fit: Fit) -> str:
    return "mean" if fit.centre == "exposure" else fit.centre


def _check_resampling(group: PairGroup, comparisons: np.ndarray) -> None:
    weight = group.data.pairs.weight
    is_whole = not (weight % 1).any()
    counts = group.options.get("counts")
    if counts and not is_whole:
        raise InputError("with counts, every weight must be a whole number")
    if is_whole and weight.max() > 1 and not (counts or group.clusterings):
        log.warning(
            "Each row was resampled as one comparison. If the weights count separate ones, set "
            "counts."
        )
    few = np.count_nonzero(comparisons < FEW_COMPARISONS)
    if few:
        log.warning(
            f"Items with under {FEW_COMPARISONS} comparisons, whose intervals are too narrow: "
            f"{few:,} of {len(comparisons):,}."
        )


def _table(
    group: Group,
    scores: np.ndarray,
    component: np.ndarray,
    intervals: Intervals | None,
    comparisons: np.ndarray,
    tolerance: float,
) -> pd.DataFrame:
    """Sort the items by rank, and put those with no score last."""
    by_name = group.by_name
    order, ranks = rank_scores(scores[by_name], 2 * tolerance, component[by_name])
    rows = by_name[order]
    columns = {"score": scores[rows], "rank": ranks[order], "component": component[rows]}
    if intervals:
        columns["score_low"], columns["score_high"] = intervals.unknowns[:, rows]
        columns["rank_low"], columns["rank_high"] = map(_whole_numbers, intervals.ranks[:, rows])
    is_whole = not (comparisons % 1).any() and comparisons.max() < 2**62
    columns["comparisons"] = comparisons[rows].astype(np.int64 if is_whole else float)
    table = pd.DataFrame(columns)
    items = group.items[rows]
    if len(group.unrated):
        items = items.append(group.unrated)
        table = table.astype(dict.fromkeys(table.select_dtypes("integer"), "Int64"))
        table = table.reindex(range(len(items))).fillna({"comparisons": 0})
    table.insert(0, "item", items)
    return table


def _whole_numbers(values: np.ndarray) -> pd.arrays.IntegerArray:
    return pd.arrays.IntegerArray(np.nan_to_num(values).astype(np.int64), np.isnan(values))


def _rescale(table: pd.DataFrame, factor: float, origin: float) -> None:
    """Change the unit of the scores and effects, in place."""
    columns = ["score", "score_low", "score_high"]
    table[columns] = origin + factor * table[columns]
    for effect in table.attrs["effects"].values():
        effect |= {name: float(factor * value) for name, value in effect.items()}
    table.attrs["accuracy"] *= factor
