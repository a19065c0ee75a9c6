"""Read pairs or ballots, split them into groups, and fit the model to each."""

import logging
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from hodgerank.errors import HodgerankError, InputError
from hodgerank.hodge.comparisons import Comparisons, check_decay, check_needs, weigh
from hodgerank.hodge.model.banded import narrow_order
from hodgerank.hodge.model.design import Design
from hodgerank.hodge.model.fitting import Clusters, Fit, Model, fit_model, mismatch_factors
from hodgerank.hodge.model.links import LINEAR, LINKS
from hodgerank.hodge.model.priors import PRIORS
from hodgerank.io.ballots import Ballots, SourceOptions, read_pairs_or_ballots, under_either_reading
from hodgerank.io.pairs import Context, Pairs, PairsSource, read_pairs, with_items

log = logging.getLogger(__name__)

MOST_VOTES = 1e12  # in one row


class TooFewResults(InputError):
    """The results leave no noise to fit a model to."""


class ModelOptions(SourceOptions, total=False):
    """How to read and model comparisons. `rank` describes each option."""

    model: Literal["logit", "probit", "linear"] | None
    prior: float | None
    shrink_to: Literal["mean", "opponents", "both"] | None
    decay_days: float | None
    counts: bool
    covariate: str | Sequence[str | tuple[str, str]] | None
    home: bool
    neutral: str | None
    cluster: str | None
    by: str | None


@dataclass(frozen=True)
class Group:
    """The comparisons of one value of `by`, or all of them. Every item is in some row."""

    data: Comparisons
    options: ModelOptions
    clusters: Clusters | None
    label: Hashable
    unrated: pd.Index
    """The items whose rows all weigh nothing."""
    only_signs: bool
    """Whether every margin in the source is 1, 0 or -1."""
    by_name: np.ndarray
    """The order that sorts the items. Those of a long, thin graph are numbered along it, and not by name."""

    @cached_property
    def _margin_model(self) -> Model:
        pairs, count = self.data.pairs, self.count(bool(self.options.get("counts")) or self.data.pairs.votes)
        return self._model("linear", pairs.margin, self.data.weight * (self.data.unit / self.weight_unit(count)), count)

    @cached_property
    def exact_scores(self) -> np.ndarray | None:
        """The scores of a linear model with no noise, which needs no prior; or None."""
        if self.options.get("prior") or (self.options.get("model") or self.data.pairs.votes) not in (False, "linear"):
            return None
        return self._margin_model.design.exact_scores(self.data.tolerance)

    @cached_property
    def model_name(self) -> str:
        is_votes = self.only_signs and (self.options.get("model") or self.exact_scores is None)
        return self.options.get("model") or ("logit" if is_votes else "linear")

    @cached_property
    def model(self) -> Model:
        if self.model_name == "linear":
            return self._margin_model
        pairs = self.data.pairs
        if pairs.weight.max() > MOST_VOTES:
            raise InputError(f"a weight counts votes, so it can be at most {MOST_VOTES:g}, not {pairs.weight.max():g}")
        if pairs.weight.max() < 1:
            log.warning("A weight counts votes, and every row has less than one. If they are shares, scale them up.")
        weight = pairs.weight if pairs.date is None else pairs.weight * self.data.decay
        return self._model(self.model_name, np.sign(pairs.margin) / 2, weight, pairs.weight)

    @cached_property
    def fit(self) -> Fit:
        if self.exact_scores is not None:
            raise TooFewResults("a ranking explains these margins exactly, so they show no noise to judge by")
        model, prior = self.model, self.options.get("prior")
        if model.link is LINEAR and len(model.count) <= len(model.design.scale):
            raise TooFewResults("there must be more margins than covariates")
        if (
            prior == 0
            and model.link is not LINEAR
            and model.design.strong_components().max() >= len(model.design.sizes)
        ):
            raise InputError("some items won or lost every vote against the rest, so prior must be above 0")
        strength = prior and prior / self.weight_unit(model.count)
        solve = partial(fit_model, strength=strength, shrink_to=self.options.get("shrink_to"), tolerance=self.tolerance)
        fit = solve(model)
        if (
            model.link is LINEAR
            and not self.only_signs
            and prior is None
            and (factors := mismatch_factors(fit)) is not None
        ):
            fit = solve(replace(model, design=replace(model.design, row_weight=model.design.row_weight * factors)))
        return fit

    @property
    def tolerance(self) -> float:
        """The solver's goal for the error in a score."""
        return self.data.tolerance if self.model_name == "linear" else 1e-8

    def count(self, counts: bool) -> np.ndarray:
        """Return how many comparisons each row stands for, given whether the weights are counts."""
        return self.data.pairs.weight if counts else np.broadcast_to(1.0, len(self.data.pairs.a))

    def weight_unit(self, count: np.ndarray) -> float:
        """Return the mean weight of one comparison."""
        return float(self.data.pairs.weight.mean() / count.mean())

    def _model(self, name: str, result: np.ndarray, weight: np.ndarray, count: np.ndarray) -> Model:
        pairs = self.data.pairs
        design = Design.merge(len(pairs.items), pairs.a, pairs.b, result, weight, covariate_matrix(pairs))
        return Model(design, LINKS[name], count, self.data.decay, self.clusters)


def covariate_matrix(pairs: Pairs) -> np.ndarray:
    """Return the covariates with shape (rows, covariates)."""
    return np.column_stack([np.empty((len(pairs.a), 0)), *pairs.covariates.values()])


def context_of(options: ModelOptions) -> Context:
    covariate = options.get("covariate") or ()
    covariates = [covariate] if isinstance(covariate, str) else covariate
    return Context(
        covariates, bool(options.get("home")), options.get("neutral"), options.get("cluster"), options.get("by")
    )


def for_each_group(
    source: PairsSource,
    options: ModelOptions,
    compute: Callable[[Group], pd.DataFrame],
    difference: Callable[[pd.DataFrame, pd.DataFrame], str | None] = lambda *_: "the figures differ",
) -> pd.DataFrame:
    """Read a source, and compute a table for each group.

    Args:
        source: Pairs or ballots.
        options: How to read and model them.
        compute: Gives one group's table.
        difference: Describes how two tables differ, for ballots that can be read in two ways.

    Returns:
        The tables one after another. With `by`, the first column names the group, and `attrs["groups"]` holds the
        `attrs` of each.
    """
    _check(options)
    reading: Any = {name: value for name, value in options.items() if name not in _MODEL_KEYS}
    context, dated = context_of(options), options.get("decay_days") is not None
    found = read_pairs_or_ballots(source, partial(read_pairs, with_dates=dated, context=context), **reading)
    if isinstance(found, Ballots):
        if given := [name for name in (*Context._fields, "decay_days") if options.get(name)]:
            raise InputError(f"{given[0]} has no effect on ballots, whose intervals are always clustered by voter")
        return under_either_reading(found, lambda ballots: compute(_of_ballots(ballots, options)), difference)
    only_signs = found.votes or bool(((np.abs(found.margin) == 1) | (found.margin == 0)).all())
    if context.cluster is not None and len(found.labels["cluster"].unique()) < 2:
        raise InputError(f"cluster needs at least two different values of {context.cluster}")
    if context.by is None:
        return compute(_group(found, options, only_signs))
    if only_signs and not options.get("model"):  # a small group may fit exactly, but must keep the others' scale
        found = replace(found, votes=True)
    tables, left_out = {}, []
    for label, rows in pd.Series(found.a).groupby(found.labels["by"], observed=True).indices.items():
        try:
            tables[label] = compute(
                replace(_group(found.take(rows), options, only_signs, label), unrated=found.items[:0])
            )
        except TooFewResults as error:
            left_out.append((label, error))
        except HodgerankError as error:
            raise type(error)(f"{context.by} {label}: {error}") from None
    for label, reason in left_out[:1]:
        if not tables:
            raise InputError(f"{context.by} {label}: {reason}")
        log.warning(f"{context.by} {label} is left out (such groups: {len(left_out):,}): {reason}.")
    if context.by in next(iter(tables.values())):
        raise InputError(f"the result has its own column {context.by}: rename the column given as by")
    table = pd.concat(tables, names=[context.by]).reset_index(level=0).reset_index(drop=True)
    table.attrs = {"groups": {label: each.attrs for label, each in tables.items()}}
    return table


_MODEL_KEYS = ModelOptions.__annotations__.keys() - SourceOptions.__annotations__.keys()


def _check(options: ModelOptions) -> None:
    check_decay(options.get("decay_days"), options.get("date"))
    check_needs("home", options.get("home"), neutral=options.get("neutral"))
    for name, choices in ("model", LINKS), ("shrink_to", PRIORS):
        if options.get(name) not in (None, *choices):
            raise InputError(f"{name} must be one of {', '.join(choices)}, not {options.get(name)}")
    if (prior := options.get("prior")) is not None and not 0 <= prior < np.inf:
        raise InputError(f"prior must be a number, zero or more, not {prior}")
    check_needs("a prior above 0", prior != 0, shrink_to=options.get("shrink_to"))
    if not isinstance(options.get("home", False), bool):
        raise InputError("home must be True or False. Give the column that marks neutral grounds as neutral")


def _group(pairs: Pairs, options: ModelOptions, only_signs: bool, label: Hashable = None) -> Group:
    rated = np.zeros(len(pairs.items), bool)
    rated[pairs.a] = rated[pairs.b] = True
    clusters = None
    if (labels := pairs.labels.get("cluster")) is not None:
        pairs.labels["cluster"] = labels = labels.remove_unused_categories()
        clusters = Clusters(labels.codes.astype(np.int32), np.ones(len(labels.categories)))
    unrated, pairs = pairs.items[~rated], with_items(pairs, rated)
    by_name = np.arange(len(pairs.items), dtype=np.int32)
    if (order := narrow_order(len(pairs.items), pairs.a, pairs.b)) is not None:
        by_name[order] = by_name.copy()
        pairs = replace(pairs, items=pairs.items[order], a=by_name[pairs.a], b=by_name[pairs.b])
    return Group(weigh(pairs, options.get("decay_days")), options, clusters, label, unrated, only_signs, by_name)


def _of_ballots(ballots: Ballots, options: ModelOptions) -> Group:
    pairs, ballot = ballots.to_pairs()
    cast, ballot = np.unique(ballot, return_inverse=True)
    counts = ballots.counts[cast]
    return replace(_group(pairs, options, True), clusters=Clusters(ballot, np.maximum(counts, 1)))
