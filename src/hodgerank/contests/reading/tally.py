"""Counting the races and runs that a rule touches, with the first of them as an example."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from hodgerank.contests.reading.columns import Source
from hodgerank.contests.reading.merge import take_rows

AS_GIVEN = "used as given"


class Tally:
    """Rows whose races are contiguous, and the counts made on them so far."""

    def __init__(self, rows: pd.DataFrame, sources: Sequence[Source], trusted: Collection[str]) -> None:
        self.sources, self.trusted = sources, trusted
        self.counts: list[tuple[str, str, int, int, str, str]] = []
        self._hold(rows)

    def _hold(self, rows: pd.DataFrame) -> None:
        self.rows = rows
        opens_race = np.diff(rows["race_id"].cat.codes.to_numpy(), prepend=-1) != 0
        self.starts, self.race = np.flatnonzero(opens_race), np.cumsum(opens_race) - 1

    def __getitem__(self, column: str) -> np.ndarray:
        return self.rows[column].to_numpy()

    def in_race(self, reduction: np.ufunc, values: np.ndarray) -> np.ndarray:
        """For each row, the reduction of `values` over its race."""
        return reduction.reduceat(values, self.starts)[self.race]

    def any_in_race(self, holds: np.ndarray) -> np.ndarray:
        return self.in_race(np.logical_or, holds)

    def count(self, status: str, what: str, chosen: np.ndarray, treatment: str) -> None:
        if not chosen.any():
            return
        row = self.rows.iloc[chosen.argmax()]
        example = f"{self._short_name(row['_file'])}, line {row['_line']}: {row['horse']} in race {row['race_id']}"
        races = int(np.logical_or.reduceat(chosen, self.starts).sum())
        self.counts.append((status, what, races, int(chosen.sum()), treatment, example if treatment else ""))

    def leave_out(self, what: str, chosen: np.ndarray, treatment: str) -> None:
        self.count("left out", what, chosen, treatment)
        if chosen.any():
            self._hold(take_rows(self.rows, np.flatnonzero(~chosen)))

    def _short_name(self, file: int) -> str:
        path = self.sources[file].path
        shared = sum(source.path.name == path.name for source in self.sources) > 1
        return "/".join(path.parts[-3:]) if shared else path.name

    def table(self) -> pd.DataFrame:
        by_status = sorted(self.counts, key=lambda count: ["read", "left out", "noted", "doubted"].index(count[0]))
        return pd.DataFrame(by_status, columns=["status", "what", "races", "runs", "treatment", "example"])
