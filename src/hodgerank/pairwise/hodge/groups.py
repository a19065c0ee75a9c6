"""Read a source, split it into groups, and compute a table for each."""

import logging
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.errors import HodgerankError, InputError
from hodgerank.pairwise.hodge.checks import check_needs
from hodgerank.pairwise.hodge.comparisons import check_decay, voters_decay
from hodgerank.pairwise.hodge.fitted import Group, ModelOptions, TooFewResults
from hodgerank.pairwise.hodge.model.links import LINKS
from hodgerank.pairwise.hodge.model.selection import CENTRES
from hodgerank.pairwise.hodge.pair_group import PairGroup
from hodgerank.pairwise.hodge.panel_groups import RankingGroup, RatingGroup
from hodgerank.pairwise.readers.ballots import Ballots, under_either_reading
from hodgerank.pairwise.readers.context import CLUSTER_ROLES, Context
from hodgerank.pairwise.readers.entries import Entries
from hodgerank.pairwise.readers.pairs import Pairs, PairsSource
from hodgerank.pairwise.readers.sources import SourceOptions, read_source

log = logging.getLogger(__name__)

Compute = Callable[[Group], pd.DataFrame]
Difference = Callable[[pd.DataFrame, pd.DataFrame], str | None]

_MODEL_KEYS = ModelOptions.__annotations__.keys() - SourceOptions.__annotations__.keys()


def context_of(options: ModelOptions) -> Context:
    return Context(
        covariate=_listed(options.get("covariate")),
        relative=bool(options.get("relative")),
        home=bool(options.get("home")),
        neutral=options.get("neutral"),
        cluster=_listed(options.get("cluster")),
        by=options.get("by"),
    )


def _listed(given: Any) -> tuple[Any, ...]:
    """Return an option that may be given once or several times as a tuple."""
    if given is None:
        return ()
    return tuple(given) if isinstance(given, list | tuple) else (given,)


def for_each_group(
    source: PairsSource,
    options: ModelOptions,
    compute: Compute,
    difference: Difference = lambda last, unseen: "the figures differ",
    as_pairs: bool = False,
) -> pd.DataFrame:
    """Read a source, and join the tables that `compute` gives for its groups.

    Args:
        source: A DataFrame or a file.
        options: As for `rank`.
        compute: Gives one group's table.
        difference: Says how two tables differ, for ballots that can be read in two ways.
        as_pairs: Whether to turn rankings and ratings into pairs.
    """
    context = context_of(options)
    _check(options, context)
    reading: Any = {name: value for name, value in options.items() if name not in _MODEL_KEYS}
    with_dates = options.get("decay_days") is not None
    found = read_source(source, reading, with_dates=with_dates, context=context)
    if isinstance(found, Ballots):
        decay = np.ones(len(found.counts))

        def for_reading(ballots: Ballots) -> pd.DataFrame:
            return compute(_of_ballots(ballots, decay, options, as_pairs))

        return under_either_reading(found, for_reading, difference)

    make: Any
    if isinstance(found, Entries):
        make = partial(_of_entries, options=options, as_pairs=as_pairs)
    else:
        _check_clusters(found, context)
        only_signs = found.votes or bool(np.isin(found.margin, (-1, 0, 1)).all())
        if only_signs and context.by is not None and not options.get("model"):
            # A small group may fit exactly, but must keep the scale of the others.
            found = replace(found, votes=True)
        make = partial(PairGroup, options=options, only_signs=only_signs)
    if context.by is None:
        return compute(make(found))
    return _by_group(found, context.by, make, compute)


def _of_ballots(
    ballots: Ballots, decay: np.ndarray, options: ModelOptions, as_pairs: bool
) -> Group:
    if as_pairs or options.get("model") in ("probit", "linear"):
        return PairGroup.of_ballots(ballots, decay, options)
    return RankingGroup(ballots, decay, options)


def _of_entries(entries: Entries, options: ModelOptions, as_pairs: bool) -> Group:
    decay = voters_decay(entries, options.get("decay_days"))
    if not entries.rated or options.get("model") in ("logit", "probit"):
        return _of_ballots(entries.to_ballots(), decay, options, as_pairs)
    if as_pairs:
        pairs = entries.mean_differences(decay)
        return PairGroup(pairs, options | {"decay_days": None}, only_signs=False)
    return RatingGroup(entries, decay, options)


def _split(found: Pairs | Entries) -> Iterator[tuple[Hashable, Pairs | Entries]]:
    """Yield each value of `by`, and its rows with only their own items."""
    labels = found.labels["by"] if isinstance(found, Pairs) else found.by
    column = pd.Series(labels)
    for label, rows in column.groupby(column, observed=True).indices.items():
        part = found.take(rows)
        yield label, part.with_items(part.named()) if isinstance(part, Pairs) else part


def _by_group(
    found: Pairs | Entries, by: str, make: Callable[[Any], Group], compute: Compute
) -> pd.DataFrame:
    tables = {}
    left_out = []
    for label, part in _split(found):
        try:
            group = make(part)
            group.label = label
            tables[label] = compute(group)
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


def _check(options: ModelOptions, context: Context) -> None:
    check_decay(options.get("decay_days"), options.get("date"))
    check_needs("home", context.home, neutral=context.neutral)
    has_pair = any(isinstance(given, tuple | list) for given in context.covariate)
    check_needs("a covariate of two columns", has_pair, relative=context.relative)
    for name, choices in ("model", LINKS), ("shrink_to", CENTRES):
        if options.get(name) not in (None, *choices):
            raise InputError(f"{name} must be one of {', '.join(choices)}, not {options.get(name)}")
    prior = options.get("prior")
    if prior is not None and not 0 <= prior < np.inf:
        raise InputError(f"prior must be a number, zero or more, not {prior}")
    check_needs("a prior above 0", prior != 0, shrink_to=options.get("shrink_to"))
    if not isinstance(options.get("home", False), bool):
        raise InputError(
            "home must be True or False. Give the column that marks neutral grounds as neutral"
        )
    if len(context.cluster) > len(CLUSTER_ROLES):
        raise InputError(f"cluster takes one column or two, not {len(context.cluster)}")


def _check_clusters(pairs: Pairs, context: Context) -> None:
    for role, column in zip(CLUSTER_ROLES, context.cluster, strict=False):
        if len(pairs.labels[role].unique()) < 2:
            raise InputError(f"cluster needs at least two different values of {column}")
