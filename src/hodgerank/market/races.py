"""Which races enter the study, and arithmetic within races."""

from dataclasses import dataclass
from datetime import date
from typing import Literal, Self

import numpy as np
import pandas as pd

from hodgerank.errors import InputError

Dates = tuple[date, date]


@dataclass(frozen=True)
class Races:
    """The races of a table of runs, in which each race's rows lie together."""

    start: np.ndarray  # each race's first row
    size: np.ndarray

    @classmethod
    def of(cls, runs: pd.DataFrame) -> Self:
        return cls.of_sizes(np.bincount(pd.factorize(runs["race_id"])[0]))

    @classmethod
    def of_sizes(cls, size: np.ndarray) -> Self:
        return cls(np.cumsum(size) - size, size)

    def __len__(self) -> int:
        return len(self.size)

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.start, dtype=float)

    def max(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.start)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Give each race's value to all its runners."""
        return np.repeat(values, self.size, axis=0)

    def numbers(self) -> np.ndarray:
        """Each runner's race, counted from 0."""
        return self.spread(np.arange(len(self)))

    def centred(self, values: np.ndarray) -> np.ndarray:
        """A vector, or each column, less its mean in the race."""
        return values - self.spread((self.sum(values).T / self.size).T)

    def ranks(self, values: np.ndarray, ties: Literal["average", "min"] = "average") -> np.ndarray:
        """Places in the race, from 1 for the lowest. NaN stays NaN."""
        return pd.Series(values).groupby(self.numbers()).rank(method=ties).to_numpy()


def race_faults(runs: pd.DataFrame, races: Races) -> dict[str, np.ndarray]:
    """Each reason to leave a race out, with the races for which it is the first reason."""
    failed = {
        "fewer than two runners": races.size < 2,
        "no winner": races.sum(runs["won"].to_numpy()) == 0,
        "a runner without odds of 1.0 or more": races.sum(~(runs["odds"].to_numpy() >= 1)) > 0,
    }
    if "ran" in runs:
        failed["runners missing from the file"] = races.size < races.max(runs["ran"].to_numpy())
    reasons = np.array(list(failed.values()))
    return dict(zip(failed, reasons & (reasons.cumsum(axis=0) == 1), strict=True))


def usable_runs(runs: pd.DataFrame) -> np.ndarray:
    """For each run, whether its race enters the study."""
    races = Races.of(runs)
    return races.spread(~np.any(list(race_faults(runs, races).values()), axis=0))


def count_left_out(runs: pd.DataFrame) -> dict[str, int]:
    return {reason: int(failed.sum()) for reason, failed in race_faults(runs, Races.of(runs)).items()}


def dated(runs: pd.DataFrame, dates: Dates) -> pd.DataFrame:
    first, last = (np.datetime64(day, "s") for day in dates)
    return runs[runs["date"].between(first, last)]


def check_periods(runs: pd.DataFrame, train: Dates, holdout: Dates) -> None:
    """Refuse dates that leave nothing to fit or nothing to score. Needs no ratings."""
    for name, (first, last) in {"train": train, "holdout": holdout}.items():
        period = dated(runs, (first, last))
        if period.empty:
            raise InputError(
                f"`{name}` ({first} to {last}) holds no race: the results run from "
                f"{runs['date'].min():%Y-%m-%d} to {runs['date'].max():%Y-%m-%d}"
            )
        if not usable_runs(period).any():
            reasons = ", ".join(f"{count} with {reason}" for reason, count in count_left_out(period).items() if count)
            raise InputError(f"`{name}` ({first} to {last}) holds no race that a model can use: {reasons}")
