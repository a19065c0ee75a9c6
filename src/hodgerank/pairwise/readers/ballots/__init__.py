"""Read ranked ballots: PrefLib files, survey exports and tables of scores."""

from hodgerank.pairwise.readers.ballots.rankings import (
    Ballot,
    Ballots,
    Unranked,
    rank_difference,
    under_either_reading,
)
from hodgerank.pairwise.readers.ballots.reading import BallotOptions, read_pairs_or_ballots

__all__ = [
    "Ballot",
    "BallotOptions",
    "Ballots",
    "Unranked",
    "rank_difference",
    "read_pairs_or_ballots",
    "under_either_reading",
]
