"""Condorcet's own heuristic for the likeliest ranking, as Young reads it in his section 3."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from hodgerank.pairwise.consensus.graphs import components_in_order, strong_components
from hodgerank.pairwise.consensus.result import Consensus, apply_rule, result_fields
from hodgerank.pairwise.consensus.sources import Source, read_tally
from hodgerank.pairwise.consensus.tally import Tally
from hodgerank.pairwise.readers.sources import SourceOptions


@dataclass(frozen=True)
class CondorcetResult(Consensus):
    """The result of `condorcet`.

    Its `table` also has `majorities`: the number of items that each has a majority over, before any
    reversal.
    """

    reversals: list[tuple[Any, Any]]
    """The majorities reversed, as winner and loser, in turn."""
    looped: bool
    """Whether the heuristic came back to an earlier state.

    The ranking is then by majorities won.
    """


def condorcet(source: Source, **options: Unpack[SourceOptions]) -> CondorcetResult:
    """Reverse the smallest majority that lies on a cycle, until none is left.

    This is not always optimal.

    Of equal majorities, the one whose pair of names sorts first is reversed.

    Args:
        source: Pairs, ballots or scores, as a DataFrame, a path or a `Tally`.
        **options: How to read `source`, as for `read_tally`.

    Returns:
        The ranking and the reversals that led to it.

    >>> import pandas as pd
    >>> votes = pd.DataFrame({"winner": [*"ABC"], "loser": [*"BCA"], "weight": [1, 3, 2]})
    >>> result = condorcet(votes)
    >>> result.ranking, result.reversals
    (['B', 'C', 'A'], [('A', 'B')])
    """
    return apply_rule(_condorcet, read_tally(source, **options))


def _condorcet(tally: Tally) -> CondorcetResult:
    margins = tally.margins("Condorcet's heuristic")
    beats = margins > 0
    majorities = beats.sum(axis=1)
    reversals, looped = _reverse_cycles(beats, np.abs(margins), tally.rounding * tally.wins.max())
    if looped:
        order = np.argsort(-majorities, kind="stable")
    else:
        order = np.concatenate(components_in_order(beats))

    names = tally.items.tolist()
    named = [(names[winner], names[loser]) for winner, loser in reversals]
    fields = result_fields(tally, order, majorities=majorities)
    return CondorcetResult(*fields, reversals=named, looped=looped)


def _reverse_cycles(
    beats: np.ndarray, sizes: np.ndarray, error: float
) -> tuple[list[tuple[int, int]], bool]:
    """Reverse majorities in `beats`, in place. Return the reversals and whether they loop.

    No reversal puts a new pair on a cycle. So a reversed pair that is still on one is still the
    smallest, and would be reversed back: that is the only way to revisit a state.
    """
    reversals: list[tuple[int, int]] = []
    while True:
        labels = strong_components(beats)
        if reversals and labels[reversals[-1][0]] == labels[reversals[-1][1]]:
            return reversals, True
        candidates = np.where((sizes > 0) & (labels[:, None] == labels), sizes, np.inf)
        smallest = candidates.min()
        if smallest == np.inf:
            return reversals, False
        i, j = divmod(int((candidates <= smallest + error).argmax()), len(beats))
        reversals.append((i, j) if beats[i, j] else (j, i))
        beats[i, j], beats[j, i] = beats[j, i], beats[i, j]
