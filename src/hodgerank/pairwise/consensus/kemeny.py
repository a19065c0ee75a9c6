"""Kemeny's rule, which is Condorcet's (Young's equation 6): the likeliest ranking."""

import time
from collections import deque
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from hodgerank.errors import InputError
from hodgerank.pairwise.consensus.graphs import components_in_order
from hodgerank.pairwise.consensus.result import Consensus, apply_rule, result_fields
from hodgerank.pairwise.consensus.search import Search
from hodgerank.pairwise.consensus.sources import Source, read_tally
from hodgerank.pairwise.consensus.tally import Tally
from hodgerank.pairwise.readers.sources import SourceOptions
from hodgerank.progress import progress

TIME_LIMIT = 60.0


@dataclass(frozen=True)
class KemenyResult(Consensus):
    """The ranking with the most agreements that `kemeny` found."""

    unique: bool | None
    """Whether no other ranking is optimal too. None if time ran out before that was settled."""


def kemeny(
    source: Source, *, time_limit: float = TIME_LIMIT, **options: Unpack[SourceOptions]
) -> KemenyResult:
    """Find the ranking that agrees with the most comparisons, and prove it.

    Args:
        source: Pairs, ballots or scores, as a DataFrame, a path or a `Tally`.
        time_limit: Seconds after which the search stops with the best ranking found.
        **options: How to read `source`, as for `read_tally`.

    Returns:
        The ranking. If it is not proved `optimal`, `gap` says how many more agreements another
        could have.

    >>> import pandas as pd
    >>> votes = pd.DataFrame({"winner": [*"ABBCAC"], "loser": [*"BACBCA"]})
    >>> votes["weight"] = [7, 4, 10, 1, 6, 5]
    >>> result = kemeny(votes)
    >>> result.ranking, result.agreements, result.optimal, result.unique
    (['A', 'B', 'C'], 23.0, True, True)
    """
    if not time_limit >= 0:
        raise InputError(f"time_limit must be zero or more seconds, not {time_limit}")
    started = time.monotonic()
    tally = read_tally(source, **options)
    # Ballots that can be read in two ways are searched twice, and the first gets half the time.
    shares = iter([0.5, 1.0] if tally.undecided else [1.0])

    def rule(reading: Tally) -> KemenyResult:
        deadline = started + next(shares) * time_limit
        return _kemeny(reading, deadline, time_limit)

    return apply_rule(rule, tally)


def _kemeny(tally: Tally, deadline: float, time_limit: float) -> KemenyResult:
    margins = tally.margins("Kemeny's rule")

    # An optimal order sides with every majority between strong components, so each is a problem of
    # its own.
    parts = components_in_order(margins > 0)
    searches = {
        index: Search(margins[np.ix_(part, part)])
        for index, part in enumerate(parts)
        if len(part) > 1
    }
    with progress(f"Searching for the best ranking (time limit {time_limit:.0f} s)"):
        _round_robin(list(searches.values()), deadline)
    for index, search in searches.items():
        parts[index] = parts[index][search.order]
    order = np.concatenate(parts)

    gap = sum(search.gap for search in searches.values())
    has_level_neighbours = not margins[order[:-1], order[1:]].all()
    tied = has_level_neighbours or any(search.tied for search in searches.values())
    settled = gap == 0 and (tied or all(search.finished for search in searches.values()))
    if tied:
        searched, order = order, _break_ties(margins, order)
        if gap:  # breaking ties can improve an order that is not optimal
            gap = max(gap - (tally.agreements(order) - tally.agreements(searched)), 0.0)
    unique = not tied if settled else None
    return KemenyResult(*result_fields(tally, order, gap=gap), unique=unique)


def _break_ties(margins: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Keep every majority that `order` keeps, and break the remaining ties by wins less losses."""
    by_record = np.argsort(-margins.sum(axis=1), kind="stable")
    place = np.argsort(order)[by_record]
    kept = (margins > 0)[np.ix_(by_record, by_record)] & (place[:, None] < place)
    return by_record[np.concatenate(components_in_order(kept))]


def _round_robin(searches: list[Search], deadline: float) -> None:
    """Give each search a step in turn, and start none that is likely to end after the deadline."""
    queue = deque((search.steps(), 0.0, 0.0) for search in searches)
    while queue:
        steps, last, before_last = queue.popleft()
        started = time.monotonic()
        # Judge by the shorter of its last two steps, since compilation may have slowed one.
        if started + 2 * min(last, before_last) < deadline and next(steps, False):
            queue.append((steps, time.monotonic() - started, last))
