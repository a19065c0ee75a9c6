"""What every rule reports."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hodgerank.consensus.tally import Tally


@dataclass(frozen=True)
class Consensus:
    table: pd.DataFrame
    """A row an item, best first: `item`, `rank`, and the rule's own columns."""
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
        return self.upper_bound - self.agreements

    @property
    def optimal(self) -> bool:
        """Whether the ranking is proved to have the most agreements."""
        return self.gap == 0


def summary(
    tally: Tally, order: np.ndarray, *, ranks: np.ndarray | None = None, gap: float | None = None, **columns: np.ndarray
) -> tuple[pd.DataFrame, float, float]:
    """The fields of `Consensus`. `ranks` follow `order`, and `columns` the tally's items.

    With no better `gap` known, it is the majorities that the order goes against.
    """
    ranks = np.arange(1, len(order) + 1) if ranks is None else ranks
    table = pd.DataFrame({"item": tally.items[order], "rank": ranks} | {name: columns[name][order] for name in columns})
    agreements = tally.agreements(order)
    return table, agreements, agreements + float(tally.overruled(order) if gap is None else gap)


def ranked(scores: np.ndarray, error: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The order by falling score, and the ranks down it. Scores within `error` share a rank and go by name."""
    order = np.argsort(-scores, kind="stable")
    error = np.broadcast_to(error, scores.shape)[order]
    steps = np.append(True, -np.diff(scores[order]) > np.maximum(error[1:], error[:-1]))
    ranks = np.maximum.accumulate(np.where(steps, np.arange(1, len(order) + 1), 0))
    return order[np.lexsort((order, ranks))], ranks
