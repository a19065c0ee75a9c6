"""The matrix of wins that Young's rules work on."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from hodgerank.errors import InputError
from hodgerank.io.pairs import Pairs, sorting_order

MAX_ITEMS = 2_000
"""The most items for which a dense matrix is built."""
MAX_TOTAL = 1e100
ROUNDING = 1e-12
"""Sums of weights that differ by less than this share of them are equal: 0.1 + 0.2 ties with 0.3."""

Ballot = Sequence[Hashable | Set[Hashable] | list[Hashable]]


def check_size(size: int, what: str, limit: int = MAX_ITEMS) -> None:
    if size > limit:
        raise InputError(f"{what} takes at most {limit:,} items, not {size:,}; borda and rank take any number of pairs")


@dataclass(frozen=True)
class Tally:
    """How often each item beat each other item."""

    items: pd.Index
    """The labels, sorted."""
    wins: sparse.csr_array
    """`wins[i, j]` counts the times that i beat j."""
    log_odds: bool = False
    """Whether each win counts `ln(p / (1 - p))` for the reliability `p` of its source (Young's 10 and 11)."""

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
            matrix: Shape (n, n): how often each row's item beat each column's. The diagonal is ignored.

        >>> Tally.from_matrix(pd.DataFrame([[0, 7], [4, 0]], index=["A", "B"], columns=["A", "B"])).total
        11.0
        """
        matrix = pd.DataFrame(matrix)
        labels = matrix.index
        if matrix.empty or not (labels.is_unique and matrix.columns.is_unique) or set(labels) != set(matrix.columns):
            raise InputError("a matrix needs the same items, once each, as its rows and as its columns")
        items = labels[sorting_order(labels)]
        try:
            wins = matrix.loc[items, items].to_numpy(np.float64, copy=True)
        except (TypeError, ValueError) as error:
            raise InputError(f"a matrix holds only numbers: {error}") from None
        np.fill_diagonal(wins, 0)
        for i, j in np.argwhere(~np.isfinite(wins) | (wins < 0))[:1]:
            raise InputError(f"row {items[i]}, column {items[j]}: {wins[i, j]} is not a count of wins")
        return cls(items.rename("item"), sparse.csr_array(wins))

    @classmethod
    def from_ballots(cls, ballots: Iterable[Ballot], counts: Iterable[float] | None = None) -> "Tally":
        """Build a tally from rankings. A tied or unranked pair counts for nothing.

        Args:
            ballots: Lists of items, best first, with tied items in a set or list.
            counts: How many voters cast each ballot. The default is one each.

        >>> Tally.from_ballots([["A", {"B", "C"}], ["C", "A"]], counts=[2, 1]).to_frame().to_numpy()
        array([[0., 2., 2.],
               [0., 0., 0.],
               [1., 0., 0.]])
        """
        tiers = [_tiers(ballot, f"ballot {index}") for index, ballot in enumerate(ballots, 1)]
        labels = list({item for ballot in tiers for tier in ballot for item in tier})
        check_size(len(labels), "a set of ballots")
        number = {label: index for index, label in enumerate(labels)}
        wins = np.zeros((len(labels),) * 2)
        weights = [1.0] * len(tiers) if counts is None else list(counts)
        if not labels or len(weights) != len(tiers) or not all(0 <= weight < np.inf for weight in weights):
            raise InputError("give at least one ballot, and for each a finite count of zero or more")
        for index, (ballot, count) in enumerate(zip(tiers, weights, strict=True), 1):
            add_ballot(wins, [[number[item] for item in tier] for tier in ballot], count, f"ballot {index}")
        return cls.from_matrix(pd.DataFrame(wins, index=labels, columns=labels))

    @property
    def total(self) -> float:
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
        """Return Young's τ: the wins of items over later ones. `order` indexes `items`, best first."""
        return _forward_sum(self.wins, order)

    def reversed_majorities(self, order: np.ndarray) -> float:
        """Return the total size of the majorities that `order` reverses."""
        return _forward_sum(self._majorities(), order[::-1])

    def margins(self, rule: str, limit: int = MAX_ITEMS) -> np.ndarray:
        """Return wins less losses, of shape (n, n), or raise if `rule` cannot take that many items."""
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


def _tiers(ballot: Ballot, where: str) -> list[set[Hashable]]:
    """Return a ballot's groups of tied items. Refuse text, sets and mappings, which iterate but are not rankings."""
    if isinstance(ballot, str | Set | Mapping) or not isinstance(ballot, Iterable):
        raise InputError(f"{where} must be a list of items, best first, not {ballot!r:.60}")
    tiers = [set(tier) if isinstance(tier, Set | list) else {tier} for tier in ballot]
    if any(pd.isna(item) for tier in tiers for item in tier):
        raise InputError(f"{where} has a missing item: leave unranked places out")
    return tiers


def add_ballot(wins: np.ndarray, tiers: list[list[int]], count: float, where: str) -> None:
    ranked = [item for tier in tiers for item in tier]
    if len(set(ranked)) < len(ranked):
        raise InputError(f"{where} ranks an item twice")
    level = np.array([level for level, tier in enumerate(tiers) for _ in tier])
    items = np.array(ranked, np.intp)
    wins[items[:, None], items] += count * (level[:, None] < level)
