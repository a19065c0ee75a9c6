"""Borda's rule (Young's equation 4): the likeliest single best item."""

from dataclasses import dataclass
from typing import Any, Unpack

from hodgerank.pairwise.consensus.result import Consensus, apply_rule, result_fields
from hodgerank.pairwise.consensus.sources import Source, read_tally
from hodgerank.pairwise.consensus.tally import Tally
from hodgerank.pairwise.readers.sources import SourceOptions
from hodgerank.ties import rank_scores


@dataclass(frozen=True)
class BordaResult(Consensus):
    """The result of `borda`.

    Its `table` also has `score`, `wins` and `losses`. Items with equal scores share a rank.
    """

    winners: list[Any]
    """All the items that tie for first."""
    balanced: bool
    """Whether every pair was compared equally often.

    If not, the winner need not be the likeliest best.
    """


def borda(source: Source, **options: Unpack[SourceOptions]) -> BordaResult:
    """Rank by wins less losses.

    Args:
        source: Pairs, ballots or scores, as a DataFrame, a path or a `Tally`.
        **options: How to read `source`, as for `read_tally`.

    Returns:
        The ranking with its scores, and the winners.

    >>> import pandas as pd
    >>> votes = pd.DataFrame({"winner": [*"ABBCAC"], "loser": [*"BACBCA"]})
    >>> votes["weight"] = [7, 4, 10, 1, 6, 5]
    >>> borda(votes).table
      item  rank  score  wins  losses
    0    B     1    6.0  14.0     8.0
    1    A     2    4.0  13.0     9.0
    2    C     3  -10.0   6.0    16.0
    """
    return apply_rule(_borda, read_tally(source, **options))


def _borda(tally: Tally) -> BordaResult:
    wins, losses = tally.wins.sum(axis=1), tally.wins.sum(axis=0)
    order, ranks = rank_scores(wins - losses, tally.rounding * (wins + losses))
    fields = result_fields(tally, order, ranks=ranks, score=wins - losses, wins=wins, losses=losses)
    return BordaResult(*fields, winners=tally.items[ranks == 1].tolist(), balanced=tally.balanced)
