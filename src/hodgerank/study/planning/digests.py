"""Digests of the results up to each day, by which a workflow sees what a change affects."""

from datetime import date
from importlib.metadata import version

import numpy as np
import pandas as pd

from hodgerank.contests.history import History
from hodgerank.io.fingerprints import fingerprint


class Digests:
    """Digests of a whole history, or of just some `inputs` that have a row for each entry."""

    def __init__(self, history: History, inputs: pd.DataFrame | None = None) -> None:
        entries = history.by_entry(["date", "contest"])
        days = entries["date"].to_numpy("datetime64[D]")
        if inputs is None:
            self._sums = [_RunningSum(history.by_entry(), days), *_market_sums(history)]
        else:
            self._sums = [_RunningSum(entries, days), _RunningSum(inputs, days)]
        self._context = [version("hodgerank"), history.sport.name, history.sport.draw_rule]

    def until(self, last: date) -> str:
        """Return a digest that changes with anything dated `last` or earlier, and nothing later."""
        return fingerprint(self._context, [sums.until(last) for sums in self._sums])


def _market_sums(history: History) -> list["_RunningSum"]:
    sums = []
    for _, outcomes in history.outcomes.groupby("market", observed=True):
        days = history.contests["date"].loc[outcomes["contest"]].to_numpy("datetime64[D]")
        # Books are numbered across markets, so new results renumber a later market's.
        outcomes = outcomes.assign(book=outcomes["book"] - outcomes["book"].min())
        sums.append(_RunningSum(outcomes, days))
    return sums


class _RunningSum:
    """The running sum of a table's row hashes. Each hash covers the row's position too."""

    def __init__(self, table: pd.DataFrame, days: np.ndarray) -> None:
        self._columns = sorted(table.columns)
        rows = table[self._columns].reset_index(drop=True)
        hashes = pd.util.hash_pandas_object(rows).to_numpy()
        self._sums = np.cumsum(np.append(np.uint64(0), hashes))
        self._days = days

    def until(self, last: date) -> tuple[list[str], int]:
        rows = np.searchsorted(self._days, np.datetime64(last), "right")
        return self._columns, int(self._sums[rows])
