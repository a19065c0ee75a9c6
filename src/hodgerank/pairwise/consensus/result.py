"""What every rule shares: its result, and its treatment of ballots that leave items out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from hodgerank.pairwise.consensus.tally import Tally
from hodgerank.pairwise.readers.ballots import rank_difference, under_either_reading

Result = TypeVar("Result", bound="Consensus")


@dataclass(frozen=True)
class Consensus:
    table: pd.DataFrame
    """One row per item, best first: `item`, `rank`, and the rule's own columns."""
    agreements: float
    """Young's τ: the comparisons that the ranking agrees with."""
    upper_bound: float
    """No ranking has more agreements than this."""

    @property
    def ranking(self) -> list[Any]:
        """The items, best first."""
        return self.table["item"].tolist()

    @property
    def gap(self) -> float:
        """The most agreements that another ranking could have beyond this one's."""
        return self.upper_bound - self.agreements

    @property
    def optimal(self) -> bool:
        """Whether the ranking is proved to have the most agreements."""
        return self.gap == 0


def apply_rule(
    rule: Callable[[Tally], Result],
    tally: Tally,
    difference: Callable[[pd.DataFrame, pd.DataFrame], str | None] = rank_difference,
) -> Result:
    """Apply a rule, under both readings if ballots leave items out, and raise if `difference` finds
    one.
    """
    if not (tally.ballots and tally.ballots.undecided):
        return rule(tally)
    return under_either_reading(
        tally.ballots,
        lambda ballots: rule(Tally.from_ballots(ballots)),
        lambda last, unseen: difference(last.table, unseen.table),
    )


def result_fields(
    tally: Tally,
    order: np.ndarray,
    *,
    ranks: np.ndarray | None = None,
    gap: float | None = None,
    **columns: np.ndarray,
) -> tuple[pd.DataFrame, float, float]:
    """Return the fields of `Consensus`. `ranks` and `columns` are aligned with the tally's items.

    The default `gap` is the total size of the majorities that `order` reverses.
    """
    ranks = np.arange(1, len(order) + 1) if ranks is None else ranks[order]
    table = pd.DataFrame({"item": tally.items[order], "rank": ranks})
    for name, values in columns.items():
        table[name] = values[order]

    agreements = tally.agreements(order)
    if gap is None:
        gap = tally.reversed_majorities(order)
    return table, agreements, agreements + float(gap)
