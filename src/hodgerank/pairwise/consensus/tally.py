"""The matrix of wins that Young's rules work on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from hodgerank.errors import InputError
from hodgerank.pairwise.readers.ballots import Ballot, Ballots, Unranked
from hodgerank.pairwise.readers.labels import sorting_order
from hodgerank.pairwise.readers.pairs import Pairs

MAX_ITEMS = 2_000
"""The most items for which a dense matrix is built."""
MAX_TOTAL = 1e100
ROUNDING = 1e-12
"""Sums of weights that differ by less than this share of them are equal: 0.1 + 0.2 ties with 0.3.
"""


def check_size(size: int, what: str, limit: int = MAX_ITEMS) -> None:
    if size > limit:
        raise InputError(
            f"{what} takes at most {limit:,} items, not {size:,}; borda and rank take any number "
            "of pairs"
        )


@dataclass(frozen=True)
class Tally:
    """How often each item beat each other item."""

    items: pd.Index
    """The labels, sorted."""
    wins: sparse.csr_array
    """`wins[i, j]` counts the times that i beat j."""
    log_odds: bool = False
    """Whether each win counts `ln(p / (1 - p))` for the reliability `p` of its source (Young's 10
    and 11).
    """
    ballots: Ballots | None = None
    """The ballots that the wins were counted from, if any."""

    def __post_init__(self) -> None:
        if not self.wins.max() <= MAX_TOTAL:
            raise InputError(f"a pair's weights add up to more than {MAX_TOTAL:g}: scale them down")

    @classmethod
    def from_pairs(cls, pairs: Pairs) -> "Tally":
        """Count each win by its weight, whatever its margin. A draw counts for nothing."""
        counts = np.where(pairs.margin == 0, 0.0, pairs.weight)
        if pairs.reliability is not None:
            counts *= np.log(pairs.reliability / (1 - pairs.reliability))
        won = pairs.margin > 0
        places = np.where(won, pairs.a, pairs.b), np.where(won, pairs.b, pairs.a)
        wins = sparse.csr_array((counts, places), shape=(len(pairs.items),) * 2)
        return cls(pairs.items, wins, log_odds=pairs.reliability is not None)

    @classmethod
    def from_matrix(cls, matrix: pd.DataFrame | np.ndarray) -> "Tally":
        """Build a tally from a matrix of wins.

        Args:
            matrix: Shape (n, n): how often each row's item beat each column's. The diagonal is
                ignored.

        >>> wins = pd.DataFrame([[0, 7], [4, 0]], index=["A", "B"], columns=["A", "B"])
        >>> Tally.from_matrix(wins).total
        11.0
        """
        matrix = pd.DataFrame(matrix)
        labels = matrix.index
        has_repeats = not (labels.is_unique and matrix.columns.is_unique)
        if matrix.empty or has_repeats or set(labels) != set(matrix.columns):
            raise InputError(
                "a matrix needs the same items, once each, as its rows and as its columns"
            )
        items = labels[sorting_order(labels)]
        try:
            wins = matrix.loc[items, items].to_numpy(np.float64, copy=True)
        except (TypeError, ValueError) as error:
            raise InputError(f"a matrix holds only numbers: {error}") from None
        np.fill_diagonal(wins, 0)
        is_bad = ~np.isfinite(wins) | (wins < 0)
        if is_bad.any():
            i, j = np.argwhere(is_bad)[0]
            raise InputError(
                f"row {items[i]}, column {items[j]}: {wins[i, j]} is not a count of wins"
            )
        return cls(items.rename("item"), sparse.csr_array(wins))

    @classmethod
    def from_ballots(
        cls,
        ballots: Ballots | Iterable[Ballot],
        counts: Iterable[float] | None = None,
        unranked: Unranked | None = None,
    ) -> "Tally":
        """Build a tally from rankings. A tied pair counts for nothing.

        Args:
            ballots: Lists of items, best first, with tied items in a set or list.
            counts: How many voters cast each ballot. The default is one each.
            unranked: Whether an item that a ballot leaves out comes `last` or is `unseen`. If it is
                not given, `wins` holds the counts for `unseen`, and a rule raises if its ranking
                depends on the choice.

        >>> ballots = [["A", {"B", "C"}], ["C", "A"]]
        >>> Tally.from_ballots(ballots, counts=[2, 1], unranked="last").to_frame().to_numpy()
        array([[0., 3., 2.],
               [0., 0., 0.],
               [1., 1., 0.]])
        """
        ballots = ballots if isinstance(ballots, Ballots) else Ballots.from_lists(ballots, counts)
        ballots = replace(ballots, unranked=unranked or ballots.unranked)
        return cls(ballots.items, sparse.csr_array(ballots.wins()), ballots=ballots)

    @property
    def undecided(self) -> bool:
        """Whether its ballots leave items out, and the user has not said what that means."""
        return self.ballots is not None and self.ballots.undecided

    @property
    def total(self) -> float:
        """The sum of all wins."""
        return float(self.wins.sum())

    @property
    def rounding(self) -> float:
        """The relative rounding error of a sum of wins, which is zero for whole numbers."""
        return ROUNDING if (self.wins.data % 1).any() else 0.0

    @property
    def balanced(self) -> bool:
        """Whether every pair was compared equally often, as Young assumes."""
        counts = (self.wins + self.wins.T).data
        complete = np.count_nonzero(counts) == len(self.items) * (len(self.items) - 1)
        return not counts.any() or bool(complete and np.ptp(counts) <= self.rounding * counts.max())

    def agreements(self, order: np.ndarray) -> float:
        """Return Young's τ: the wins of items over later ones.

        `order` indexes `items`, best first.
        """
        return _forward_sum(self.wins, order)

    def reversed_majorities(self, order: np.ndarray) -> float:
        """Return the total size of the majorities that `order` reverses."""
        return _forward_sum(self._majorities(), order[::-1])

    def margins(self, rule: str, limit: int = MAX_ITEMS) -> np.ndarray:
        """Return wins less losses, of shape (n, n), or raise if `rule` takes fewer items."""
        check_size(len(self.items), rule, limit)
        majorities = self._majorities().toarray()
        return majorities - majorities.T

    def _majorities(self) -> sparse.csr_array:
        lead = self.wins - self.wins.T
        return lead.multiply(lead > self.rounding * self.wins)

    def to_frame(self) -> pd.DataFrame:
        """Return the wins of each row's item over each column's."""
        return pd.DataFrame(self.wins.toarray(), index=self.items, columns=self.items)


def _forward_sum(counts: sparse.csr_array, order: np.ndarray) -> float:
    place, entries = np.argsort(order), counts.tocoo()
    return float(entries.data[place[entries.row] < place[entries.col]].sum())
