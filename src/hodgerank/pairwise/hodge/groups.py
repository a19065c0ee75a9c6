"""Read pairs or ballots, split them into groups, and compute a table for each."""

import logging
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.errors import HodgerankError, InputError
from hodgerank.pairwise.hodge.checks import check_needs
from hodgerank.pairwise.hodge.comparisons import check_decay, weigh
from hodgerank.pairwise.hodge.fitted import Group, ModelOptions, TooFewResults
from hodgerank.pairwise.hodge.model.banded import narrow_order
from hodgerank.pairwise.hodge.model.design import group_rows
from hodgerank.pairwise.hodge.model.fitting import Clusters
from hodgerank.pairwise.hodge.model.links import LINKS
from hodgerank.pairwise.hodge.model.priors import PRIORS
from hodgerank.pairwise.readers.ballots import (
    Ballots,
    SourceOptions,
    read_pairs_or_ballots,
    under_either_reading,
)
from hodgerank.pairwise.readers.pairs import Context, Pairs, PairsSource, read_pairs, with_items

log = logging.getLogger(__name__)


def context_of(options: ModelOptions) -> Context:
    covariate, home = options.get("covariate") or (), bool(options.get("home"))
    covariates = [covariate] if isinstance(covariate, str) else covariate
    return Context(
        covariates, home, options.get("neutral"), options.get("cluster"), options.get("by")
    )


def for_each_group(
    source: PairsSource,
    options: ModelOptions,
    compute: Callable[[Group], pd.DataFrame],
    difference: Callable[[pd.DataFrame, pd.DataFrame], str | None] = lambda *_: (
        "the figures differ"
    ),
) -> pd.DataFrame:
    """Read a source, and join the tables that `compute` gives for its groups, as `rank` describes under `by`.

    `difference` describes how two tables differ, for ballots that can be read in two ways.
    """
    _check(options)
    reading: Any = {name: value for name, value in options.items() if name not in _MODEL_KEYS}
    context, dated = context_of(options), options.get("decay_days") is not None
    found = read_pairs_or_ballots(
        source, partial(read_pairs, with_dates=dated, context=context), **reading
    )
    if isinstance(found, Ballots):
        if given := [name for name in (*Context._fields, "decay_days") if options.get(name)]:
            raise InputError(
                f"{given[0]} has no effect on ballots, whose intervals are always clustered by voter"
            )
        return under_either_reading(
            found, lambda ballots: compute(_of_ballots(ballots, options)), difference
        )
    only_signs = found.votes or bool(((np.abs(found.margin) == 1) | (found.margin == 0)).all())
    if context.cluster is not None and len(found.labels["cluster"].unique()) < 2:
        raise InputError(f"cluster needs at least two different values of {context.cluster}")
    if context.by is None:
        return compute(_group(found, options, only_signs))
    if only_signs and not options.get(
        "model"
    ):  # a small group may fit exactly, but must keep the others' scale
        found = replace(found, votes=True)
    return _by_group(
        found, context.by, lambda pairs, label: compute(_group(pairs, options, only_signs, label))
    )


def _by_group(
    found: Pairs, by: str, compute: Callable[[Pairs, Hashable], pd.DataFrame]
) -> pd.DataFrame:
    tables, left_out = {}, []
    for label, rows in (
        pd.Series(found.a).groupby(found.labels["by"], observed=True).indices.items()
    ):
        part = found.take(rows)
        present, (a, b) = np.unique([part.a, part.b], return_inverse=True)
        part = replace(part, items=found.items[present], a=a.astype(np.int32), b=b.astype(np.int32))
        try:
            tables[label] = compute(part, label)
        except TooFewResults as error:
            left_out.append((label, error))
        except HodgerankError as error:
            raise type(error)(f"{by} {label}: {error}") from None
    if left_out:
        label, reason = left_out[0]
        if not tables:
            raise InputError(f"{by} {label}: {reason}")
        log.warning(f"{by} {label} is left out (such groups: {len(left_out):,}): {reason}.")
    if by in next(iter(tables.values())):
        raise InputError(f"the result has its own column {by}: rename the column given as by")
    table = pd.concat(tables, names=[by]).reset_index(level=0).reset_index(drop=True)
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
        raise InputError(
            "home must be True or False. Give the column that marks neutral grounds as neutral"
        )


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
    return Group(
        weigh(pairs, options.get("decay_days")),
        options,
        clusters,
        label,
        unrated,
        only_signs,
        by_name,
    )


def _of_ballots(ballots: Ballots, options: ModelOptions) -> Group:
    pairs, ballot = ballots.to_pairs()
    cluster, row = group_rows(ballot)
    return replace(
        _group(pairs, options, True),
        clusters=Clusters(cluster, np.maximum(ballots.counts[ballot[row]], 1)),
    )
