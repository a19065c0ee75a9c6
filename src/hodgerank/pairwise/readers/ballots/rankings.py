"""Ranked ballots, and the pairwise comparisons that they imply."""

import logging
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from hodgerank.errors import InputError
from hodgerank.io.tables.options import advise
from hodgerank.pairwise.readers.labels import sorting_order
from hodgerank.pairwise.readers.pairs import Pairs
from hodgerank.words import counted

log = logging.getLogger(__name__)

MAX_ITEMS = 2_000
MAX_PAIRS = 50_000_000
PAIRS_PER_CHUNK = 1 << 20
SAY_WHY = advise(
    "unranked",
    [
        "last (they lose to every ranked item, as in an election)",
        "unseen (the voter did not judge them)",
    ],
)

Unranked = Literal["last", "unseen"]
Ballot = Sequence[Hashable | Set[Hashable] | list[Hashable]]
Result = TypeVar("Result")


def check_items(size: int, origin: object) -> None:
    if size > MAX_ITEMS:
        raise InputError(
            f"{origin}: a set of ballots takes at most {MAX_ITEMS:,} items, not {size:,}"
        )


@dataclass(frozen=True)
class Ballots:
    """Rankings of some or all of the items, with ties."""

    items: pd.Index
    """The labels, sorted."""
    places: sparse.csr_array
    """Shape (ballots, items). Lower is better, and an item left out has no entry."""
    counts: np.ndarray
    """How many voters cast each ballot."""
    unranked: Unranked | None = None
    """Whether an item left out loses or is not compared. It is None if the user has not said."""

    def __post_init__(self) -> None:
        if self.unranked not in (None, "last", "unseen"):
            raise InputError(f"unranked must be last or unseen, not {self.unranked!r}")

    @classmethod
    def from_places(
        cls, labels: Sequence[Hashable], places: np.ndarray | sparse.sparray, counts: np.ndarray
    ) -> "Ballots":
        """Sort the items. `places` has a column for each label, with zero for an item left out."""
        items = pd.Index(labels, name="item", tupleize_cols=False)
        order = sorting_order(items)
        return cls(items[order], sparse.csr_array(places)[:, order], np.asarray(counts, np.float64))

    @classmethod
    def from_lists(
        cls, ballots: Iterable[Ballot], counts: Iterable[float] | None = None
    ) -> "Ballots":
        """Build from lists of items, best first, with tied items in a set or list."""
        numbers: dict[Hashable, int] = {}
        places: list[int] = []
        columns: list[int] = []
        ends = [0]
        for index, ballot in enumerate(ballots, 1):
            ranking = _places(ballot, f"ballot {index}")
            columns += [numbers.setdefault(item, len(numbers)) for item in ranking]
            places += ranking.values()
            ends.append(len(places))
        check_items(len(numbers), "ballots")
        weights = [1.0] * (len(ends) - 1) if counts is None else list(counts)
        are_counts = all(0 <= weight < np.inf for weight in weights)
        if not numbers or len(weights) != len(ends) - 1 or not are_counts:
            raise InputError(
                "give at least one ballot, and for each a finite count of zero or more"
            )
        matrix = sparse.csr_array((places, columns, ends))
        return cls.from_places(list(numbers), matrix, np.array(weights))

    @property
    def lengths(self) -> np.ndarray:
        """The number of items on each ballot."""
        return np.diff(self.places.indptr).astype(np.int64)

    @property
    def partial(self) -> float:
        """The number of voters who ranked some items but not all."""
        return float(self.counts[(self.lengths > 0) & (self.lengths < len(self.items))].sum())

    @property
    def undecided(self) -> bool:
        """Whether items are left out, and the user has not said what that means."""
        return not self.unranked and self.partial > 0

    def wins(self) -> np.ndarray:
        """Return how many voters put each row's item above each column's."""
        size = len(self.items)
        check_items(size, "the table")
        wins = np.zeros(size * size)
        for rows, items, signs in self._chunks():
            cells = items[:, :, None] * size + items[:, None, :]
            won = (signs > 0) * self.counts[rows, None, None]
            np.add.at(wins, cells.ravel(), won.ravel())
        if self.unranked != "last":
            return wins.reshape(size, size)
        ranked = (self.places > 0).astype(np.float64)
        together = (ranked.T @ (ranked * self.counts[:, None])).toarray()
        return wins.reshape(size, size) + (together.diagonal()[:, None] - together).clip(min=0)

    def design_effect(self) -> float:
        """Return how much more the net wins vary on shuffled ballots than in separate votes.

        It is 1 if no ballot has more than one comparison, and (k + 1) / 3 for strict rankings of k
        items.
        """
        squares = comparisons = 0.0
        for rows, items, signs in self._chunks():
            length = items.shape[1]
            below = len(self.items) - length if self.unranked == "last" else 0
            net_wins = signs.sum(axis=2) + below
            squares += self.counts[rows] @ (np.sum(net_wins**2, axis=1) + below * length**2)
            decided = np.count_nonzero(signs, axis=(1, 2)) + 2 * below * length
            comparisons += self.counts[rows] @ decided
        return float(squares / comparisons) if comparisons else 1.0

    def with_all_places(self) -> sparse.csr_array:
        """Return `places`, in which the items left out share the last place if they come last."""
        if self.unranked != "last" or not self.partial:
            return self.places
        size = len(self.counts) * len(self.items)
        if size > MAX_PAIRS:
            raise InputError(f"the ballots hold {size:,} places, and {MAX_PAIRS:,} can be ranked")
        places = self.places.toarray().astype(np.int32)
        places[places == 0] = places.max() + 1
        return sparse.csr_array(places)

    def to_pairs(self) -> tuple[Pairs, np.ndarray]:
        """List the comparisons on each ballot.

        Returns:
            The comparisons, and the ballot of each. A win has margin 1, a tie has margin 0, and
            two items left out are not compared. The weight is the ballot's count.
        """
        lengths = self.lengths[self.counts > 0]
        total = np.sum(lengths * (lengths - 1) // 2)
        if self.unranked == "last":
            total += np.sum(lengths * (len(self.items) - lengths))
        if not 0 < total <= MAX_PAIRS:
            raise InputError(
                f"the ballots hold {total:,} comparisons, and 1 to {MAX_PAIRS:,} can be ranked"
            )
        pieces = []  # each has the winners, the losers, the margins and the ballots
        for rows, items, signs in self._chunks():
            first, second = np.triu_indices(items.shape[1], 1)
            sign = signs[:, first, second]
            winner = np.where(sign < 0, items[:, second], items[:, first])
            loser = np.where(sign < 0, items[:, first], items[:, second])
            pieces.append(np.broadcast_arrays(winner, loser, np.abs(sign), rows[:, None]))
            if self.unranked == "last":
                _, left_out = np.nonzero(self.places[rows].toarray() == 0)
                loser = left_out.reshape(len(rows), 1, -1)
                pieces.append(np.broadcast_arrays(items[:, :, None], loser, 1, rows[:, None, None]))
        a, b, margin, ballot = (
            np.concatenate(column, axis=None, dtype=np.int32)
            for column in zip(*pieces, strict=True)
        )
        return Pairs(self.items, a, b, margin.astype(np.float64), self.counts[ballot]), ballot

    def _chunks(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yield g ballots of one length k: their rows, items (g, k) and signs (g, k, k).

        A sign is 1 where the first item is above the second.
        """
        lengths = self.lengths * (self.counts > 0)
        for length in np.unique(lengths[lengths > 0]):
            same = np.flatnonzero(lengths == length)
            step = PAIRS_PER_CHUNK // length**2 + 1
            for rows in np.split(same, range(step, len(same), step)):
                entries = self.places.indptr[rows, None] + np.arange(length)
                places = self.places.data[entries].astype(np.float32)
                signs = np.sign(places[:, None, :] - places[:, :, None]).astype(np.int8)
                yield rows, self.places.indices[entries], signs


def under_either_reading(
    ballots: Ballots,
    compute: Callable[[Ballots], Result],
    difference: Callable[[Result, Result], str | None],
) -> Result:
    """Compute a result from ballots, and refuse it if it depends on why items are left out.

    Args:
        ballots: If they leave items out and `unranked` is None, both readings are computed.
        compute: Gives the result for one reading.
        difference: Says how the result for `last` differs from that for `unseen`, or gives None.

    Returns:
        The result. If the two readings agree, it is the one for `unseen`.
    """
    if not ballots.undecided:
        return compute(ballots)
    last = compute(replace(ballots, unranked="last"))
    unseen = compute(replace(ballots, unranked="unseen"))
    verb = "leaves" if ballots.partial == 1 else "leave"
    partial = (
        f"{ballots.partial:,.12g} of {counted(ballots.counts.sum(), 'ballot')} {verb} items out"
    )
    found = difference(last, unseen)
    if found:
        raise InputError(f"{partial}, and it matters why: {found}. For those items, {SAY_WHY}")
    log.info(
        f"{partial}. The ranking is the same whether those come last or are unseen; the figures "
        "are for unseen."
    )
    return unseen


def rank_difference(last: pd.DataFrame, unseen: pd.DataFrame) -> str | None:
    """Describe the highest item whose `rank` differs between two tables, if there is one."""
    other = dict(zip(unseen["item"], unseen["rank"], strict=True))
    for item, rank in zip(last["item"], last["rank"], strict=True):
        if rank != other[item]:
            return (
                f"{item!r} has rank {rank} if they come last, and {other[item]} if they are unseen"
            )
    return None


def _places(ballot: Ballot, where: str) -> dict[Hashable, int]:
    """Return each item's place. Text, sets and mappings iterate, but are not rankings."""
    if isinstance(ballot, str | Set | Mapping) or not isinstance(ballot, Iterable):
        raise InputError(f"{where} must be a list of items, best first, not {ballot!r:.60}")
    tiers = [set(tier) if isinstance(tier, Set | list) else {tier} for tier in ballot]
    places = {item: place for place, tier in enumerate(tiers, 1) for item in tier}
    if any(map(pd.isna, places)):
        raise InputError(f"{where} has a missing item: leave unranked places out")
    if len(places) < sum(map(len, tiers)):
        raise InputError(f"{where} ranks an item twice")
    return places
