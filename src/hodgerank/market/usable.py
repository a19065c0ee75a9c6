"""Decide which races can enter the models, and whether a period has enough of them."""

import numpy as np
import pandas as pd

from hodgerank.errors import InputError
from hodgerank.market.races import Dates, Races, dated, impossible_books

ENOUGH_RACES, ENOUGH_DAYS = 200, 20  # in each period, for a verdict


def has_odds(runs: pd.DataFrame) -> bool:
    """Return whether any run has odds. If none has, a race is modelled without them."""
    return bool(runs["odds"].notna().any())


def race_faults(runs: pd.DataFrame, races: Races) -> dict[str, np.ndarray]:
    """Map each reason for leaving a race out to a mask of the races for which it is the first reason."""
    failed = {
        "fewer than two runners": races.size < 2,
        "no winner": races.sum(runs["won"].to_numpy()) == 0,
    }
    if priced := has_odds(runs):
        failed["a runner without odds of 1.0 or more"] = (
            races.sum(~(runs["odds"].to_numpy() >= 1)) > 0
        )
    if "completed" in runs:
        failed["a retirement"] = races.sum(runs["completed"].to_numpy() == 0) > 0
    if "ran" in runs:
        failed["runners missing from the file"] = races.size < races.max(runs["ran"].to_numpy())
    if priced:
        failed["a book that no market could have offered"] = impossible_books(
            runs["odds"].to_numpy(float), races
        )
    reasons = np.array(list(failed.values()))
    return dict(zip(failed, reasons & (reasons.cumsum(axis=0) == 1), strict=True))


def usable_runs(runs: pd.DataFrame) -> np.ndarray:
    """Return a mask of the runs whose races enter the models and the bets."""
    races = Races.of(runs)
    return races.spread(~np.any(list(race_faults(runs, races).values()), axis=0))


def count_left_out(runs: pd.DataFrame) -> dict[str, int]:
    """Count the races left out, by reason."""
    return {
        reason: int(failed.sum()) for reason, failed in race_faults(runs, Races.of(runs)).items()
    }


def enough_for_verdict(races: int, days: int) -> bool:
    """Return whether a training or holdout period has enough usable races and race days to judge a model by."""
    return races >= ENOUGH_RACES and days >= ENOUGH_DAYS


def check_periods(runs: pd.DataFrame, train: Dates, holdout: Dates) -> None:
    """Raise InputError if the dates leave no race to fit or none to score."""
    for name, (first, last) in {"train": train, "holdout": holdout}.items():
        period = dated(runs, (first, last))
        if period.empty:
            raise InputError(
                f"`{name}` ({first} to {last}) holds no race: the results run from "
                f"{runs['date'].min():%Y-%m-%d} to {runs['date'].max():%Y-%m-%d}"
            )
        if has_odds(runs) and not has_odds(period):
            raise InputError(
                f"`{name}` ({first} to {last}) holds no race that a model can use: {period['race_id'].nunique()} with "
                "a runner without odds of 1.0 or more. Choose other dates, or set `baseline: elo` to do without odds"
            )
        if not usable_runs(period).any():
            reasons = ", ".join(
                f"{count} with {reason}"
                for reason, count in count_left_out(period).items()
                if count
            )
            raise InputError(
                f"`{name}` ({first} to {last}) holds no race that a model can use: {reasons}"
            )
